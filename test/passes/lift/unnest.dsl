// RUN: %dslc %s --vector-bits=256 --dump-after=precompute | FileCheck %s

function real peak(tensor[48] scores, int label) = scores[label] - max(scores);
function tensor[24,24] square(tensor[24] v) = v ⊗ v;

// A layer that is written for one row becomes a product of matrices, and the check goes first.
// CHECK-LABEL: @layer(
// CHECK: {{^  map}}
// CHECK-NOT: mul
// CHECK: check
// CHECK: = map {{.*}} : f32[64,48] (%{{[^ ]+}}: i32, %{{[^ ]+}}: i32)
// CHECK-NEXT: unsplit combine=[add]
// CHECK-NOT: check
// CHECK: {{^}$}}
export function real layer(tensor[64,40] x, tensor[40,48] w, tensor<int>[64] label) =
    sum{ peak(x[i] • w, label[i]) | i in 0..<64 };

// A sum of outer products becomes a product of the stored rows with themselves.
// CHECK-LABEL: @scatter(
// CHECK: [[ROWS:%[^ ]+]] = map {{.*}} : f32[500,24]
// CHECK: = map {{.*}} combine=[stack] : f32[24,24]
// CHECK-NEXT: combine=[add] : f32
// CHECK-NEXT: extract [[ROWS]],
// CHECK-NEXT: extract [[ROWS]],
export function tensor[24,24] scatter(tensor[500,24] points, tensor[24] centre) =
    sum{ square(exp(p - centre)) | p in points };
