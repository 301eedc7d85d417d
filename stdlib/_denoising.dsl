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

// Each step would pass through all of memory. So the volume is cut into slabs, which threads share out, and
// each takes up to this many steps at once, with as many planes of each neighbour.
const int _together = 4;
// In planes and in samples: the least that a slab should have.
const int _thickness = 24;
const int _least_slab = 32768;
// In samples. The steps follow each other through a slab, each such a piece or a plane behind the last.
const int _piece = 4096;

// Chambolle's projection. A slab is one long row, and the dual field is 0 where a difference would cross a
// border, so no loop tests for one.
function auto _projected<E,n,h,w>(tensor<E>[n,h,w] x, const int d, E weight, int steps) {
    int count = n * h * w;
    auto strides = {h * w, w, 1};
    int plane = max(strides[3 - d], 1);
    int planes = count / plane;
    int slabs = 1;
    while (!_on_gpu() && count / slabs >= 2 * _least_slab && planes / slabs >= (2 * _thickness if slabs > 1 else 12)) {
        slabs *= 2;
    }
    int own = (planes + slabs - 1) / slabs * plane;
    int together = min(_together, own / plane / 6) if slabs > 1 else _together;
    int shared = together * plane if slabs > 1 else 0;
    // A further plane on each side is only read.
    int before = shared + plane;
    int span = own + 2 * before;
    auto cut = function(auto values, auto outside) =
        [ values[s * own + i - before] if 0 <= s * own + i - before && s * own + i - before < count else outside
          | s in 0..<slabs, i in 0..<span ];
    auto crosses = function(int k, int j, int i) = uint8(int(k == n - 1) + 2 * int(j == h - 1) + 4 * int(i == w - 1));
    auto borders = cut(reshape([ crosses(k, j, i) | k in 0..<n, j in 0..<h, i in 0..<w ], {count}), uint8(7));
    auto given = cut(reshape(x, {count}), E(0));
    auto y = given;
    auto deep = full({slabs, span if d > 2 else 0}, E(0));
    auto down = full({slabs, span if d > 1 else 0}, E(0));
    auto across = full({slabs, span}, E(0));
    E rate = 0.5 / d;
    // A GPU wants whole volumes.
    int piece = span if _on_gpu() else max(plane, _piece);
    int pieces = (span + piece - 1) / piece;
    auto exchanged = function(auto rows) {
        auto ends = [ rows[s, before + (own - shared) * side + i] | s in 0..<slabs, side in 0..<2, i in 0..<shared ];
        auto fresh = rows;
        foreach (int s in 1..<slabs) { foreach (int i in 0..<shared) { fresh[s, plane + i] = ends[s - 1, 1, i]; } }
        foreach (int s in 0..<slabs - 1) { foreach (int i in 0..<shared) { fresh[s, before + own + i] = ends[s + 1, 0, i]; } }
        return fresh;
    };
    foreach (int sweep in 0..<(steps - 2 + together) / together) {
        int taken = min(together, steps - 1 - sweep * together);
        y = exchanged(y);
        if (d > 2) { deep = exchanged(deep); }
        if (d > 1) { down = exchanged(down); }
        across = exchanged(across);
        foreach (int s in 0..<slabs) {
            foreach (int front in 0..<pieces + taken - 1) {
                foreach (int step in max(0, front - pieces + 1)..<min(taken, front + 1)) {
                    // Each step spoils one more of the neighbours' planes.
                    int skipped = plane + min(step * plane, shared);
                    int first = max((front - step) * piece, skipped);
                    int length_ = min((front - step + 1) * piece, span - skipped) - first;
                    foreach (int k in 0..<length_) {
                        int i = first + k;
                        auto rise = function(const int a) = E(0) if a < 3 - d
                            else where(bit_and(borders[s, i], uint8(shift_left(1, a))) == 0, y[s, i + strides[a]] - y[s, i], 0);
                        auto g = [rise(0), rise(1), rise(2)];
                        E shrink = 1 / (1 + rate / weight * sqrt(g • g));
                        if (d > 2) { deep[s, i] = (deep[s, i] - rate * g[0]) * shrink; }
                        if (d > 1) { down[s, i] = (down[s, i] - rate * g[1]) * shrink; }
                        across[s, i] = (across[s, i] - rate * g[2]) * shrink;
                    }
                    foreach (int k in 0..<length_) {
                        int i = first + k;
                        auto inflow = function(auto field_, const int a) = E(0) if a < 3 - d
                            else field_[s, i - strides[a]] - field_[s, i];
                        y[s, i] = given[s, i] + (inflow(deep, 0) + inflow(down, 1) + inflow(across, 2));
                    }
                }
            }
        }
    }
    return reshape([ y[p * plane / own, before + p * plane % own + i] | p in 0..<planes, i in 0..<plane ], {n, h, w});
}

function auto total_variation(auto x, const int d, auto weight, int steps) =
    _unchecked(_projected)(x, d, element_type(x)(weight), steps);
