// Reflections that leave a matrix with two or three diagonals. Within a block of steps, the matrix is
// kept as `work - transpose(left) • right`, and each step adds two rows to `left` and `right`. One
// product then brings `work` up to date.
import _matrices;
import _reflections;

// Each step reads all the rows of the block so far, so they should stay in the first cache.
const int _steps = _matrices.block / 2;

// Fills a row of `own` with the matrix's row or column `k`, whose elements in `work` are `line(j)`.
function auto _with_line<E,rows,n>(tensor<E>[rows,n] start, auto other, int row, int first, int k, auto line) {
    auto own = start;
    foreach (int j in first..<n) { own[row, j] = line(j) - sum{ _times(other[p, k], own[p, j]) | p in 0..<row }; }
    return own;
}

// Fills a row of `own` with τ times the product of that row of `other` and the matrix, whose elements
// in `work` are `at(i, j)`.
function auto _with_product<E,rows,n,m>(
    tensor<E>[rows,n] start, tensor<E>[rows,m] other, int row, int first, E tau, auto at
) {
    auto own = start;
    auto overlaps = full({rows}, E(0));
    foreach (int p in 0..<row) { overlaps[p] = sum{ _times(other[p, i], other[row, i]) | i in first..<m }; }
    foreach (int j in first..<n) { own[row, j] = sum{ _times(other[row, i], at(i, j)) | i in first..<m }; }
    foreach (int j in first..<n) {
        own[row, j] = tau * (own[row, j] - sum{ _times(overlaps[p], own[p, j]) | p in 0..<row });
    }
    return own;
}

function auto _updated<E,m,n>(tensor<E>[m,n] start, auto left, auto right, int last) {
    auto work = start;
    foreach (int i in last..<m) {
        foreach (int j in last..<n) { work[i, j] -= sum{ _times(left[p, i], right[p, j]) | p in 0..<2 * _steps }; }
    }
    return work;
}

function auto _tridiagonal<E,n>(tensor<E>[n,n] a) {
    auto work = a;
    auto vectors = full({n, n}, E(0));
    auto taus = full({n}, E(0));
    auto diagonal = taus;
    auto beside = taus;
    auto left = full({2 * _steps, n}, E(0));
    auto right = full({2 * _steps, n}, E(0));
    foreach (int number in 0..<_matrices.blocks(n, _steps)) {
        int first = number * _steps;
        foreach (int step in 0..<min(_steps, n - first)) {
            int k = first + step;
            int row = 2 * step;
            left = _with_line(left, right, row, first, k, function(int j) = work[k, j]);
            diagonal[k] = left[row, k];
            (left, beside[k], taus[k]) = _reflections.reflector(left, row, first, k + 1);
            right = _with_product(right, left, row, first, taus[k], function(int j, int i) = work[i, j]);
            E excess = taus[k] / 2 * sum{ _times(left[row, j], right[row, j]) | j in first..<n };
            foreach (int j in first..<n) {
                E partner = right[row, j] - _fused(excess, left[row, j]);
                vectors[k, j] = left[row, j];
                right[row, j] = partner;
                right[row + 1, j] = left[row, j];
                left[row + 1, j] = partner;
            }
        }
        work = _updated(work, left, right, first + _steps);
    }
    return (diagonal, beside, vectors, taus);
}

// A symmetric matrix as Q T Qᵀ: the diagonal of T, the elements beside it, and the reflections of Q.
// The last of the elements beside means nothing.
function auto tridiagonal(auto a) = _unchecked(_tridiagonal)(a);

function auto _bidiagonal<E,m,n>(tensor<E>[m,n] a) {
    auto work = a;
    auto vectors = full({n, n}, E(0));
    auto taus = full({n}, E(0));
    auto diagonal = taus;
    auto beside = taus;
    auto left = full({2 * _steps, m}, E(0));
    auto right = full({2 * _steps, n}, E(0));
    foreach (int number in 0..<_matrices.blocks(n, _steps)) {
        int first = number * _steps;
        foreach (int step in 0..<min(_steps, n - first)) {
            int k = first + step;
            int row = 2 * step;
            E tau = 0;
            left = _with_line(left, right, row, first, k, function(int i) = work[i, k]);
            (left, diagonal[k], tau) = _reflections.reflector(left, row, first, k);
            right = _with_product(right, left, row, first, tau, function(int i, int j) = work[i, j]);
            right = _with_line(right, left, row + 1, first, k, function(int j) = work[k, j]);
            (right, beside[k], taus[k]) = _reflections.reflector(right, row + 1, first, k + 1);
            left = _with_product(left, right, row + 1, first, taus[k], function(int j, int i) = work[i, j]);
            foreach (int j in first..<n) { vectors[k, j] = right[row + 1, j]; }
        }
        work = _updated(work, left, right, first + _steps);
    }
    return (diagonal, beside, vectors, taus);
}

// Likewise, a matrix with no fewer rows than columns as P B Qᵀ, with B upper bidiagonal. P is not kept.
function auto bidiagonal(auto a) = _unchecked(_bidiagonal)(a);
