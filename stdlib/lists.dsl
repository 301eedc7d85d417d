// Sequences as lists that grow and shrink. The language has the rest: `{}`, `s[i]`, `s[i] = x`,
// `length(s)`, `s @ x`, which takes constant time on average, `to_sequence` and `to_tensor`. The
// rows of a tensor may stand for `items`.
import _axes;

// `count` copies of `item`.
function auto repeat(auto item, int count) {
    assert(count >= 0, "a list cannot have the length", count);
    return { item | i in 0..<count };
}

// The items from `from` up to but not including `to`.
function auto slice(auto items, int from, int to) = _axes.part(items, from, to);

// The items at `indices`.
function auto take(auto items, auto indices) = { items[_axes.as_int(i)] | i in indices };

// The list with `values[k]` at each `indices[k]`. Of repeated indices the last wins.
function auto put(auto items, auto indices, auto values) {
    int[] places = { _axes.as_int(i) | i in indices };
    auto given = { value | value in values };
    _axes.pair_up(places, given, "values");
    auto changed = items;
    foreach (int k in 0..<length(places)) { changed[places[k]] = given[k]; }
    return changed;
}

// A copy of the list without its last item, and that item.
function auto pop(auto items) {
    assert(length(items) > 0, "an empty list has no last item");
    return (slice(items, 0, length(items) - 1), items[length(items) - 1]);
}

// The list cut to `count` items, or lengthened with copies of `fill`.
function auto resize(auto items, int count, auto fill) {
    assert(count >= 0, "a list cannot have the length", count);
    return { items[i] if i < length(items) else fill | i in 0..<count };
}

// A tensor of the list's items, of which there must be `count`.
function auto stack(auto items, int count) {
    assert(length(items) == count, "the list has", length(items), "items, expected", count);
    return [ items[i] | i in 0..<count ];
}

// The rows of all the list's tensors, as one list.
function auto concat(auto items) = { row | item in items, row in item };

// The list in tensors of `rows` items each, which undoes `concat`. See `ragged` for unequal ones.
function auto split(auto items, int rows) {
    assert(_size(rows) > 0, "a part needs a row or more");
    auto list = { item | item in items };
    assert(length(list) % rows == 0, length(list), "items do not make parts of", rows);
    return { [ list[k * rows + i] | i in 0..<rows ] | k in 0..<length(list) / rows };
}
