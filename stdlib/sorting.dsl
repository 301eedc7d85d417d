// Sorts, selects, searches and compares sets of numbers. Sorting is stable, takes n log n steps,
// and treats NaN as the greatest value. `items` stands for a sequence or a tensor of one axis, and
// `x` for a sequence or any tensor.
import _axes;
import _keys;
import arrays;

function bool _less<E>(E a, E b) = a == a && !(a >= b);

function int _length(auto x, const int axis) {
    auto given = _axes.as_tensor(x);
    return shape(given)[_axes.resolve(axis, rank(given))];
}

// `x` with each line along `axis` replaced by `f(line)`, which is a vector.
function auto _by_lines(auto x, const int axis, auto f) {
    auto given = _axes.as_tensor(x);
    auto rows = _axes.lines(given, axis);
    return f(given) if rank(given) == 1
        else _axes.from_lines([ f(row) | row in rows ], shape(given), axis);
}

// ---- Sorting ----

// The indices that sort each line along `axis`.
function auto argsort(auto x, const int axis = -1, bool descending = false) =
    _by_lines(x, axis, function(auto line) = _keys.order(_keys.of(line, descending)));

// Keys do not tell the two zeros apart, nor one NaN from another, so those are put back in order.
function tensor<E>[n] _with_ties<E,n>(tensor<E>[n] sorted, tensor<E>[n] line, bool descending) {
    auto y = sorted;
    int zero = sum{ int(_keys.of(x, descending) < _keys.of(E(0), descending)) | x in line };
    int undefined = 0 if descending else sum{ int(x == x) | x in line };
    foreach (E x in line) {
        if (x == 0 || x != x) {
            y[zero if x == 0 else undefined] = x;
            zero += int(x == 0);
            undefined += int(x != 0);
        }
    }
    return y;
}

function tensor<E>[n] _sorted<E,n>(tensor<E>[n] line, bool descending) {
    auto keys = _keys.of(line, descending);
    if (is_float(line)) {
        const auto K = element_type(keys);
        bool plain = all{ x == x && bitcast(x, K) != bitcast(-E(0), K) | x in line };
        auto y = [ _keys.number(key, E, descending) | key in _sort(keys) ];
        if (!plain) { y = _with_ties(y, line, descending); }
        return y;
    } else {
        return [ _keys.number(key, E, descending) | key in _sort(keys) ];
    }
}

// Sorts each line along `axis`.
function auto sort(auto x, const int axis = -1, bool descending = false) {
    auto given = _axes.as_tensor(x);
    auto run = function(auto y) =
        _by_lines(y, axis, function(auto line) = _sorted(line, descending));
    if (!is_float(given)) { return run(given); }
    return with_derivative(run, function(auto y, auto dy) =
        arrays.take_along_axis(dy, argsort(y, axis, descending), axis))(given);
}

// The sequence of the indices that sort `items`.
function int[] order(auto items, bool descending = false) =
    to_sequence(argsort(items, descending=descending));

// The sorted sequence.
function auto sorted(auto items, bool descending = false) =
    to_sequence(sort(items, descending=descending));

// ---- Selection ----
// These take time in proportion to the length of a line, and `top_k` then sorts what it chose.

// The `k` greatest elements of each line along `axis`, greatest first, and their indices.
function auto top_k(auto x, int k, const int axis = -1, bool largest = true) {
    int n = _size(_length(x, axis));
    assert(0 <= _size(k) && _size(k) <= n, "an axis of length", n, "has no top", k);
    auto indices = _by_lines(x, axis, function(auto line) = _keys.first(line, k, largest));
    return (arrays.take_along_axis(_axes.as_tensor(x), indices, axis), indices);
}

function tensor<int>[n] _parted<K,n>(tensor<K>[n] keys, int k) {
    K pivot = _nth(keys, k);
    int below = 0;
    int equal = sum{ int(key < pivot) | key in keys };
    int above = sum{ int(key <= pivot) | key in keys };
    auto indices = full({n}, 0);
    foreach (int i in 0..<n) {
        K key = keys[i];
        indices[below if key < pivot else equal if key == pivot else above] = i;
        below += int(key < pivot);
        equal += int(key == pivot);
        above += int(key > pivot);
    }
    return indices;
}

// The indices that `partition` takes.
function auto argpartition(auto x, int k, const int axis = -1) {
    int n = _size(_length(x, axis));
    assert(0 <= _size(k) && _size(k) < n, "an axis of length", n, "has no place", k);
    return _by_lines(x, axis, function(auto line) = _parted(_keys.of(line, false), k));
}

// Puts at place `k` of each line what `sort` would. The lesser elements come first, then its
// equals, then the greater, and each group keeps its order.
function auto partition(auto x, int k, const int axis = -1) =
    arrays.take_along_axis(_axes.as_tensor(x), argpartition(x, k, axis), axis);

// The element of the line that has this key.
function E _with_key<E,n>(tensor<E>[n] line, auto key) {
    if (!is_float(line)) { return _keys.number(key, E, false); }
    auto change = function(auto x, auto dx) =
        dx[min{ i if _keys.of(x[i], false) == key else n | i in 0..<n }];
    return with_derivative(function(auto x) = _keys.number(key, E, false), change)(line);
}

function auto _quantile<E,n>(tensor<E>[n] line, float64 q) {
    const auto F = type_of(_floating(E(0)));
    if (n == 0) { return F(nan); }
    auto key = function(E x) = _keys.of(x, false);
    int k = int(q * (n - 1));
    float64 share = q * (n - 1) - k;
    bool defined = all{ x == x | x in line };
    auto low = _nth(key(line), k);
    F y = F(_with_key(line, low));
    if (share > 0) {
        if (sum{ int(key(x) <= low) | x in line } == k + 1) {
            auto last = _keys.greatest(type_of(low));
            auto high = min{ where(key(x) > low, key(x), last) | x in line };
            y = F((1 - share) * _with_key(line, low) + share * _with_key(line, high));
        }
    }
    return y if defined else F(nan);
}

// Reduces each line along `axis` to the value that lies the fraction `q` of the way through its
// sorted elements, interpolating linearly. A line that is empty or holds a NaN gives NaN.
function auto quantile(auto x, float64 q, const int axis = -1) {
    assert(0 <= q && q <= 1, "a quantile lies between 0 and 1, not at", q);
    auto given = _axes.as_tensor(x);
    return reshape([ _quantile(line, q) | line in _axes.lines(given, axis) ],
                   _axes.replaced(shape(given), _axes.resolve(axis, rank(given)), {}));
}

// The quantile at one half: the middle element, or the mean of the middle two.
function auto median(auto x, const int axis = -1) = quantile(x, 0.5, axis);

// ---- Searches and sets ----

// For each of `values`, a scalar or a tensor, where it would enter the ascending `items`: before
// its equals with `side` "left", and after them with "right". Each search takes log n steps.
function auto searchsorted(auto items, auto values, const string side = "left") {
    assert(side == "left" || side == "right", "the side is left or right, not", side);
    auto wanted = _axes.flat(values);
    auto place = function(int k) = _axes.partition_point(length(items), function(int i) =
        _less(items[i], wanted[k]) if side == "left" else !_less(wanted[k], items[i]));
    return reshape([ place(k) | k in 0..<shape(wanted)[0] ], shape(values));
}

// The distinct items in the order in which they first occur, and each item's place among them.
function auto unique(auto items) {
    int[] ranked = order(items);
    int[] first = ranked;
    foreach (int k in 0..<length(ranked)) {
        bool repeats = k > 0 && items[ranked[k]] == items[ranked[k - 1]];
        first[ranked[k]] = first[ranked[k - 1]] if repeats else ranked[k];
    }
    int[] places = first;
    int found = 0;
    foreach (int i in 0..<length(first)) {
        places[i] = found if first[i] == i else places[first[i]];
        found += int(first[i] == i);
    }
    return ({ items[i] | i in 0..<length(first), first[i] == i }, places);
}

function bool _holds(auto ascending, auto value) {
    int place = _axes.partition_point(length(ascending), function(int i) = ascending[i] < value);
    return place < length(ascending) && ascending[place] == value;
}

// For each item, whether it is among `others`.
function bool[] isin(auto items, auto others) {
    auto ascending = sorted(others);
    return { _holds(ascending, item) | item in items };
}

// The items that are not among `others`, in their order and with their repeats, and their indices.
function auto setdiff(auto items, auto others) {
    bool[] dropped = isin(items, others);
    int[] kept = { i | i in 0..<length(dropped), !dropped[i] };
    return ({ items[i] | i in kept }, kept);
}
