// Morphology, connected parts and distances, for images of 1, 2 or 3 dimensions. Lengths and volumes are
// in world units. A `mask` is an image of bools, or of numbers of which all but 0 are true.
import _chords;
import _distances;
import _flooding;
import _runs;
import _voxels;
import math;

// ---- Morphology ----
// The ball holds the samples within `radius`. An image of bools is false outside. One of numbers has grey
// values, which mirror, and a ball that holds a NaN gives NaN.

function auto _swept(auto scan, float64 radius, const bool grows, const string name) {
    _voxels.require_scalars(scan, name);
    assert(0 <= radius && radius < inf, "the radius must be finite and not negative, but is", radius);
    auto steps = _voxels.square_steps(scan, name);
    // Steps are rounded, and a sample on the ball's surface must not be lost to that.
    float64 within = radius * (1 + 1e-6);
    auto x = _voxels.volume(scan);
    if (element_type(scan) != bool) {
        return _voxels.like(scan, _chords.within(x, steps, within, function(auto a, auto b) =
            math.maximum(a, b) if grows else math.minimum(a, b)));
    } else if (grows) {
        return _voxels.like(scan, _distances.is_near(!x, steps, within));
    } else {
        auto near = _distances.is_near(x, steps, within);
        auto sizes = shape(x);
        auto margins = [ int(within / steps[a]) if a >= 3 - _voxels.dimensions(scan) else 0 | a in 0..<3 ];
        auto is_inner = function(auto at, int a) = bit_and(margins[a] <= at[a], at[a] < sizes[a] - margins[a]);
        return _voxels.like(scan, tabulate(sizes, function(auto at) =
            bit_and(bit_and(!_at(near, at), is_inner(at, 2)), bit_and(is_inner(at, 0), is_inner(at, 1)))));
    }
}

// The least value in the ball about each sample.
function auto erode(auto scan, float64 radius) = _swept(scan, radius, false, "erode");

// The greatest.
function auto dilate(auto scan, float64 radius) = _swept(scan, radius, true, "dilate");

// `erode` and then `dilate`, which removes what is thinner than the ball.
function auto opening(auto scan, float64 radius) = dilate(erode(scan, radius), radius);

// `dilate` and then `erode`, which fills gaps that are thinner than the ball.
function auto closing(auto scan, float64 radius) = erode(dilate(scan, radius), radius);

// ---- Connected parts ----
// Neighbours differ by one step along at most `connectivity` axes, so with 1 they share a face.

function void _require_connectivity(auto scan, int connectivity) {
    assert(1 <= connectivity && connectivity <= _voxels.dimensions(scan),
           "the connectivity must be from 1 to", _voxels.dimensions(scan), "but is", connectivity);
}

// The runs of the samples that equal `value`, the part of each, and the number of parts.
function auto _parts(auto mask, bool value, int connectivity, const string name) {
    auto truth = _voxels.truth(mask, name) == value;
    _require_connectivity(mask, connectivity);
    auto runs = _runs.of(truth);
    auto (parts, count) = _runs.parts(runs, shape(truth)[0], shape(truth)[1], connectivity);
    return (runs, parts, count);
}

function auto _sizes(auto runs, auto parts, int count) =
    scatter_add(full({count}, int64(0)), parts, int64(runs.ends - runs.starts));

function auto _painted(auto mask, auto runs, auto values, auto background) =
    _voxels.like(mask, _runs.painted(runs, values, size(mask)[0], background));

// An `int32` image that numbers the parts from 1, in the order in which they are first met.
function auto label(auto mask, int connectivity = 1) {
    auto (runs, parts, count) = _parts(mask, true, connectivity, "label");
    return _painted(mask, runs, int32(parts + 1), 0);
}

// The mask of the largest part, or of the first among equals.
function auto largest(auto mask, int connectivity = 1) {
    auto (runs, parts, count) = _parts(mask, true, connectivity, "largest");
    return _painted(mask, runs, parts == argmax(_sizes(runs, parts, count + 1)), false);
}

// The mask without the parts that are smaller than `volume`, which in two dimensions is an area.
function auto remove_small(auto mask, float64 volume, int connectivity = 1) {
    auto (runs, parts, count) = _parts(mask, true, connectivity, "remove_small");
    assert(volume == volume, "the volume is NaN");
    auto stays = float64(_sizes(runs, parts, count)) * _voxels.cell_volume(mask) >= volume * (1 - 1e-6);
    return _painted(mask, runs, stays[parts], false);
}

// The mask, and each part of its background that does not reach the border of the image.
function auto fill_holes(auto mask, int connectivity = 1) {
    auto (runs, parts, count) = _parts(mask, false, connectivity, "fill_holes");
    const int d = _voxels.dimensions(mask);
    auto sizes = _voxels.sizes(mask);
    auto at_end = function(int i, int n) = i == 0 || i == n - 1;
    auto rows = _runs.rows(runs);
    auto is_hole = full({count}, true);
    foreach (int run in 0..<length(parts)) {
        if (runs.starts[run] == 0 || runs.ends[run] == sizes[2] ||
            d > 1 && at_end(rows[run] % sizes[1], sizes[1]) || d > 2 && at_end(rows[run] / sizes[1], sizes[0])) {
            is_hole[parts[run]] = false;
        }
    }
    return _painted(mask, runs, is_hole[parts], true);
}

// Spreads the labels of `markers` that are not 0 through `mask`, if one is given, flooding the lowest
// `relief` first. A NaN is the highest ground.
function auto watershed(auto relief, auto markers, auto mask = {}, int connectivity = 1) {
    _voxels.require_scalars(relief, "watershed");
    _voxels.require_scalars(markers, "watershed");
    _voxels.require_one_grid(relief, markers);
    _require_connectivity(relief, connectivity);
    auto flood = function(auto is_open) = _voxels.like(relief,
        _flooding.flooded(_voxels.volume(relief), _voxels.volume(markers), is_open, connectivity));
    if (_is_sequence(mask)) { return flood(function(int k, int j, int i) = true); }
    else {
        _voxels.require_one_grid(relief, mask);
        auto truth = _voxels.truth(mask, "watershed");
        return flood(function(int k, int j, int i) = truth[k, j, i]);
    }
}

// ---- Distances ----

// The exact distance from each sample to the nearest one that is false, or infinity if none is.
function auto distance(auto mask) = _voxels.like(mask, _distances.exact(
    _voxels.truth(mask, "distance"), _voxels.square_steps(mask, "distance"),
    function(auto squares) = sqrt(real(squares))));
