// The limits of the floating types, and powers of two, which scale without rounding.

function auto epsilon(const auto E) = E(2.220446049250313e-16 if E == float64 else 1.1920928955078125e-7);

function auto least_normal(const auto E) =
    E(2.2250738585072014e-308 if E == float64 else 1.1754943508222875e-38);

// The greatest power of two within `size`, as far as the power and its reciprocal are normal.
function E power_within<E>(E size) {
    const auto Bits = int64 if E == float64 else int32;
    const int fraction = 52 if E == float64 else 23;
    E held = min(max(size, least_normal(E)), 1 / least_normal(E));
    return bitcast(shift_left(shift_right(bitcast(held, Bits), fraction), fraction), E);
}

// The exponent of that power for |x|. A zero is left alone, since its derivative would overflow.
function int64 exponent_of(float64 x) = where(x == 0, 0,
    min(max(shift_right(bitcast(abs(stop_gradient(x)), int64), 52) - 1023, -1022), 1022));

function float64 two_to(int64 exponent) = bitcast(shift_left(exponent + 1023, 52), float64);

function float64 times_two_to(float64 x, int64 exponent) {
    int64 whole = min(max(exponent, -2044), 2044);
    return x * two_to(whole / 2) * two_to(whole - whole / 2);
}

// Their product times 2^scale. It overflows or underflows only if the result does.
function E careful_product<E,n>(tensor<E>[n] factors, int64 scale) {
    float64 fraction = 1;
    int64 exponent = scale;
    foreach (E factor in factors) {
        int64 own = exponent_of(factor);
        fraction *= factor * two_to(-own);
        int64 carry = exponent_of(fraction);
        fraction *= two_to(-carry);
        exponent += own + carry;
    }
    return E(times_two_to(fraction, exponent));
}

// The factors that scale each row and then each column to about 1, and the exponent that they take
// from the determinant.
function auto balance<n>(tensor<float64>[n,n] m) {
    auto rows = exponent_of(_max_of_numbers(abs(m), axis=1, keepdims=true));
    auto columns = exponent_of(_max_of_numbers(abs(m * two_to(-rows)), axis=0));
    return (two_to(-rows), two_to(-columns), sum{ rows[i, 0] + columns[i] | i in 0..<n });
}
