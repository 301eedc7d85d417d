// Linear systems and determinants of up to six rows. Rows are exchanged with `where`, so that a matrix
// stays in registers and SIMD lanes.
import _floats;
import _matrices;

// ---- Elimination ----

// Subtracts multiples of row `k` from the rows after it, to leave zeros below its diagonal element.
function auto _clear_below<E,n,width>(tensor<E>[n,width] start, int k) {
    auto m = start;
    auto pivot_row = m[k];
    E scale = 1 / where(pivot_row[k] == 0, 1, pivot_row[k]);
    foreach (int i in k + 1..<n) {
        E factor = m[i, k] * scale;
        m[i] -= [ _fused(factor, above) | above in pivot_row ];
    }
    return m;
}

// Brings the largest element of column `k`, from row `k` down, to the diagonal. It also gives the
// sign of the permutation.
function auto _pivoted<E,n,width>(tensor<E>[n,width] start, int k) {
    auto m = start;
    E parity = 1;
    foreach (int i in k + 1..<n) {
        bool better = |m[i, k]| > |m[k, k]|;
        auto upper = m[k];
        m[k] = where(better, m[i], upper);
        m[i] = where(better, upper, m[i]);
        parity = where(better, -parity, parity);
    }
    return (m, parity);
}

// Gaussian elimination with partial pivoting, on a matrix with further columns beside it. It gives
// the upper triangle, and the sign of the permutation.
function auto eliminate<E,n,width>(tensor<E>[n,width] start) {
    auto m = start;
    E parity = 1;
    foreach (int k in 0..<n - 1) {
        auto (exchanged, turn) = _pivoted(m, k);
        parity *= turn;
        m = _clear_below(exchanged, k);
    }
    return (m, parity);
}

function auto solution<E,n,k>(tensor<E>[n,n] a, tensor<E>[n,k] b) {
    auto (m, parity) = eliminate(concat(a, b, axis=1));
    auto x = m[:, n..<n + k];
    foreach (int step in 0..<n) {
        int i = n - 1 - step;
        auto row = x[i] / m[i, i];
        x[i] = row;
        foreach (int j in 0..<i) {
            x[j] -= [ _fused(m[j, i], known) | known in row ];
        }
    }
    return x;
}

// ---- Minors ----

function auto _minor(auto m, const int i, const int j) = m[i, 0] * m[j, 1] - m[i, 1] * m[j, 0];

function E _det4<E>(tensor<E>[4,4] m) {
    auto right = m[:, 2..3];
    return _minor(m, 0, 1) * _minor(right, 2, 3) - _minor(m, 0, 2) * _minor(right, 1, 3)
         + _minor(m, 0, 3) * _minor(right, 1, 2) + _minor(m, 1, 2) * _minor(right, 0, 3)
         - _minor(m, 1, 3) * _minor(right, 0, 2) + _minor(m, 2, 3) * _minor(right, 0, 1);
}

function E _det_by_minors<E,n>(tensor<E>[n,n] m) {
    if (n == 1) { return m[0, 0]; }
    if (n == 2) { return m[0] × m[1]; }
    if (n == 3) { return m[0] • (m[1] × m[2]); }
    return _det4(m);
}

function E _cofactor<E>(tensor<E>[4,4] m, int row, int column) =
    (1 - 2 * ((row + column) % 2)) *
    _det_by_minors([ _at(m, i + int(i >= row), j + int(j >= column)) | i in 0..<3, j in 0..<3 ]);

// For up to four rows.
function tensor<E>[n,n] inverse_by_minors<E,n>(tensor<E>[n,n] m) {
    if (n == 1) { return 1 / m; }
    if (n == 2) { return [[m[1, 1], -m[0, 1]], [-m[1, 0], m[0, 0]]] / _det_by_minors(m); }
    if (n == 3) { return transpose([m[1] × m[2], m[2] × m[0], m[0] × m[1]]) / _det_by_minors(m); }
    return [ _cofactor(m, j, i) | i in 0..<4, j in 0..<4 ] / _det_by_minors(m);
}

// Whether minors are as accurate as elimination: they are if the rows are far from dependent, and
// no product is out of range.
function bool _suits_minors<n>(tensor<float64>[n,n] m) {
    auto sizes = _max_of_numbers(abs(m), axis=1);
    return all{ bit_and(1e-70 < size, size < 1e70) | size in sizes } &&
           product(sizes) < 8 * |_det_by_minors(m)|;
}

// ---- Determinants and inverses ----

// The row and column of the largest element, among the rows and columns from `k` on.
function int[2] _largest_from<E,n>(tensor<E>[n,n] m, int k) {
    int place = argmax([ |m[i, j]| if i >= k && j >= k else -1 | i in 0..<n, j in 0..<n ]);
    return {place / n, place % n};
}

// Elimination is blind to changes below a pivot of zero. Exchanging columns too puts the zeros in
// the last four rows, whose formula has the right derivatives. With more zeros than that, the first
// four derivatives vanish.
function E _det_by_complete_pivoting<E,size>(tensor<E>[size,size] start) {
    int n = max(size, 4);
    auto m = [ _at(start, i, j) if max(i, j) < size else E(i == j) | i in 0..<n, j in 0..<n ];
    E pivots = 1;
    int[2] best = _largest_from(m, 0);
    foreach (int k in 0..<n - 4) {
        auto upper = m[k];
        m[k] = m[best[0]];
        m[best[0]] = upper;
        foreach (int i in k..<n) {
            E left = m[i, k];
            m[i, k] = m[i, best[1]];
            m[i, best[1]] = left;
        }
        pivots *= m[k, k] if (best[0] == k) == (best[1] == k) else -m[k, k];
        m = _clear_below(m, k);
        best = _largest_from(m, k + 1);
    }
    return pivots * _det4(m[n - 4..<n, n - 4..<n]);
}

// The derivative of the determinant at a matrix of any size that may be singular.
function E singular_det_change<E,n>(tensor<E>[n,n] m, tensor<E>[n,n] dm) =
    sum(grad(_det_by_complete_pivoting)(m) * dm);

// Bareiss's elimination is as stable as Gauss's, and exact on whole numbers.
function float64 _det_without_fractions<n>(tensor<float64>[n,n] start) {
    auto m = start;
    float64 parity = 1;
    float64 previous = 1;
    foreach (int k in 0..<n - 1) {
        auto (exchanged, turn) = _pivoted(m, k);
        m = exchanged;
        parity *= turn;
        foreach (int i in k + 1..<n) {
            m[i] = (m[k, k] * m[i] - m[i, k] * m[k]) / previous;
        }
        previous = where(m[k, k] == 0, 1, m[k, k]);
    }
    return parity * m[n - 1, n - 1] + 0;
}

function float64 _small_det<n>(tensor<float64>[n,n] m) {
    if (_suits_minors(m)) { return _det_by_minors(m); }
    auto (rows, columns, exponent) = _floats.balance(m);
    return _floats.times_two_to(_det_without_fractions(m * rows * columns), exponent);
}

function float64 _small_det_change<n>(tensor<float64>[n,n] m, tensor<float64>[n,n] dm) =
    sum(grad(_det_by_minors)(m) * dm);

function E determinant<E,n>(tensor<E>[n,n] m) {
    if (n == 0) { return 1; }
    // A float64 holds the product of two float32 exactly, and has the range for four.
    if (n == 1 || n <= 4 && E == float32) { return E(_det_by_minors(float64(m))); }
    if (n <= 4) { return with_derivative(_small_det, _small_det_change)(m); }
    auto (rows, columns, exponent) = _floats.balance(float64(m));
    auto (upper, parity) = eliminate(E(m * rows * columns));
    E value = parity * _floats.careful_product(_matrices.diagonal(upper), exponent);
    if (all{ upper[i, i] != 0 | i in 0..<n - 1 }) { return value; }
    E fixed = stop_gradient(value);
    return with_derivative(function(auto singular) = fixed, singular_det_change)(m);
}

function tensor<E>[n,n] inverse<E,n>(tensor<E>[n,n] m) {
    if (n == 0 || n > 3) { return solution(m, E(identity[n])); }
    if (n == 1 || E == float32) { return E(inverse_by_minors(float64(m))); }
    if (_suits_minors(m)) { return inverse_by_minors(m); }
    // Elimination may round the zero of a singular matrix to a small number.
    auto (rows, columns, exponent) = _floats.balance(m);
    return solution(m, E(identity[n])) / E(_det_without_fractions(m * rows * columns) != 0);
}
