// Complex numbers, which are a last axis of length 2: the real part, then the imaginary part.
// `+`, `-` and scaling by a real need nothing from here. Two operands are broadcast together. As
// in NumPy, branch cuts lie along the negative real axis, where the sign of a zero picks the side.
import math;

// The shape without the axis of the two parts.
function auto _sizes(auto z) {
    assert(rank(z) > 0 && shape(z)[rank(z) - 1] == 2,
           "a complex tensor needs a last axis of length 2, but the shape is", shape(z));
    return shape(z)[0..<rank(z) - 1];
}

function auto _each(auto z, auto f) =
    tabulate(_sizes(z), function(auto at) = f(_at(z, at, 0), _at(z, at, 1)));

function auto _each_pair(auto a, auto b, auto f) {
    auto sizes = shape(full(_sizes(a), 0) + full(_sizes(b), 0));
    auto z = broadcast_to(a, sizes @ 2);
    auto w = broadcast_to(b, sizes @ 2);
    return tabulate(sizes, function(auto at) =
        f(_at(z, at, 0), _at(z, at, 1), _at(w, at, 0), _at(w, at, 1)));
}

function auto _product(auto a, auto b, auto c, auto d) = [a * c - b * d, a * d + b * c];

// Smith's form, which squares nothing and so does not overflow on the way.
function auto _quotient(auto a, auto b, auto c, auto d) {
    if (c == 0 && d == 0) { return [a / |c|, b / |c|]; }
    bool flat = |c| >= |d|;
    auto large = where(flat, c, d);
    auto small = where(flat, d, c);
    auto slope = small / large;
    return where(flat, [a + b * slope, b - a * slope], [a * slope + b, b * slope - a]) /
           (large + small * slope);
}

// `size * factor`, which for an infinite size and a factor of 0 is that zero.
function auto _stretched(auto size, auto factor) =
    factor if factor == 0 && math.isinf(size) else size * factor;

function auto _polar(auto size, auto angle) = [size * cos(angle), _stretched(size, sin(angle))];

function auto _exponential(auto a, auto b) = _polar(exp(a), b);

function auto _logarithm(auto a, auto b) = [log(math.hypot(a, b)), atan2(b, a)];

// The larger part comes from a sum of positive terms, and gives the other.
function auto _root<E>(E a, E b) {
    if (a == 0 && b == 0) { return [E(0), b]; }
    if (math.isinf(b)) { return [|b|, b]; }
    E large = sqrt(0.5 * where(a < 0, -a, a) + math.hypot(0.5 * a, 0.5 * b));
    E side = where(b < 0 || 1 / b < 0, E(-1), E(1));
    return where(a < 0, side * [0.5 * b / large, large], [large, 0.5 * b / large]);
}

function auto _power(auto a, auto b, auto c, auto d) {
    auto logarithm = _logarithm(a, b);
    auto exponent = _product(logarithm[0], logarithm[1], c, d);
    const auto E = element_type(exponent);
    if (a == 0 && b == 0 && (c > 0 || c == 0 && d == 0)) {
        return E([a, b]) if c == 1 && d == 0 else [E(c == 0), E(0)];
    }
    return _exponential(exponent[0], exponent[1]);
}

function auto _sine(auto a, auto b) =
    [_stretched(math.cosh(b), sin(a)), math.sinh(b) * cos(a)];

function auto _cosine(auto a, auto b) =
    [math.cosh(b) * cos(a), -_stretched(math.sinh(b), sin(a))];

// ---- Parts ----

// The complex tensor with these parts, which are broadcast together.
function auto from_parts(auto re, auto im) {
    auto sizes = shape(re + im);
    auto a = broadcast_to(re, sizes);
    auto b = broadcast_to(im, sizes);
    return tabulate(sizes, function(auto at) = [_at(a, at), _at(b, at)]);
}

// The complex tensor with these moduli and angles.
function auto from_polar(auto modulus, auto angle) =
    _each(_floating(from_parts(modulus, angle)), _polar);

// The real part.
function auto re(auto z) = _each(z, function(auto a, auto b) = a);

// The imaginary part.
function auto im(auto z) = _each(z, function(auto a, auto b) = b);

// The angle from the positive real axis, from -π to π.
function auto angle(auto z) = atan2(im(z), re(z));

// The modulus.
function auto abs(auto z) = math.hypot(re(z), im(z));

// ---- Arithmetic ----

// The conjugate.
function auto conj(auto z) = _each(z, function(auto a, auto b) = [a, -b]);

// The product of each pair of elements.
function auto multiply(auto a, auto b) = _each_pair(a, b, _product);

// The quotient of each pair of elements. Division by 0 gives infinities or NaNs.
function auto divide(auto a, auto b) = _each_pair(_floating(a), _floating(b), _quotient);

// The square root whose real part is not negative.
function auto sqrt(auto z) = _each(_floating(z), _root);

// The exponential.
function auto exp(auto z) = _each(_floating(z), _exponential);

// The logarithm whose imaginary part is `angle(z)`.
function auto log(auto z) = _each(_floating(z), _logarithm);

// `exp(p * log(z))`, for a complex `p` or one real number.
function auto pow(auto z, auto p) =
    _each_pair(_floating(z), _floating([p, zeros_like(p)] if rank(p) == 0 else p), _power);

// The sine.
function auto sin(auto z) = _each(_floating(z), _sine);

// The cosine.
function auto cos(auto z) = _each(_floating(z), _cosine);
