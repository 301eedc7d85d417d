// Complex numbers, which are a last axis of length 2: the real part, then the imaginary part.
// `+`, `-` and scaling by a real need nothing from here.
import _axes;
import math;

function auto _part(auto z, const int which) {
    const int last = rank(z) - 1;
    assert(last >= 0 && shape(z)[last] == 2,
           "a complex tensor needs a last axis of length 2, but the shape is", shape(z));
    return reshape(_axes.lines(z, last)[:, which], _axes.leading(shape(z), last));
}

// The complex tensor with these parts, which are broadcast together.
function auto from_parts(auto re, auto im) {
    const auto sizes = shape(re + im);
    auto a = _axes.flat(broadcast_to(re, sizes));
    auto b = _axes.flat(broadcast_to(im, sizes));
    return reshape([ [a[i], b[i]] | i in 0..<shape(a)[0] ], sizes @ 2);
}

// The real part.
function auto re(auto z) = _part(z, 0);

// The imaginary part.
function auto im(auto z) = _part(z, 1);

// The conjugate.
function auto conj(auto z) = from_parts(re(z), -im(z));

// The product of each pair of elements.
function auto multiply(auto a, auto b) =
    from_parts(re(a) * re(b) - im(a) * im(b), re(a) * im(b) + im(a) * re(b));

// The angle from the positive real axis, from -π to π.
function auto angle(auto z) = atan2(im(z), re(z));

// The modulus.
function auto abs(auto z) = math.hypot(re(z), im(z));
