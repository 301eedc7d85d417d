// Jacobi's methods, for small matrices of a size near 1. No index depends on the data, so each SIMD
// lane can take a matrix of its own.
import _floats;
import _matrices;

// Beyond this, even a batch is quicker by reflections.
const int largest = 16;
// Fewer than ten are usual.
const int _most_sweeps = 30;

function bool _is_coupled<E>(E a, E off, E b) {
    E epsilon = _floats.epsilon(E);
    return off * off > 4 * epsilon^2 * |a * b| + (epsilon^2 / 256)^2;
}

// The cosine, sine and tangent of the rotation that makes [[a, off], [off, b]] diagonal.
function auto _rotation<E>(E a, E off, E b) {
    E half = (b - a) / 2;
    E radius = sqrt(half * half + off * off);
    E tangent = where(_is_coupled(a, off, b), off / (half + where(half < 0, -radius, radius)), 0);
    E cosine = 1 / sqrt(1 + tangent * tangent);
    return (cosine, tangent * cosine, tangent);
}

function auto _turned<E,n,m>(tensor<E>[n,m] start, int p, int q, E cosine, E sine) {
    auto rows = start;
    foreach (int j in 0..<m) {
        E x = rows[p, j];
        E y = rows[q, j];
        rows[p, j] = _fused(cosine, x) - sine * y;
        rows[q, j] = _fused(cosine, y) + sine * x;
    }
    return rows;
}

// The values in ascending order, and their rows as columns.
function auto _sorted<E,n>(tensor<E>[n] unsorted, tensor<E>[n,n] start) {
    auto values = unsorted;
    auto rows = start;
    foreach (int p in 0..<n) {
        foreach (int q in p + 1..<n) {
            bool is_less = values[q] < values[p];
            (values[p], values[q]) = _matrices.exchanged(is_less, values[p], values[q]);
            (rows[p], rows[q]) = _matrices.exchanged(is_less, rows[p], rows[q]);
        }
    }
    return (values, transpose(rows));
}

function auto _eigensystem<E,n>(tensor<E>[n,n] start) {
    auto a = start;
    auto rows = _matrices.eye(a);
    int sweeps = 0;
    while (sweeps < _most_sweeps &&
           exists{ bit_and(p < q, _is_coupled(a[p, p], a[p, q], a[q, q])) | p in 0..<n, q in 0..<n }) {
        foreach (int p in 0..<n) {
            foreach (int q in p + 1..<n) {
                auto (cosine, sine, tangent) = _rotation(a[p, p], a[p, q], a[q, q]);
                E first = a[p, p] - tangent * a[p, q];
                E second = a[q, q] + tangent * a[p, q];
                a = _turned(a, p, q, cosine, sine);
                a[p, p] = first;
                a[q, q] = second;
                a[p, q] = 0;
                a[q, p] = 0;
                foreach (int j in 0..<n) {
                    a[j, p] = a[p, j];
                    a[j, q] = a[q, j];
                }
                rows = _turned(rows, p, q, cosine, sine);
            }
        }
        sweeps += 1;
    }
    return _sorted(_matrices.diagonal(a), rows);
}

// The ascending eigenvalues of a symmetric matrix, and their vectors as columns.
function auto eigensystem(auto a) = _unchecked(_eigensystem)(a);

// Turns the columns until they are at right angles.
function auto _singular_system<E,m,n>(tensor<E>[m,n] a) {
    auto columns = transpose(a);
    auto rows = E(identity[n]);
    int sweeps = 0;
    bool is_moving = true;
    while (sweeps < _most_sweeps && is_moving) {
        is_moving = false;
        foreach (int p in 0..<n) {
            foreach (int q in p + 1..<n) {
                auto (cosine, sine, tangent) =
                    _rotation(columns[p] • columns[p], columns[p] • columns[q], columns[q] • columns[q]);
                is_moving = bit_or(is_moving, tangent != 0);
                columns = _turned(columns, p, q, cosine, sine);
                rows = _turned(rows, p, q, cosine, sine);
            }
        }
        sweeps += 1;
    }
    auto (negated, vectors) = _sorted([ -sqrt(column • column) | column in columns ], rows);
    return (-negated, vectors);
}

// The descending singular values of a matrix with no fewer rows than columns, and their right vectors
// as columns.
function auto singular_system(auto a) = _unchecked(_singular_system)(a);
