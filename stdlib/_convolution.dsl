// Convolution of volumes with mirrored borders, in whichever way is quickest. Not for programs.
import _axes;
import _butterflies;
import _floats;
import _separable;
import _voxels;

// Below, weights are already flipped: weight `t` of `n` meets the sample at `t - (n - 1) / 2`.

function auto _padded_for(auto x, auto weights) =
    _voxels.padded(x, _size((shape(weights) - 1) / 2), _size(shape(weights) / 2));

// ---- Term by term ----

// As in SciPy, a weight of zero hides a NaN.
function auto _directly<E,n,h,w>(tensor<E>[n,h,w] x, auto weights) {
    auto padded = _padded_for(x, weights);
    auto (window, whole) = (shape(weights), shape(padded));
    auto flat = _axes.flat(padded);
    auto is_used = _axes.flat(weights != 0);
    auto factors = _axes.flat(weights)[is_used];
    auto offsets = _axes.flat(tabulate(window, function(auto at) =
        (at[0] * whole[1] + at[1]) * whole[2] + at[2]))[is_used];
    return [ sum{ _times(_at(factors, t), _at(flat, (k * whole[1] + j) * whole[2] + _at(offsets, t) + i))
                  | t in 0..<length(factors) }
             | k in 0..<n, j in 0..<h, i in 0..<w ];
}

// The form that derivatives take, as it is linear in the weights too.
function auto _plainly<E,n,h,w,a,b,c>(tensor<E>[n,h,w] x, tensor<E>[a,b,c] weights) {
    auto rows = _voxels.mirror_table(h, (b - 1) / 2, b / 2);
    auto slices = _voxels.mirror_table(n, (a - 1) / 2, a / 2);
    auto columns = _voxels.mirror_table(w, (c - 1) / 2, c / 2);
    auto padded = [ _at(x, k, j, i) | k in slices, j in rows, i in columns ];
    return [ sum{ _times(_at(weights, p, q, r), _at(padded, k + p, j + q, i + r))
                  | p in 0..<a, q in 0..<b, r in 0..<c }
             | k in 0..<n, j in 0..<h, i in 0..<w ];
}

// ---- By Fourier transforms ----
// The fastest axis is not transformed. It lies in the lanes, so nothing is ever transposed, and its
// taps are summed term by term. The left half of each row is the real part and the right half the
// imaginary one. The weights ride along in further lanes.

// The least length from `n` on whose factors are 2, 3 and 5.
function int _quick_length(int n) {
    int length = max(n, 1);
    while (_butterflies.greatest_factor(length) > 5) { length += 1; }
    return length;
}

// The element of a line that each row of a pack must hold, and the roots.
function auto _plan(const auto E, int n) {
    auto places = _butterflies.places(n);
    auto sources = full({n}, 0);
    foreach (int k in 0..<n) { sources[places[k]] = k; }
    return (sources, _butterflies.roots(E, n, n));
}

// Weights go in at such places, and results come out at them, as the way back is forward too.
function int _opposite(int k, int n) = n - k if k > 0 else 0;

function int _whole_registers(int lanes) = (lanes + 15) / 16 * 16;

function auto _by_transforms<E,n,h,w,a,b,c>(tensor<E>[n,h,w] x, tensor<E>[a,b,c] weights) {
    auto padded = _padded_for(x, weights);
    auto (slices, rows) = (_quick_length(n + a - 1), _quick_length(h + b - 1));
    int half = (w + 1) / 2;
    int first = half + c - 1; // the lane of the first weight
    int lanes = _whole_registers(first + c);
    auto (deep, deep_roots) = _plan(E, slices);
    auto (down, down_roots) = _plan(E, rows);

    auto plane = function(int k) {
        auto pack = full({rows, 2, lanes}, E(0));
        foreach (int place in 0..<rows) {
            int j = down[place];
            if (k < n + a - 1 && j < h + b - 1) {
                foreach (int i in 0..<first) { pack[place, 0, i] = padded[k, j, i]; }
                foreach (int i in 0..<w + c - 1 - half) { pack[place, 1, i] = padded[k, j, half + i]; }
            }
            auto (p, q) = (_opposite(k, slices), _opposite(j, rows));
            if (p < a && q < b) {
                foreach (int t in 0..<c) { pack[place, 0, first + t] = weights[p, q, t] / slices / rows; }
            }
        }
        return _butterflies.transformed(pack, down_roots);
    };
    auto spectra = [ plane(k) | k in 0..<slices ];

    int kept = _whole_registers(half);
    auto through = function(int j) {
        auto pack = _butterflies.transformed(
            [ spectra[k, j, part, lane] if lane < lanes else 0 | k in deep, part in 0..<2, lane in 0..<lanes + 16 ],
            deep_roots);
        auto products = full({slices, 2, kept}, E(0));
        foreach (int place in 0..<slices) {
            int k = deep[place];
            auto total = function(int part, int from, int lane) =
                sum{ _times(pack[k, part, first + t], pack[k, from, lane + t]) | t in 0..<c };
            foreach (int lane in 0..<kept) {
                products[place, 0, lane] = total(0, 0, lane) - total(1, 1, lane);
                products[place, 1, lane] = total(0, 1, lane) + total(1, 0, lane);
            }
        }
        return _butterflies.transformed(products, deep_roots);
    };
    auto filtered = [ through(j) | j in down ];

    auto finished = function(int k) {
        auto pack = _butterflies.transformed(filtered[:, _opposite(k, slices)], down_roots);
        auto y = full({h, w}, E(0));
        foreach (int j in 0..<h) {
            foreach (int i in 0..<half) { y[j, i] = pack[_opposite(j, rows), 0, i]; }
            foreach (int i in 0..<w - half) { y[j, half + i] = pack[_opposite(j, rows), 1, i]; }
        }
        return y;
    };
    return [ finished(k) | k in 0..<n ];
}

// ---- The choice ----

// The weights along each axis through the greatest, whose product is the whole if that is separable.
function auto _factors<E,a,b,c>(tensor<E>[a,b,c] weights) {
    int peak = argmax(abs(weights));
    auto (p, q, r) = (peak / (b * c), peak / c % b, peak % c);
    auto (deep, down) = (weights[:, q, r] / weights[p, q, r], weights[p, :, r] / weights[p, q, r]);
    auto across = weights[p, q];
    bool is_separable = sum(abs(deep ⊗ down ⊗ across - weights)) <= 4 * _floats.epsilon(E) * sum(abs(weights));
    return (is_separable, deep, down, across);
}

// `slid` centres an even number of weights one place further on.
function auto _odd<E,n>(tensor<E>[n] weights) = [ weights[t - (1 - n % 2)] if t >= 1 - n % 2 else 0 | t in 0..<n / 2 * 2 + 1 ];

function auto _quickly<E,n,h,w,a,b,c>(tensor<E>[n,h,w] x, tensor<E>[a,b,c] weights) {
    auto (is_separable, deep, down, across) = _factors(weights);
    // Multiply-adds for each sample. The transforms are about as quick as this many, beside their taps.
    const float64 overhead = 150;
    float64 growth = (n + a - 1.0) * (h + b - 1.0) * (w + 4.0 * c) / n / h / w;
    float64 direct = float64(sum(weights != 0));
    float64 separate = 3 * (a + b + c) / 2 if is_separable else inf;
    float64 transformed = growth * (overhead + 2 * c);
    // Only the direct sum keeps a NaN or an infinity from the samples that it does not reach.
    if (min(separate, transformed) < direct && _voxels.all_finite(x) && _voxels.all_finite(weights)) {
        if (separate < transformed) {
            return reshape(_separable.slid(reshape(x, {n, h, w, 1}), _odd(deep), _odd(down), _odd(across)), {n, h, w});
        }
        return _unchecked(_by_transforms)(x, weights);
    }
    return _directly(x, weights);
}

// As SciPy's `convolve`, whose centre for an even number `n` of weights is weight `n / 2`.
function auto convolved<E,n,h,w,a,b,c>(tensor<E>[n,h,w] x, tensor<E>[a,b,c] weights) {
    assert(a > 0 && b > 0 && c > 0, "the kernel has no samples");
    _axes.count({ _axes.extent(2 * (int64(shape(x)[k]) + 2 * shape(weights)[k])) | k in 0..<3 });
    auto run = function(auto y, auto flipped) = reshape(_quickly(y, flipped), {n, h, w});
    auto change = function(auto y, auto flipped, auto dy, auto dflipped) = _plainly(dy, flipped) + _plainly(y, dflipped);
    if (n * h * w == 0) { return x; }
    return with_derivative(run, change)(x, weights[::-1, ::-1, ::-1]);
}
