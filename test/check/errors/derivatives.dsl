// Functions that have no derivative of the kind asked for.
// RUN: %status 1 %dslc check %s 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=error: --implicit-check-not=warning:

function real power(real x, int k) = x^k;
function vec2 twice(real x) = [x, x];
function int whole(real x) = int(x);
function real total(real[] s) = sum(s);
// CHECK: :[[@LINE+1]]:7: error: cannot apply 'grad' to int: it takes a function
print(grad(1));
// CHECK: :[[@LINE+1]]:7: error: 'power' has no parameter number 2, counting from 0
print(grad(power, wrt=2)(1, 2));
// CHECK: :[[@LINE+1]]:7: error: the function has no parameter number 1, counting from 0
print(grad(sin, wrt=1)(1));
// CHECK: :[[@LINE+1]]:29: error: cannot differentiate with respect to int: only reals, and tensors, sequences, structs and images of reals, vary
print(grad(power, wrt=1)(1, 2));
// CHECK: :[[@LINE+1]]:7: error: 'grad' needs a function that returns a real, but this one returns tensor[2]; use 'jacobian'
print(grad(twice)(1));
// CHECK: :[[@LINE+1]]:23: error: 'jacobian' and 'hessian' take reals and tensors only, not real[]
print(jacobian(total)({1, 2}));
// CHECK: :[[@LINE+1]]:7: error: 'jacobian' and 'hessian' need a function that returns a real or a tensor of reals, not int
print(jacobian(whole)(1));
// CHECK: :[[@LINE+1]]:15: error: cannot differentiate a function that returns int
auto (a, b) = jvp(whole)(1, 1);
// CHECK: :[[@LINE+1]]:15: error: 'jvp(twice)' takes the point, the tangent, and then any other arguments
auto (c, d) = jvp(twice)(1);
// CHECK: :[[@LINE+1]]:29: error: expected tensor[2] for the cotangent, found int
auto (e, f) = vjp(twice)(1, 1);
// CHECK: :[[@LINE+1]]:7: error: 'wrt' names parameter 0 twice
print(grad(power, wrt={0, 0})(1, 2));
// CHECK: :[[@LINE+1]]:7: error: 'power' has no parameter number 2, counting from 0
print(grad(power, wrt={0, 2})(1, 2));
function auto both(real x) = (x, 1);
// CHECK: :[[@LINE+1]]:7: error: 'grad' needs a function that returns a real, but this one returns (real, int); use 'has_aux=true'
print(grad(both)(1));
// CHECK: :[[@LINE+1]]:7: error: 'grad' needs a function that returns a tuple that starts with a real, but this one returns real
print(grad(power, has_aux=true)(1, 2));
// CHECK: :[[@LINE+1]]:7: error: 'with_derivative' needs a function that returns reals, not int
print(with_derivative(whole, power)(1));
// CHECK: :[[@LINE+2]]:30: error: expected tensor[2] for the result of the derivative, found real
// CHECK: :[[@LINE+1]]:7: note: in the call of 'twice' with int
print(with_derivative(twice, function(real x, real dx) = dx)(1));
// CHECK: :[[@LINE+1]]:7: error: 'power' takes 2 arguments, not 3
print(with_derivative(power, power)(1, 2));
// CHECK: :[[@LINE+1]]:7: error: a function made by 'with_transpose' takes one real or tensor
print(with_transpose(power, power)(1, 2));
// CHECK: :[[@LINE+1]]:29: error: expected real for the result of the transpose, found tensor[2]
print(with_transpose(twice, function(vec2 dy) = dy)(1));
// CHECK: :[[@LINE+1]]:29: error: expected real for the result of the step, found tensor[2]
print(with_newton_step(1.0, twice));
