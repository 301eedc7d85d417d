// Fourier transforms, in n log n steps at any length. They follow NumPy: the forward transform is
// not scaled, and the inverse divides by n. A complex tensor has a last axis of length 2, which
// `axis` does not count. Lengths whose prime factors are 2, 3 and 5 are the quickest.
import _axes;
import _butterflies;
import _transforms;

// The shape without the axis of the two parts.
function auto _sizes(auto z) {
    assert(rank(z) > 1 && shape(z)[rank(z) - 1] == 2,
           "a complex tensor needs a last axis of length 2 and another, but the shape is",
           shape(z));
    return shape(z)[0..<rank(z) - 1];
}

// The numbers of elements before `axis`, along it and after it.
function auto _around(auto sizes, const int axis) {
    const int k = _axes.resolve(axis, length(sizes));
    return {_axes.count(_axes.leading(sizes, k)), sizes[k],
            _axes.count(_axes.trailing(sizes, k + 1))};
}

function auto _lines(auto z, const int axis) = reshape(_floating(z), _around(_sizes(z), axis) @ 2);

function auto _resized(auto sizes, const int axis, int n) =
    _axes.replaced(sizes, _axes.resolve(axis, length(sizes)), {n});

function auto _of_complex(auto z, const int axis, bool backward) {
    auto lines = _lines(z, axis);
    auto scale = 1 / element_type(lines)(shape(lines)[1] if backward else 1);
    return reshape(with_transpose(function(auto y) = _transforms.along(y, backward, scale),
                                  function(auto y) = _transforms.along(y, !backward, scale))(lines),
                   shape(z));
}

// The transform of each line of the complex tensor `z` along `axis`.
function auto fft(auto z, const int axis = -1) = _of_complex(z, axis, false);

// The inverse of `fft`.
function auto ifft(auto z, const int axis = -1) = _of_complex(z, axis, true);

// Real lines of an even length are complex ones of half that, with the even elements as real parts.
// Frequencies `k` and `n / 2 - k` of either transform then give frequency `k` of the other.

function auto _paired<E,b,n,w>(tensor<E>[b,n,w] x) {
    if (_is_static(w) && w == 1) { return reshape(x, {b, n / 2, 1, 2}); }
    return [ [_at(x, r, 2 * k, j), _at(x, r, 2 * k + 1, j)]
             | r in 0..<b, k in 0..<n / 2, j in 0..<w ];
}

function auto _unpaired<E,b,h,w>(tensor<E>[b,h,w,2] z) =
    reshape(z if _is_static(w) && w == 1 else transpose(z, {0, 1, 3, 2}), {b, 2 * h, w});

function tensor<E>[2] _mixed<E>(tensor<E>[2] z, tensor<E>[2] opposite, tensor<E>[2] root) =
    z + _butterflies.conj(opposite) +
    _butterflies.times(_butterflies.turned(root), z - _butterflies.conj(opposite));

function tensor<E>[b,n / 2 + 1,w,2] _of_reals<E,b,n,w>(tensor<E>[b,n,w] x) {
    int h = n / 2;
    bool halves = n % 2 == 0 && n > 0;
    auto z = _transforms.along(
        _paired(x) if halves else [ [_at(x, r, k, j), E(0)] | r in 0..<b, k in 0..<n, j in 0..<w ],
        false, E(1));
    if (halves) {
        auto roots = _butterflies.roots(E, h, n);
        auto at = function(int r, int k, int j) =
            E(0.5) * _mixed(_at(z, r, k, j), _at(z, r, h - k, j), _at(roots, k)) if 0 < k && k < h
            else [_at(z, r, 0, j, 0) + E(1 if k == 0 else -1) * _at(z, r, 0, j, 1), E(0)];
        return [ at(r, k, j) | r in 0..<b, k in 0..h, j in 0..<w ];
    }
    return [ _at(z, r, k, j) if n > 0 else [E(0), E(0)] | r in 0..<b, k in 0..h, j in 0..<w ];
}

function tensor<E>[b,count,w] _to_reals<E,b,given,w>(tensor<E>[b,given,w,2] z, int count, E scale) {
    int n = _size(count);
    int h = n / 2;
    bool halves = n % 2 == 0;
    auto roots = _butterflies.roots(E, h, n);
    auto at = function(int r, int k, int j) =
        [_at(z, r, k, j, 0), _at(z, r, k, j, 1) if 0 < k && 2 * k < n else E(0)] if k < given
        else [E(0), E(0)];
    auto mixed = function(int r, int k, int j) =
        _mixed(at(r, k, j), at(r, h - k, j), -_butterflies.conj(_at(roots, k)));
    auto mirrored = function(int r, int k, int j) =
        at(r, k, j) if k <= h else _butterflies.conj(at(r, n - k, j));
    auto y = _transforms.along(
        [ mixed(r, k, j) | r in 0..<b, k in 0..<h, j in 0..<w ] if halves
        else [ mirrored(r, k, j) | r in 0..<b, k in 0..<n, j in 0..<w ], true, scale);
    return _unpaired(y) if halves else y[:, :, :, 0];
}

// `count` frequencies of a real line of length `n`, each times a weight: `twin` if it also stands
// for its mirror image, and otherwise `single`. They make each transform the other's transpose.
function auto _weighed<E,b,m,w>(tensor<E>[b,m,w,2] z, int count, int n, E single, E twin) =
    [ (twin if 0 < k && 2 * k < n else single) * _at(z, r, k, j) if k < m && n > 0 else [E(0), E(0)]
      | r in 0..<b, k in 0..<count, j in 0..<w ];

// The transform of the real tensor `x`: the first `n / 2 + 1` frequencies, which give the others.
function auto rfft(auto x, const int axis = -1) {
    auto lines = reshape(_floating(x), _around(shape(x), axis));
    const auto E = element_type(lines);
    int n = shape(lines)[1];
    auto back = function(auto z) = _to_reals(_weighed(z, n / 2 + 1, n, E(1), E(0.5)), n, E(1));
    return reshape(with_transpose(_of_reals, back)(lines), _resized(shape(x), axis, n / 2 + 1) @ 2);
}

// The inverse of `rfft`, with lines of length `n`. If `n` is 0 it is the even length that gives so
// many frequencies. Missing frequencies count as 0.
function auto irfft(auto z, int n = 0, const int axis = -1) {
    auto lines = _lines(z, axis);
    int given = shape(lines)[1];
    int count = _axes.extent(n if n != 0 else 2 * int64(max(given - 1, 0)));
    auto scale = 1 / element_type(lines)(count);
    auto forth = function(auto y) = _to_reals(y, count, scale);
    auto back = function(auto x) = _weighed(_of_reals(x), given, count, scale, 2 * scale);
    return reshape(with_transpose(forth, back)(lines), _resized(_sizes(z), axis, count));
}
