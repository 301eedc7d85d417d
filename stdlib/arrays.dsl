// Makes, reshapes, cuts and joins tensors of any rank. An `axis` may be negative, to count from the
// end. Each function takes time in proportion to its result, unless it says otherwise.
// A sequence may stand for a tensor of indices.
import _axes;
import _scans;
import _sums;
import lists;
import math;

// ---- Creation ----

// A real tensor of ones.
function auto ones(auto sizes) = full(sizes, 1.0);

// Ones, with the shape and element type of `x`.
function auto ones_like(auto x) = full(shape(x), element_type(x)(1));

// `from`, `from + step` and so on, up to but not including `to`, nor a value that misses it only
// through rounding. It holds integers if all three are.
function auto arange(auto from, auto to, auto step = 1) {
    assert(_size(step != 0), "arange needs a step that is not 0");
    int n = _axes.extent(_axes.steps_before(from, to, step));
    return [ from + element_type(from + to + step)(i) * step | i in 0..<n ];
}

// `count` evenly spaced reals, the first being `from` and the last `to`.
function auto linspace(real from, real to, int count) =
    [ to if i == count - 1 && i > 0 else from + i * (to - from) / max(count - 1, 1)
      | i in 0..<_axes.extent(count) ];

// Adds a last axis of length `classes`, which holds `on` at each index and `off` elsewhere. An
// index out of range gives only `off`.
function auto one_hot(auto indices, int classes, auto on = 1.0, auto off = 0.0) {
    auto labels = _axes.as_tensor(indices);
    const int last = rank(labels);
    return tabulate(shape(labels) @ classes,
                    function(auto at) = on if _at(labels, at[0..<last]) == at[last] else off);
}

// ---- Shapes ----

// The number of elements.
function int size(auto x) = _axes.as_int(product{ int64(n) | n in shape(x) });

// `x` itself, after a check of its shape. A size of -1 matches any, and a static one makes that
// extent static.
function auto ensure_shape(auto x, auto sizes) {
    auto wanted = _size(sizes);
    assert(rank(x) == length(wanted) &&
           all{ wanted[a] == -1 || wanted[a] == shape(x)[a] | a in 0..<rank(x) },
           "the shape is", shape(x), ", expected", sizes);
    if (_is_static(shape(x)) || !_is_static(wanted)) { return x; }
    return reshape(x, { shape(x)[a] if wanted[a] == -1 else int(wanted[a]) | a in 0..<rank(x) });
}

// The shape to which tensors of these two shapes broadcast.
function int[] broadcast_shapes(auto a, auto b) {
    int axes = max(length(a), length(b));
    auto filled = function(auto sizes) = { 1 | k in length(sizes)..<axes } @ { n | n in sizes };
    int[] first = filled(a);
    int[] second = filled(b);
    assert(all{ first[k] == second[k] || first[k] == 1 || second[k] == 1 | k in 0..<axes },
           "the shapes", a, "and", b, "do not broadcast");
    return { second[k] if first[k] == 1 else first[k] | k in 0..<axes };
}

// Inserts an axis of length 1.
function auto expand_dims(auto x, const int axis) {
    const int k = _axes.resolve(axis, rank(x) + 1);
    return reshape(x, _axes.leading(shape(x), k) @ 1 @ _axes.trailing(shape(x), k));
}

// Removes an axis of length 1.
function auto squeeze(auto x, const int axis) {
    const int k = _axes.resolve(axis, rank(x));
    assert(shape(x)[k] == 1, "axis", axis, "of the shape", shape(x), "is not of length 1");
    return reshape(x, _axes.replaced(shape(x), k, {}));
}

// Moves one axis and keeps the order of the others. `moveaxis(x, -1, 1)` puts channels first.
function auto moveaxis(auto x, const int source, const int destination) {
    const int from = _axes.resolve(source, rank(x));
    const int to = _axes.resolve(destination, rank(x));
    const auto others = { a | a in 0..<rank(x), a != from };
    return transpose(x, _axes.leading(others, to) @ from @ _axes.trailing(others, to));
}

// ---- Cutting and joining ----

// Joins a sequence, such as `{a, b, c}`, along a new axis.
function auto stack(auto parts, const int axis = 0) = moveaxis([ part | part in parts ], 0, axis);

// The sequence of the tensors at each index of `axis`.
function auto unstack(auto x, const int axis = 0) = { part | part in moveaxis(x, axis, 0) };

// The sequence of `sections` equal parts along `axis`. Slices give unequal ones.
function auto split(auto x, int sections, const int axis = 0) {
    const int k = _axes.resolve(axis, rank(x));
    assert(_size(sections > 0) && _size(shape(x)[k] % sections == 0),
           "an axis of length", shape(x)[k], "has no", sections, "equal parts");
    return unstack(reshape(x, _axes.replaced(shape(x), k, {sections, shape(x)[k] / sections})), k);
}

// The block of these sizes whose first element is at `begin`.
function auto slice(auto x, auto begin, auto sizes) {
    assert(_size(length(sizes)) == rank(x), "slice needs a size for each axis of", shape(x));
    assert(length(begin) == rank(x) &&
           all{ 0 <= begin[a] && 0 <= sizes[a] && begin[a] <= shape(x)[a] - sizes[a]
                | a in 0..<rank(x) },
           "a slice of sizes", sizes, "at", begin, "leaves the shape", shape(x));
    return _axes.remap(x, sizes, function(int a, int i) = begin[a] + i);
}

function int _slice_bound(int bound, int n, int step) =
    math.clip(bound + n if bound < 0 else bound, -int(step < 0), n - int(step < 0));

// Python's `x[begin:end:step]` on every axis: a negative bound counts from the end, a bound past an
// end stops there, and a negative step goes backwards.
function auto strided_slice(auto x, auto begin, auto end, auto step) {
    assert(all{ n == rank(x) | n in _size({length(begin), length(end), length(step)}) } &&
           all{ s != 0 | s in _size(step) },
           "strided_slice needs two bounds, and a step that is not 0, for each axis of", shape(x));
    auto from = _size({ _slice_bound(begin[a], shape(x)[a], step[a]) | a in 0..<rank(x) });
    auto to = { _slice_bound(end[a], shape(x)[a], step[a]) | a in 0..<rank(x) };
    auto sizes = { max(0, -math.floor_divide(from[a] - to[a], step[a])) | a in 0..<rank(x) };
    return _axes.remap(x, sizes, function(int a, int i) = from[a] + i * step[a]);
}

// The elements at `indices` along `axis`, which gives way to the axes of `indices`.
function auto take(auto x, auto indices, const int axis = 0) {
    auto source = _axes.as_tensor(x);
    auto picks = _axes.as_tensor(indices);
    const int k = _axes.resolve(axis, rank(source));
    const int end = k + rank(picks);
    return tabulate(_axes.leading(shape(source), k) @ shape(picks),
                    function(auto at) = source[at[0..<k], _axes.as_int(_at(picks, at[k..<end]))]);
}

// Picks from each line along `axis` with the matching line of `indices`, as `argsort` gives them.
function auto take_along_axis(auto x, auto indices, const int axis = -1) {
    auto source = _axes.as_tensor(x);
    auto picks = _axes.as_tensor(indices);
    const int axes = rank(source);
    const int k = _axes.resolve(axis, axes);
    assert(rank(picks) == axes &&
           all{ a == k || shape(picks)[a] == shape(source)[a] | a in 0..<axes },
           "the shapes", shape(source), "and", shape(picks), "may differ only along axis", axis);
    return tabulate(shape(picks), function(auto at) =
        _at(source, at[0..<k], _axes.within(_axes.as_int(_at(picks, at)), shape(source)[k]),
            at[k + 1..<axes]));
}

// Reverses the order along `axis`.
function auto flip(auto x, const int axis) {
    const int k = _axes.resolve(axis, rank(x));
    return _axes.remap(x, shape(x), function(int a, int i) = shape(x)[k] - 1 - i if a == k else i);
}

// Moves each element `shift` places along `axis`. What leaves one end enters at the other.
function auto roll(auto x, int shift, const int axis) {
    const int k = _axes.resolve(axis, rank(x));
    int n = shape(x)[k];
    int by = math.mod(shift, max(n, 1));
    return _axes.remap(x, shape(x),
                       function(int a, int i) = i if a != k else i - by + where(i < by, n, 0));
}

// Repeats the whole tensor, `repeats[a]` times along each axis `a`.
function auto tile(auto x, auto repeats) {
    assert(_size(length(repeats)) == rank(x), "tile needs a count for each axis of", shape(x));
    return _axes.remap(x, _axes.times(shape(x), repeats),
                       function(int a, int i) = i if repeats[a] == 1 else i % max(shape(x)[a], 1));
}

// The period is about twice an extent, which may not fit an int.
function int _mirrored(int distance, uint32 period, uint32 turn) {
    uint32 place = uint32(distance) % period;
    return int(min(place, turn - place));
}

function int _padded_index(int i, int n, const string mode) {
    uint32 twice = 2 * uint32(n);
    if (mode == "wrap") { return math.mod(i, n); }
    if (mode == "symmetric") { return _mirrored(max(i, -1 - i), twice, twice - 1); }
    if (mode == "reflect") { return _mirrored(abs(i), max(twice - 2, 1), twice - 2); }
    return math.clip(i, 0, n - 1);
}

// Adds `before[a]` and `after[a]` elements at the ends of each axis `a`. The modes are NumPy's:
// "constant", which adds `value`, "edge", "reflect", "symmetric" and "wrap".
function auto pad(auto x, auto before, auto after, const string mode = "constant", auto value = 0) {
    auto first = _size(before);
    auto last = _size(after);
    assert(length(first) == rank(x) && length(last) == rank(x) && all{ n >= 0 | n in first @ last },
           "pad needs two counts of 0 or more for each axis of", shape(x));
    assert(exists{ mode == known | known in {"constant", "edge", "reflect", "symmetric", "wrap"} },
           "pad has no mode", mode);
    auto old = shape(x);
    auto sizes = { first[a] + old[a] + last[a] | a in 0..<rank(x) };
    if (mode == "constant") {
        auto is_inside = function(int a, int i) =
            (first[a] == 0 || i >= 0) && (last[a] == 0 || i < old[a]);
        auto element = function(auto from) =
            _at(x, from) if all{ is_inside(a, from[a]) | a in 0..<rank(x) }
            else element_type(x)(value);
        return tabulate(sizes,
                        function(auto at) = element({ at[a] - first[a] | a in 0..<rank(x) }));
    }
    assert(all{ n > 0 | n in old }, "only a constant can pad an empty tensor");
    return _axes.remap(x, sizes, function(int a, int i) =
        i if first[a] == 0 && last[a] == 0 else _padded_index(i - first[a], old[a], mode));
}

// ---- Gathering and scattering ----
// The last axis of `indices` holds an index for each of the tensor's leading axes.

function int _depth(auto indices, auto sizes) {
    assert(rank(indices) > 0 && shape(indices)[rank(indices) - 1] <= _size(length(sizes)),
           "indices of shape", shape(indices), "do not suit a tensor of shape", sizes);
    const int depth = shape(indices)[rank(indices) - 1];
    return depth;
}

// The parts of `x` that `indices` name.
function auto gather_nd(auto x, auto indices) {
    auto source = _axes.as_tensor(x);
    auto picks = _axes.as_tensor(indices);
    const int depth = _depth(picks, shape(source));
    return tabulate(_axes.leading(shape(picks), rank(picks) - 1), function(auto at) =
        _at(source, { _axes.within(_at(picks, at, a), shape(source)[a]) | a in 0..<depth }));
}

// For a tensor of these sizes, seen as a matrix with a row for each part: the shape of that matrix,
// the rows that `indices` name, and `values` as such rows.
function auto _as_rows(auto sizes, auto indices, auto values) {
    const int depth = _depth(indices, sizes);
    auto outer = _size(_axes.leading(sizes, depth));
    auto inner = _axes.trailing(sizes, depth);
    auto list = _axes.lines(indices, -1);
    auto parts = ensure_shape(values, _axes.leading(shape(indices), rank(indices) - 1) @ inner);
    return ({_axes.count(outer), _axes.count(inner)},
            [ _axes.offset(index, outer) | index in list ],
            reshape(parts, {length(list), _axes.count(inner)}));
}

// Zeros of these sizes, with each part of `values` added where `indices` says. Integers add up as
// in `cumsum`.
function auto scatter_nd(auto indices, auto values, auto sizes) {
    auto (matrix, picks, parts) =
        _as_rows(sizes, _axes.as_tensor(indices), _axes.as_tensor(values));
    auto terms = _sums.widened(parts);
    return reshape(scatter_add(full(matrix, element_type(terms)(0)), picks, terms), sizes);
}

// `x` with the parts that `indices` name replaced by `values`. Of repeated indices the last wins.
function auto scatter_update(auto x, auto indices, auto values) {
    auto (matrix, picks, parts) =
        _as_rows(shape(x), _axes.as_tensor(indices), _axes.as_tensor(values));
    return reshape(lists.put(reshape(x, matrix), picks, parts), shape(x));
}

// ---- Blocks ----

// Pads each spatial axis with zeros, and moves the place within a block of `block` to the batch.
// The axes are the batch, then one for each entry of `block`, then any others.
function auto space_to_batch(auto x, auto block, auto before, auto after) {
    const int d = length(block);
    assert(d < rank(x), "a block of", block, "needs more axes than the shape", shape(x), "has");
    const auto none = { 0 | a in d + 1..<rank(x) };
    auto padded = pad(x, 0 @ before @ none, 0 @ after @ none);
    auto sizes = shape(padded);
    auto side = _size(block);
    assert(all{ side[a] > 0 && sizes[a + 1] % side[a] == 0 | a in 0..<d },
           "blocks of", block, "do not tile the padded shape", sizes);
    auto rest = _axes.trailing(sizes, d + 1);
    auto counts = { sizes[a + 1] / side[a] | a in 0..<d };
    auto pairs = { counts[k / 2] if k % 2 == 0 else side[k / 2] | k in 0..<2 * d };
    const auto order = { 2 * a + 2 | a in 0..<d } @ 0 @ { 2 * a + 1 | a in 0..d };
    return reshape(transpose(reshape(padded, sizes[0] @ pairs @ _axes.count(rest)), order),
                   _axes.count(sizes[0] @ side) @ counts @ rest);
}

// Undoes `space_to_batch`, and crops `before` and `after` elements from each spatial axis.
function auto batch_to_space(auto x, auto block, auto before, auto after) {
    const int d = length(block);
    int places = _size(_axes.count(block));
    assert(d < rank(x) && all{ n > 0 | n in _size(block) } && shape(x)[0] % places == 0,
           "the shape", shape(x), "does not hold blocks of", block);
    int batch = shape(x)[0] / places;
    auto counts = _axes.part(shape(x), 1, d + 1);
    auto rest = _axes.trailing(shape(x), d + 1);
    const auto order = d @ { n | a in 0..<d, n in {d + 1 + a, a} } @ (2 * d + 1);
    auto whole = { _axes.extent(n) | n in _axes.times(counts, block) };
    auto blocks = reshape(x, block @ batch @ counts @ _axes.count(rest));
    return slice(reshape(transpose(blocks, order), batch @ whole @ rest),
                 0 @ before @ { 0 | n in rest },
                 batch @ { whole[a] - before[a] - after[a] | a in 0..<d } @ rest);
}

// Spreads channels, the second axis, over squares of `block` by `block` pixels. The place within a
// square varies more slowly than the new channel, as in TensorFlow and by default in ONNX.
function auto depth_to_space<E,n,c,h,w>(tensor<E>[n,c,h,w] x, int block) {
    int side = _size(block);
    assert(side > 0 && c % (int64(side) * side) == 0,
           c, "channels do not fill squares of side", side);
    int depth = c / side / side;
    return reshape(transpose(reshape(x, {n, side, side, depth, h, w}), {0, 3, 4, 1, 5, 2}),
                   _axes.times({n, depth, h, w}, {1, 1, side, side}));
}

// ---- Running totals ----

function auto _scan(auto x, const int axis, auto scan, const bool exclusive, const bool reverse) =
    _axes.from_lines(scan(_axes.lines(x, axis), exclusive, reverse), shape(x), axis);

// Running sums along `axis`, as accurate as `sum`. With `exclusive` each leaves out its own
// element, and with `reverse` they run from the end. Bools and integers of 8 or 16 bits give
// `int`s, and a sum that its type cannot hold is an error.
function auto cumsum(auto x, const int axis = -1, const bool exclusive = false,
                     const bool reverse = false) =
    _scan(_axes.as_tensor(x), axis, _scans.sums, exclusive, reverse);

// Running products, likewise.
function auto cumprod(auto x, const int axis = -1, const bool exclusive = false,
                      const bool reverse = false) =
    _scan(_axes.as_tensor(x), axis, _scans.products, exclusive, reverse);

// ---- Counts and statistics ----
// `x` may also be a sequence, or an image, which stands for its `samples`.

function auto _values(auto x) = samples(x) if _is_image(x) else _axes.as_tensor(x);

// A last, spare bin takes the values that are left out.
function auto _tallies<E,m,n>(tensor<E>[m,n] rows, int bins, auto amounts) {
    auto bin = function(E value) = _axes.as_int(value) if value < bins else bins;
    auto empty = full({_axes.extent(int64(bins) + 1)}, element_type(amounts)(0));
    return [ scatter_add(empty, [ bin(value) | value in rows[i] ],
                         amounts if rank(amounts) == 0 else amounts[i])[0..<bins] | i in 0..<m ];
}

function auto _weighed(auto x, int bins, auto weights, const string what) {
    auto rows = _axes.lines(x, -1);
    if (rank(weights) == 0) {
        // A float64 counts exactly, and needs no test of each sum, which would keep it off threads.
        auto counts = int(_axes.from_lines(_tallies(rows, bins, float64(1)), shape(x), -1));
        auto weigh = function(auto weight) =
            where(counts > 0, element_type(weight)(counts) * weight, 0);
        return _sums.without_wrapping(weights, weigh, what);
    } else {
        auto amounts = _axes.lines(broadcast_to(weights, shape(x)), -1);
        return _axes.from_lines(_tallies(rows, bins, _sums.widened(amounts)), shape(x), -1);
    }
}

function auto _line_of(auto x) = _axes.flat(samples(x)) if _is_image(x) else _axes.as_tensor(x);
function int64 _bins_for(auto x) = int64(max(max(float64(x)) + 1, 0));

// For each line along the last axis, the total weight of its elements that equal each of
// `0..<bins`. Greater values are left out, and a negative one is an error. Without `bins`, the last
// is that of the greatest element. An image is one line. Integers add up as in `cumsum`.
function auto bincount(auto x, auto bins = {}, auto weights = 1) {
    auto values = _line_of(x);
    int64 n = _bins_for(values) if _is_sequence(bins) else bins;
    return _weighed(values, _axes.extent(n), _line_of(weights), "a sum in bincount");
}

function (float64, float64) _span(auto values, float64 low, float64 high) {
    bool is_empty = length(values) == 0;
    float64 from = low if low != -inf else min(high, 0) if is_empty else float64(min(values));
    float64 to = high if high != inf else max(low, 1) if is_empty else float64(max(values));
    assert(from <= to && to - from < inf,
           "histogram needs a finite range, but got", from, "to", to);
    float64 margin = 0.5 if from == to else 0;
    return (from - margin, to + margin);
}

// Division finds the bin to within one, and the edges settle it.
function int _bin_of<E,n>(E value, tensor<E>[n] edges, float64 from, float64 to) {
    int bins = n - 1;
    int guess = math.clip(int((value - from) / (to - from) * bins), 0, bins - 1);
    int bin = guess - int(value < _at(edges, guess)) + int(value >= _at(edges, guess + 1));
    return where(_at(edges, 0) <= value && value <= _at(edges, bins), min(bin, bins - 1), bins);
}

// The total weight of the elements in each of `bins` equal bins from `low` to `high`, and the
// `bins + 1` edges, as in NumPy. The range is by default that of the elements. A bin holds its
// lower edge, and the last one both. Other elements, and NaNs, are left out.
function auto histogram(auto x, int bins = 10, float64 low = -inf, float64 high = inf,
                        auto weights = 1) {
    assert(_size(bins) > 0, "histogram needs a bin or more");
    const auto E = float32 if element_type(x) == float32 else float64;
    auto values = _axes.flat(stop_gradient(E(_values(x))));
    auto (from, to) = _span(values, low, high);
    auto edges = [ E(to if i == bins else from + i * ((to - from) / bins)) | i in 0..bins ];
    assert(all{ edges[i] < edges[i + 1] | i in 0..<bins },
           "the range from", from, "to", to, "is too narrow for", bins, "bins");
    auto places = [ _bin_of(value, edges, from, to) | value in values ];
    auto amounts = _values(weights);
    return (_weighed(places, bins,
                     amounts if rank(amounts) == 0
                     else _axes.flat(broadcast_to(amounts, shape(_values(x)))),
                     "a sum in histogram"), edges);
}

// As `mean` does, this takes a sequence along its length.
function auto _reduced_axes(auto x, const auto axis) =
    {axis} if !_is_sequence(axis) else axis if length(axis) > 0
    else {0} if _is_sequence(x) else { a | a in 0..<rank(_values(x)) };

// The second term takes out what the rounding of the mean put into the first.
function auto _variance(auto x, const auto axes, int ddof, const bool keepdims) {
    auto wide = float64(x);
    auto gaps = wide - stop_gradient(mean(wide, axis=axes, keepdims=true));
    float64 n = product{ float64(shape(x)[math.mod(a, rank(x))]) | a in axes };
    auto drift = sum(gaps, axis=axes, keepdims=keepdims);
    auto squares = sum(gaps * gaps, axis=axes, keepdims=keepdims);
    return max(squares - drift * (drift / n), 0) / max(n - ddof, 0);
}

function auto _floating_like(auto x, auto value) =
    element_type(_floating(element_type(x)(0)))(value);

// The variance of all the elements, or along one axis or several: the sum of the squared distances
// from the mean, over `n - ddof`. A mean that is large beside them costs no accuracy.
function auto var(auto x, const auto axis = {}, int ddof = 0, const bool keepdims = false) =
    _floating_like(x, _variance(_values(x), _reduced_axes(x, axis), ddof, keepdims));

// The standard deviation, which is the root of `var`. Where it is 0, so is its gradient.
function auto std(auto x, const auto axis = {}, int ddof = 0, const bool keepdims = false) {
    auto variance = _variance(_values(x), _reduced_axes(x, axis), ddof, keepdims);
    return _floating_like(x, where(variance == 0, 0, sqrt(variance)));
}

// The indices of the elements that are true, or not 0, in row-major order: a tensor with a row for
// each axis, and a column for each such element.
function auto nonzero(auto x) {
    auto values = _values(x);
    auto sizes = { max(n, 1) | n in shape(values) };
    auto steps = _axes.strides(sizes);
    auto elements = _axes.flat(values);
    auto places = { i | i in 0..<length(elements), bool(elements[i]) };
    return [ place / steps[a] % sizes[a] | a in 0..<rank(values), place in places ];
}

// The same indices as a sequence, with a tensor for each such element.
function auto argwhere(auto x) = { index | index in transpose(nonzero(x)) };
