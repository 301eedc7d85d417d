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
function auto rint<E>(E x) = 2 * round(0.5 * x) if abs(x - trunc(x)) == 0.5 else round(x);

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
