// An extent is static wherever it can be, and one expression is never compared with itself.
// RUN: %dslc opt %s --passes=structure | FileCheck %s --implicit-check-not="cannot apply" --implicit-check-not="expected"

input int n;
function auto padded(auto x, int more) =
    tabulate({ size + more | size in shape(x) }, function(auto at) = real(at[0]));

// CHECK: %a = map {{.*}} : f32[?,3]
tensor[n, 3] a = [ real(i + j) | i in 0..<n, j in 0..<3 ];
// CHECK: %b = map {{.*}} : f32[?,5]
auto b = padded(a + zeros[n, 1], 2);
// CHECK: %c = reshape {{.*}} : f32[?,6]
auto c = reshape(a ⊗ [1, 2], {n, -1});
// CHECK: %d = map {{.*}} : f32[3,3]
auto d = transpose(a) • a;
print(b, c, d);
