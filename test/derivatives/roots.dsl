// A zero beside the infinite slope of a root gives 0 only if nothing flows there. Where a slope
// merely vanishes, a term may be lost, and the result is NaN. The true values are in the comments.
// RUN: %dslc run %s | FileCheck %s --match-full-lines
// RUN: %dslc run %s --double -O0 | FileCheck %s --match-full-lines

input real zero = 0;
input real half = 0.5;
real one = zero + 1;
vec2 origin = [zero, zero];
vec2 edge = [zero, 4];
tensor[40] ramp = [ zero + i | i in 0..<40 ];

function void show(string name, auto numbers) {
    print(name);
    foreach (real x in numbers) {
        if (isnan(x)) { print(" nan"); } else { print(" ", round(16 * x) / 16 + 0); }
    }
    print("\n");
}

// 1, 1, 1, -2, 2 and 1
// CHECK: cotangents nan nan nan nan nan nan
show("cotangents", [grad(function(real x) = sin(sqrt(x))^2)(zero),
                    grad(function(real x) = sin(pow(x, half))^2)(zero),
                    grad(function(real x) = pow(x, 0.3) * pow(x, 0.7))(zero),
                    grad(function(real x) = acos(x)^2)(one),
                    grad(function(real x) = (asin(x) - asin(-one))^2)(-one),
                    grad(function(real x) = 2 * (exp(sqrt(x)) - sqrt(x)))(zero)]);

// 1, 1, 1, 0 and 0
// CHECK-NEXT: poles nan nan nan 0 0
show("poles", [grad(function(real x) = 1 / (1 + 1 / x))(zero), grad(function(real x) = exp(log(x)))(zero),
               grad(function(real x) = (1 + x^-1)^-1)(zero),
               grad(function(real x) = where(x > 0, exp(log(x)), 0))(zero),
               grad(function(real x) = 1 / (1 + exp(-x)))(zero - 1000)]);

// 1, 2, 2 and 720
function real quartic(real x) = sqrt(x^4);
// CHECK-NEXT: tangents nan nan nan nan
show("tangents", [jacobian(function(real x) = pow(x^3, 1 / 3.0))(zero), hessian(quartic)(zero),
                  grad(jacobian(quartic))(zero),
                  hessian(hessian(hessian(function(real x) = pow(x^4, 1.5))))(zero)]);

// Only the derivatives by the element at the root are in doubt.
function real bowl(auto v) = sum(sqrt(v^4));
function real wave(auto v) = sum(sin(sqrt(v))^2);
// CHECK-NEXT: elements nan 2 0 nan 2 nan 2 nan -0.1875 nan -0.1875
show("elements", [hessian(bowl)(edge)[0, 0], hessian(bowl)(edge)[1, 1], hessian(bowl)(edge)[1, 0],
                  jacobian(jacobian(bowl))(edge)[0, 0], jacobian(jacobian(bowl))(edge)[1, 1],
                  grad(function(vec2 v) = grad(bowl)(v)[0])(edge)[0],
                  grad(function(vec2 v) = grad(bowl)(v)[1])(edge)[1],
                  grad(wave)(edge)[0], grad(wave)(edge)[1], grad(wave)(ramp)[0], grad(wave)(ramp)[4]]);

// The function prints once, although it is swept three times.
function real looped(real x) {
    print("once ");
    real y = sqrt(x);
    foreach (int i in 0..<int(200 * one)) { y = 0.5 * (y + sin(y)); }
    return y * y;
}
// CHECK-NEXT: once looped nan
show("looped", [grad(looped)(zero)]);

// An arm that is not taken, a zero weight, another's element, and a factor that has no root in it.
function real guarded(auto v) = sum(where(v > 0, sin(sqrt(v))^2, v * v));
// CHECK-NEXT: nothing flows 0 0 2 0 0 0
show("nothing flows", [grad(guarded)(ramp)[0], grad(guarded)(edge - 1)[0] + 2,
                       hessian(guarded)(edge)[0, 0], grad(function(real x) = zero * sin(sqrt(x))^2)(zero),
                       grad(function(tensor[40] v) = (sin(sqrt(v))^2)[4])(ramp)[0],
                       grad(function(real x) = x * sin(sqrt(x)))(zero)]);
// CHECK-NEXT: jacobian inf 0 0 0.25
show("jacobian", reshape(jacobian(function(vec2 v) = sqrt(v))(edge), {4}));

// Lengths, and powers too high to lose a term.
// CHECK-NEXT: flat 0 0 0 0 0
show("flat", [jacobian(function(vec2 v) = sqrt(mean(v^2)))(origin)[0],
              grad(function(vec2 v) = sin(sqrt(v • v))^2)(origin)[0],
              grad(function(real x) = sin(sqrt(3 * x * x))^2)(zero),
              grad(function(real x) = sin(pow(x, 1.5 * half))^2)(zero),
              hessian(function(vec2 v) = pow(v • v, 3 * half))(origin)[0, 0]]);

// Kinks that cancel, and kinks that stand alone.
function auto softplus(auto x) = max(x, 0) + log1p(exp(-abs(x)));
function real log_add(vec2 v) = max(v[0], v[1]) + log1p(exp(-|v[1] - v[0]|));
// CHECK-NEXT: kinks 0.5 0.5 0.5 0.5 0.5 1 -0.5
show("kinks", [grad(function(real x) = softplus(x))(zero), jacobian(function(real x) = softplus(x))(zero),
               grad(function(tensor[40] v) = sum(softplus(v)))(ramp)[0],
               grad(log_add)(origin)[0], grad(log_add)(origin)[1],
               grad(function(real x) = max(x, 0) + expm1(min(x, 0)))(zero),
               grad(function(real x) = max(0, -x) + log1p(exp(-|x|)))(zero)]);
// CHECK-NEXT: alone 1 1
show("alone", [grad(function(real x) = max(x, 0) + |x - 1| + x)(zero),
               grad(function(vec2 v) = max(v[0], 0) + |v[1]|)(origin)[0]]);
