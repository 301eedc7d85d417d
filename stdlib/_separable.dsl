// Filters that work along one axis after another, on volumes with a last axis of components, with
// mirrored borders. Not for programs.
import _axes;
import _voxels;

// ---- Weights that slide ----
// Weight `t` of `n` meets the sample at `t - n / 2` from the result.

function auto _reach_table(int n, int taps) = _voxels.mirror_table(n, taps / 2, (taps - 1) / 2);

// `rows` and `columns` are the tables of the mirrored axes.
function auto _in_plane<E,h,w,c>(tensor<E>[h,w,c] plane, auto down, auto across, auto rows,
                                 auto columns) {
    int before = length(across) / 2;
    int wide = length(columns);
    auto lines = reshape(plane, {h, w * c});
    auto padded = full({h, wide * c}, E(0));
    foreach (int j in 0..<h) {
        foreach (int i in 0..<w * c) {
            padded[j, before * c + i] =
                sum{ _times(down[t], lines[rows[j + t], i]) | t in 0..<length(down) };
        }
    }
    foreach (int edge in 0..<wide - w) {
        int i = edge if edge < before else edge + w;
        int from = before + columns[i];
        foreach (int j in 0..<h) {
            foreach (int k in 0..<c) { padded[j, i * c + k] = padded[j, from * c + k]; }
        }
    }
    return [ sum{ _times(across[t], padded[j, i + t * c]) | t in 0..<length(across) }
             | j in 0..<h, i in 0..<w * c ];
}

// A plane goes through all three axes while it is in the cache.
function auto _slid<E,n,h,w,c>(tensor<E>[n,h,w,c] x, auto deep, auto down, auto across) {
    auto slices = _reach_table(n, length(deep));
    auto rows = _reach_table(h, length(down));
    auto columns = _reach_table(w, length(across) if w > 0 else 1);
    if (_lanes() == 1) {
        // A GPU wants whole volumes, and one lane gains little from the cache.
        auto along = function(auto weights, auto sample) =
            [ sum{ _times(weights[t], sample(k, j, i, m, t)) | t in 0..<length(weights) }
              | k in 0..<n, j in 0..<h, i in 0..<w, m in 0..<c ];
        auto y = along(deep, function(int k, int j, int i, int m, int t) = x[slices[k + t], j, i, m]);
        auto z = along(down, function(int k, int j, int i, int m, int t) = y[k, rows[j + t], i, m]);
        return along(across, function(int k, int j, int i, int m, int t) = z[k, j, columns[i + t], m]);
    } else if (_is_static(n) && n == 1) {
        return reshape(_in_plane(x[0], down * sum(deep), across, rows, columns), {n, h, w, c});
    } else {
        auto planes = reshape(x, {n, h * w * c});
        auto plane = function(int k) = reshape(
            [ sum{ _times(deep[t], planes[slices[k + t], i]) | t in 0..<length(deep) }
              | i in 0..<h * w * c ], {h, w, c});
        return reshape([ _in_plane(plane(k), down, across, rows, columns) | k in 0..<n ], {n, h, w, c});
    }
}

function auto slid(auto x, auto deep, auto down, auto across) {
    _axes.count({shape(x)[1], _axes.extent(int64(shape(x)[2]) + length(across)), shape(x)[3]});
    return _unchecked(_slid)(x, deep, down, across);
}

// ---- Boxes ----

// The means of `2 * reach + 1` places along the middle axis. Each window is the end of one block of that
// length and the start of the next, so nothing is subtracted and a NaN spoils only its own windows.
function auto _boxed<E,b,n,w>(tensor<E>[b,n,w] x, int reach) {
    int width = 2 * reach + 1;
    auto sources = _voxels.mirror_table(n, reach, reach + width);
    auto y = x;
    foreach (int k in 0..<b) {
        foreach (int block in 0..<(n + width - 1) / width) {
            int first = block * width;
            int count = min(width, n - first);
            auto total = full({w}, float64(0));
            foreach (int back in 1..width) {
                int t = width - back;
                foreach (int i in 0..<w) { total[i] += x[k, sources[first + t], i]; }
                if (t < count) { foreach (int i in 0..<w) { y[k, first + t, i] = E(total[i] / width); } }
            }
            total = full({w}, float64(0));
            foreach (int t in 1..<count) {
                foreach (int i in 0..<w) {
                    total[i] += x[k, sources[first + width + t - 1], i];
                    y[k, first + t, i] += E(total[i] / width);
                }
            }
        }
    }
    return y;
}

// In samples. Up to here, sliding weights are quicker.
const int _long_reach = 24;

function auto box_mean<E,n,h,w,c>(tensor<E>[n,h,w,c] x, int reach) {
    _axes.extent(4 * int64(reach) + 2 + max({n, h, w}));
    if (reach <= _long_reach || min({n, h, w}) == 0) {
        auto even = function(int taps) = full({taps}, 1 / E(taps));
        auto weights = function(int length_) = even(2 * reach + 1 if length_ > 1 else 1);
        return slid(x, weights(n), weights(h), weights(w));
    }
    // Each turn takes the slowest axis, and makes it the fastest but for the components.
    tensor<E>[?] values = _axes.flat(x);
    foreach (int length_ in {n, h, w}) {
        int rest = length(values) / length_ / c;
        auto means = _unchecked(_boxed)(reshape(values, {1, length_, rest * c}), reach if length_ > 1 else 0);
        values = _axes.flat(transpose(reshape(means, {length_, rest, c}), {1, 0, 2}));
    }
    return reshape(values, {n, h, w, c});
}

// ---- Gaussians ----

// SciPy's weights, which end at four deviations.
function auto bell(const auto E, float64 sigma) {
    int reach = _axes.extent(int64(4 * stop_gradient(sigma) + 0.5));
    auto heights = [ exp(-0.5 * (t - reach)^2 / max(sigma, 0.01)^2) | t in 0..<2 * reach + 1 ];
    return E(heights / sum(heights));
}

// A wide Gaussian is two narrower ones, and what lies between them is so smooth that a coarse grid
// holds it. With this many coarse steps to the deviation, the aliases are under 1e-5. A sample then
// costs some twenty products, whatever the deviation, and the weights stay positive and local.
const float64 _steps_in_deviation = 1.6;

// In samples. Below it, sliding weights are quicker.
const float64 _wide = 4;

// Resamples the middle axis to `m` places over the same length, through a Gaussian whose deviation
// is counted in the old samples. Both grids mirror at the same two edges.
function auto _resampled<E,b,n,w>(tensor<E>[b,n,w] x, int m, float64 sigma) {
    float64 reach = (4 if m == n else 4.5) * stop_gradient(sigma) + 0.5;
    int taps = 2 * int(reach) + 1;
    auto centre = function(int j) = (j + float64(0.5)) * n / m - 0.5;
    auto first = function(int j) = int(round(centre(j))) - taps / 2;
    auto heights = [ exp(E(-0.5 * (first(j) + t - centre(j))^2 / max(sigma, 0.01)^2))
                     | j in 0..<m, t in 0..<taps ];
    auto totals = sum(heights, axis=1);
    auto weights = [ heights[j, t] / totals[j] | j in 0..<m, t in 0..<taps ];
    auto sources = [ _voxels.mirrored(first(j) + t, n) | j in 0..<m, t in 0..<taps ];
    return [ sum{ _times(weights[j, t], x[k, sources[j, t], i]) | t in 0..<taps }
             | k in 0..<b, j in 0..<m, i in 0..<w ];
}

function auto _resampled_along(auto x, const int axis, int m, float64 sigma) {
    auto sizes = shape(x);
    auto to = _axes.replaced(sizes, axis, {m});
    if (_is_static(sizes[axis]) && _size(sizes[axis]) == 1) { return x; }
    else if (axis < 2) { return reshape(_resampled(_axes.around(x, axis), m, sigma), to); }
    else {
        auto turned = transpose(_axes.around(x, 2), {1, 0, 2});
        auto lines = reshape(turned, {1, sizes[2], sizes[0] * sizes[1] * sizes[3]});
        return transpose(reshape(_resampled(lines, m, sigma), {m, sizes[0], sizes[1], sizes[3]}),
                         {1, 2, 0, 3});
    }
}

// The fastest axis must be turned for the lanes, so it is met only where the others are coarse.
// Also tells whether all was finite.
function auto _through_coarse_grid<E,n,h,w,c>(tensor<E>[n,h,w,c] x, tensor<float64>[3] sigma) {
    auto fine = {n, h, w};
    // Beyond twice its length, only the mean of a line is left.
    auto held = function(int a) = min(sigma[a], 2 * float64(fine[a]));
    auto coarse = function(int a) = fine[a] if held(a) < _wide / 2
        else int(ceil(fine[a] * _steps_in_deviation / stop_gradient(held(a))));
    auto going = function(int a) = held(a) / sqrt(2) if coarse(a) < fine[a] else held(a);
    auto coming = function(int a) = going(a) * coarse(a) / fine[a] if coarse(a) < fine[a] else 0;
    auto down = function(auto y, const int a) = _resampled_along(y, a, coarse(a), going(a));
    auto up = function(auto y, const int a) = _resampled_along(y, a, fine[a], coming(a));
    auto small = down(down(down(x, 0), 1), 2);
    return (reshape(up(up(up(small, 2), 1), 0), {n, h, w, c}), _voxels.all_finite(small));
}

// `sigma` counts samples. A NaN or an infinity takes sliding weights, to reach as far as in SciPy.
function auto gaussian<E,n,h,w,c>(tensor<E>[n,h,w,c] x, tensor<float64>[3] sigma) {
    auto fine = [float64(n), float64(h), float64(w)];
    if (min(fine) > 0 && exists(where(fine > 1, sigma, 0) >= _wide)) {
        auto (y, is_finite) = _unchecked(_through_coarse_grid)(x, sigma);
        if (is_finite) { return y; }
    }
    auto held = where(fine > 1, min(sigma, 2 * fine), 0);
    return slid(x, bell(E, held[0]), bell(E, held[1]), bell(E, held[2]));
}
