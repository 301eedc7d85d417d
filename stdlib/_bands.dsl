// The spectra of tridiagonal and bidiagonal matrices of a size near 1, which are given by a `diagonal`
// and the elements `beside` it. Values and vectors are found apart, so that either may go unused.
import _floats;
import _matrices;

// ---- Values, by bisection ----

// The greatest number with at most `place` eigenvalues below it. It is built bit by bit, so the search
// takes the same steps in every SIMD lane. `squares[i]` is that of the element before `diagonal[i]`.
function E _bisected<E,n>(tensor<E>[n] diagonal, tensor<E>[n] squares, int place) {
    const auto Bits = uint64 if E == float64 else uint32;
    const int top = 63 if E == float64 else 31;
    const Bits sign_bit = shift_left(Bits(1), top);
    // Keys rise with the numbers that they stand for.
    auto number = function(Bits key) = bitcast(bit_xor(key, where(key >= sign_bit, sign_bit, Bits(-1))), E);
    Bits key = 0;
    foreach (int bit in 0..top) {
        Bits trial = bit_or(key, shift_right(sign_bit, bit));
        E shift = number(trial);
        E pivot = 1;
        Bits below = 0;
        foreach (int i in 0..<n) {
            pivot = diagonal[i] - shift - where(squares[i] == 0, 0, squares[i] / pivot);
            below += shift_right(bitcast(pivot, Bits), top);
        }
        key = where(below <= Bits(place), trial, key);
    }
    return number(key) + 0;
}

// Ascending.
function auto eigenvalues<E,n>(tensor<E>[n] diagonal, tensor<E>[n] beside) {
    auto squares = [ 0 if i == 0 else _at(beside, i - 1)^2 | i in 0..<n ];
    return [ _bisected(diagonal, squares, place) | place in 0..<n ];
}

// Descending. They are the upper eigenvalues of a matrix of twice the size, whose diagonal is zero.
function auto singular_values<E,n>(tensor<E>[n] diagonal, tensor<E>[n] beside) {
    auto squares = [ 0 if i == 0 else (_at(diagonal, i / 2) if i % 2 == 1 else _at(beside, i / 2 - 1))^2
                     | i in 0..<2 * n ];
    auto nothing = zeros_like(squares);
    return [ _bisected(nothing, squares, 2 * n - 1 - place) | place in 0..<n ];
}

// ---- Vectors, by the implicit QR algorithm ----

// So many sweeps are recorded, and then applied to a few columns at a time, which stay in a cache.
const int _sweeps_at_once = 32;
// LAPACK's limit. Two are usual.
const int _most_sweeps_for_each = 30;
const float64 _negligible = 5e-17;

// The cosine and sine that turn (x, y) onto the first axis, and its length.
function auto _rotation(float64 x, float64 y) {
    float64 square = _fused(x, x) + y * y;
    float64 length = sqrt(square);
    bool is_zero = square < 1e-290;
    return (where(is_zero, 1, x / length), where(is_zero, 0, y / length), where(is_zero, x, length));
}

// The eigenvalue of [[a, off], [off, b]] that is nearer to `b`.
function float64 _wilkinson_shift(float64 a, float64 off, float64 b) {
    float64 half = (a - b) / 2;
    float64 radius = sqrt(half * half + off * off);
    return b if radius == 0 else b - off * off / (half + where(half < 0, -radius, radius));
}

// A sweep chases a bulge from row `low` to row `high`, and records its rotations in `turns[slot]`.
function auto _tridiagonal_sweep(auto diagonal, auto beside, int low, int high, auto record, int slot) {
    const auto E = element_type(record);
    auto d = diagonal;
    auto e = beside;
    auto turns = record;
    float64 shift = _wilkinson_shift(d[high - 1], e[high - 1], d[high]);
    // The pivot is that of the explicit algorithm, which keeps the chain from turn to turn short.
    float64 pivot = d[low] - shift;
    float64 remainder = pivot;
    float64 cosine = 1;
    float64 sine = 0;
    foreach (int i in low..<high) {
        auto (c, s, length) = _rotation(pivot, e[i]);
        float64 next = d[i + 1] - shift;
        pivot = _fused(c, next) - s * (cosine * e[i]);
        d[i] = remainder + (d[i + 1] - c * pivot);
        remainder = c * pivot;
        e[max(i - 1, low)] = sine * length;
        turns[slot, i] = [E(c), E(s)];
        cosine = c;
        sine = s;
    }
    e[high - 1] = sine * pivot;
    d[high] = remainder + shift;
    return (d, e, turns, high);
}

// Only the rotations of columns are recorded. A zero on the diagonal would stop the bulge, so rotations
// of rows clear its row instead. The last result is the row at which the record ends.
function auto _bidiagonal_sweep(auto diagonal, auto beside, int low, int high, auto record, int slot) {
    const auto E = element_type(record);
    auto d = diagonal;
    auto e = beside;
    auto turns = record;
    int zero = high - 1;
    while (zero >= low && |d[zero]| > _negligible) { zero -= 1; }
    if (zero >= low) {
        float64 bulge = e[zero];
        d[zero] = 0;
        e[zero] = 0;
        foreach (int i in zero + 1..high) {
            auto (c, s, length) = _rotation(d[i], bulge);
            d[i] = length;
            bulge = -s * e[i];
            e[i] *= c;
        }
    } else {
        float64 shift = _wilkinson_shift(d[high - 1]^2 + (e[high - 2]^2 if high - 1 > low else 0),
                                         d[high - 1] * e[high - 1], d[high]^2 + e[high - 1]^2);
        float64 x = d[low]^2 - shift;
        float64 bulge = d[low] * e[low];
        float64 own = d[low];
        float64 off = e[low];
        foreach (int i in low..<high) {
            auto (c, s, before) = _rotation(x, bulge);
            auto (c', s', length) = _rotation(_fused(c, own) + s * off, s * d[i + 1]);
            float64 above = _fused(c, off) - s * own;
            float64 below = c * d[i + 1];
            e[max(i - 1, low)] = before;
            d[i] = length;
            x = _fused(c', above) + s' * below;
            own = _fused(c', below) - s' * above;
            bulge = s' * e[i + 1];
            off = c' * e[i + 1];
            turns[slot, i] = [E(c), E(s)];
        }
        e[high - 1] = x;
        d[high] = own;
    }
    return (d, e, turns, low if zero >= low else high);
}

function auto _rotated<E,n>(tensor<E>[n,n] start, auto turns, auto spans, int count) {
    auto rows = start;
    foreach (int j in 0..<n) {
        foreach (int slot in 0..<count) {
            E moving = rows[spans[slot, 0], j];
            foreach (int i in spans[slot, 0]..<spans[slot, 1]) {
                E next = rows[i + 1, j];
                rows[i, j] = _fused(turns[slot, i, 0], moving) + turns[slot, i, 1] * next;
                moving = turns[slot, i, 0] * next - _fused(turns[slot, i, 1], moving);
            }
            rows[spans[slot, 1], j] = moving;
        }
    }
    return rows;
}

// Sweeps until nothing is left beside the diagonal. It gives the vectors as columns, ascending by the
// `key` of their values, or NaNs if the sweeps run out.
function auto _vectors<E,n>(tensor<E>[n] diagonal, tensor<E>[n] beside, auto sweep, auto key) {
    auto d = float64(diagonal);
    auto e = [ float64(beside[i]) if i < n - 1 else 0 | i in 0..<n ];
    auto rows = [ E(i == j) | i in 0..<n, j in 0..<n ];
    auto turns = full({_sweeps_at_once, n, 2}, E(0));
    auto spans = full({_sweeps_at_once, 2}, 0);
    int high = n - 1;
    int rounds = 0;
    while (high > 0 && rounds <= n / _sweeps_at_once * _most_sweeps_for_each + _most_sweeps_for_each) {
        int count = 0;
        while (high > 0 && count < _sweeps_at_once) {
            int low = high;
            while (low > 0 && |e[low - 1]| > _floats.epsilon(E) / 4 * (|d[low - 1]| + |d[low]|) + _negligible) {
                low -= 1;
            }
            if (low > 0) { e[low - 1] = 0; }
            if (low == high) {
                high -= 1;
            } else {
                (d, e, turns, spans[count, 1]) = sweep(d, e, low, high, turns, count);
                spans[count, 0] = low;
                count += 1;
            }
        }
        rows = _rotated(rows, turns, spans, count);
        rounds += 1;
    }
    auto keys = key(d);
    auto order = full({n}, 0);
    foreach (int i in 0..<n) {
        order[sum{ int(where(j < i, keys[j] <= keys[i], keys[j] < keys[i])) | j in 0..<n }] = i;
    }
    return _matrices.transposed(_matrices.rows_at(rows, order)) + where(high > 0, E(nan), 0);
}

function auto eigenvectors(auto diagonal, auto beside) =
    _unchecked(_vectors)(diagonal, beside, _tridiagonal_sweep, function(auto d) = d);

function auto right_singular_vectors(auto diagonal, auto beside) =
    _unchecked(_vectors)(diagonal, beside, _bidiagonal_sweep, function(auto d) = -abs(d));
