// Sizes that only the run can tell: in derivatives, filtered sums, types and closures.
// RUN: %in_every_mode %s %t -k 3 | FileCheck %s

input int k;
auto slope = grad(function(vec3 x) = x • x)([1, -2, k]);
// CHECK{LITERAL}: [0,0,0] [0,0]
print(zeros[length(slope[slope > 0]) + 1], " ", zeros[int(slope[0])], "\n");

auto v = [ real(i) | i in 0..<k ];
function tensor[?] positive(tensor[?] x) = x[x > 0];
// CHECK-NEXT{LITERAL}: [3,6] [1.5,3] []
print(sum{ positive(i * v) | i in 0..<k, i > 0 }, " ", mean{ positive(i * v) | i in 0..<k, i > 0 }, " ",
      sum{ positive(i * v) | i in 0..<k, i > k }, "\n");
// CHECK-NEXT{LITERAL}: [0,3,3]
print(grad(function(tensor[?] x) = sum(sum{ positive(i * x) | i in 0..<k, i > 0 }))(v), "\n");

// CHECK-NEXT: true false true true
print(type_of(v) == vec3, " ", type_of(v) == type_of(positive(v)), " ", type_of(v) != vec2, " ", type_of(v) == type_of(2 * v), "\n");

int count = k;
auto padded = function(tensor[count] x) = x + zeros[count];
count += 1;
// CHECK-NEXT{LITERAL}: [0,1,2]
print(padded(v), "\n");
