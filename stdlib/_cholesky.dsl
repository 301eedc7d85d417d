// The Cholesky factor, and its derivative.
import _matrices;
import _triangular;

// It works on the transpose, whose rows lie along the SIMD lanes. A block of rows first loses what
// all the rows above contribute, which is a product of matrices.
function auto _factor<E, n>(tensor<E>[n, n] a) {
    auto u = zeros_like(a);
    auto l = u;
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

// L Φ(L⁻¹ dA L⁻ᵀ), where Φ keeps the lower triangle and halves the diagonal.
function auto _change<E, n>(tensor<E>[n, n] a, tensor<E>[n, n] da, tensor<E>[n, n] l) {
    auto left = _triangular.solution(l, _matrices.from_lower(da), lower=true);
    auto both = _triangular.solution(l, transpose(left), lower=true);
    return l • [ both[i, j] * (E(i > j) + E(i >= j)) / 2 | i in 0..<n, j in 0..<n ];
}

function auto factor(auto a) = with_derivative(_unchecked(_factor), _change)(a);
