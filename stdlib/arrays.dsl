// Makes, reshapes, cuts and joins tensors of any rank. An `axis` may be negative, to count from the
// end. Each function takes time in proportion to its result, unless it says otherwise.
import _axes;
import _sums;
import math;

// ---- Creation ----

// A real tensor of ones.
function auto ones(const auto sizes) = full(sizes, 1.0);

// Ones, with the shape and element type of `x`.
function auto ones_like(auto x) = full(shape(x), element_type(x)(1));

// `from`, `from + step` and so on, up to but not including `to`, nor a value that misses it only
// through rounding. It holds integers if all three are.
function auto arange(const auto from, const auto to, const auto step = 1) {
    assert(step != 0, "arange needs a step that is not 0");
    const int n = _axes.steps_before(from, to, step);
    return [ from + element_type(from + to + step)(i) * step | i in 0..<n ];
}

// `count` evenly spaced reals, the first being `from` and the last `to`.
function tensor[count] linspace(real from, real to, const int count) =
    [ to if i == count - 1 && i > 0 else from + i * (to - from) / max(count - 1, 1)
      | i in 0..<count ];

// Adds a last axis of length `classes`, which holds `on` at each index and `off` elsewhere. An
// index out of range gives only `off`.
function auto one_hot(auto indices, const int classes, auto on = 1.0, auto off = 0.0) {
    auto labels = _axes.flat(indices);
    return reshape([ on if labels[i] == c else off | i in 0..<shape(labels)[0], c in 0..<classes ],
                   shape(indices) @ classes);
}

// ---- Shapes ----

// The number of elements.
function int size(auto x) = _axes.count(shape(x));

// `x` itself, after a check of its shape while compiling. A size of -1 matches any.
function auto ensure_shape(auto x, const auto sizes) {
    const bool fits = rank(x) == length(sizes) &&
                      all{ sizes[a] == -1 || sizes[a] == shape(x)[a] | a in 0..<length(sizes) };
    assert(fits, "the shape is", shape(x), ", expected", sizes);
    return x;
}

// The shape to which tensors of these two shapes broadcast.
function int[] broadcast_shapes(auto a, auto b) {
    int[] sizes = {};
    int axes = max(length(a), length(b));
    foreach (int back in -axes..-1) {
        int m = a[length(a) + back] if length(a) + back >= 0 else 1;
        int n = b[length(b) + back] if length(b) + back >= 0 else 1;
        assert(m == n || m == 1 || n == 1, "the shapes", a, "and", b, "do not broadcast");
        sizes = sizes @ (n if m == 1 else m);
    }
    return sizes;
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

// Joins a sequence of fixed length, such as `{a, b, c}`, along a new axis.
function auto stack(auto parts, const int axis = 0) =
    moveaxis([ parts[i] | i in 0..<length(parts) ], 0, axis);

// The sequence of the tensors at each index of `axis`.
function auto unstack(auto x, const int axis = 0) = { part | part in moveaxis(x, axis, 0) };

// The sequence of `sections` equal parts along `axis`. Slices give unequal ones.
function auto split(auto x, const int sections, const int axis = 0) {
    const int k = _axes.resolve(axis, rank(x));
    assert(sections > 0 && shape(x)[k] % sections == 0,
           "an axis of length", shape(x)[k], "has no", sections, "equal parts");
    return unstack(reshape(x, _axes.replaced(shape(x), k, {sections, shape(x)[k] / sections})), k);
}

function bool _has_each_axis(auto x, auto list) = length(list) == rank(x);

// The block of these sizes whose first element is at `begin`, which may be computed at run time.
function auto slice(auto x, auto begin, const auto sizes) {
    assert(_has_each_axis(x, sizes), "slice needs a size for each axis of", shape(x));
    assert(_has_each_axis(x, begin) &&
           all{ 0 <= begin[a] && 0 <= sizes[a] && begin[a] <= shape(x)[a] - sizes[a]
                | a in 0..<rank(x) },
           "a slice of sizes", sizes, "at", begin, "leaves the shape", shape(x));
    return _axes.remap(x, sizes, function(int a, int i) = begin[a] + i);
}

function int _slice_bound(int bound, int n, int step) =
    math.clip(bound + n if bound < 0 else bound, -int(step < 0), n - int(step < 0));

// Python's `x[begin:end:step]` on every axis: a negative bound counts from the end, a bound past an
// end stops there, and a negative step goes backwards.
function auto strided_slice(auto x, const auto begin, const auto end, const auto step) {
    assert(_has_each_axis(x, begin) && _has_each_axis(x, end) && _has_each_axis(x, step) &&
           all{ s != 0 | s in step },
           "strided_slice needs two bounds, and a step that is not 0, for each axis of", shape(x));
    const auto from = { _slice_bound(begin[a], shape(x)[a], step[a]) | a in 0..<rank(x) };
    const auto to = { _slice_bound(end[a], shape(x)[a], step[a]) | a in 0..<rank(x) };
    const auto sizes = { max(0, -math.floor_divide(from[a] - to[a], step[a])) | a in 0..<rank(x) };
    return _axes.remap(x, sizes, function(int a, int i) = from[a] + i * step[a]);
}

// The elements at `indices` along `axis`, which gives way to the axes of `indices`.
function auto take(auto x, auto indices, const int axis = 0) {
    auto v = _axes.around(x, axis);
    auto picks = _axes.flat(indices);
    return reshape([ v[i, _axes.as_int(picks[j])]
                     | i in 0..<shape(v)[0], j in 0..<shape(picks)[0] ],
                   _axes.replaced(shape(x), _axes.resolve(axis, rank(x)), shape(indices)));
}

// Picks from each line along `axis` with the matching line of `indices`, as `argsort` gives them.
function auto take_along_axis(auto x, auto indices, const int axis = -1) {
    const int k = _axes.resolve(axis, rank(x));
    assert(rank(indices) == rank(x) &&
           all{ a == k || shape(indices)[a] == shape(x)[a] | a in 0..<rank(x) },
           "the shapes", shape(x), "and", shape(indices), "may differ only along axis", axis);
    auto v = _axes.around(x, k);
    auto picks = _axes.around(indices, k);
    return reshape([ v[i, _axes.as_int(picks[i, j, m]), m]
                     | i in 0..<shape(v)[0], j in 0..<shape(picks)[1], m in 0..<shape(v)[2] ],
                   shape(indices));
}

// Reverses the order along `axis`.
function auto flip(auto x, const int axis) {
    const int n = shape(x)[_axes.resolve(axis, rank(x))];
    return take(x, [ n - 1 - i | i in 0..<n ], axis);
}

// Moves each element `shift` places along `axis`. What leaves one end enters at the other.
function auto roll(auto x, int shift, const int axis) {
    const int n = shape(x)[_axes.resolve(axis, rank(x))];
    return take(x, [ math.mod(i - shift % max(n, 1), max(n, 1)) | i in 0..<n ], axis);
}

// Repeats the whole tensor, `repeats[a]` times along each axis `a`.
function auto tile(auto x, const auto repeats) {
    assert(_has_each_axis(x, repeats), "tile needs a count for each axis of", shape(x));
    const auto sizes = shape(x);
    return _axes.remap(x, { sizes[a] * repeats[a] | a in 0..<rank(x) },
                       function(int a, int i) = i % max(sizes[a], 1));
}

function int _padded_index(int i, int n, const string mode) {
    if (mode == "wrap") { return math.mod(i, n); }
    if (mode == "symmetric") { return min(math.mod(i, 2 * n), math.mod(-1 - i, 2 * n)); }
    if (mode == "reflect" && n > 1) { return min(math.mod(i, 2 * n - 2), math.mod(-i, 2 * n - 2)); }
    return math.clip(i, 0, n - 1);
}

// Adds `before[a]` and `after[a]` elements at the ends of each axis `a`. The modes are NumPy's:
// "constant", which adds `value`, "edge", "reflect", "symmetric" and "wrap".
function auto pad(auto x, const auto before, const auto after, const string mode = "constant",
                  auto value = 0) {
    assert(_has_each_axis(x, before) && _has_each_axis(x, after) &&
           all{ n >= 0 | n in before @ after },
           "pad needs two counts of 0 or more for each axis of", shape(x));
    assert(exists{ mode == known | known in {"constant", "edge", "reflect", "symmetric", "wrap"} },
           "pad has no mode", mode);
    const auto old = shape(x);
    const auto sizes = { before[a] + old[a] + after[a] | a in 0..<rank(x) };
    if (size(x) == 0) {
        assert(mode == "constant", "only a constant can pad an empty tensor");
        return full(sizes, element_type(x)(value));
    } else {
        auto source = function(int a, int i) = _padded_index(i - before[a], old[a], mode);
        auto padded = _axes.remap(x, sizes, source);
        if (mode == "constant") {
            auto outside = function(int a, int i) = int(i < before[a] || i >= before[a] + old[a]);
            return where(_axes.separable(sizes, outside, function(int axes) = axes > 0),
                         element_type(x)(value), padded);
        } else {
            return padded;
        }
    }
}

// ---- Gathering and scattering ----
// The last axis of `indices` holds an index for each of the tensor's leading axes.

function int _depth(auto indices, const auto sizes) {
    assert(rank(indices) > 0 && shape(indices)[rank(indices) - 1] <= length(sizes),
           "indices of shape", shape(indices), "do not suit a tensor of shape", sizes);
    return shape(indices)[rank(indices) - 1];
}

// The shape of the parts that `indices` pick, all together.
function int[] _picked(auto indices, const auto sizes) =
    _axes.leading(shape(indices), rank(indices) - 1) @
    _axes.trailing(sizes, _depth(indices, sizes));

// `x` as a matrix with a row for each part, and the rows that `indices` name.
function auto _rows_and_picks(auto x, auto indices) {
    const int depth = _depth(indices, shape(x));
    const auto outer = _axes.leading(shape(x), depth);
    auto list = _axes.lines(indices, -1);
    return (reshape(x, {_axes.count(outer), _axes.count(_axes.trailing(shape(x), depth))}),
            [ _axes.offset(list[i], outer) | i in 0..<shape(list)[0] ]);
}

// The parts of `x` that `indices` name.
function auto gather_nd(auto x, auto indices) {
    auto (rows, picks) = _rows_and_picks(x, indices);
    return reshape(take(rows, picks), _picked(indices, shape(x)));
}

// Zeros of these sizes, with each part of `values` added where `indices` says. Integers add up as
// in `cumsum`.
function auto scatter_nd(auto indices, auto values, const auto sizes) {
    auto (rows, picks) = _rows_and_picks(full(sizes, 0), indices);
    auto parts =
        reshape(ensure_shape(values, _picked(indices, sizes)), {size(picks), shape(rows)[1]});
    auto add_up = function(auto terms) = scatter_add(element_type(terms)(rows), picks, terms);
    return reshape(_sums.without_wrapping(parts, add_up, "a sum in scatter_nd"), sizes);
}

// `x` with the parts that `indices` name replaced by `values`. Of repeated indices the last wins.
function auto scatter_update(auto x, auto indices, auto values) {
    auto (rows, picks) = _rows_and_picks(x, indices);
    auto parts =
        reshape(ensure_shape(values, _picked(indices, shape(x))), {size(picks), shape(rows)[1]});
    auto changed = rows;
    foreach (int i in 0..<size(picks)) { changed[picks[i]] = parts[i]; }
    return reshape(changed, shape(x));
}

// ---- Blocks ----

// Pads each spatial axis with zeros, and moves the place within a block of `block` to the batch.
// The axes are the batch, then one for each entry of `block`, then any others.
function auto space_to_batch(auto x, const auto block, const auto before, const auto after) {
    const int d = length(block);
    assert(d < rank(x), "a block of", block, "needs more axes than the shape", shape(x), "has");
    const auto none = { 0 | a in d + 1..<rank(x) };
    auto padded = pad(x, 0 @ before @ none, 0 @ after @ none);
    const auto sizes = shape(padded);
    assert(all{ block[a] > 0 && sizes[a + 1] % block[a] == 0 | a in 0..<d },
           "blocks of", block, "do not tile the padded shape", sizes);
    const auto rest = _axes.trailing(sizes, d + 1);
    const auto counts = { sizes[a + 1] / block[a] | a in 0..<d };
    const auto pairs = { n | a in 0..<d, n in {counts[a], block[a]} };
    const auto order = { 2 * a + 2 | a in 0..<d } @ 0 @ { 2 * a + 1 | a in 0..d };
    return reshape(transpose(reshape(padded, sizes[0] @ pairs @ _axes.count(rest)), order),
                   (sizes[0] * _axes.count(block)) @ counts @ rest);
}

// Undoes `space_to_batch`, and crops `before` and `after` elements from each spatial axis.
function auto batch_to_space(auto x, const auto block, const auto before, const auto after) {
    const int d = length(block);
    assert(d < rank(x) && all{ n > 0 | n in block } && shape(x)[0] % _axes.count(block) == 0,
           "the shape", shape(x), "does not hold blocks of", block);
    const int batch = shape(x)[0] / _axes.count(block);
    const auto counts = _axes.part(shape(x), 1, d + 1);
    const auto rest = _axes.trailing(shape(x), d + 1);
    const auto order = d @ { n | a in 0..<d, n in {d + 1 + a, a} } @ (2 * d + 1);
    const auto whole = { counts[a] * block[a] | a in 0..<d };
    auto blocks = reshape(x, block @ batch @ counts @ _axes.count(rest));
    return slice(reshape(transpose(blocks, order), batch @ whole @ rest),
                 0 @ before @ { 0 | n in rest },
                 batch @ { whole[a] - before[a] - after[a] | a in 0..<d } @ rest);
}

// Spreads channels, the second axis, over squares of `block` by `block` pixels. The place within a
// square varies more slowly than the new channel, as in TensorFlow and by default in ONNX.
function auto depth_to_space<E,n,c,h,w>(tensor<E>[n,c,h,w] x, const int block) {
    assert(block > 0 && c % (block * block) == 0, c, "channels do not fill squares of side", block);
    const int depth = c / (block * block);
    return reshape(transpose(reshape(x, {n, block, block, depth, h, w}), {0, 3, 4, 1, 5, 2}),
                   {n, depth, h * block, w * block});
}

// ---- Running totals and counts ----

// What rounding took from `next`, which is `a + b`.
function float64 _lost(float64 a, float64 b, float64 next) {
    float64 taken = next - a;
    return (a - (next - taken)) + (b - taken) if math.isfinite(next) else 0;
}

// The total is more precise than its terms: a float64 for float32, and two of them for float64.
function tensor<E>[n] _scan<E,n>(tensor<E>[n] line, const bool multiplies, const bool exclusive,
                                 const bool reverse) {
    const auto Total = float64 if is_float(line) else E;
    tensor<E>[n] totals = line;
    auto total = Total(multiplies);
    auto rest = Total(0);
    foreach (int step in 0..<n) {
        int i = n - 1 - step if reverse else step;
        auto before = total;
        auto rest_before = rest;
        total = total * line[i] if multiplies else total + line[i];
        if (E == float64 && !multiplies) {
            rest += _lost(stop_gradient(before), stop_gradient(line[i]), stop_gradient(total));
            totals[i] = before + rest_before if exclusive else total + rest;
        } else {
            totals[i] = E(before if exclusive else total);
        }
    }
    return totals;
}

function auto _scan_along(auto x, const int axis, const bool multiplies, const bool exclusive,
                          const bool reverse) {
    auto scan = function(auto rows) =
        [ _scan(rows[i], multiplies, exclusive, reverse) | i in 0..<shape(rows)[0] ];
    const string what = "a running product" if multiplies else "a running sum";
    return _axes.from_lines(_sums.without_wrapping(_axes.lines(x, axis), scan, what),
                            shape(x), axis);
}

// Running sums along `axis`, as accurate as `sum`. With `exclusive` each leaves out its own element,
// and with `reverse` they run from the end. Bools and integers of 8 or 16 bits give `int`s, and a
// sum that its type cannot hold is an error.
function auto cumsum(auto x, const int axis = -1, const bool exclusive = false,
                     const bool reverse = false) = _scan_along(x, axis, false, exclusive, reverse);

// Running products, likewise.
function auto cumprod(auto x, const int axis = -1, const bool exclusive = false,
                      const bool reverse = false) = _scan_along(x, axis, true, exclusive, reverse);

// For each line along the last axis, the total weight of its elements that equal each of
// `0..<bins`. Greater values are left out, and a negative one is an error. Integers add up as in
// `cumsum`.
function auto bincount(auto x, const int bins, auto weights = 1) {
    auto rows = _axes.lines(x, -1);
    auto bin = function(int i, int j) = _axes.as_int(rows[i, j]) if rows[i, j] < bins else bins;
    auto tally = function(int i, auto amounts) =
        scatter_add(full({bins + 1}, element_type(amounts)(0)),
                    [ bin(i, j) | j in 0..<shape(rows)[1] ], amounts)[0..<bins];
    const string what = "a sum in bincount";
    if (rank(weights) == 0) {
        auto counts = [ tally(i, full({shape(rows)[1]}, 1)) | i in 0..<shape(rows)[0] ];
        auto weigh = function(auto weight) =
            where(counts > 0, element_type(weight)(counts) * weight, 0);
        return _axes.from_lines(_sums.without_wrapping(weights, weigh, what), shape(x), -1);
    } else {
        auto amounts = _axes.lines(broadcast_to(weights, shape(x)), -1);
        auto add_up = function(auto terms) = [ tally(i, terms[i]) | i in 0..<shape(rows)[0] ];
        return _axes.from_lines(_sums.without_wrapping(amounts, add_up, what), shape(x), -1);
    }
}

// The index of each element that is true, or not 0, in row-major order.
function auto argwhere(auto x) {
    const auto sizes = { max(n, 1) | n in shape(x) };
    const auto steps = _axes.strides(sizes);
    auto elements = _axes.flat(x);
    return { [ i / steps[a] % sizes[a] | a in 0..<rank(x) ] | i in 0..<size(x), bool(elements[i]) };
}
