// Fourier transforms, in n log n steps at any length. They follow NumPy: the forward transform is
// not scaled, and the inverse divides by n. A complex tensor has a last axis of length 2, which
// `axis` does not count.
import _axes;

const float64 _quarter_turn = 1.5707963267948966;

function tensor<E>[2] _product<E>(tensor<E>[2] a, tensor<E>[2] b) =
    [a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]];

function tensor<E>[2] _conj<E>(tensor<E>[2] z) = [z[0], -z[1]];

// exp(-2πi k / n), found in double precision, and exact at each quarter turn.
function tensor<float64>[2] _root(int64 k, int64 n) {
    float64 angle = _quarter_turn * float64(4 * k % n) / float64(n);
    float64 c = cos(angle);
    float64 s = sin(angle);
    return [[c, -s], [-s, -c], [-c, s], [s, c]][int(4 * k / n % 4)];
}

function int _doublings(int n) {
    int count = 0;
    while (shift_left(1, count) < n) { count += 1; }
    return count;
}

function tensor<E>[b,n,2] _direct<E,b,n>(tensor<E>[b,n,2] x) {
    auto roots = [ E(_root(k, n)) | k in 0..<n ];
    return [ sum{ _product(x[r, j], roots[j * k % n]) | j in 0..<n } | r in 0..<b, k in 0..<n ];
}

// Stockham's form for a power of two. Each pass joins transforms of length `span` in pairs.
function tensor<E>[b,n,2] _by_halves<E,b,n>(tensor<E>[b,n,2] x) {
    const int passes = _doublings(n);
    auto roots = [ E(_root(k, n)) | k in 0..<n ];
    tensor<E>[b,n,2] y = x;
    foreach (int pass in 0..<passes) {
        int span = shift_left(1, pass);
        auto source = function(int k) =
            shift_right(bit_and(k, -2 * span), 1) + bit_and(k, span - 1);
        auto root = function(int k) =
            roots[shift_left(bit_and(k, 2 * span - 1), passes - 1 - pass)];
        y = [ y[r, source(k)] + _product(y[r, source(k) + n / 2], root(k))
              | r in 0..<b, k in 0..<n ];
    }
    return y;
}

// Bluestein's form for any length: a convolution with a chirp, done by longer transforms.
function tensor<E>[b,n,2] _by_chirps<E,b,n>(tensor<E>[b,n,2] x) {
    const int m = shift_left(1, _doublings(2 * n - 1));
    auto chirp = [ E(_root(int64(k) * k, 2 * n)) | k in 0..<n ];
    auto none = [E(0), E(0)];
    auto filter =
        _by_halves([[ _conj(chirp[min(k, m - k)]) if min(k, m - k) < n else none | k in 0..<m ]]);
    auto spectra =
        _by_halves([ _product(x[r, k], chirp[k]) if k < n else none | r in 0..<b, k in 0..<m ]);
    auto back =
        _by_halves([ _conj(_product(spectra[r, k], filter[0, k])) | r in 0..<b, k in 0..<m ]);
    return [ _product(_conj(back[r, k]), chirp[k]) / E(m) | r in 0..<b, k in 0..<n ];
}

function tensor<E>[b,n,2] _forward<E,b,n>(tensor<E>[b,n,2] x) {
    assert(n > 0, "a Fourier transform needs an element or more");
    if (bit_and(n, n - 1) == 0) { return _by_halves(x); }
    else if (n < 32) { return _direct(x); }
    else { return _by_chirps(x); }
}

function tensor<E>[b,n,2] _inverse<E,b,n>(tensor<E>[b,n,2] x) {
    auto y = _forward(x);
    return [ y[r, (n - k) % n] / E(n) | r in 0..<b, k in 0..<n ];
}

// The shape without the axis of the two parts.
function int[] _sizes(auto z) {
    assert(rank(z) > 1 && shape(z)[rank(z) - 1] == 2,
           "a complex tensor needs a last axis of length 2 and another, but the shape is",
           shape(z));
    return _axes.leading(shape(z), rank(z) - 1);
}

function auto _lines(auto z, const int axis) {
    auto v = _axes.around(_floating(z), _axes.resolve(axis, length(_sizes(z))));
    const auto s = shape(v);
    return reshape(transpose(reshape(v, {s[0], s[1], s[2] / 2, 2}), {0, 2, 1, 3}),
                   {s[0] * s[2] / 2, s[1], 2});
}

function auto _from_lines(auto rows, const auto sizes, const int axis) {
    const int k = _axes.resolve(axis, length(sizes));
    const int n = shape(rows)[1];
    auto v = reshape(rows, {_axes.count(_axes.leading(sizes, k)),
                            _axes.count(_axes.trailing(sizes, k + 1)), n, 2});
    return reshape(transpose(v, {0, 2, 1, 3}), _axes.replaced(sizes, k, {n}) @ 2);
}

// The transform of each line of the complex tensor `z` along `axis`.
function auto fft(auto z, const int axis = -1) =
    _from_lines(_forward(_lines(z, axis)), _sizes(z), axis);

// The inverse of `fft`.
function auto ifft(auto z, const int axis = -1) =
    _from_lines(_inverse(_lines(z, axis)), _sizes(z), axis);

// The transform of the real tensor `x`: the first `n / 2 + 1` frequencies, which give the others.
function auto rfft(auto x, const int axis = -1) {
    auto rows = _axes.lines(_floating(x), axis);
    const int n = shape(rows)[1];
    auto spectra =
        _forward([ [rows[r, k], element_type(rows)(0)] | r in 0..<shape(rows)[0], k in 0..<n ]);
    return _from_lines(spectra[:, 0..n / 2], shape(x), axis);
}

// The inverse of `rfft`, with lines of length `n`. If `n` is 0 it is the even length that gives so
// many frequencies. Missing frequencies count as 0.
function auto irfft(auto z, const int n = 0, const int axis = -1) {
    auto rows = _lines(z, axis);
    const int given = shape(rows)[1];
    const int count = n if n != 0 else 2 * (given - 1);
    auto at = function(int r, int k) = rows[r, k] if k < given else element_type(rows)([0, 0]);
    auto whole = [ at(r, k) if 2 * k <= count else _conj(at(r, count - k))
                   | r in 0..<shape(rows)[0], k in 0..<count ];
    return _axes.from_lines(_inverse(whole)[:, :, 0], _sizes(z), axis);
}
