// What the derivatives are at corners, and beside arms that are not taken. Tensors of 40 elements
// keep their reductions; shorter ones are unrolled.
// RUN: %dslc run %s --double | FileCheck %s
// RUN: %dslc run %s --double -O0 | FileCheck %s

input real zero = 0;
const int n = 40;
tensor[n] level = [ zero + (2 if i % 10 == 3 else 1) | i in 0..<n ];

// CHECK: abs 0 0 norm [0,0]
print("abs ", grad(abs)(zero), " ", jacobian(abs)(zero), " norm ", grad(function(vec2 v) = |v|)([zero, zero]), "\n");

// The first of equals wins.
// CHECK-NEXT: ties [1,0] 3 1 0 1
auto top = grad(function(tensor[n] t) = max(t))(level);
auto bottom = jacobian(function(tensor[n] t) = min(t))(level);
print("ties ", grad(function(vec2 v) = max(v[0], v[1]))([zero, zero]), " ");
print(argmax(top), " ", sum(top), " ", argmax(bottom), " ", sum(bottom), "\n");

// CHECK-NEXT: zero factors 16 0 0 16
function real all_of(tensor[n] t) = product(t);
auto one_zero = level;
one_zero[5] = zero;
auto two_zeros = one_zero;
two_zeros[6] = zero;
print("zero factors ", grad(all_of)(one_zero)[5], " ", grad(all_of)(one_zero)[6], " ");
print(sum(grad(all_of)(two_zeros)), " ", hessian(all_of)(two_zeros)[5, 6], "\n");

// CHECK-NEXT: untaken [2,2,0.25] [2,2,0.25] [0,0,-0.03125]
function real chosen(vec3 v) = sum(where(v > 0, sqrt(v), 2 * v));
vec3 mixed = [-1, zero, 4];
print("untaken ", grad(chosen)(mixed), " ", jacobian(chosen)(mixed), " ");
print(grad(function(vec3 v) = sum(grad(chosen)(v)))(mixed) + 0, "\n");

// A cotangent that happens to be zero still has derivatives of its own.
// CHECK-NEXT: through zero 0 2 6
function real smooth(real x) = (exp(x) - 1)^2;
print("through zero ", grad(smooth)(zero), " ", grad(grad(smooth))(zero), " ", grad(grad(grad(smooth)))(zero), "\n");

// CHECK-NEXT: powers 0 1 0
function real power(real x, real p) = pow(x, p);
print("powers ", grad(power)(zero, zero), " ", grad(power)(zero, zero + 1), " ", grad(power, wrt=1)(zero, zero + 2), "\n");
