// Sorts, searches and compares sets of numbers. Sorting is stable, takes n log n steps, and treats
// NaN as the greatest value. `items` stands for a sequence or a tensor of one axis.
import _axes;
import arrays;

function bool _less<E>(E a, E b) = a == a && !(a >= b);

// A merge sort of `indices`, which are 0 to n - 1 in a tensor or in a sequence.
function auto _sort_indices(auto keys, auto indices, int n, bool descending) {
    auto order = indices;
    auto merged = indices;
    // The keys move too, so that each pass reads memory in order.
    auto held = keys;
    auto merged_keys = keys;
    int run = 1;
    while (run < n) {
        int low = 0;
        while (low < n) {
            int middle = low + min(run, n - low);
            int high = middle + min(run, n - middle);
            int i = low;
            int j = middle;
            foreach (int k in low..<high) {
                bool second = i == middle || j < high &&
                              (_less(held[i], held[j]) if descending else _less(held[j], held[i]));
                merged[k] = order[j if second else i];
                merged_keys[k] = held[j if second else i];
                i += int(!second);
                j += int(second);
            }
            low = high;
        }
        order = merged;
        held = merged_keys;
        run += min(run, n - run);
    }
    return order;
}

// ---- Tensors ----

// The indices that sort each line along `axis`.
function auto argsort(auto x, const int axis = -1, bool descending = false) {
    auto rows = stop_gradient(_axes.lines(x, axis));
    const int n = shape(rows)[1];
    return _axes.from_lines([ _sort_indices(rows[i], [ j | j in 0..<n ], n, descending)
                              | i in 0..<shape(rows)[0] ], shape(x), axis);
}

// Sorts each line along `axis`.
function auto sort(auto x, const int axis = -1, bool descending = false) =
    arrays.take_along_axis(x, argsort(x, axis, descending), axis);

// The `k` greatest elements of each line along `axis`, greatest first, and their indices.
function auto top_k(auto x, const int k, const int axis = -1, bool largest = true) {
    const int n = shape(x)[_axes.resolve(axis, rank(x))];
    assert(0 <= k && k <= n, "an axis of length", n, "has no top", k);
    auto indices = arrays.take(argsort(x, axis, largest), [ i | i in 0..<k ], axis);
    return (arrays.take_along_axis(x, indices, axis), indices);
}

// For each of `values`, a scalar or a tensor, where it would enter the ascending `items`: before
// its equals with `side` "left", and after them with "right". Each search takes log n steps.
function auto searchsorted(auto items, auto values, const string side = "left") {
    assert(side == "left" || side == "right", "the side is left or right, not", side);
    auto wanted = _axes.flat(values);
    auto place = function(int k) = _axes.partition_point(length(items), function(int i) =
        _less(items[i], wanted[k]) if side == "left" else !_less(wanted[k], items[i]));
    return reshape([ place(k) | k in 0..<shape(wanted)[0] ], shape(values));
}

// ---- Sequences and sets ----

// The indices that sort `items`.
function int[] order(auto items, bool descending = false) {
    auto keys = { stop_gradient(item) | item in items };
    return _sort_indices(keys, { i | i in 0..<length(keys) }, length(keys), descending);
}

// The sorted sequence.
function auto sorted(auto items, bool descending = false) =
    { items[i] | i in order(items, descending) };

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
