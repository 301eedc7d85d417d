// Run-time extents get the optimisations that static ones get.
// RUN: %dslc %s --vector-bits=256 --dump-after=flatten | FileCheck %s

input tensor[?,?] a;
input tensor[?,?] b;
input tensor[?,3] colours;

// One comparison lets a chain of operations be one map, whose short rows are merged.
// CHECK: if {{.*}} likelihood=1 : f32[?,3]
// CHECK: map %{{[0-9]+}} combine=[stack] : f32[?]
// CHECK-NOT: map
// CHECK: sqrt
output auto bright = sqrt(colours * colours + 1);

// The rows' products become one product of matrices, if its result is not too large.
// CHECK: if {{.*}} : f32 {
// CHECK: map %{{[0-9]+}}, %{{[0-9]+}} combine=[stack] : f32[?,?]
// CHECK-NEXT: unsplit
// CHECK: } else {
function real energy<n>(tensor[n] v) = sum(tanh(v)) * max(v);
output real total = sum{ energy(b • row) | row in a };

// A stencil writes a new array in one sweep, and the gradient of a product scatters nothing.
// CHECK: for
// CHECK: accumulate
// CHECK-NOT: update
// CHECK-NOT: add_at
auto u = a[0];
int n = shape(u)[0];
foreach (int t in 0..<100) {
    u[1..<n - 1] = (u[0..<n - 2] + u[2..<n]) / 2;
}
output auto smooth = u;
output auto slope = grad(function(tensor[?,?] w) = sum(tanh(a • w)))(b);
