// Solutions, inverses and determinants of square matrices of any size.
import _floats;
import _lu;
import _matrices;
import _small_systems;

function tensor<E>[n,k] solution<E,n,k>(tensor<E>[n,n] a, tensor<E>[n,k] b) {
    if (_matrices.is_within(n) && _matrices.is_within(k)) { return _small_systems.solution(a, b); }
    auto (lu, order, parity) = _lu.packed(a);
    return _lu.solution(a, b, lu, order);
}

function tensor<E>[n,n] inverse<E,n>(tensor<E>[n,n] a) =
    _small_systems.inverse(a) if _matrices.is_within(n) else solution(a, _matrices.eye(a));

// The derivative of log |det a|, which is the trace of a⁻¹ da.
function auto _relative_change(auto a, auto da, auto lu, auto order) =
    sum(_matrices.transposed(_lu.solution(a, _matrices.eye(a), lu, order)) * da);

function E determinant<E,n>(tensor<E>[n,n] a) {
    if (_matrices.is_within(n)) { return _small_systems.determinant(a); }
    auto (rows, columns, exponent) = _floats.balance(float64(a));
    auto balanced = function(auto m) = E(m * rows * columns);
    auto (lu, order, parity) = _lu.packed(balanced(a));
    auto pivots = _matrices.diagonal(lu);
    E value = parity * _floats.careful_product(pivots, exponent) + 0;
    // A tiny pivot cancels in the usual rule's first derivative, but takes its digits from the others.
    E least = sqrt(_floats.epsilon(E)) if _derivative_order() > 1 else _floats.epsilon(E)^2;
    bool is_nearly_singular = exists{ |pivot| < least | pivot in pivots };
    auto change = function(auto m, auto dm, E volume) =
        _small_systems.singular_det_change(m, dm) if is_nearly_singular
        else volume * _relative_change(balanced(m), balanced(dm), lu, order);
    return with_derivative(function(auto m) = value, change)(a);
}

// The sign of the determinant, and the logarithm of its magnitude.
function (E, E) signed_logarithm<E,n>(tensor<E>[n,n] a) {
    auto (lu, order, parity) = _lu.packed(a);
    auto pivots = _matrices.diagonal(lu);
    E logarithm = sum(log(abs(pivots)));
    return (parity * product(sign(pivots)) + 0,
            with_derivative(function(auto m) = logarithm,
                            function(auto m, auto dm) = _relative_change(m, dm, lu, order))(a));
}
