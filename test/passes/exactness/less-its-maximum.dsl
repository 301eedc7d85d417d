// A product that is computed twice rounds alike both times, so the greatest of `x - max(x)` is 0.
// RUN: %dslc run %s | FileCheck %s --match-full-lines
// RUN: %dslc run %s --vector-bits=128 | FileCheck %s --match-full-lines
// RUN: %dslc run %s --double | FileCheck %s --match-full-lines
input real scale = 0.17677669;
auto a = [ 1000 * sin(scale * i + j) | i in 0..<50, j in 0..<203 ];

// CHECK: whole 0 0
auto x = a * scale;
print("whole ", max(x - max(x)), " ", min(x - min(x)), "\n");

// CHECK-NEXT: rows true
auto y = a * a;
print("rows ", all(max(y - max(y, axis=1, keepdims=true), axis=1) == 0), "\n");

// CHECK-NEXT: negated true
auto z = a * (3 * scale);
print("negated ", all(max(-max(z, axis=0) + z, axis=0) == 0), "\n");
