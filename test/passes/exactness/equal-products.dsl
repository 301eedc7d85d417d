// Equal products cancel, although a fused multiply-add would leave the rounding error of one.
// RUN: %dslc run %s | FileCheck %s --match-full-lines
// RUN: %dslc run %s --vector-bits=128 | FileCheck %s --match-full-lines
// RUN: %dslc run %s --double | FileCheck %s --match-full-lines
input real a = 0.1;
input real b = 0.7;
input real same = 0.1;
auto u = [ a * i + b | i in 0..<1003 ];
auto v = [ b / (i + 3) | i in 0..<1003 ];

// CHECK: scalars 0 0 0
print("scalars ", a * b - a * b, " ", a * b - b * a, " ", a * b - same * b, "\n");

// CHECK-NEXT: tensors 0
print("tensors ", max(abs(u * v - u * v)), "\n");

// CHECK-NEXT: stored 0
auto stored = u * v;
stored[0] = u[0] * v[0]; // keeps the array
print("stored ", max(abs(stored - u * v)), "\n");

// CHECK-NEXT: cross true
vec3 w = [a, b, a + b];
print("cross ", |w × w| == 0, "\n");
