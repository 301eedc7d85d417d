// A closure may have statements, which assign its own variables alone.
// RUN: %dslc run %s | FileCheck %s
// RUN: %dslc run %s -O0 --backend=c | FileCheck %s
input real limit = 10;
real factor = 2;
auto steps = function(real x) {
    real y = x;
    foreach (int step in 0..<100) {
        if (y >= limit) { return step; }
        y *= factor;
    }
    return -1;
};
factor = 1;
// CHECK: [-1,4,3,2]
print([ steps(k) | k in 0..3 ], "\n");

// CHECK-NEXT: 27
print(grad(function(real x) { real y = x; y *= x * x; return y; })(3), "\n");
