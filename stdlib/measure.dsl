// Numbers, tables and meshes from images. Lengths and volumes are in world units.
import _axes;
import _cubes;
import _distances;
import _ranks;
import _runs;
import _voxels;
import arrays;
import sorting;

// ---- Values ----
// These also take a tensor, such as `scan[mask]`.

function auto _values(auto scan) = _axes.flat(samples(scan) if _is_image(scan) else _axes.as_tensor(scan));

// From 0 to 1 if none is finite.
function (float64, float64) _finite_range(auto values) {
    auto extreme = function(int sign_) = sign_ * float64(_max_of_numbers(
        [ where(abs(x) < inf, sign_ * x, -inf) | x in values ] if is_float(values) else sign_ * float64(values)));
    auto (least, greatest) = (extreme(-1), extreme(1));
    return (least, greatest) if least <= greatest else (float64(0), float64(1));
}

// The number of samples in each of `bins` equal bins from `low` to `high`, or else over their range. A bin
// holds its lower edge, and the last one both. Other samples, and NaNs, are left out.
function auto histogram(auto scan, int bins = 256, float64 low = -inf, float64 high = inf) {
    auto values = _values(scan);
    auto (least, greatest) = (low, high);
    if (low == -inf || high == inf) { (least, greatest) = _finite_range(values); }
    auto (counts, edges) = arrays.histogram(values, bins, low if low > -inf else min(least, high),
                                            high if high < inf else max(greatest, low));
    return counts;
}

// The value below which `q` per cent of the samples lie, interpolated linearly, for a number `q` or for each
// of a tensor. It is NaN if there are no samples, or if one is NaN.
function auto percentiles(auto scan, auto q) {
    auto values = _values(scan);
    const auto F = type_of(_floating(element_type(values)(0)));
    auto given = float64(_axes.as_tensor(q));
    assert(all(0 <= given && given <= 100), "a percentile lies between 0 and 100, but got", q);
    int n = length(values);
    auto places = _axes.flat(given) / 100 * (n - 1);
    auto found = full(shape(places), F(nan));
    if (n > 0) {
        auto (pairs, has_nan) = _ranks.at_ranks(values, concat(int(floor(places)), int(ceil(places))));
        auto between = function(float64 a, float64 b, float64 share) = nan if has_nan
            else a if a == b else a + share * (b - a);
        found = [ F(between(float64(pairs[k]), float64(pairs[length(places) + k]), places[k] - floor(places[k])))
                  | k in 0..<length(places) ];
    }
    return reshape(found, shape(given));
}

// The threshold that best divides the finite samples into two classes, by Otsu's method: the upper class is
// `scan > otsu(scan)`. It tries the middles of `bins` bins, or for integers each of up to 65,536 values.
function auto otsu(auto scan, int bins = 256) {
    auto values = _values(scan);
    const auto F = type_of(_floating(element_type(values)(0)));
    auto (least, greatest) = _finite_range(values);
    if (least == greatest) { return F(least); }
    bool is_whole = !is_float(values) && greatest - least < 65536;
    float64 margin = 0.5 if is_whole else 0;
    int count = int(greatest - least + 1) if is_whole else bins;
    assert(count >= 2, "otsu needs two bins or more, not", bins);
    auto (tallies, edges) = arrays.histogram(values, count, least - margin, greatest + margin);
    auto below = arrays.cumsum(float64(tallies));
    auto moments = arrays.cumsum([ float64(tallies[k]) * k | k in 0..<count ]);
    auto spread = function(int k) {
        float64 above = below[count - 1] - below[k];
        return below[k] * above * (moments[k] / below[k] - (moments[count - 1] - moments[k]) / above)^2;
    };
    int best = argmax([ spread(k) | k in 0..<count - 1 ]);
    return F((edges[best] + edges[best + 1]) / 2) if below[count - 1] > 0 else F(nan);
}

// ---- Regions ----

// What `statistics` says of a label in a volume: its number of samples, their volume, their centre in world
// space, and their values' mean, standard deviation and range.
struct Region { int label; int count; real volume; vec3 centre; real mean; real sd; real least; real greatest; }

// The same in a plane, where `volume` is an area.
struct Patch { int label; int count; real volume; vec2 centre; real mean; real sd; real least; real greatest; }

// The same on a line.
struct Stretch { int label; int count; real volume; real centre; real mean; real sd; real least; real greatest; }

// For each slot: the count, the sums of the three indices, the first value, the sums of the differences
// from it and of their squares, and the least and the greatest value.
function auto _totals<E,m,w>(tensor<E>[m,w] values, auto runs, auto slots, int count, int first, int h) {
    auto totals = full({count, 9}, float64(0));
    foreach (int r in first..<first + length(runs.first) - 1) {
        foreach (int run in runs.first[r - first]..<runs.first[r - first + 1]) {
            auto (from, to) = (runs.starts[run], runs.ends[run]);
            auto t = totals[slots[run]];
            if (t[0] == 0) { (t[4], t[7], t[8]) = (where(abs(float64(values[r, from])) < inf, float64(values[r, from]), 0), inf, -inf); }
            foreach (int i in from..<to) {
                float64 value = float64(values[r, i]);
                t[5] += value - t[4];
                t[6] += (value - t[4]) * (value - t[4]);
                t[7] = min(t[7], value);
                t[8] = max(t[8], value);
            }
            float64 length_ = to - from;
            t[0] += length_;
            t[1] += length_ * (from + to - 1) / 2;
            t[2] += length_ * (r % h);
            t[3] += length_ * (r / h);
            totals[slots[run]] = t;
        }
    }
    return totals;
}

// The distinct numbers in order, and the place among them of each number.
function auto _slots(auto numbers) {
    auto sorted = sorting.sort(numbers);
    auto present = sorted[[ k == 0 || sorted[k] != sorted[k - 1] | k in 0..<length(sorted) ]];
    return (present, sorting.searchsorted(present, numbers));
}

// The labels in a slab of rows that starts with row `first`, and their totals.
function auto _slab_totals(auto values, auto marks, int first, int h) {
    auto runs = _runs.of(reshape(marks, {1, shape(marks)[0], shape(marks)[1]}));
    auto rows = _runs.rows(runs);
    auto number = function(auto mark) {
        assert(float64(int(mark)) == float64(mark), "a label must be a whole number that fits an int, not", mark);
        return int(mark);
    };
    auto (present, slots) = _slots([ number(marks[rows[run], runs.starts[run]]) | run in 0..<length(rows) ]);
    return (present, _unchecked(_totals)(values, runs, slots, length(present), first, h));
}

function auto _merged(auto a, auto b) {
    float64 shift = b[4] - a[4];
    float64 squares = b[6] + shift * (2 * b[5] + b[0] * shift) if b[6] < inf else b[6];
    return b if a[0] == 0 else [a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3], a[4], a[5] + b[5] + b[0] * shift,
                                a[6] + squares, min(a[7], b[7]), max(a[8], b[8])];
}

// Slab by slab, so that the passes over the labels find them in the cache.
function auto _label_totals<E,L,n,h,w>(tensor<E>[n,h,w] volume, tensor<L>[n,h,w] labels) {
    int m = _axes.count({n, h});
    auto (values, marks) = (reshape(volume, {m, w}), reshape(labels, {m, w}));
    int height = 65536 / max(w, 1) + 1;
    int[] numbers = {};
    tensor<float64>[9][] parts = {};
    foreach (int slab in 0..<(m - 1) / height + 1) {
        auto (from, to) = (slab * height, slab * height + min(height, m - slab * height));
        auto (present, totals) = _slab_totals(values, marks[from..<to], from, h);
        foreach (int k in 0..<length(present)) {
            numbers = numbers @ present[k];
            parts = parts @ totals[k];
        }
    }
    auto (present, slots) = _slots([ number | number in numbers ]);
    auto totals = full({length(present), 9}, float64(0));
    foreach (int k in 0..<length(parts)) { totals[slots[k]] = _merged(totals[slots[k]], parts[k]); }
    return (present, totals);
}

// A sequence with a `Region`, `Patch` or `Stretch` for each label other than 0, in ascending order. `labels`
// holds bools or whole numbers. `sd` divides by `count - ddof`. A NaN among the values makes their four NaN.
function auto statistics(auto scan, auto labels, int ddof = 0) {
    _voxels.require_scalars(scan, "statistics");
    _voxels.require_scalars(labels, "statistics");
    _voxels.require_one_grid(scan, labels);
    const int d = _voxels.dimensions(scan);
    auto (present, totals) = _label_totals(_voxels.volume(scan), _voxels.volume(labels));
    auto describe = function(int k) {
        auto t = totals[k];
        auto centre = real(float64(origin(scan)) + float64(directions(scan)) * (t[1] / t[0]) if d == 1
                           else float64(origin(scan)) + float64(directions(scan)) • (t[1..d] / t[0]));
        real volume = real(t[0] * _voxels.cell_volume(scan));
        real middle = real(t[4] + t[5] / t[0]);
        real sd = real(sqrt(max(t[6] - t[5] * t[5] / t[0], 0) / max(t[0] - ddof, 0)));
        auto ends = where(isnan(t[6]), nan, real(t[7..8]));
        if (d == 3) { return Region(present[k], int(t[0]), volume, centre, middle, sd, ends[0], ends[1]); }
        else if (d == 2) { return Patch(present[k], int(t[0]), volume, centre, middle, sd, ends[0], ends[1]); }
        else { return Stretch(present[k], int(t[0]), volume, centre, middle, sd, ends[0], ends[1]); }
    };
    return { describe(k) | k in 0..<length(present) };
}

// Twice the overlap of two masks, over the sum of their sizes. Two empty masks give 1.
function real dice(auto a, auto b) {
    _voxels.require_one_grid(a, b);
    auto (x, y) = (_voxels.truth(a, "dice"), _voxels.truth(b, "dice"));
    float64 total = float64(sum(x)) + float64(sum(y));
    return 1 if total == 0 else real(2 * float64(sum(x && y)) / total);
}

// The greatest distance from a sample of either mask to the nearest of the other. It is infinite if only one
// of them is empty.
function real hausdorff(auto a, auto b) {
    _voxels.require_one_grid(a, b);
    auto pair = [_voxels.truth(a, "hausdorff"), _voxels.truth(b, "hausdorff")];
    auto steps = _voxels.square_steps(a, "hausdorff");
    real farthest = 0;
    foreach (int k in 0..<2) {
        auto gaps = _distances.exact(!pair[k], steps, function(auto squares) = sqrt(real(squares)));
        farthest = max(farthest, max(where(pair[1 - k], reshape(gaps, shape(pair[k])), 0)));
    }
    return farthest;
}

// ---- Surfaces ----

// Points in world space, and the three of them that each triangle joins. It is written to
// [`.stl`, `.obj` and `.ply`](formats.md#meshes).
struct Mesh { vec3[] vertices; int[3][] triangles; }

// The surface between the samples of a volume that lie above `level` and the others, by marching cubes. It is
// closed unless it meets the border, and its triangles run anticlockwise as seen from the lower values.
function Mesh surface(auto scan, float64 level = 0.5) {
    _voxels.require_scalars(scan, "surface");
    assert(_voxels.dimensions(scan) == 3, "'surface' takes a volume, not", type_of(scan));
    assert(level == level, "the level is NaN");
    const auto F = float32 if element_type(scan) == float32 else float64;
    auto (corner, steps) = (float64(origin(scan)), float64(directions(scan)));
    auto (vertices, triangles) = _cubes.surface(
        samples(scan) if element_type(scan) != bool else uint8(samples(scan)), F(level),
        function(vec3 at) = real(corner + steps • float64(at)), det(steps) < 0);
    return Mesh(to_sequence(vertices), { {t[0], t[1], t[2]} | t in triangles });
}
