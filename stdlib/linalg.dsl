// Linear algebra beyond the prelude's `matmul`, `transpose`, `det`, `inv` and `solve`.
import _axes;

// ---- Parts of matrices ----
// The matrices are the last two axes.

// Zeros all but the diagonals from `first` to `last`, which count up from the main one.
function auto _diagonals(auto x, int first, int last) {
    assert(rank(x) >= 2, "a matrix needs two axes, but the shape is", shape(x));
    const auto sizes = _axes.trailing(shape(x), rank(x) - 2);
    return where([ first <= j - i && j - i <= last | i in 0..<sizes[0], j in 0..<sizes[1] ], x,
                 element_type(x)(0));
}

const int _every = 2147483647;

// Keeps the main diagonal, `lower` diagonals below it and `upper` above it. A negative count keeps
// all.
function auto band_part(auto x, int lower, int upper) =
    _diagonals(x, -_every if lower < 0 else -lower, _every if upper < 0 else upper);

// Keeps the `k`-th diagonal above the main one, and all above that.
function auto triu(auto x, int k = 0) = _diagonals(x, k, _every);

// Keeps the `k`-th diagonal above the main one, and all below that.
function auto tril(auto x, int k = 0) = _diagonals(x, -_every, k);

// ---- Norms and products ----

// The Euclidean length of each line along `axis`. `|x|` is that of a whole tensor.
function auto vector_norm(auto x, const int axis = -1, const bool keepdims = false) {
    auto rows = _axes.lines(x, axis);
    const int k = _axes.resolve(axis, rank(x));
    return reshape([ norm(rows[i]) | i in 0..<shape(rows)[0] ],
                   _axes.replaced(shape(x), k, { 1 | kept in {keepdims}, kept }));
}

// An axis is labelled by its letter's code, or within "..." by its distance from that part's end.
const int _first_letter = 65;
const int _last_letter = 122;
const int _space = 32;
const int _comma = 44;
const int _arrow_shaft = 45;
const int _dot = 46;
const int _arrow_head = 62;

function bool _is_letter(int c) = 65 <= c && c <= 90 || 97 <= c && c <= 122;
function bool _has(auto list, int item) = exists{ other == item | other in list };

// The characters of one operand's subscripts, or of the result's for `operand` -1.
function int[] _subscripts(string equation, int operand) {
    int[] found = {};
    int current = 0;
    foreach (int c in { int(b) | b in bytes(equation) }) {
        assert(_is_letter(c) || _has({_space, _comma, _arrow_shaft, _dot, _arrow_head}, c),
               "einsum cannot read", equation);
        if (c == _comma) { current += 1; }
        else if (c == _arrow_head) { current = -1; }
        else if (current == operand && (_is_letter(c) || c == _dot)) { found = found @ c; }
    }
    return found;
}

function int[] _labels(string equation, int operand, int axes) {
    int[] subscripts = _subscripts(equation, operand);
    int letters = sum{ 1 | c in subscripts, c != _dot };
    int dots = length(subscripts) - letters;
    assert(dots == 0 && letters == axes || dots == 3 && letters <= axes,
           "the subscripts of", equation, "do not suit a tensor of rank", axes);
    int[] labels = {};
    foreach (int i in 0..<length(subscripts)) {
        if (subscripts[i] != _dot) { labels = labels @ subscripts[i]; }
        else if (i == 0 || subscripts[i - 1] != _dot) {
            labels = labels @ { axes - letters - 1 - k | k in 0..<axes - letters };
        }
    }
    return labels;
}

function int[] _result_labels(string equation, int[] used) {
    int unnamed = max{ label + 1 | label in used @ -1, label < _first_letter };
    if (!exists{ int(b) == _arrow_head | b in bytes(equation) }) {
        return { unnamed - 1 - k | k in 0..<unnamed } @
               { c | c in _first_letter.._last_letter, sum{ 1 | label in used, label == c } == 1 };
    }
    int letters = sum{ 1 | c in _subscripts(equation, -1), c != _dot };
    int[] labels = _labels(equation, -1, letters + unnamed);
    assert(all{ _has(used, labels[i]) && !_has(_axes.leading(labels, i), labels[i])
                | i in 0..<length(labels) },
           "each letter of the result of", equation, "must occur there once, and in an operand");
    return labels;
}

// The length of each wanted label's axis. One of length 1 is broadcast.
function int[] _lengths(int[] wanted, int[] labels, int[] sizes) {
    int[] lengths = {};
    foreach (int label in wanted) {
        int n = 1;
        int[] given = { sizes[a] | a in 0..<length(labels), labels[a] == label, sizes[a] != 1 };
        foreach (int size in given) {
            assert(n == 1 || n == size, "einsum gives one subscript the lengths", n, "and", size);
            n = size;
        }
        lengths = lengths @ n;
    }
    return lengths;
}

// `x` with an axis for each wanted label. A label that `x` has twice gives a diagonal.
function auto _arrange(auto x, const auto labels, const auto wanted, const auto sizes) {
    const auto own = _axes.strides(shape(x));
    const auto steps = { sum{ own[a] | a in 0..<rank(x), labels[a] == label && shape(x)[a] != 1 }
                         | label in wanted };
    auto elements = _axes.flat(x);
    return _axes.separable(sizes, function(int a, int i) = i * steps[a],
                           function(int place) = elements[place]);
}

// Einstein summation of one or two tensors, as in NumPy: `einsum("bij,bjk->bik", a, b)`. It takes
// "...", repeated letters and an implied result. The work is done by one `matmul`.
function auto einsum(const string equation, auto a, auto b = 1) {
    assert(sum{ 1 | c in bytes(equation), int(c) == _comma } <= 1,
           "einsum takes one or two tensors");
    const auto in_a = _labels(equation, 0, rank(a));
    const auto in_b = _labels(equation, 1, rank(b));
    const auto result = _result_labels(equation, in_a @ in_b);
    const auto batch = { c | c in result, _has(in_a, c) && _has(in_b, c) };
    const auto rows = { c | c in result, !_has(in_b, c) };
    const auto columns = { c | c in result, !_has(in_a, c) };
    const auto summed = { c | c in 0.._last_letter, _has(in_a @ in_b, c) && !_has(result, c) };
    const auto inner = { c | c in summed, _has(in_a, c) && _has(in_b, c) };
    const auto only_a = { c | c in summed, !_has(in_b, c) };
    const auto only_b = { c | c in summed, !_has(in_a, c) };
    auto lengths = function(int[] wanted) = _lengths(wanted, in_a @ in_b, shape(a) @ shape(b));
    auto count = function(int[] wanted) = _axes.count(lengths(wanted));

    const auto order_a = batch @ rows @ inner @ only_a;
    const auto order_b = batch @ inner @ columns @ only_b;
    auto left = reshape(_arrange(a, in_a, order_a, lengths(order_a)),
                        {count(batch), count(rows), count(inner), count(only_a)});
    auto right = reshape(_arrange(b, in_b, order_b, lengths(order_b)),
                         {count(batch), count(inner), count(columns), count(only_b)});
    const auto order = batch @ rows @ columns;
    auto products = reshape(matmul(sum(left, axis=3), sum(right, axis=3)), lengths(order));
    return _arrange(products, order, result, lengths(result));
}
