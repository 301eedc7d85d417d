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

// Fours while they divide `n`, and then primes.
function int[] _radices(int n) {
    int[] radices = {};
    int rest = n;
    int trial = 2;
    while (rest > 1) {
        int radix = 4 if rest % 4 == 0 else rest if trial > rest / trial else trial;
        if (rest % radix == 0) {
            radices = radices @ radix;
            rest /= radix;
        } else {
            trial += 1;
        }
    }
    return radices;
}

// The sum of `radix` elements, `gap` apart, each turned `turn` further than the last.
function tensor<E>[2,w] _joined<E,n,w>(tensor<E>[n,2,w] x, tensor<E>[n,2] roots, int first, int gap,
                                       int turn, int radix) {
    auto re = _at(x, first, 0);
    auto im = _at(x, first, 1);
    foreach (int p in 1..<radix) {
        auto root = _at(roots, p * turn % n);
        auto term = _at(x, first + p * gap);
        re = re + root[0] * term[0] - root[1] * term[1];
        im = im + root[0] * term[1] + root[1] * term[0];
    }
    return [re, im];
}

// One pass of Stockham's form, which joins transforms of length `span` in groups of `radix`. The
// last axis holds separate transforms, so that SIMD lanes read neighbours and share their roots.
function tensor<E>[n,2,w] _pass<E,n,w>(tensor<E>[n,2,w] x, tensor<E>[n,2] roots, int span,
                                       int radix) {
    int gap = n / radix;
    int step = gap / span;
    auto first = function(int k) = k / (radix * span) * span + k % span;
    return [ _joined(x, roots, first(k), gap, k % (radix * span) * step, radix) | k in 0..<n ];
}

function tensor<E>[n,2,w] _columns<E,n,w>(tensor<E>[n,2,w] x, tensor<E>[n,2] roots) {
    const int fours = sum{ 1 | radix in _radices(n), radix == 4 };
    const auto others = _axes.trailing(_radices(n), fours);
    auto y = x;
    int span = 1;
    foreach (int pass in 0..<fours) {
        y = _pass(y, roots, span, 4);
        span *= 4;
    }
    foreach (int radix in others) {
        y = _pass(y, roots, span, radix);
        span *= radix;
    }
    return y;
}

// Takes the rows in packs that stay in the cache. The last pack may repeat a row.
function tensor<E>[b,n,2] _by_passes<E,b,n>(tensor<E>[b,n,2] x) {
    const int w = max(1, min(b, 32));
    auto roots = [ E(_root(k, n)) | k in 0..<n ];
    auto pack = function(int p) =
        [ _at(x, min(p * w + j, b - 1), k, part) | k in 0..<n, part in 0..<2, j in 0..<w ];
    auto packs = [ _columns(pack(p), roots) | p in 0..<(b + w - 1) / w ];
    return [ _at(packs, r / w, k, part, r % w) | r in 0..<b, k in 0..<n, part in 0..<2 ];
}

function int _middle_divisor(int n) = max{ d | d in 1..int(sqrt(float64(n))), n % d == 0 };

// A long row becomes a matrix, with transforms along its columns and then along its rows.
function tensor<E>[b,n,2] _by_matrix<E,b,n>(tensor<E>[b,n,2] x) {
    const int h = _middle_divisor(n);
    const int w = n / h;
    auto swap = function(auto z) = transpose(reshape(z, {b, h, w, 2}), {0, 2, 1, 3});
    auto coarse = [ _root(k, h) | k in 0..<h ];
    auto fine = [ _root(k, n) | k in 0..<w ];
    auto root = function(int k) = E(_product(_at(coarse, k / w), _at(fine, k % w)));
    auto columns = _by_passes(reshape(swap(x), {b * w, h, 2}));
    auto turned =
        [ _product(columns[r * w + j, k], root(j * k)) | r in 0..<b, k in 0..<h, j in 0..<w ];
    return reshape(swap(_by_passes(reshape(turned, {b * h, w, 2}))), {b, n, 2});
}

function tensor<E>[b,n,2] _by_factors<E,b,n>(tensor<E>[b,n,2] x) =
    _by_matrix(x) if n > 2048 || n > 128 && b < 8 else _by_passes(x);

// The least of 2^k and 3·2^k that is `n` or more.
function int _quick_length(int n) {
    int m = 4;
    while (m < n) { m *= 2; }
    return m / 4 * 3 if m / 4 * 3 >= n else m;
}

// Bluestein's form for any length: a convolution with a chirp, done by longer transforms.
function tensor<E>[b,n,2] _by_chirps<E,b,n>(tensor<E>[b,n,2] x) {
    const int m = _quick_length(2 * n - 1);
    auto chirp = [ E(_root(int64(k) * k, 2 * n)) | k in 0..<n ];
    // The filter goes along as one more row.
    auto padded = function(int r, int k) =
        _product(x[r, k], chirp[k]) if r < b && k < n
        else _conj(chirp[min(k, m - k)]) if r == b && min(k, m - k) < n
        else [E(0), E(0)];
    auto spectra = _by_factors([ padded(r, k) | r in 0..b, k in 0..<m ]);
    auto back =
        _by_factors([ _conj(_product(spectra[r, k], spectra[b, k])) | r in 0..<b, k in 0..<m ]);
    return [ _product(_conj(back[r, k]), chirp[k]) / E(m) | r in 0..<b, k in 0..<n ];
}

function tensor<E>[b,n,2] _forward<E,b,n>(tensor<E>[b,n,2] x) {
    assert(n > 0, "a Fourier transform needs an element or more");
    const bool has_small_factors = all{ radix <= 64 | radix in _radices(n) };
    return _by_factors(x) if has_small_factors else _by_chirps(x);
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
