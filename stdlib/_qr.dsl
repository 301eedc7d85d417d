// The QR factorisation, and its derivative.
import _matrices;
import _reflections;
import _triangular;

// Each block of columns is transposed, so that a column lies along the SIMD lanes, and turned into
// reflections there. Those then change the rest of the matrix together.
function auto _reflected<E,m,n>(tensor<E>[m,n] a) {
    int steps = min(m, n);
    auto r = a;
    auto vectors = full({steps, m}, E(0));
    auto taus = full({steps}, E(0));
    auto shares = taus;
    foreach (int number in 0..<_matrices.blocks(steps)) {
        int first = number * _matrices.block;
        int width = min(_matrices.block, steps - first);
        int last = first + width;
        vectors = _matrices.with_transposed(vectors, {first, first}, r, {first, first}, m - first, width);
        foreach (int k in first..<last) {
            auto (lines, left, tau) = _reflections.reflector(vectors, k, first, k);
            vectors = lines;
            taus[k] = tau;
            foreach (int j in k + 1..<last) {
                shares[j] = tau * sum{ _times(vectors[j, i], vectors[k, i]) | i in k..<m };
            }
            foreach (int j in k + 1..<last) {
                foreach (int i in k..<m) { vectors[j, i] -= _fused(shares[j], vectors[k, i]); }
            }
            r[k, k] = left;
            foreach (int j in k + 1..<last) { r[k, j] = vectors[j, k]; }
        }
        r = _reflections.applied(r, vectors, taus, first, width, last, backward=false);
    }
    return (vectors, taus, _matrices.upper(r[0..<steps]));
}

// The reflections whose product is Q, and R. They have no derivatives.
function auto reflected(auto a) = _unchecked(_reflected)(stop_gradient(a));

// Q and R, with no derivatives.
function auto plain_factors<E,m,n>(tensor<E>[m,n] a) {
    auto (vectors, taus, r) = reflected(a);
    return (_reflections.columns(vectors, taus, a[:, 0..<min(m, n)]), r);
}

// Qᵀ dQ is antisymmetric, and agrees with Qᵀ dA R⁻¹ below the diagonal.
function auto _change<E,m,n,k>(tensor<E>[m,n] a, tensor<E>[m,n] da, tensor<E>[m,k] q, tensor<E>[k,n] r) {
    auto over_r = _triangular.over_upper(da[:, 0..<k], r[:, 0..<k]);
    auto within = transpose(q) • over_r;
    auto below = _matrices.strictly_lower(within);
    auto turn = below - transpose(below);
    return (over_r + q • (turn - within), _matrices.upper(transpose(q) • da - turn • r));
}

function auto factors(auto a) = with_derivative(plain_factors, _change)(a);

function auto _complement<E,m,k>(tensor<E>[m,k] q) {
    auto (vectors, taus, r) = reflected(q);
    return _reflections.times(vectors, taus, [ E(i == j) | i in 0..<m, j in k..<m ]);
}

// Adds columns to orthonormal ones until the matrix is square. Their derivative is the least change
// that keeps them at right angles.
function auto completed<E,m,k>(tensor<E>[m,k] q) {
    if (m == k) { return reshape(q, {m, m}); }
    auto change = function(auto x, auto dx, auto rest) = -(x • (transpose(dx) • rest));
    return reshape(concat(q, with_derivative(_complement, change)(q), axis=1), {m, m});
}
