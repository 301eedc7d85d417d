// RUN: %dslc %s --vector-bits=256 --dump-after=precompute | FileCheck %s

// The image is padded once. Only a total that is NaN goes back to the guarded sum.
// CHECK-LABEL: @padded(
// CHECK: [[PADDED:%[^ ]+]] = map {{.*}} : f32[22,16]
// CHECK: [[TOTAL:%[^ ]+]] = map {{.*}} combine=[add] : f32
// CHECK-NOT: if
// CHECK: extract [[PADDED]],
// CHECK: ne [[TOTAL]], [[TOTAL]]
// CHECK-NEXT: if {{.*}} likelihood=-1
export function tensor[20,32] padded(tensor[20,16] x, tensor[3,16,32] w) = [
    sum{ x[i + u - 1, c] * w[u, c, o] | u in 0..<3, c in 0..<16, 0 <= i + u - 1 && i + u - 1 < 20 }
    | i in 0..<20, o in 0..<32
];

// CHECK-LABEL: @operand(
// CHECK: [[ROOTS:%[^ ]+]] = map {{.*}} : f32[40,50]
// CHECK: sqrt
// CHECK: combine=[add]
// CHECK-NEXT: extract [[ROOTS]],
export function tensor[40,32] operand(tensor[40,50] a, tensor[50,32] b) =
    [ sum{ sqrt(a[i, k]) * b[k, j] | k in 0..<50 } | i in 0..<40, j in 0..<32 ];

// CHECK-LABEL: @causal(
// CHECK: [[SCORES:%[^ ]+]] = map {{.*}} : f32[64,64]
// CHECK: if
// CHECK-NEXT: extract [[SCORES]],
export function tensor[64,64] causal(tensor[64,32] q, tensor[64,32] k) =
    [ q[i] • k[j] if j <= i else 0.0 | i in 0..<64, j in 0..<64 ];

// Most of this product is not wanted, so it stays under its branch.
// CHECK-LABEL: @corner(
// CHECK: if
// CHECK-NEXT: combine=[add]
export function tensor[64,64] corner(tensor[64,32] q, tensor[64,32] k) =
    [ q[i] • k[j] if j + 50 <= i else 0.0 | i in 0..<64, j in 0..<64 ];

// CHECK-LABEL: @turned(
// CHECK: map {{.*}} : f32[128,600]
export function tensor[128,128] turned(tensor[600,128] a) = transpose(a) • a;

// With run-time extents too.
// CHECK-LABEL: @any_length(
// CHECK: [[PADDED:%[^ ]+]] = map {{.*}} : f32[?,16]
// CHECK: combine=[add] : f32
// CHECK-NOT: if
// CHECK: extract [[PADDED]],
export function tensor[n,32] any_length<n>(tensor[n,16] x, tensor[3,16,32] w) = [
    sum{ x[i + u - 1, c] * w[u, c, o] | u in 0..<3, c in 0..<16, 0 <= i + u - 1 && i + u - 1 < n }
    | i in 0..<n, o in 0..<32
];

// A table of all pairs might not fit the memory.
// CHECK-LABEL: @pairs(
// CHECK-NOT: sqrt
// CHECK: combine=[add]
// CHECK: sqrt
export function tensor[n,32] pairs<n>(tensor[n] x, tensor[n,32] w) =
    [ sum{ sqrt(x[i] + x[k]) * w[k, o] | k in 0..<n } | i in 0..<n, o in 0..<32 ];
