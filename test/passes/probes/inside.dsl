// Under `inside`, a probe does not test the image's bounds again.
// RUN: %dslc %s --vector-bits=256 --dump-after=buffers | FileCheck %s

// CHECK: map {{.*}} lanes=
// CHECK-COUNT-4: = lt
// CHECK-NOT: = {{lt|le}}
// CHECK: = rows

input image(2)[] picture;
input tensor[64,2] points;
auto F = ctmr ⊛ picture;
output auto values = [ F(p) if p[0] != 3 && inside(p, F) else 0 | p in points ];
