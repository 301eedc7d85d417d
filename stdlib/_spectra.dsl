// Eigensystems of symmetric matrices, singular value decompositions, and their derivatives.
import _bands;
import _condensed;
import _floats;
import _jacobi;
import _matrices;
import _qr;
import _reflections;
import _small_eigen;

// Runs `decompose` on the matrix scaled to about 1, and makes each vector's largest element positive.
// A matrix that is not finite gives NaNs.
function auto _at_unit_size<E,m,n>(tensor<E>[m,n] a, auto decompose) {
    E size = max{ |a[i, j]| | i in 0..<m, j in 0..<n };
    E unit = _floats.power_within(size);
    E fault = size - size;
    auto (values, vectors) = decompose(a * (1 / unit));
    auto signs = where(_max_of_numbers(vectors, axis=0) < _max_of_numbers(-vectors, axis=0), E(-1), 1);
    return (values * unit + fault, vectors * signs + fault);
}

// 1 / (values[j] - values[i]) off the diagonal. Rounding decides the vectors of values that are nearly
// equal, so they have no derivative.
function auto _over_gaps<E,n>(tensor<E>[n] values) {
    E blur = 4 * _floats.epsilon(E) * max{ |value| | value in values };
    return [ where(i == j, 0, where(|values[j] - values[i]| > blur, 1 / (values[j] - values[i]), nan))
             | i in 0..<n, j in 0..<n ];
}

// ---- Eigensystems ----

function auto _eigensystem<E,n>(tensor<E>[n,n] a) {
    if (_matrices.is_within(n, 3) && n >= 2) {
        auto (values, rows) = _small_eigen.system(a);
        return ([ values[n - 1 - j] | j in 0..<n ], [ rows[n - 1 - j, i] | i in 0..<n, j in 0..<n ]);
    }
    if (_matrices.is_within(n, _jacobi.largest)) { return _jacobi.eigensystem(a); }
    auto (diagonal, beside, vectors, taus) = _condensed.tridiagonal(a);
    return (_bands.eigenvalues(diagonal, beside),
            _reflections.times(vectors, taus, _bands.eigenvectors(diagonal, beside)));
}

function auto _eigensystem_change(auto a, auto da, auto values, auto vectors) {
    auto moved = _matrices.from_lower(da) • vectors;
    return (sum(vectors * moved, axis=0), vectors • (_over_gaps(values) * (transpose(vectors) • moved)));
}

function auto eigensystem<E,n>(tensor<E>[n,n] a) = with_derivative(
    function(auto x) = _at_unit_size(_matrices.from_lower(x), _eigensystem), _eigensystem_change)(a);

// ---- Singular values. The matrix has no fewer rows than columns, until the last function. ----

function auto _triangle(auto a) {
    auto (vectors, taus, r) = _qr.reflected(a);
    return r;
}

function auto _right_system<E,m,n>(tensor<E>[m,n] a) {
    if (_matrices.is_within(m, _jacobi.largest) && _is_static(n)) { return _jacobi.singular_system(a); }
    // Half the work of the bidiagonal form is outside matrix products, so a tall matrix is first cut down.
    auto short = _triangle(a) if m > n + n / 2 else a;
    if (_matrices.is_within(n, _jacobi.largest)) { return _jacobi.singular_system(short); }
    auto (diagonal, beside, vectors, taus) = _condensed.bidiagonal(short);
    return (_bands.singular_values(diagonal, beside),
            _reflections.times(vectors, taus, _bands.right_singular_vectors(diagonal, beside)));
}

// The columns of `a • v` are the left vectors times the values. Their QR factorisation makes them
// orthonormal, however small the last values are.
function auto _tall_system<E,m,n>(tensor<E>[m,n] a) {
    auto (values, v) = _at_unit_size(a, _right_system);
    auto (q, r) = _qr.plain_factors(a • v);
    auto signs = where(_matrices.diagonal(r) < 0, E(-1), 1) + (values - values);
    return (reshape(q * signs, {m, n}), values, v);
}

function auto _tall_system_change<E,m,n>(tensor<E>[m,n] a, tensor<E>[m,n] da, auto u, auto values, auto v) {
    auto moved = da • v;
    auto within = transpose(u) • moved;
    auto over_sums = [ where(i == j, 0, 1 / (values[i] + values[j])) | i in 0..<n, j in 0..<n ];
    auto common = _over_gaps(values) * (within + transpose(within)) / 2;
    auto opposed = over_sums * (within - transpose(within)) / 2;
    auto turned = u • (common + opposed);
    return (turned if m == n else turned + (moved - u • within) / values,
            sum(u * moved, axis=0), v • (common - opposed));
}

// U, the values and Vᵀ. With `is_full`, U and Vᵀ are square.
function auto singular_system<E,m,n>(tensor<E>[m,n] a, const bool is_full) {
    int k = min(m, n);
    auto (thin, values, v) = with_derivative(_tall_system, _tall_system_change)(transpose(a) if m < n else a);
    auto u = _qr.completed(thin) if is_full else thin;
    return (reshape(v if m < n else u, {m, m if is_full else k}), reshape(values, {k}),
            reshape(transpose(u if m < n else v), {n if is_full else k, n}));
}
