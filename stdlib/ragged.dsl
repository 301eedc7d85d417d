// Rows of unequal lengths, as two sequences: all the `values` end to end, and the `splits`, of
// which row `r` runs from `splits[r]` up to `splits[r + 1]`. Each takes time in proportion to its
// result.
import _axes;

// The splits of rows with these lengths.
function int[] splits_of(auto lengths) {
    int[] splits = {0};
    foreach (int n in { _axes.as_int(n) | n in lengths }) {
        assert(n >= 0, "a row cannot have the length", n);
        int end = splits[length(splits) - 1] + n;
        assert(end >= n, "the rows are too long to count in an int");
        splits = splits @ end;
    }
    return splits;
}

// The values of one row.
function auto row(auto values, auto splits, int r) =
    { values[i] | i in _axes.as_int(splits[r])..<_axes.as_int(splits[r + 1]) };

// The values and the splits of the rows at `indices`.
function auto gather(auto values, auto splits, auto indices) =
    ({ value | r in indices, value in row(values, splits, _axes.as_int(r)) },
     splits_of({ splits[_axes.as_int(r) + 1] - splits[_axes.as_int(r)] | r in indices }));

// The values and the splits of rows that count from `from[r]` by `step[r]`, and stop before
// `to[r]` as `arrays.arange` does.
function auto range(auto from, auto to, auto step) {
    int rows = length(from);
    assert(length(to) == rows && length(step) == rows && all{ x != 0 | x in step },
           "range needs a start, an end and a step that is not 0 for each row");
    int[] lengths = { _axes.extent(_axes.steps_before(from[r], to[r], step[r])) | r in 0..<rows };
    return ({ from[r] + i * step[r] | r in 0..<rows, i in 0..<lengths[r] }, splits_of(lengths));
}

// A tensor of `rows` by `columns` values. Longer rows are cut, and `fill` stands for what is
// missing.
function auto to_tensor(auto values, auto splits, int rows, int columns, auto fill) {
    int given = length(splits) - 1;
    return [ values[_axes.as_int(splits[r]) + c]
             if r < given && c < splits[r + 1] - splits[r] else fill
             | r in 0..<_axes.extent(rows), c in 0..<_axes.extent(columns) ];
}
