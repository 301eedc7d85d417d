// The shortest of the best solutions of a linear system of any shape and rank.
import _floats;
import _matrices;
import _qr;
import _reflections;
import _spectra;
import _triangular;

// The solution for the triangle of a QR factorisation, and its pseudo-inverse. Singular values are
// needed only if the norms cannot show that they all lie above the cut.
function auto _for_triangle<E,k,n>(tensor<E>[k,n] r, auto c, E rcond) {
    if (k == n) {
        auto inverse = _triangular.substituted(r, _matrices.eye(r), lower=false);
        if (|r| * |inverse| * rcond < 1) { return (_triangular.substituted(r, c, lower=false), inverse); }
    }
    auto (u, values, vt) = _spectra.singular_system(r, is_full=false);
    E cut = rcond * max{ value | value in values };
    auto scaled = transpose(vt) * where(values <= cut, 0, 1 / values);
    return (scaled • (transpose(u) • c), scaled • transpose(u));
}

// The solution x has aᵀ (b - a x) = 0, and is aᵀ z for some z. This is Newton's step for both, stacked,
// with the pseudo-inverse `p` of `a`.
function auto _step<E,m,n>(tensor<E>[m,n] a, auto b, auto p, auto both) {
    auto fixed = stop_gradient(a);
    auto x = both[0..<n];
    auto z = both[n..<n + m];
    auto residual = b - a • x;
    auto spanned = transpose(a) • z;
    auto best = p • (residual + transpose(p) • (transpose(a - fixed) • residual));
    auto next = best + spanned - p • (fixed • (spanned - x));
    return concat(next, z + transpose(p) • (next - spanned));
}

function tensor<E>[n,k] solution<E,m,n,k>(tensor<E>[m,n] a, tensor<E>[m,k] b, float64 rcond) {
    int steps = min(m, n);
    auto (vectors, taus, r) = _qr.reflected(a);
    auto c = _reflections.times(vectors, taus, stop_gradient(b), turned=true)[0..<steps];
    E rounding = _floats.epsilon(E) * min(E(m) + E(n), 256);
    auto (x, inverse) = _for_triangle(r, c, rounding if rcond < 0 else E(stop_gradient(rcond)));
    auto p = inverse • transpose(_reflections.columns(vectors, taus, a[:, 0..<steps]));
    return with_newton_step(concat(x, transpose(p) • x), function(auto both) = _step(a, b, p, both))[0..<n];
}
