// What imported models need beyond the other modules: the places where ONNX has rules of its own.
import math;
import nn;
import sorting;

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
                      auto tests_equality) {
    auto x = row[feature[node]];
    bool holds = x <= threshold[node];
    if (rank(tests_equality) > 0) { holds = where(tests_equality[node], x == threshold[node], holds); }
    return int32(children[node, int(!holds)]);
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
// step and with no branches, so that their loads overlap.
function auto find_leaves(auto row, auto roots, auto feature, auto threshold, auto children,
                          auto tests_equality, const int first_leaf, const int depth) {
    auto step = function(int32 node) = _child(row, node, feature, threshold, children, tests_equality);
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
