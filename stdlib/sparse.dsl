// Sparse tensors as coordinates and values. `indices` is a sequence or a tensor whose items are the
// coordinates of one element each, and `values` has as many items. Each function takes time in
// proportion to what it is given and what it gives.
import _axes;
import _sums;
import ragged;

function auto _listed(auto items) = { item | item in items };

// The dense tensor of these sizes, with `fill` where no value is given. Of repeats the last wins.
function auto to_dense(auto indices, auto values, const auto sizes, auto fill = 0) {
    auto places = { _axes.offset(index, sizes) | index in indices };
    auto given = _listed(values);
    _axes.pair_up(places, given, "values");
    auto dense = full({_axes.count(sizes)}, element_type(given)(fill));
    foreach (int k in 0..<length(places)) { dense[places[k]] = given[k]; }
    return reshape(dense, sizes);
}

// Gives each of the `rows` rows that has no element one, `fill`, in its first column. The results
// are the indices and the values, sorted by row, and for each row whether it was empty.
function auto fill_empty_rows(auto indices, auto values, int rows, auto fill) {
    auto places = _listed(indices);
    auto given = _listed(values);
    _axes.pair_up(places, given, "values");
    int[] counts = { 0 | row in 0..<rows };
    foreach (int k in 0..<length(places)) { counts[_axes.as_int(places[k][0])] += 1; }
    // An element's source is its number among those given, or -1 - row for one that is added.
    int[] sources = {};
    int[] next = {};
    foreach (int row in 0..<rows) {
        next = next @ length(sources);
        sources = sources @ { -1 - row | k in 0..<max(counts[row], 1) };
    }
    foreach (int k in 0..<length(places)) {
        int row = _axes.as_int(places[k][0]);
        sources[next[row]] = k;
        next[row] += 1;
    }
    auto origin = sum{ places[k] | k in 0..<0 };
    auto first_of = function(int row) =
        element_type(origin)([ row if a == 0 else 0 | a in 0..<shape(origin)[0] ]);
    return ({ places[k] if k >= 0 else first_of(-1 - k) | k in sources },
            { given[k] if k >= 0 else fill | k in sources }, { n == 0 | n in counts });
}

// The rows of each segment, as `ragged` holds them.
function (int[], int[]) _segments(auto indices, auto segments) {
    int[] rows = { _axes.as_int(i) | i in indices };
    int[] owners = { _axes.as_int(s) | s in segments };
    _axes.pair_up(rows, owners, "segments");
    int[] counts = { 0 | s in 0..max{ owner | owner in owners @ -1 } };
    foreach (int owner in owners) { counts[owner] += 1; }
    int[] splits = ragged.splits_of(counts);
    int[] next = splits;
    int[] grouped = rows;
    foreach (int k in 0..<length(rows)) {
        grouped[next[owners[k]]] = rows[k];
        next[owners[k]] += 1;
    }
    return (grouped, splits);
}

function auto _totals(auto data, int[] rows, int[] splits) =
    { sum{ data[rows[k]] | k in splits[s]..<splits[s + 1] } | s in 0..<length(splits) - 1 };

// For each segment `s` up to the greatest, the sum of the `data[indices[k]]` with
// `segments[k] == s`. Integers add up as in `arrays.cumsum`.
function auto segment_sum(auto data, auto indices, auto segments) {
    auto (rows, splits) = _segments(indices, segments);
    return _sums.without_wrapping(data, function(auto terms) = _totals(terms, rows, splits),
                                  "the sum of a segment");
}

// Likewise their mean, which is 0 for an empty segment.
function auto segment_mean(auto data, auto indices, auto segments) {
    auto (rows, splits) = _segments(indices, segments);
    auto totals = _totals(_floating(data), rows, splits);
    return { totals[s] / max(splits[s + 1] - splits[s], 1) | s in 0..<length(totals) };
}

function int64 _count(auto sizes) = product{ int64(n) | n in sizes };

function int64 _position(auto index, auto sizes) {
    int64 position = 0;
    foreach (int a in 0..<length(sizes)) {
        assert(0 <= index[a] && index[a] < sizes[a],
               "the index", index, "is outside the shape", sizes);
        position = position * sizes[a] + index[a];
    }
    return position;
}

function auto _index(int64 position, const auto sizes) =
    [ int(position / _count(_axes.trailing(sizes, a + 1)) % sizes[a]) | a in 0..<length(sizes) ];

// The indices that the elements have once the shape `from` is reshaped to `to`, which may hold a
// -1.
function auto reshape(auto indices, const auto from, const auto to) {
    const int64 known = _count({ n | n in to, n != -1 });
    const auto sizes = { int(_count(from) / max(known, int64(1))) if n == -1 else n | n in to };
    assert(_count(sizes) == _count(from) && sum{ 1 | n in to, n < 0 } <= 1,
           "cannot reshape", from, "to", to);
    return { _index(_position(index, from), sizes) | index in indices };
}
