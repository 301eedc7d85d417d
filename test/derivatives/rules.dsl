// Functions with derivatives of their own, and gradients by several parameters.
// RUN: %dslc run %s --double | FileCheck %s --match-full-lines
// RUN: %dslc run %s --double -O0 | FileCheck %s --match-full-lines

input real one = 1;
input int n = 3;
function auto digits(auto x) = round(1e6 * x) + 0;

// CHECK: several [3,3] 5 | 15 5 [3,3]
function real scaled(vec2 v, int times, real gain) = times * gain * (v[0] + v[1]) / 2;
auto (by_v, by_gain) = grad(scaled, wrt={0, 2})([2, 3], 2, 3 * one);
auto (value, first, second) = value_and_grad(scaled, wrt={2, 0})([2, 3], 2, 3 * one);
print("several ", by_v, " ", by_gain, " | ", value, " ", first, " ", second, "\n");

// The other results may be of any type, and need no derivative.
// CHECK-NEXT: auxiliary 6 [0,3,6] cube | 9 [0,3,6] cube 6
function auto reporting(real x) = (x * x, [ bitcast(bitcast(i * x, int64), float64) | i in 0..<n ], "cube");
auto (slope, seen, word) = grad(reporting, has_aux=true)(3 * one);
auto (loss, seen', word', slope') = value_and_grad(reporting, has_aux=true)(3 * one);
print("auxiliary ", slope, " ", seen, " ", word, " | ", loss, " ", seen', " ", word', " ", slope', "\n");

// CHECK-NEXT: through auxiliary 33
function real both(real x) {
    auto (own, cube) = grad(function(real t) = (t^3, t^3), has_aux=true)(x);
    return own / 3 + cube;
}
print("through auxiliary ", round(grad(both)(3 * one)), "\n");

// The floors have no derivatives but those of the rule. The integer has no tangent.
// CHECK-NEXT: two results 6 5 | 28 22
function (real, real) pair(real x, int k, real y) = (floor(x * y), floor(x + k * y));
auto smooth = with_derivative(pair, function(real x, int k, real y, real dx, real dy) = (dx * y + x * dy, dx + k * dy));
function real joined(real x, real y) {
    auto (p, q) = smooth(x, 1, y);
    return p * q + 7 * x + 6 * y;
}
auto (p, q) = smooth(2 * one, 1, 3);
auto (by_x, by_y) = grad(joined, wrt={0, 1})(2 * one, 3);
print("two results ", p, " ", q, " | ", by_x, " ", by_y, "\n");

// CHECK-NEXT: from the result 2000000 4000000 8000000
auto growth = with_derivative(function(real x) = stop_gradient(exp(2 * x)), function(real x, real dx, real y) = 2 * y * dx);
print("from the result ", digits(grad(growth)(one - 1)), " ", digits(grad(grad(growth))(one - 1)), " ",
      digits(grad(grad(grad(growth)))(one - 1)), "\n");

// The factor 10 shows which function each mode calls.
// CHECK-NEXT: transposed [1,1] [-10,-10,20] [-20,-20,40]
auto differences = with_transpose(
    function(tensor[?] x) = x[1..<length(x)] - x[0..<length(x) - 1],
    function(tensor[?] d) = 10 * (concat([0], d) - concat(d, [0])));
auto ramp = [ one * i | i in 0..<n ];
auto (steps, forward) = jvp(differences)(ramp * ramp, ramp);
auto (steps', backward) = vjp(differences)(ramp, ramp[1..<n]);
auto (gradient, curvature) = jvp(grad(function(tensor[?] x) = sum(differences(x)^2)))(ramp, [0, 1, 3]);
print("transposed ", forward, " ", backward, " ", curvature, "\n");

// The search is not differentiated: the root of 4 has the derivatives 1/4, -1/32 and 3/256.
// CHECK-NEXT: implicit 2000000 250000 -31250 11719
function real root(real a) {
    real low = 0;
    foreach (int bit in 0..<40) { low += 4 / 2^bit if (low + 4 / 2^bit)^2 <= a else 0; }
    return with_newton_step(low, function(real x) = x - (x * x - a) / (2 * low));
}
print("implicit ", digits(root(4 * one)), " ", digits(grad(root)(4 * one)), " ", digits(grad(grad(root))(4 * one)), " ",
      digits(grad(grad(grad(root)))(4 * one)), "\n");
