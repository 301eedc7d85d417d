// Einstein summation.
import _axes;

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

// The axis that gives a label its length. `declared` has each static extent, and -1 for the others. A
// static 1 is broadcast, so it comes last.
function int _deciding_axis(int label, int[] labels, int[] declared) {
    int found = -1;
    foreach (int a in { a | a in 0..<length(labels), labels[a] == label }) {
        int n = 1 if found < 0 else declared[found];
        assert(n == 1 || declared[a] == 1 || min(n, declared[a]) < 0 || n == declared[a],
               "einsum gives one subscript the lengths", n, "and", declared[a]);
        if (n == 1 || n < 0 && declared[a] != 1) { found = a; }
    }
    return found;
}

function auto _lengths(const auto wanted, const auto labels, const auto declared, auto sizes) {
    const auto axes = { _deciding_axis(label, labels, declared) | label in wanted };
    return { sizes[a] | a in axes };
}

// `x` with an axis for each wanted label. A label that `x` has twice gives a diagonal.
function auto _arrange(auto x, const auto labels, const auto wanted, auto sizes) {
    if (rank(x) == 0) { return full(sizes, x); }
    const auto places = { min{ w | w in 0..<length(wanted), wanted[w] == label } | label in labels };
    const auto steps = { int(n != 1) | n in _declared_shape(x) };
    return tabulate(sizes, function(auto at) = _at(x, { steps[a] * at[places[a]] | a in 0..<rank(x) }));
}

function auto contracted(const string equation, auto a, auto b) {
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
    const auto labels = in_a @ in_b;
    const auto declared = _declared_shape(a) @ _declared_shape(b);
    auto sizes = shape(a) @ shape(b);
    auto lengths = function(const auto wanted) = _lengths(wanted, labels, declared, sizes);
    auto count = function(const auto wanted) = _axes.count(lengths(wanted));
    assert(all{ declared[k] == 1 || sizes[k] == lengths(labels)[k] | k in 0..<length(labels) },
           "einsum gives one subscript of", equation, "two lengths, among", sizes);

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
