// Filters that smooth a volume and keep its edges. `d` counts the axes that the image has, which are the
// last. Not for programs.
import _separable;
import _voxels;

// ---- Weighted means ----

function auto _bilateral<E,n,h,w>(tensor<E>[n,h,w] x, tensor<float64>[3] sigma, E range) {
    auto reach = int(ceil(2.5 * sigma - 1e-6));
    auto padded = _voxels.padded(x, to_sequence(reach), to_sequence(reach));
    auto gaps = function(int a) = [ E(-0.5 * ((t - reach[a]) / max(sigma[a], 1e-9))^2) | t in 0..2 * reach[a] ];
    auto (deep, down, across) = (gaps(0), gaps(1), gaps(2));
    E scale = -0.5 / (range * range);
    auto mean_at = function(int k, int j, int i) {
        E centre = x[k, j, i];
        auto term = function(int p, int q, int r) {
            E change = padded[k + p, j + q, i + r] - centre;
            E weight = exp(deep[p] + down[q] + across[r] + scale * change * change);
            return [weight * change, weight];
        };
        auto totals = sum{ term(p, q, r) | p in 0..<length(deep), q in 0..<length(down), r in 0..<length(across) };
        return centre + totals[0] / totals[1];
    };
    return [ _unchecked(mean_at)(k, j, i) | k in 0..<n, j in 0..<h, i in 0..<w ];
}

// `sigma` counts samples.
function auto bilateral(auto x, auto sigma, auto range) = _bilateral(x, sigma, element_type(x)(range));

// For each shift, a box filter gives all the patches' differences at once.
function auto nonlocal_means<E,n,h,w>(tensor<E>[n,h,w] x, const int d, E strength, int patch, int search, E noise) {
    auto far = { search if a >= 3 - d else 0 | a in 0..<3 };
    auto near = { patch if a >= 3 - d else 0 | a in 0..<3 };
    auto padded = _voxels.padded(x, far + near, far + near);
    auto sizes = { shape(x)[a] + 2 * near[a] | a in 0..<3 };
    auto totals = zeros_like(x);
    auto weights = zeros_like(x);
    foreach (int p in 0..2 * far[0]) {
        foreach (int q in 0..2 * far[1]) {
            foreach (int r in 0..2 * far[2]) {
                auto squared = function(E change) = change * change;
                auto squares = [ [squared(_at(padded, k + p, j + q, i + r) - _at(padded, k + far[0], j + far[1], i + far[2]))]
                                 | k in 0..<sizes[0], j in 0..<sizes[1], i in 0..<sizes[2] ];
                auto means = _separable.box_mean(squares, patch);
                foreach (int k in 0..<n) {
                    foreach (int j in 0..<h) {
                        foreach (int i in 0..<w) {
                            auto at = {k + near[0], j + near[1], i + near[2]};
                            E weight = exp(-max(_at(means, at, 0) - 2 * noise * noise, 0) / (strength * strength));
                            totals[k, j, i] += weight * _at(padded, at[0] + p, at[1] + q, at[2] + r);
                            weights[k, j, i] += weight;
                        }
                    }
                }
            }
        }
    }
    return totals / weights;
}

// ---- Diffusion ----

// One step of Perona and Malik's flow, with ITK's differences.
function auto _diffused<E,n,h,w>(tensor<E>[n,h,w] x, const int d, tensor<E>[3] scales, E conductance, E rate) {
    const auto margins = { int(a >= 3 - d) | a in 0..<3 };
    auto padded = _voxels.padded(x, margins, margins);
    auto moved = function(auto at, const int axis, int by) = { at[a] + (by if a == axis else 0) | a in 0..<3 };
    auto slope = function(auto at, const int axis) = E(0) if axis < 3 - d
        else (_at(padded, moved(at, axis, 1)) - _at(padded, moved(at, axis, -1))) * scales[axis] / 2;
    auto square = function(E value) = value * value;
    auto over_all = function(auto f) = [ f({k, j, i} + margins) | k in 0..<n, j in 0..<h, i in 0..<w ];
    auto steepness = over_all(function(auto at) = square(slope(at, 0)) + square(slope(at, 1)) + square(slope(at, 2)));
    E usual = nanmean(where(steepness < inf, steepness, nan));
    E scale = -0.5 / (usual * conductance * conductance) if usual > 0 else 0;
    auto flow = function(auto at, const int axis, int by) {
        auto next = moved(at, axis, by);
        auto sideways = function(const int other) = square((slope(at, other) + slope(next, other)) / 2);
        E along = (_at(padded, next) - _at(padded, at)) * scales[axis];
        return along * exp(scale * (square(along) + sideways((axis + 1) % 3) + sideways((axis + 2) % 3)));
    };
    auto both = function(auto at, const int axis) = E(0) if axis < 3 - d else flow(at, axis, 1) + flow(at, axis, -1);
    return over_all(function(auto at) = _at(padded, at) + rate * (both(at, 0) + both(at, 1) + both(at, 2)));
}

function auto diffused<E,n,h,w>(tensor<E>[n,h,w] x, const int d, auto lengths, int steps, E conductance, E rate) {
    auto y = x;
    foreach (int step in 0..<steps) { y = _diffused(y, d, E(1 / lengths), conductance, rate); }
    return y;
}

// ---- Total variation ----

// Chambolle's projection. The volume is one long row after a plane of zeros, and the dual field is 0 where
// a difference would cross a border, so no loop tests for one.
function auto _projected<E,n,h,w>(tensor<E>[n,h,w] x, const int d, E weight, int steps) {
    int count = n * h * w;
    auto strides = {h * w, w, 1};
    int margin = strides[3 - d];
    auto flat = reshape(x, {count});
    auto crosses = function(int k, int j, int i) = uint8(int(k == n - 1) + 2 * int(j == h - 1) + 4 * int(i == w - 1));
    auto borders = reshape([ crosses(k, j, i) | k in 0..<n, j in 0..<h, i in 0..<w ], {count});
    auto deep = full({margin + count if d > 2 else 0}, E(0));
    auto down = full({margin + count if d > 1 else 0}, E(0));
    auto across = full({margin + count}, E(0));
    auto y = concat(flat, full({margin}, E(0)));
    E rate = 0.5 / d;
    foreach (int step in 1..<steps) {
        foreach (int i in 0..<count) {
            auto rise = function(const int a) = E(0) if a < 3 - d
                else where(bit_and(borders[i], uint8(shift_left(1, a))) == 0, y[i + strides[a]] - y[i], 0);
            auto g = [rise(0), rise(1), rise(2)];
            E shrink = 1 / (1 + rate / weight * sqrt(g • g));
            if (d > 2) { deep[margin + i] = (deep[margin + i] - rate * g[0]) * shrink; }
            if (d > 1) { down[margin + i] = (down[margin + i] - rate * g[1]) * shrink; }
            across[margin + i] = (across[margin + i] - rate * g[2]) * shrink;
        }
        foreach (int i in 0..<count) {
            auto inflow = function(auto field_, const int a) = E(0) if a < 3 - d
                else field_[margin + i - strides[a]] - field_[margin + i];
            y[i] = flat[i] + (inflow(deep, 0) + inflow(down, 1) + inflow(across, 2));
        }
    }
    return reshape(y[0..<count], {n, h, w});
}

function auto total_variation(auto x, const int d, auto weight, int steps) =
    _unchecked(_projected)(x, d, element_type(x)(weight), steps);
