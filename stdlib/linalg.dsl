// Linear algebra beyond the prelude's `matmul`, `transpose`, `det`, `inv` and `solve`.
import _axes;
import _cholesky;
import _einsum;
import _least_squares;
import _lu;
import _matrices;
import _qr;
import _spectra;
import _systems;
import _triangular;

// ---- Parts of matrices ----
// The matrices are the last two axes.

// Zeros all but the diagonals from `first` to `last`, which count up from the main one.
function auto _diagonals(auto x, int first, int last) {
    assert(rank(x) >= 2, "a matrix needs two axes, but the shape is", shape(x));
    auto sizes = _axes.trailing(shape(x), rank(x) - 2);
    return where([ first <= j - i && j - i <= last | i in 0..<sizes[0], j in 0..<sizes[1] ], x,
                 element_type(x)(0));
}

const int _every = 2147483647;

// Keeps the main diagonal, `lower` diagonals below it and `upper` above it. A negative count keeps
// all.
function auto band_part(auto x, int lower, int upper) =
    _diagonals(x, -_every if lower < 0 else -lower, _every if upper < 0 else upper);

// Keeps the `k`-th diagonal above the main one, and all above that.
function auto triu(auto x, int k = 0) = _diagonals(x, k, _every);

// Keeps the `k`-th diagonal above the main one, and all below that.
function auto tril(auto x, int k = 0) = _diagonals(x, -_every, k);

// ---- Norms and products ----

// The Euclidean length of each line along `axis`. `|x|` is that of a whole tensor.
function auto vector_norm(auto x, const int axis = -1, const bool keepdims = false) {
    auto rows = _axes.lines(x, axis);
    const int k = _axes.resolve(axis, rank(x));
    return reshape([ norm(rows[i]) | i in 0..<shape(rows)[0] ],
                   _axes.replaced(shape(x), k, { 1 | kept in 0..<int(keepdims) }));
}

// Einstein summation of one or two tensors, as in NumPy: `einsum("bij,bjk->bik", a, b)`. It takes
// "...", repeated letters and an implied result. The work is done by one `matmul`.
function auto einsum(const string equation, auto a, auto b = 1) = _einsum.contracted(equation, a, b);

// ---- Factorisations ----
// Each takes a matrix of any size, or a stack of them along leading axes, where small static ones run in
// SIMD lanes. Integers become reals. The accuracy is LAPACK's, and a result that is not used is not
// computed. These and the solvers have [derivatives](derivatives.md#linear-algebra).

function auto _for_each_matrix(auto a, const string name, auto f) {
    assert(_is_tensor(a) && rank(a) >= 2, name, "takes a matrix, not", type_of(a));
    return f(_floating(a)) if rank(a) == 2
        else tabulate(shape(a)[0..<rank(a) - 2], function(auto at) = f(_floating(a[at])));
}

function auto _for_each_square(auto a, const string name, auto f) {
    assert(_is_tensor(a) && rank(a) >= 2 && shape(a)[rank(a) - 2] == shape(a)[rank(a) - 1],
           name, "takes a square matrix, not", type_of(a));
    return _for_each_matrix(a, name, f);
}

// The lower triangular `l` with `a == l • transpose(l)`. It reads the lower triangle of `a`, and gives
// all NaNs unless that is positive definite.
function auto cholesky(auto a) = _for_each_square(a, "'cholesky'", _cholesky.factor);

// The tuple `(p, l, u)` with `a == p • l • u`, by partial pivoting: a permutation matrix, a lower
// triangle with ones on its diagonal, and an upper triangle. With `p_indices`, `p` holds integers and
// `a == l[p] • u`. A singular matrix leaves a zero on the diagonal of `u`, or a rounding error.
function auto lu(auto a, const bool p_indices = false) =
    _for_each_matrix(a, "'lu'", function(auto m) = _lu.factors(m, p_indices));

// The tuple `(q, r)` with `a == q • r`. For m rows and n columns, `q` has min(m, n) orthonormal
// columns, and `r` is upper triangular. The signs are LAPACK's.
function auto qr(auto a) = _for_each_matrix(a, "'qr'", _qr.factors);

// The tuple `(values, vectors)` of a symmetric matrix, whose lower triangle is read. The values ascend.
// Their unit vectors are the columns, each with its largest element positive. An infinity or a NaN in
// `a` gives all NaNs.
function auto eigh(auto a) = _for_each_square(a, "'eigh'", _spectra.eigensystem);

// The tuple `(u, s, vt)`: descending singular values, with their left vectors as columns and their
// right ones as rows. `u` and `vt` are square. With `full_matrices=false` they hold only min(m, n)
// vectors, and `a == (u * s) • vt`. An infinity or a NaN in `a` gives all NaNs.
function auto svd(auto a, const bool full_matrices = true) =
    _for_each_matrix(a, "'svd'", function(auto m) = _spectra.singular_system(m, full_matrices));

// The tuple `(sign, logarithm)` of the determinant and its magnitude, which holds where `det` would
// overflow. A singular matrix gives 0 and -∞, unless rounding hides it.
function auto slogdet(auto a) = _for_each_square(a, "'slogdet'", _systems.signed_logarithm);

// The logarithm of the determinant, likewise. It is NaN if the determinant is negative.
function auto logdet(auto a) {
    auto (sign, logarithm) = _for_each_square(a, "'logdet'", _systems.signed_logarithm);
    return logarithm + where(sign < 0, element_type(sign)(nan), 0);
}

// ---- Solvers ----
// A right-hand side `b` is a vector, or a matrix with a column for each system.

// Calls `solver` with `b` as a matrix.
function auto _for_each_column(auto a, auto b, const string name, auto solver) {
    assert(_is_tensor(a) && rank(a) == 2 && _is_tensor(b) && 1 <= rank(b) && rank(b) <= 2 && shape(b)[0] == shape(a)[0],
           name, "takes a matrix, and a vector or matrix with as many rows, not", type_of(a), "and", type_of(b));
    auto x = solver(_floating(a), reshape(_floating(b), {shape(a)[0], shape(b)[1] if rank(b) == 2 else 1}));
    return x if rank(b) == 2 else x[:, 0];
}

// The `x` with `a • x == b`, reading only the upper triangle of `a`, or the `lower` one. With `trans`
// it solves for the transpose, and with `unit_diagonal` the diagonal counts as ones. A zero on the
// diagonal gives infinities or NaNs.
function auto solve_triangular(auto a, auto b, const bool lower = false, const bool trans = false,
                               const bool unit_diagonal = false) {
    assert(_is_square(a), "'solve_triangular' takes a square matrix, not", type_of(a));
    return _for_each_column(a, b, "'solve_triangular'", function(auto t, auto columns) =
        _triangular.solution(t, columns, lower, trans, unit_diagonal));
}

// The `x` that makes `|a • x - b|` least, and is the shortest such, for `a` of any shape and rank.
// Singular values within `rcond` times the largest count as zero. A negative `rcond` stands for the
// rounding error, which is m + n epsilons, up to 256. An infinity or a NaN in `a` gives NaNs.
function auto lstsq(auto a, auto b, float64 rcond = -1) =
    _for_each_column(a, b, "'lstsq'", function(auto m, auto columns) = _least_squares.solution(m, columns, rcond));
