// Each optimiser works on every kind of parameter.
// RUN: %dslc run %s --double | FileCheck %s

import optim;

input real goal = 3;
struct Pair { vec2 a; real b; }
function real bowl(auto p) = sum((p - goal)^2);

// From 1, the gradients are -4 and -2: the velocity is -4, then -4, and each step is a quarter.
// CHECK: sgd 3 {4,1}
auto (x, descent) = optim.sgd(function(real p) = (p - goal)^2, 1.0, steps=2, rate=0.25, momentum=0.5);
print("sgd ", x, " ", descent, "\n");

// Adam's first step is the rate, whatever the gradient's size.
// CHECK-NEXT: adam true
auto (pair, curve) = optim.adam(function(Pair p) = bowl(p), Pair([0, 100], 5), steps=1, rate=0.5);
print("adam ", sum(abs(pair - Pair([0.5, 99.5], 4.5))) < 1e-7, "\n");

// CHECK-NEXT: rosenbrock true true
function real rosenbrock(vec2 p) = 100 * (p[1] - p[0]^2)^2 + (1 - p[0])^2;
auto (valley, losses) = optim.lbfgs(rosenbrock, [-1.2, 1], steps=200, tolerance=1e-8);
print("rosenbrock ", |valley - [1, 1]| < 1e-7, " ", length(losses) < 60, "\n");

// The first trial lies where the loss is NaN.
// CHECK-NEXT: barrier true
auto (least, tried) = optim.lbfgs(function(real p) = 10 * p - log(p), 0.5, steps=50);
print("barrier ", |least - 0.1| < 1e-7, "\n");

// CHECK-NEXT: sequence true
real[] list = { real(i) | i in 0..<int(goal) };
auto (settled, path) = optim.adam(function(real[] s) = bowl(s), list, steps=500, rate=0.1);
print("sequence ", bowl(settled) < 1e-10, "\n");

// CHECK-NEXT: image true
auto ramp = make_image({5, int(goal)}, [0, 0], identity[2], function(int[2] at) = real(at[0] * at[1]));
auto (flat, steps) = optim.lbfgs(function(image(2)[] I) = bowl(I), ramp, steps=10);
print("image ", bowl(flat) < 1e-20, "\n");

// At a minimum there is nothing to do.
// CHECK-NEXT: at rest 3 {0}
auto (same, once) = optim.lbfgs(function(real p) = (p - goal)^2, goal, steps=10);
print("at rest ", same, " ", once, "\n");
