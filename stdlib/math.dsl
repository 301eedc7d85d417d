// Elementwise functions beyond the prelude's. Each takes scalars, and so lifts over tensors.

// ---- Arithmetic ----

// `a / b`, or 0 where `b` is 0.
function E divide_no_nan<E>(E a, E b) = E(0) if b == 0 else a / b;

function E _remainder<E>(E a, E b) {
    if (is_integer(a)) { return a % b; } else { return fmod(a, b); }
}

// The remainder with the sign of `b`, for integers or reals. `%` and `fmod` give that of `a`.
function E mod<E>(E a, E b) {
    E rest = _remainder(a, b);
    return rest + b if rest != 0 && (rest < 0) != (b < 0) else rest;
}

// The quotient rounded down, so that `a` is `b * floor_divide(a, b) + mod(a, b)`.
function E floor_divide<E>(E a, E b) {
    E rest = _remainder(a, b);
    E excess = E(rest != 0 && (rest < 0) != (b < 0));
    if (is_integer(a)) { return a / b - excess; }
    else { return a / b if b == 0 else round((a - rest) / b) - excess; }
}

// The greater of the two, or NaN if either is NaN.
function E maximum<E>(E a, E b) = b if a < b || b != b else a;

// The lesser of the two, or NaN if either is NaN.
function E minimum<E>(E a, E b) = b if b < a || b != b else a;

// `x` held between the bounds. Unlike `clamp`, it takes the value first, and integers too.
function E clip<E>(E x, E low, E high) = minimum(maximum(x, low), high);

// `x * x`, in the type of `x`.
function E square<E>(E x) = x * x;

// `(a - b)²`.
function E squared_difference<E>(E a, E b) = square(a - b);

// `1 / x`, as a floating-point number.
function auto reciprocal<E>(E x) = 1.0 / x;

// `1 / sqrt(x)`.
function auto rsqrt<E>(E x) = 1 / sqrt(x);

// The nearest whole number, with halves going to the even one. `round` takes them away from zero.
function auto rint<E>(E x) = _rint(x);

// ---- Tests ----

// Whether `x` is infinite.
function bool isinf<E>(E x) = abs(x) == inf;

// Whether `x` is neither infinite nor NaN.
function bool isfinite<E>(E x) = abs(x) < inf;

// `a && b`, in a form that lifts.
function bool logical_and(bool a, bool b) = a && b;

// `a || b`, in a form that lifts.
function bool logical_or(bool a, bool b) = a || b;

// ---- Hyperbolic functions and their kin ----

// `sqrt(a² + b²)`, without overflow on the way.
function auto hypot<E>(E a, E b) = |where(isinf(a) || isinf(b), inf, [a, b])|;

// `log(exp(a) + exp(b))`, without overflow on the way.
function auto logaddexp<E>(E a, E b) {
    auto high = _floating(a if a > b else b);
    auto low = _floating(b if a > b else a);
    return high if high == low && isinf(high) else high + log1p(exp(low - high));
}

// Half of `exp(x)`, which is finite a little further than `exp(x)` is.
function E _half_exp<E>(E x) = 0.5 * exp(0.5 * x) * exp(0.5 * x);

// The hyperbolic sine.
function auto sinh<E>(E x) {
    auto z = _floating(x);
    return 0.5 * (expm1(z) - expm1(-z)) if abs(z) < 20 else sign(z) * _half_exp(abs(z));
}

// The hyperbolic cosine.
function auto cosh<E>(E x) {
    auto z = _floating(x);
    return 0.5 * (exp(z) + exp(-z)) if abs(z) < 20 else _half_exp(abs(z));
}

// For a large `x`, both inverses below are `log(2x)`, and `x²` or `2x` might overflow.
function E _log_of_twice<E>(E x) = log(x) + 0.6931471805599453;

function E _asinh_of_positive<E>(E x) =
    _log_of_twice(x) if x > 1e9 else log1p(x + x * x / (1 + sqrt(1 + x * x)));

// The inverse of `sinh`.
function auto asinh<E>(E x) {
    auto z = _floating(x);
    return -_asinh_of_positive(-z) if z < 0 else _asinh_of_positive(z);
}

// The inverse of `cosh`, and NaN below 1.
function auto acosh<E>(E x) {
    auto z = _floating(x);
    return _log_of_twice(z) if z > 1e9 else log1p(z - 1 + sqrt(z - 1) * sqrt(z + 1));
}

// The inverse of `tanh`.
function auto atanh<E>(E x) = 0.5 * (log1p(x) - log1p(-_floating(x)));

// ---- The gamma function ----

// `lgamma(2 + t)` for |t| up to 1/2. The factor of t is 1 - γ, and that of (-t)^k is
// (ζ(k) - 1) / k.
function E _lgamma_near_two<E>(E t) {
    const tensor<float64>[26] factors = [
        0.42278433509846713, 0.3224670334241133, -0.0673523010531981, 0.020580808427784553,
        -0.007385551028673988, 0.002890510330741523, -0.0011927539117032612, 0.0005096695247430426,
        -0.00022315475845357936, 9.945751278180857e-05, -4.4926236738133156e-05,
        2.0507212775670688e-05, -9.439488275268398e-06, 4.3748667899074865e-06,
        -2.039215753801366e-06, 9.551412130407415e-07, -4.492469198764565e-07,
        2.1207184805554667e-07, -1.0043224823968102e-07, 4.76981016936398e-08,
        -2.2711094608943164e-08, 1.0838659214896953e-08, -5.183475041970047e-09,
        2.4836745438024785e-09, -1.1921401405860912e-09, 5.731367241678861e-10];
    const int terms = 26 if E == float64 else 13;
    const auto rounded = E(factors);
    E total = 0;
    foreach (int k in 0..<terms) { total = total * t + rounded[terms - 1 - k]; }
    return total * t;
}

// Stirling's series, whose first omitted term is under a rounding from 10 on.
function E _lgamma_of_large<E>(E x) {
    const tensor<float64>[7] factors =
        [1.0 / 156, -691.0 / 360360, 1.0 / 1188, -1.0 / 1680, 1.0 / 1260, -1.0 / 360, 1.0 / 12];
    E inverse = 1 / x;
    E total = 0;
    foreach (float64 factor in factors) { total = total * (inverse * inverse) + E(factor); }
    return (x - 0.5) * (log(x) - 1) + (0.4189385332046727 + total * inverse);
}

// For x above -1/2. Γ(x + 1) = x Γ(x) leads to 2, so the zeros at 1 and 2 keep their digits.
function E _lgamma_of_small<E>(E x) {
    E whole = round(x);
    E t = x - whole;
    E factor = 1 if whole >= 2 else x if whole == 1 else abs(x) * (1 + x);
    foreach (int k in 2..9) { factor *= where(k < whole, k + t, 1); }
    return _lgamma_near_two(t) + where(whole >= 2, log(factor), -log(factor));
}

// The logarithm of the magnitude of the gamma function, as in C. Its derivative is the digamma
// function.
function auto lgamma<E>(E x) {
    auto z = _floating(x);
    auto mirrored = -z if z <= -0.5 else z;
    auto direct = _lgamma_of_small(mirrored) if mirrored < 10 else _lgamma_of_large(mirrored);
    if (!(z <= -0.5) || z == -inf) { return direct; }
    return -log(abs(z * sin(π * (z - round(z)))) / π) - direct;
}

// ---- Quantisation ----

// `x` rounded to one of `2^bits` even steps from `low` to `high`. The range first moves by under a
// step, so that 0 is on one. The derivative is 1 inside the range and 0 outside, for training.
function E fake_quantize<E>(E x, E low, E high, int bits = 8, bool narrow_range = false) {
    assert(low < high && 2 <= bits && bits <= 16,
           "fake_quantize needs low < high and 2 to 16 bits");
    E steps = E(shift_left(1, bits) - 1 - int(narrow_range));
    E step = stop_gradient((high - low) / steps);
    E bottom = -step * clip(floor(0.5 - low / step), E(0), steps);
    E held = clip(x, bottom, bottom + steps * step);
    return bottom + step * floor((held - bottom) / step + 0.5) + (held - stop_gradient(held));
}
