// The Cholesky factor, and its derivatives. Each takes twice the work of the factor.
import _matrices;

// It works on the transpose, whose rows lie along the SIMD lanes. A block of rows first loses what
// all the rows above contribute, which is a product of matrices.
function auto _factor<E,n>(tensor<E>[n,n] a) {
    // The ones are never read. Zeros would be shared with `l`, and then copied.
    auto u = full({n, n}, E(1));
    auto l = zeros_like(a);
    bool is_definite = true;
    foreach (int number in 0..<_matrices.blocks(n)) {
        int first = number * _matrices.block;
        int height = min(_matrices.block, n - first);
        u = _matrices.with_transposed(u, {first, first}, a, {first, first}, n - first, height);
        foreach (int i in first..<first + height) {
            foreach (int j in first..<n) { u[i, j] -= sum{ _times(u[p, i], u[p, j]) | p in 0..<first }; }
        }
        foreach (int step in 0..<height) {
            int i = first + step;
            foreach (int j in first..<n) {
                u[i, j] -= sum{ _times(u[first + p, i], u[first + p, j]) | p in 0..<step };
            }
            E root = sqrt(u[i, i]);
            is_definite = bit_and(is_definite, bit_and(0 < root, root < inf));
            E scale = 1 / root;
            foreach (int j in first..<n) { u[i, j] = where(j > i, u[i, j] * scale, where(j == i, root, 0)); }
        }
        l = _matrices.with_transposed(l, {first, first}, u, {first, first}, height, n - first);
    }
    if (!is_definite) { l = full({n, n}, E(nan)); }
    return l;
}

// The lower triangular dL with dL Lᵀ + L dLᵀ = dA, of which the lower triangle is read. It is found in
// the order of the factor itself.
function auto _change<E,n>(tensor<E>[n,n] l, tensor<E>[n,n] da) {
    auto u = _matrices.transposed(l);
    auto du = _matrices.transposed(da);
    foreach (int number in 0..<_matrices.blocks(n)) {
        int first = number * _matrices.block;
        int height = min(_matrices.block, n - first);
        foreach (int i in first..<first + height) {
            foreach (int j in first..<n) {
                du[i, j] -= sum{ _times(du[p, i], u[p, j]) | p in 0..<first } +
                            sum{ _times(u[p, i], du[p, j]) | p in 0..<first };
            }
        }
        foreach (int step in 0..<height) {
            int i = first + step;
            foreach (int j in first..<n) {
                du[i, j] -= sum{ _times(du[first + p, i], u[first + p, j]) + _times(u[first + p, i], du[first + p, j])
                                 | p in 0..<step };
            }
            E scale = 1 / u[i, i];
            E own = du[i, i] * scale / 2;
            foreach (int j in 0..<n) { du[i, j] = where(j >= i, (du[i, j] - own * u[i, j]) * scale, 0); }
        }
    }
    return _matrices.transposed(du);
}

// The transpose of `_change`. It finds the symmetric H for which H L has the lower triangle of `weights`,
// from the last row up, as Takahashi's recurrence finds an inverse.
function auto _change_transposed<E,n>(tensor<E>[n,n] l, tensor<E>[n,n] weights) {
    auto h = full({n, n}, E(0));
    auto rows = full({min(_matrices.block, n), n}, E(0));
    auto u = rows;
    foreach (int number in 0..<_matrices.blocks(n)) {
        int first = (_matrices.blocks(n) - 1 - number) * _matrices.block;
        int height = min(_matrices.block, n - first);
        int last = first + height;
        rows = _matrices.with_transposed(rows, {0, first}, weights, {first, first}, n - first, height);
        u = _matrices.with_transposed(u, {0, first}, l, {first, first}, n - first, height);
        foreach (int c in 0..<height) {
            foreach (int j in last..<n) { rows[c, j] -= sum{ _times(l[q, first + c], h[q, j]) | q in last..<n }; }
        }
        foreach (int step in 0..<height) {
            int c = height - 1 - step;
            int i = first + c;
            E scale = 1 / u[c, i];
            foreach (int p in c + 1..<height) {
                rows[c, first + p] -= sum{ _times(u[c, q], rows[p, q]) | q in last..<n };
            }
            foreach (int j in i + 1..<n) {
                rows[c, j] = (rows[c, j] - sum{ _times(u[c, first + p], rows[p, j]) | p in c + 1..<height }) * scale;
            }
            rows[c, i] = (rows[c, i] - sum{ _times(u[c, q], rows[c, q]) | q in i + 1..<n }) * scale;
            foreach (int p in c + 1..<height) { rows[p, i] = rows[c, first + p]; }
        }
        h = _matrices.with_transposed(h, {first, first}, rows, {0, first}, height, n - first);
        foreach (int c in 0..<height) {
            foreach (int j in last..<n) { h[first + c, j] = rows[c, j]; }
        }
    }
    return [ where(i > j, h[i, j], where(i == j, h[i, j] / 2, 0)) | i in 0..<n, j in 0..<n ];
}

function auto factor<E,n>(tensor<E>[n,n] a) {
    auto l = _unchecked(_factor)(stop_gradient(a));
    auto change = with_transpose(function(auto da) = _unchecked(_change)(l, da),
                                 function(auto weights) = _unchecked(_change_transposed)(l, weights));
    return with_newton_step(l, function(auto x) = x + change(a - x • transpose(x)));
}
