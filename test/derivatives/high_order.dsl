// Nested derivatives of a formula of one real share their terms.
// RUN: %dslc %s --double -o %t && %t | FileCheck %s
// RUN: %dslc %s --dump-after=differentiate | wc -l | %python -c "assert int(input()) < 3000"

input real x = 1;
function real f(real a) = exp(sin(a)) / (1 + a * a);
function real g(real a) = exp(2 * a);

// CHECK: -297.648
print(grad(grad(grad(grad(grad(grad(grad(f)))))))(x), "\n");
// CHECK-NEXT: 32
print(round(grad(grad(grad(grad(grad(g)))))(x) / g(x)), "\n");
