// Sizes that only a derivative, or a term that passes a condition, can tell.
// RUN: %in_every_mode %s %t -k 3 | FileCheck %s

input int k;
auto slope = grad(function(vec3 x) = x • x)([1, -2, 3]);
// CHECK{LITERAL}: [0,0,0] [0,0]
print(zeros[length(slope[slope > 0]) + 1], " ", zeros[int(slope[0])], "\n");

auto v = [ real(i) | i in 0..<k ];
function tensor[?] positive(tensor[?] x) = x[x > 0];
// CHECK-NEXT{LITERAL}: [3,6] [1.5,3] []
print(sum{ positive(i * v) | i in 0..<k, i > 0 }, " ", mean{ positive(i * v) | i in 0..<k, i > 0 }, " ",
      sum{ positive(i * v) | i in 0..<k, i > k }, "\n");
// CHECK-NEXT{LITERAL}: [0,3,3]
print(grad(function(tensor[?] x) = sum(sum{ positive(i * x) | i in 0..<k, i > 0 }))(v), "\n");
