// Sparse matrices in compressed rows, and sparse tensors as coordinates and values. Each function
// takes time in proportion to what it is given and what it gives, unless it says otherwise.
import _axes;
import _sums;
import ragged;
import sorting;

// ---- Matrices in compressed rows ----

// A matrix of reals with `width` columns. Row `i` has the entries from `starts[i]` up to
// `starts[i + 1]`. These are SciPy's `indptr`, `indices` and `data`. Entries at one place add up.
struct Matrix { tensor<int>[?] starts; tensor<int>[?] columns; tensor[?] values; int width; }

function int _height(Matrix a) {
    assert(length(a.starts) > 0, "a sparse matrix needs one more start than it has rows");
    return length(a.starts) - 1;
}

// The indices as `int`s, once each is known to lie in `0..<n`.
function auto _checked(auto indices, int n, const string noun) {
    auto given = _axes.as_tensor(indices);
    assert(is_integer(given) && rank(given) == 1,
           "the", noun, "indices must be a list of integers, not", type_of(indices));
    int count = length(given);
    int bad = min{ count if 0 <= given[k] && given[k] < n else k | k in 0..<count };
    if (bad < count) {
        assert(0 <= given[bad] && given[bad] < n, "entry", bad, "of a sparse matrix has the", noun,
               given[bad], "but there are only", n);
    }
    return int(given);
}

// The matrix with these compressed rows, after a check that they make one.
function Matrix from_rows(auto starts, auto columns, auto values, int width) {
    assert(length(columns) == length(values),
           "a sparse matrix has", length(columns), "column indices but", length(values), "values");
    Matrix a = Matrix([ _axes.as_int(first) | first in starts ], _checked(columns, width, "column"),
                      real(_axes.as_tensor(values)), _axes.extent(width));
    int height = _height(a);
    assert(a.starts[0] == 0 && a.starts[height] == length(values),
           "the starts of a sparse matrix must run from 0 to its", length(values),
           "entries, not from", a.starts[0], "to", a.starts[height]);
    foreach (int i in 0..<height) {
        assert(a.starts[i] <= a.starts[i + 1], "row", i, "of a sparse matrix starts at",
               a.starts[i], "but ends at", a.starts[i + 1]);
    }
    return a;
}

// The starts of `height` rows, given the row of each entry.
function auto _starts(auto rows, int height) {
    auto starts = full({_axes.extent(height + int64(1))}, 0);
    foreach (int row in rows) { starts[row + 1] += 1; }
    foreach (int i in 0..<height) { starts[i + 1] += starts[i]; }
    return starts;
}

// The matrix of the two `sizes` with `values[k]` at `rows[k]` and `columns[k]`. It sorts the
// entries, in n log n steps, and adds up those at one place.
function Matrix from_triplets(auto rows, auto columns, auto values, auto sizes) {
    assert(length(sizes) == 2, "a sparse matrix has two sizes, not", sizes);
    assert(length(rows) == length(values) && length(columns) == length(values),
           "a sparse matrix has", length(rows), "row indices,", length(columns),
           "column indices and", length(values), "values");
    auto i = _checked(rows, _axes.extent(sizes[0]), "row");
    auto j = _checked(columns, _axes.extent(sizes[1]), "column");
    auto order = sorting.argsort(int64(i) * sizes[1] + j);
    auto slots = order;
    auto firsts = order;
    int count = 0;
    foreach (int k in order) {
        int last = firsts[max(count - 1, 0)];
        if (count == 0 || i[k] != i[last] || j[k] != j[last]) {
            firsts[count] = k;
            count += 1;
        }
        slots[k] = count - 1;
    }
    auto kept = firsts[0..<count];
    return Matrix(_starts(i[kept], int(sizes[0])), j[kept],
                  scatter_add(zeros[count], slots, real(_axes.as_tensor(values))), int(sizes[1]));
}

// The matrix of the elements of `x` that are not 0.
function Matrix from_dense<E,m,n>(tensor<E>[m,n] x) {
    auto places = to_tensor({ int([i, j]) | i in 0..<m, j in 0..<n, x[i, j] != 0 });
    auto values = [ real(x[at[0], at[1]]) | at in places ];
    return Matrix(_starts(places[:, 0], m), places[:, 1], values, n);
}

// The row of each entry.
function auto _rows(Matrix a) {
    auto rows = a.columns;
    foreach (int i in 0..<_height(a)) {
        foreach (int k in a.starts[i]..<a.starts[i + 1]) { rows[k] = i; }
    }
    return rows;
}

// The matrix as a tensor.
function auto dense(Matrix a) {
    auto x = zeros[_height(a),a.width];
    foreach (int i in 0..<_height(a)) {
        foreach (int k in a.starts[i]..<a.starts[i + 1]) { x[i, a.columns[k]] += a.values[k]; }
    }
    return x;
}

// The elements whose row is their column.
function auto diagonal(Matrix a) =
    [ sum{ where(a.columns[k] == i, a.values[k], 0) | k in a.starts[i]..<a.starts[i + 1] }
      | i in 0..<min(_height(a), a.width) ];

// The transpose. It sorts the entries.
function Matrix transpose(Matrix a) {
    auto order = sorting.argsort(_checked(a.columns, a.width, "column"));
    return Matrix(_starts(a.columns, a.width), _rows(a)[order], a.values[order], _height(a));
}

// The product with a dense vector or matrix.
function auto matmul(Matrix a, auto x) {
    assert(rank(x) == 1 || rank(x) == 2,
           "a sparse matrix multiplies a vector or a matrix, not", type_of(x));
    assert(length(x) == a.width,
           "a sparse matrix with", a.width, "columns cannot multiply", type_of(x));
    if (rank(x) == 1) {
        return [ sum{ a.values[k] * x[a.columns[k]] | k in a.starts[i]..<a.starts[i + 1] }
                 | i in 0..<_height(a) ];
    }
    return [ sum{ a.values[k] * x[a.columns[k], j] | k in a.starts[i]..<a.starts[i + 1] }
             | i in 0..<_height(a), j in 0..<shape(x)[1] ];
}

// ---- Conjugate gradients ----

function tensor<E>[n] _times<E,n>(auto a, tensor<E>[n] x) =
    E(matmul(a, x) if _is_struct(a) else a(x));

function tensor<E>[n] _solved<E,n>(auto a, tensor<E>[n] b, float64 tolerance, int64 steps,
                                   auto scales) {
    // At the scale of 1, no square overflows or underflows.
    E unit = 1 if |b| == 0 else |b|;
    tensor<E>[n] x = zeros_like(b);
    tensor<E>[n] residual = b / unit;
    tensor<E>[n] direction = scales * residual;
    E agreement = residual • direction;
    E left = residual • residual;
    // Once the residual is far below the roundings of `b`, further steps change nothing.
    float64 enough = max(tolerance * tolerance, 1e-40 if E == float64 else 1e-20);
    int64 taken = 0;
    while (left > enough && taken < steps) {
        auto pushed = _times(a, direction);
        E curvature = direction • pushed;
        E stride = agreement / curvature if curvature > 0 && curvature < inf else E(nan);
        x += stride * direction;
        residual -= stride * pushed;
        left = residual • residual;
        E next = sum(scales * residual * residual);
        direction = scales * residual + next / agreement * direction;
        agreement = next;
        taken += 1;
    }
    return where(isnan(left), left, unit) * x;
}

// Solves `a • x = b`, where `a` is a symmetric positive definite `Matrix`, or a function that
// multiplies by one. It stops once `|b - a • x| / |b|` is within `tolerance`, or after `steps`
// products (if negative, 10 for each unknown), and gives `x` and that ratio. Both are NaN if it
// meets a NaN, or finds that `a` is not positive definite. The positive `preconditioner` scales
// each residual; `1 / diagonal(a)` often saves steps. A derivative is one more solve.
function auto cg<E,n>(auto a, tensor<E>[n] b, float64 tolerance = 1e-5, int steps = -1,
                      auto preconditioner = 1) {
    assert(is_float(b), "'cg' takes a vector of reals, not", type_of(b));
    if (_is_struct(a)) {
        assert(_height(a) == n && a.width == n, "'cg' needs a square matrix for its", n,
               "unknowns, not one of", _height(a), "by", a.width);
    }
    int64 limit = steps if steps >= 0 else 10 * int64(n);
    auto solve = function(auto y) =
        stop_gradient(_solved(a, y, tolerance, limit, E(preconditioner)));
    auto step = function(auto y) = y + with_transpose(solve, solve)(b - _times(a, y));
    auto x = with_newton_step(solve(b), step);
    return (x, stop_gradient(|b - _times(a, x)| / (1 if |b| == 0 else |b|)));
}

// ---- Tensors as coordinates and values ----
// `indices` is a sequence or a tensor whose items are the coordinates of one element each, and
// `values` has as many items.

// The dense tensor of these sizes, with `fill` where no value is given. Of repeats the last wins.
function auto to_dense(auto indices, auto values, auto sizes, auto fill = 0) {
    auto places = { _axes.offset(index, sizes) | index in indices };
    auto given = _axes.as_tensor(values);
    _axes.pair_up(places, given, "values");
    auto dense = full({_axes.count(sizes)}, element_type(given)(fill));
    foreach (int k in 0..<length(places)) { dense[places[k]] = given[k]; }
    return reshape(dense, sizes);
}

// Gives each of the `rows` rows that has no element one, `fill`, in its first column. The results
// are the indices and the values, sorted by row, and for each row whether it was empty.
function auto fill_empty_rows(auto indices, auto values, int rows, auto fill) {
    auto places = _axes.as_tensor(indices);
    auto given = _axes.as_tensor(values);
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

function auto _index(int64 position, auto sizes) =
    [ int(position / _count(_axes.trailing(sizes, a + 1)) % sizes[a]) | a in 0..<length(sizes) ];

// The indices that the elements have once the shape `from` is reshaped to `to`, which may hold a
// -1.
function auto reshape(auto indices, auto from, auto to) {
    int64 known = product{ int64(1 if n == -1 else n) | n in to };
    auto sizes = _size({ int(_count(from) / max(known, int64(1))) if n == -1 else n | n in to });
    assert(_count(sizes) == _count(_size(from)) && sum{ int(n < 0) | n in _size(to) } <= 1,
           "cannot reshape", from, "to", to);
    return { _index(_position(index, from), sizes) | index in indices };
}
