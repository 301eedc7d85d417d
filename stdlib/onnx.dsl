// What imported models need beyond the other modules: the places where ONNX has rules of its own.
import _axes;
import _layers;
import _quantised;
import math;
import nn;
import sorting;
import vision;

// ---- Sizes ----

// A size or a bound that a model has computed. One that no `int` holds becomes the nearest that does.
function int as_size<E>(E n) = int(min(max(float64(n), -2147483647), 2147483647));

// `x` with each axis of length 1 repeated to its entry of `sizes`, since ONNX broadcasts an axis that
// is 1 only at run time too. The other axes have those sizes already.
function auto stretch(auto x, auto sizes) {
    if (all{ shape(x)[a] == _size(sizes[a]) | a in 0..<rank(x) }) {
        return x;
    } else {
        return tabulate(sizes, function(auto at) = x[{ min(at[a], shape(x)[a] - 1) | a in 0..<rank(x) }]);
    }
}

// How many of `start`, `start + step` and so on come before `limit`.
function int range_length<E>(E start, E limit, E step) {
    assert(step != 0, "the step of a range is 0");
    if (is_integer(start)) { return _axes.extent(_axes.steps_before(start, limit, step)); }
    else { return _axes.extent(int64(max(ceil(float64(limit - start) / step), 0))); }
}

// ---- Indices ----

// An index that counts from the end if it is negative. One that is out of range stays so.
function int position<E>(E index, int size) {
    int64 at = int64(index) + size if index < 0 else int64(index);
    return int(at) if 0 <= at && at < size else size;
}

// The index that padding by reflection reads. The first and last elements are not repeated.
function int reflect(int index, int size) {
    int folded = abs(index) % max(2 * size - 2, 1);
    return min(folded, 2 * size - 2 - folded);
}

// The index that padding with the first and last elements reads.
function int edge(int index, int size) = min(max(index, 0), size - 1);

// The index that periodic padding reads.
function int wrap(int index, int size) = math.mod(index, size);

// Whether `offset` is one of the first `count` multiples of `step`.
function bool is_step(int offset, int step, int count) =
    offset >= 0 && offset % step == 0 && offset / step < count;

// ---- Selection ----

// The indices of `sorting.top_k`.
function auto top_places(auto x, int k, const int axis, bool largest) {
    auto (values, places) = sorting.top_k(x, k, axis, largest);
    return int64(places);
}

function bool _same<E>(E a, E b) = a == b || (a != a && b != b);

// Sorts the rows that `order` lists, keeping the order of those with equal keys.
function int[] _sorted_by(int[] order, auto key) =
    { order[i] | i in sorting.order({ key(row) | row in order }) };

function int _byte_at(string text, int at) = int(bytes(text)[at]) if at < length(bytes(text)) else -1;

function int[] _dictionary_order<E,n,m>(tensor<E>[n,m] rows) {
    int[] order = { i | i in 0..<n };
    foreach (int step in 0..<m) {
        int column = m - 1 - step;
        if (E == string) {
            int longest = max(max{ length(bytes(rows[i, column])) | i in 0..<n }, 0);
            foreach (int back in 1..longest) {
                order = _sorted_by(order, function(int i) = _byte_at(rows[i, column], longest - back));
            }
        } else if (E == bool) {
            order = _sorted_by(order, function(int i) = int(rows[i, column]));
        } else {
            order = _sorted_by(order, function(int i) = rows[i, column]);
        }
    }
    return order;
}

// Numbers the distinct rows from 0, in ascending order or else as they first occur, and gives the
// number of each row. NaNs count as equal.
function tensor<int64>[n] group_rows<E,n,m>(tensor<E>[n,m] rows, const bool ascending) {
    int[] order = _dictionary_order(rows);
    int[] groups = order;
    int group = -1;
    foreach (int k in 0..<n) {
        group += int(k == 0 || !all{ _same(rows[order[k], j], rows[order[k - 1], j]) | j in 0..<m });
        groups[order[k]] = group;
    }
    if (!ascending) {
        auto (distinct, places) = sorting.unique(groups);
        groups = places;
    }
    return [ int64(groups[i]) | i in 0..<n ];
}

// Where each of those numbers first stands.
function auto group_starts<n>(tensor<int64>[n] groups) {
    auto starts = full({int(max(max(groups), -1)) + 1}, int64(0));
    foreach (int back in 1..n) { starts[int(groups[n - back])] = n - back; }
    return starts;
}

// `vision.nms` for each picture and class, as rows of picture, class and box.
function auto non_max_suppression(auto boxes, auto scores, int limit, real iou_threshold,
                                  real score_threshold) =
    to_tensor({ [ int64(index) | index in {b, c, k} ]
                | b in 0..<shape(scores)[0], c in 0..<shape(scores)[1],
                  k in vision.nms(boxes[b], scores[b, c], limit, iou_threshold, score_threshold) });

// ---- Elementwise functions ----

// A power of integers, which wraps. A negative power is rounded toward zero.
function E integer_power<E,F>(E base, F power) {
    E result = 1;
    E square = base;
    F rest = power;
    while (rest != 0) {
        if (rest % 2 != 0) { result *= square; }
        square *= square;
        rest /= 2;
    }
    return result if power >= 0 || abs(base) == 1 else E(0);
}

// The sum of `term(k)` for `k` in `0..<count`. Of integers it wraps, where a program's own would stop.
function auto wrapping_sum(int count, auto term) = sum{ term(k) | k in 0..<count };

// Likewise their product.
function auto wrapping_product(int count, auto term) = product{ term(k) | k in 0..<count };

// `x / divisor`, or `x` where the divisor is 0.
function E divide_or_keep<E>(E x, E divisor) = x if divisor == 0 else x / divisor;

// `x / (1 + |x|)`.
function E softsign<E>(E x) = x / (1 + abs(x));

// `x * tanh(softplus(x))`.
function E mish<E>(E x) = x * tanh(nn.softplus(x));

// `x * sigmoid(alpha * x)`.
function E swish<E>(E x, E alpha) = x * nn.sigmoid(alpha * x);

// `alpha * x + beta`, held between 0 and 1.
function E hard_sigmoid<E>(E x, E alpha, E beta) = math.clip(alpha * x + beta, E(0), E(1));

// `x` times a straight-line sigmoid.
function E hard_swish<E>(E x) = x * hard_sigmoid(x, E(1) / 6, E(0.5));

// `x` where it is above the threshold, and otherwise 0.
function E thresholded_relu<E>(E x, E threshold) = x if x > threshold else E(0);

// An `elu` whose slope at 0 is 1 for every `alpha`.
function E celu<E>(E x, E alpha) = x if x > 0 else alpha * expm1(x / alpha);

// `nn.selu`, with any constants.
function E selu<E>(E x, E alpha, E gamma) = gamma * nn.elu(x, alpha);

// 0 within `width` of 0, and elsewhere `x` moved toward 0 by `bias`.
function E shrink<E>(E x, E width, E bias) = x + bias if x < -width else x - bias if x > width else E(0);

// The approximation of `nn.gelu` by `tanh`.
function E gelu_tanh<E>(E x) = 0.5 * x * (1 + tanh((x + x * x * x * 0.044715) * 0.7978845608028654));

// The greatest element along an axis, which stays with length 1. It is quicker than `max`, and
// ignores NaN.
function auto greatest_number(auto x, const int axis) = _max_of_numbers(x, axis=axis, keepdims=true);

// `x` rounded to the 16-bit float `E`, as float32. A derivative passes through unchanged.
function auto rounded_to(auto x, const auto E) =
    with_derivative(function(auto y) = float32(E(y)), function(auto y, auto dy) = dy)(x);

// `a * b + c`, with one rounding or two.
function E multiply_add<E>(E a, E b, E c) = c + _fused(a, b);

// The nearest whole number, plus `zero`, held within its type of 8 or 16 bits. A NaN gives the least.
function E quantised<E>(float32 x, E zero) {
    const float32 least = E(-inf);
    const float32 greatest = E(inf);
    // Adding this rounds a half to the even neighbour, and leaves the number in the low bits.
    const float32 rounder = 12582912;
    float32 above = stop_gradient(x) if x > least - zero else least - zero;
    return E(bitcast((above if above < greatest - zero else greatest - zero) + rounder, int32) + int32(zero));
}

// ---- Products of bytes ----
// They give the exact sums of the weights times `x - zero`, so the padding stands for `zero`. Weights of
// `int8` are `[filter, channel, window…]`, with zeros for further channels up to a multiple of 4, and `totals`
// has each filter's sum.

function auto _positions(auto x, auto weights, auto stride, auto padding, auto dilation) =
    { (shape(x)[a + 2] + 2 * padding[a] - 1 - dilation[a] * (shape(weights)[a + 2] - 1)) / stride[a] + 1
      | a in 0..<rank(x) - 2 };

// A convolution.
function auto convolve_bytes(auto x, auto zero, auto weights, auto totals, auto stride, auto padding, auto dilation) {
    auto sample = function(int b, auto from, int m) = _at(x, b, m, from);
    return _layers.channels_second(_quantised.sums(
        sample, _axes.replaced(shape(x), 1, {}) @ shape(x)[1], zero, weights, totals,
        _positions(x, weights, stride, padding, dilation), _size(stride), _size(padding), _size(dilation)));
}

// A product along the last axis of `x`.
function auto multiply_bytes(auto x, auto zero, auto weights, auto totals) {
    auto outer = _axes.leading(shape(x), rank(x) - 1);
    auto rows = x if rank(x) == 3 else reshape(x, {1, _axes.count(outer), shape(x)[rank(x) - 1]});
    auto sums = _quantised.sums(function(int b, auto from, int m) = _at(rows, b, from, m), shape(rows), zero,
                                reshape(weights, shape(weights) @ 1), totals, {shape(rows)[1]}, {1}, {0}, {1});
    return reshape(sums, outer @ shape(weights)[0]);
}

// A depthwise convolution, whose weights and results are whole numbers in `float32`.
function auto convolve_each_channel(auto x, auto zero, auto weights, auto stride, auto padding, auto dilation) {
    auto sums = _layers.depthwise(x, weights, _positions(x, weights, stride, padding, dilation), _size(stride),
                                  _size(padding), _size(dilation), zero);
    return _layers.channels_second(sums - float32(zero) * sum(reshape(weights, {shape(weights)[0], -1}), axis=1));
}

// ---- Resizing one axis ----

function R _resize_position<R>(int at, int from, int to, R scale, const string placing, R first, R last) {
    R x = R(at);
    R span = R(from - 1);
    R steps = R(to - 1);
    R centre = (x + 0.5) / scale;
    if (placing == "asymmetric") { return x / scale; }
    if (placing == "tf_half_pixel_for_nn") { return centre; }
    if (placing == "align_corners") { return x * span / steps if steps > 0 else R(0); }
    if (placing == "half_pixel_symmetric") {
        R shift = R(from) / 2 * (1 - R(to) / (scale * R(from)));
        return R(shift + (float64(at) + 0.5) / scale - 0.5);
    }
    if (placing == "tf_crop_and_resize") {
        return first * span + x * (last - first) * span / steps if steps > 0 else 0.5 * (first + last) * span;
    }
    return R(0) if placing == "pytorch_half_pixel" && steps == 0 else centre - 0.5;
}

// Where each of `to` new samples lies among `from` old ones. `placing` is ONNX's mode for that, and
// `first` and `last` bound its region. They are worked out in the type `R`, since runtimes use single
// precision, in which 1 / 0.2 is 5, and that decides which sample is the nearest.
function auto resize_positions(int from, int to, float64 scale, const string placing, const auto R,
                               float64 first = 0, float64 last = 1, bool copies = false) =
    [ float64(i) if copies || (scale == 1 && from == to && first == 0 && last == 1)
      else float64(_resize_position(i, from, to, R(scale), placing, R(first), R(last)))
      | i in 0..<to ];

// The sample that is nearest to a position, by ONNX's rule of this name.
function int32 resize_nearest(float64 position, int from, string rule) =
    int32(edge(int(floor(position) if rule == "floor"
                   else ceil(position) if rule == "ceil"
                   else floor(position + 0.5) if rule == "round_prefer_ceil"
                   else ceil(position - 0.5)), from));

function float64 _resize_tap(float64 position, int radius, int k) = floor(position) + (k + 1 - radius);

// The `2 * radius` samples around each position.
function auto resize_taps(auto positions, int from, int radius) =
    [ int32(edge(int(_resize_tap(positions[i], radius, k)), from))
      | i in 0..<length(positions), k in 0..<2 * radius ];

function float64 _cubic(float64 d, float64 a) =
    ((a + 2) * d - (a + 3)) * d * d + 1 if d <= 1 else ((d - 5) * d + 8) * d * a - 4 * a if d < 2 else 0;

// Their weights, from a tent or a cubic that is widened by `1 / narrowing`.
function auto resize_weights(auto positions, int from, int radius, float64 narrowing, bool cubic = false,
                             float64 a = -0.75, bool excludes_outside = false) {
    auto weight = function(float64 d) = _cubic(d, a) if cubic else max(1 - d, 0);
    auto of_tap = function(float64 position, float64 tap) =
        0 if excludes_outside && (tap < 0 || tap >= from) else weight(abs((tap - position) * narrowing));
    auto weights = [ of_tap(positions[i], _resize_tap(positions[i], radius, k))
                     | i in 0..<length(positions), k in 0..<2 * radius ];
    return weights / sum(weights, axis=1, keepdims=true);
}

// ---- Sampling on a grid. With `aligned`, -1 and 1 are the outer samples, not their outer edges. ----

// Outside the image there are zeros.
const int pad_zeros = 0;
// Outside the image there is its nearest sample.
const int pad_border = 1;
// Outside the image there are its mirror images.
const int pad_reflection = 2;

function E _bring_inside<E>(E p, int size, bool aligned, int padding) {
    E low = E(0) if aligned else E(-0.5);
    E span = E(size - int(aligned));
    if (padding == pad_zeros || (low <= p && p <= low + span)) { return p; }
    if (padding == pad_border || span == 0) { return math.clip(p, E(0), E(size - 1)); }
    return low + span - abs(fmod(abs(p - low), 2 * span) - span);
}

// Where a coordinate from -1 to 1 lies among `size` samples.
function E grid_position<E>(E g, int size, bool aligned, int padding) =
    _bring_inside((g + 1) / 2 * E(size - 1) if aligned else ((g + 1) * E(size) - 1) / 2,
                  size, aligned, padding);

function E _tap<E>(E p, int tap, int taps) =
    math.rint(p) if taps == 1 else floor(p) + E(tap + 1 - taps / 2);

// The weight of one of the 1, 2 or 4 samples around a position.
function E grid_weight<E>(E p, int tap, int taps) {
    E d = abs(p - _tap(p, tap, taps));
    return E(1) if taps == 1
           else 1 - d if taps == 2
           else (1.25 * d - 2.25) * d * d + 1 if d <= 1
           else 3 - 0.75 * ((d - 5) * d + 8) * d;
}

// The index of that sample, or -1 if it counts as zero.
function int grid_index<E>(E p, int tap, int taps, int size, bool aligned, int padding) {
    E index = _bring_inside(_tap(p, tap, taps), size, aligned, padding);
    return int(index) if 0 <= index && index < size else -1;
}

// ---- Classical models ----

function int32 _child(auto row, int32 node, auto feature, auto threshold, auto children,
                      auto tests_equality, auto is_member) {
    auto x = row[feature[node]];
    bool holds = x <= threshold[node];
    if (rank(tests_equality) > 0) { holds = where(tests_equality[node], x == threshold[node], holds); }
    return int32(children[node, int(!is_member(node, holds))]);
}

function auto _descend(auto step, auto roots, const int first_leaf, const int depth) {
    auto nodes = roots;
    if (depth <= 8) {
        foreach (int level in 0..<depth) { nodes = [ step(node) | node in nodes ]; }
    } else {
        while (min(nodes) < first_leaf) {
            foreach (int level in 0..<2) { nodes = [ step(node) | node in nodes ]; }
        }
    }
    return nodes;
}

// The leaf that `row` reaches in each tree, in at most `depth` steps. Nodes from `first_leaf` on are
// leaves, and their own children. A node's first child is for a test that holds: `<=`, or `==` where
// `tests_equality`, a tensor or just `false`, says so. The trees in a row of `roots` are walked in
// step and with no branches, so that their loads overlap. Where `sets` is not negative, a node tests a bit
// in that row of `members`: bit 0 for a NaN, bit `x + 2` for a whole number, and else bit 1.
function auto find_leaves(auto row, auto roots, auto feature, auto threshold, auto children,
                          auto tests_equality, const int first_leaf, const int depth,
                          auto sets = 0, auto members = 0) {
    const int categories = 32 * shape(members)[1] - 2 if rank(sets) > 0 else 0;
    auto bits = where(row >= 0 && row < categories && row == floor(row), int32(row) + 2, int32(row == row));
    auto is_member = function(int32 node, bool otherwise) {
        if (rank(sets) == 0) { return otherwise; }
        else {
            int32 bit = bits[feature[node]];
            int32 word = _at(members, max(_at(sets, node), 0), shift_right(bit, 5));
            return where(_at(sets, node) >= 0, bit_and(shift_right(word, bit_and(bit, 31)), 1) != 0, otherwise);
        }
    };
    auto step = function(int32 node) = _child(row, node, feature, threshold, children, tests_equality, is_member);
    return [ max(_descend(step, group, first_leaf, depth) - int32(first_leaf), 0) | group in roots ];
}

// The sum of the squares of `a - b`.
function E squared_distance<E,n>(tensor<E>[n] a, tensor<E>[n] b) =
    sum{ math.square(a[i] - b[i]) | i in 0..<n };

// The place of the classes a < b in the order (0,1), (0,2), …, (1,2), …
function int _pair(int a, int b, int classes) = a * (2 * classes - a - 1) / 2 + b - a - 1;

// For each class, how many others it beats. A positive margin is for the first of a pair.
function auto votes(auto margins, const int classes) =
    [ sum{ int32((margins[_pair(min(a, b), max(a, b), classes)] > 0) == (a < b))
           | b in 0..<classes, b != a }
      | a in 0..<classes ];

// The probability of each class, from that of the first of each pair. This is the second method of
// Wu, Lin and Weng (2004), stopped where LIBSVM stops it, since models were tuned on its results.
function auto couple_pairs<E,n>(tensor<E>[n] wins, const int k) {
    auto held = math.clip(wins, E(1e-7), E(1) - E(1e-7));
    auto r = [ E(0) if a == b else held[_pair(a, b, k)] if a < b else 1 - held[_pair(b, a, k)]
               | a in 0..<k, b in 0..<k ];
    auto q = [ sum{ r[j, a] * r[j, a] | j in 0..<k } if a == b else -r[a, b] * r[b, a]
               | a in 0..<k, b in 0..<k ];
    auto p = full({k}, E(1) / k);
    foreach (int sweep in 0..<max(100, k)) {
        if (max(abs(q • p - p • q • p)) < E(0.005) / k) { break; }
        foreach (int t in 0..<k) {
            E change = (p • q • p - q[t] • p) / q[t, t];
            p[t] += change;
            p /= 1 + change;
        }
    }
    return p;
}

// A softmax along the last axis, in which scores of 0 stay 0.
function auto softmax_zero(auto scores) {
    auto powers = where(abs(scores) > 1e-7, exp(scores - max(scores, axis=-1, keepdims=true)), 0);
    return divide_or_keep(powers, sum(powers, axis=-1, keepdims=true));
}

// Gives back a one-hot tensor, and stops the program if some line of it has no 1.
function auto require_category(auto hot) {
    assert(all(max(hot, axis=-1) > 0), "a value is in none of the encoder's categories");
    return hot;
}

// Where `key` first stands among ascending keys, which end with NaN if they have it; else `n`.
function int find_key<E,n>(tensor<E>[n] keys, E key) {
    int at = sorting.searchsorted(keys, key);
    return at if at < n && (keys[at] == key || (key != key && keys[at] != keys[at])) else n;
}

// Where `key` first stands among the strings; else `n`.
function int find_text<n>(tensor<string>[n] keys, string key) =
    min{ i if i == n || keys[i] == key else n | i in 0..n };

// Where `key` stands among the strings; else `n`. `slots` is a table of their places, with `n` where it is
// empty, in which a search goes on from the key's FNV-1a hash.
function int32 find_hashed<n,m>(tensor<string>[n] keys, tensor<int32>[m] slots, string key) {
    uint32 hash = 2166136261;
    foreach (uint8 byte in bytes(key)) { hash = bit_xor(hash, uint32(byte)) * 16777619; }
    int32 at = int32(bit_and(bit_xor(hash, shift_right(hash, 16)), uint32(m - 1)));
    while (slots[at] < n && keys[slots[at]] != key) { at = bit_and(at + 1, int32(m - 1)); }
    return slots[at];
}
