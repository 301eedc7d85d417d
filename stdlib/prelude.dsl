// What every program can use with no import. A function here is checked only when it is called,
// and a name that starts with `_` is hidden from programs.

// ---- Scalars ----

function E sign<E>(E x) = where(x != x, x, E(x > 0) - E(x < 0));

function bool isnan<E>(E x) = x != x;

// Integers become reals, and floating types stay.
function auto _floating(auto x) = x if is_float(x) else real(x);

// ---- Blending ----

function auto _lerp(auto a, auto b, auto t) = a + t * (_floating(b) - a);

function auto _clamp(auto lo, auto hi, auto x) =
    _floating(where(x <= lo, lo, where(hi <= x, hi, x)));

function auto _clerp(auto a, auto b, auto t) = _clamp(min(a, b), max(a, b), _lerp(a, b, t));

// The forms with five arguments put the variable between its bounds.
function auto _lerp5(auto a, auto b, auto x0, auto x, auto x1) =
    _lerp(a, b, (_floating(x) - x0) / (_floating(x1) - x0));

function auto _clerp5(auto a, auto b, auto x0, auto x, auto x1) =
    _clerp(a, b, (_floating(x) - x0) / (_floating(x1) - x0));

// ---- Tensors ----

function auto normalize(auto x) {
    assert(_is_tensor(x), "'normalize' takes a tensor, not", type_of(x));
    return _normalized(_floating(x));
}

function auto modulate(auto a, auto b) {
    assert(_is_tensor(a) && _is_tensor(b) && rank(a) == rank(b) && all(shape(a) == shape(b)),
           "'modulate' takes two tensors of one shape, not", type_of(a), "and", type_of(b));
    return a * b;
}

function bool _is_square(auto m) = _is_tensor(m) && rank(m) == 2 && shape(m)[0] == shape(m)[1];

// Over the last two axes.
function auto trace(auto m) {
    assert(_is_tensor(m) && rank(m) >= 2 && shape(m)[rank(m) - 2] == shape(m)[rank(m) - 1],
           "'trace' takes a square matrix, not", type_of(m));
    const int outer = rank(m) - 2;
    return tabulate(shape(m)[0..<outer],
                    function(auto at) = sum([ m[at, i, i] | i in 0..<shape(m)[outer] ]));
}

function E _zero<E>(E x) = E(0);

function auto zeros_like(auto x) = _zero(x);

function auto full(auto shape, auto value) = tabulate(shape, function(auto at) = value);

function auto concat(auto a, auto b, const int axis = 0) {
    assert(_is_tensor(a) && _is_tensor(b) && rank(a) == rank(b) && rank(a) > 0,
           "'concat' takes two tensors of one rank, not", type_of(a), "and", type_of(b));
    const int n = rank(a);
    assert(-n <= axis && axis < n, type_of(a), "has no axis", axis);
    const int k = axis + n if axis < 0 else axis;
    assert(all{ i == k || shape(a)[i] == shape(b)[i] | i in 0..<n },
           "cannot join", type_of(a), "and", type_of(b), "along axis", axis, ": their other axes differ");
    int first = shape(a)[k];
    const auto E = element_type(where(true, element_type(a)(0), element_type(b)(0)))
        if element_type(a) != element_type(b) else element_type(a);
    return tabulate(
        shape(a)[0..<k] @ (first + shape(b)[k]) @ shape(a)[k + 1..<n],
        function(auto at) = E(_at(a, at)) if at[k] < first
            else E(_at(b, at[0..<k], at[k] - first, at[k + 1..<n])));
}

// The places where a mask is true come first, and their number beside them.
function auto _places<n>(tensor<bool>[n] mask) {
    auto places = full({n}, int32(0));
    int32 found = 0;
    foreach (int i in 0..<n) {
        places[found] = int32(i);
        found += int32(mask[i]);
    }
    return (places, found);
}

// ---- Powers of two, which scale without rounding ----

// That of the greatest power of two within |x|, as far as the power and its reciprocal are normal. A
// zero is left alone, since its derivative would overflow.
function int64 _exponent(float64 x) = where(x == 0, 0,
    min(max(shift_right(bitcast(abs(stop_gradient(x)), int64), 52) - 1023, -1022), 1022));

function float64 _two_to(int64 exponent) = bitcast(shift_left(exponent + 1023, 52), float64);

function float64 _times_two_to(float64 x, int64 exponent) {
    int64 whole = min(max(exponent, -2044), 2044);
    return x * _two_to(whole / 2) * _two_to(whole - whole / 2);
}

// Their product times 2^scale. It overflows or underflows only if the result does.
function E _careful_product<E, n>(tensor<E>[n] factors, int64 scale) {
    float64 fraction = 1;
    int64 exponent = scale;
    foreach (E factor in factors) {
        int64 own = _exponent(factor);
        fraction *= factor * _two_to(-own);
        int64 carry = _exponent(fraction);
        fraction *= _two_to(-carry);
        exponent += own + carry;
    }
    return E(_times_two_to(fraction, exponent));
}

// The matrix with each row and then each column scaled to about 1, and the exponent that this takes
// from the determinant.
function auto _balanced<n>(tensor<float64>[n, n] m) {
    auto rows = _exponent(_max_of_numbers(abs(m), axis=1, keepdims=true));
    auto level = m * _two_to(-rows);
    auto columns = _exponent(_max_of_numbers(abs(level), axis=0));
    return (level * _two_to(-columns), sum{ rows[i, 0] + columns[i] | i in 0..<n });
}

// ---- Linear systems ----

// Subtracts multiples of row `k` from the rows after it, to leave zeros below its diagonal element.
function auto _clear_below<E, n, width>(tensor<E>[n, width] start, int k) {
    auto m = start;
    auto pivot_row = m[k];
    E scale = 1 / where(pivot_row[k] == 0, 1, pivot_row[k]);
    foreach (int i in k + 1..<n) {
        E factor = m[i, k] * scale;
        m[i] -= [ _fused(factor, above) | above in pivot_row ];
    }
    return m;
}

// Brings the largest element of column `k`, from row `k` down, to the diagonal. It also gives the
// sign of the permutation. A small matrix exchanges rows with `where`, so that it stays in registers
// and SIMD lanes.
function auto _pivoted<E, n, width>(tensor<E>[n, width] start, int k) {
    auto m = start;
    E parity = 1;
    if (n <= 6) {
        foreach (int i in k + 1..<n) {
            bool better = |m[i, k]| > |m[k, k]|;
            auto upper = m[k];
            m[k] = where(better, m[i], upper);
            m[i] = where(better, upper, m[i]);
            parity = where(better, -parity, parity);
        }
    } else {
        int best = k;
        foreach (int i in k + 1..<n) {
            best = i if |m[i, k]| > |m[best, k]| else best;
        }
        auto upper = m[k];
        m[k] = m[best];
        m[best] = upper;
        parity = where(best == k, parity, -parity);
    }
    return (m, parity);
}

// Gaussian elimination with partial pivoting, on a matrix with further columns beside it. It gives
// the upper triangle, and the sign of the permutation.
function auto _eliminate<E, n, width>(tensor<E>[n, width] start) {
    auto m = start;
    E parity = 1;
    foreach (int k in 0..<n - 1) {
        auto (exchanged, turn) = _pivoted(m, k);
        parity *= turn;
        m = _clear_below(exchanged, k);
    }
    return (m, parity);
}

function auto _solve<E, n, k>(tensor<E>[n, n] a, tensor<E>[n, k] b) {
    auto (m, parity) = _eliminate(concat(a, b, axis=1));
    auto x = m[:, n..<n + k];
    foreach (int step in 0..<n) {
        int i = n - 1 - step;
        auto row = x[i] / m[i, i];
        x[i] = row;
        foreach (int j in 0..<i) {
            x[j] -= [ _fused(m[j, i], known) | known in row ];
        }
    }
    return x;
}

function auto solve(auto a, auto b) {
    assert(_is_square(a) && _is_tensor(b) && 1 <= rank(b) && rank(b) <= 2 && shape(b)[0] == shape(a)[0],
           "'solve' takes a square matrix, and a vector or matrix with as many rows, not",
           type_of(a), "and", type_of(b));
    return reshape(_solve(_floating(a), reshape(_floating(b), {shape(b)[0], product(shape(b)[1..<rank(b)])})), shape(b));
}

function auto _minor(auto m, const int i, const int j) = m[i, 0] * m[j, 1] - m[i, 1] * m[j, 0];

function E _det4<E>(tensor<E>[4, 4] m) {
    auto right = m[:, 2..3];
    return _minor(m, 0, 1) * _minor(right, 2, 3) - _minor(m, 0, 2) * _minor(right, 1, 3)
         + _minor(m, 0, 3) * _minor(right, 1, 2) + _minor(m, 1, 2) * _minor(right, 0, 3)
         - _minor(m, 1, 3) * _minor(right, 0, 2) + _minor(m, 2, 3) * _minor(right, 0, 1);
}

// The row and column of the largest element, among the rows and columns from `k` on.
function int[2] _largest_from<E, n>(tensor<E>[n, n] m, int k) {
    int place = argmax([ |m[i, j]| if i >= k && j >= k else -1 | i in 0..<n, j in 0..<n ]);
    return {place / n, place % n};
}

// Elimination is blind to changes below a pivot of zero. Exchanging columns too puts the zeros in
// the last four rows, whose formula has the right derivatives. With more zeros than that, the first
// four derivatives vanish.
function E _det_by_complete_pivoting<E, n>(tensor<E>[n, n] start) {
    auto m = start;
    E pivots = 1;
    int[2] best = _largest_from(m, 0);
    foreach (int k in 0..<n - 4) {
        auto upper = m[k];
        m[k] = m[best[0]];
        m[best[0]] = upper;
        foreach (int i in k..<n) {
            E left = m[i, k];
            m[i, k] = m[i, best[1]];
            m[i, best[1]] = left;
        }
        pivots *= m[k, k] if (best[0] == k) == (best[1] == k) else -m[k, k];
        m = _clear_below(m, k);
        best = _largest_from(m, k + 1);
    }
    return pivots * _det4(m[n - 4..<n, n - 4..<n]);
}

// A zero with the derivatives of `-det`. As a rule, the second elimination vanishes from code that
// takes no derivative.
function E _zero_of_matrix<E, n>(tensor<E>[n, n] m) = E(0);
function E _negated_det_change<E, n>(tensor<E>[n, n] m, tensor<E>[n, n] dm) =
    -sum(grad(_det_by_complete_pivoting)(m) * dm);

function E _det_by_minors<E, n>(tensor<E>[n, n] m) {
    if (n == 1) { return m[0, 0]; }
    if (n == 2) { return m[0] × m[1]; }
    if (n == 3) { return m[0] • (m[1] × m[2]); }
    return _det4(m);
}

// Whether minors are as accurate as elimination: they are if the rows are far from dependent, and
// no product is out of range.
function bool _suits_minors<n>(tensor<float64>[n, n] m) {
    auto sizes = _max_of_numbers(abs(m), axis=1);
    return all{ bit_and(1e-70 < size, size < 1e70) | size in sizes } &&
           product(sizes) < 8 * |_det_by_minors(m)|;
}

// Bareiss's elimination is as stable as Gauss's, and exact on whole numbers.
function float64 _det_without_fractions<n>(tensor<float64>[n, n] start) {
    auto m = start;
    float64 parity = 1;
    float64 previous = 1;
    foreach (int k in 0..<n - 1) {
        auto (exchanged, turn) = _pivoted(m, k);
        m = exchanged;
        parity *= turn;
        foreach (int i in k + 1..<n) {
            m[i] = (m[k, k] * m[i] - m[i, k] * m[k]) / previous;
        }
        previous = where(m[k, k] == 0, 1, m[k, k]);
    }
    return parity * m[n - 1, n - 1] + 0;
}

function float64 _small_det<n>(tensor<float64>[n, n] m) {
    if (_suits_minors(m)) { return _det_by_minors(m); }
    auto (balanced, exponent) = _balanced(m);
    return _times_two_to(_det_without_fractions(balanced), exponent);
}

function float64 _small_det_change<n>(tensor<float64>[n, n] m, tensor<float64>[n, n] dm) =
    sum(grad(_det_by_minors)(m) * dm);

function E _det<E, n>(tensor<E>[n, n] m) {
    if (n == 0) { return 1; }
    // A float64 holds the product of two float32 exactly, and has the range for four.
    if (n == 1 || n <= 4 && E == float32) { return E(_det_by_minors(float64(m))); }
    if (n <= 4) { return with_derivative(_small_det, _small_det_change)(m); }
    auto (balanced, exponent) = _balanced(float64(m));
    auto (upper, parity) = _eliminate(E(balanced));
    E value = parity * _careful_product([ upper[i, i] | i in 0..<n ], exponent);
    if (all{ upper[i, i] != 0 | i in 0..<n - 1 }) { return value; }
    return stop_gradient(value) - with_derivative(_zero_of_matrix, _negated_det_change)(m);
}

function auto det(auto m) {
    assert(_is_square(m), "'det' takes a square matrix, not", type_of(m));
    return _det(_floating(m));
}

function tensor<E>[n, n] _inv_by_minors<E, n>(tensor<E>[n, n] m) {
    if (n == 1) { return 1 / m; }
    if (n == 2) { return [[m[1, 1], -m[0, 1]], [-m[1, 0], m[0, 0]]] / _det_by_minors(m); }
    return transpose([m[1] × m[2], m[2] × m[0], m[0] × m[1]]) / _det_by_minors(m);
}

function tensor<E>[n, n] _inv<E, n>(tensor<E>[n, n] m) {
    if (n == 0 || n > 3) { return _solve(m, E(identity[n])); }
    if (n == 1 || E == float32) { return E(_inv_by_minors(float64(m))); }
    if (_suits_minors(m)) { return _inv_by_minors(m); }
    // Elimination may round the zero of a singular matrix to a small number.
    auto (balanced, exponent) = _balanced(m);
    return _solve(m, E(identity[n])) / E(_det_without_fractions(balanced) != 0);
}

function auto inv(auto m) {
    if (_is_tensor(m) && rank(m) == 0) { return 1 / _floating(m); }
    assert(_is_square(m), "'inv' takes a real or a square matrix, not", type_of(m));
    return _inv(_floating(m));
}

// ---- Eigensystems. They have no branches and call no trigonometry, for the sake of SIMD lanes. ----

// The sum of two parallel vectors, with the second turned to agree with the first.
function auto _merge(auto a, auto b) = a + where(a • b > 0, element_type(b)(1), -1) * b;

// `normalize`, for a vector that is known to be of moderate length.
function auto _unit(auto v) = v * (1 / sqrt(v • v));

function auto _least_normal(const auto E) =
    E(2.2250738585072014e-308 if E == float64 else 1.1754943508222875e-38);

// The eigenvalues of [[a, off], [off, b]], and the unit vector of the greater. They are found as
// changes of `a` and `b`, so a small one beside a large one keeps its digits.
function auto _plane<E>(E a, E off, E b) {
    E half = a / 2 - b / 2;
    E size = max(|half|, |off|);
    E scale = 1 / max(size, _least_normal(E));
    E h = where(size == 0, 1, |half| * scale);
    E o = off * scale;
    E radius = sqrt(h * h + o * o);
    auto v = where(off == 0, [1, 0], _unit([radius + h, o]));
    E change = off * (o / (radius + h));
    return (max(a, b) + change, min(a, b) - change, where(half >= 0, v, [v[1], v[0]]));
}

function auto _eigen2<E>(tensor<E>[2, 2] m) {
    auto (upper, lower, v) = _plane(m[0, 0], m[0, 1], m[1, 1]);
    // The sign is that of Diderot's vector, which merges the rows of m - λI.
    auto first = where(v[1] < 0, -v, v);
    return ([upper, lower], [first, [-first[1], first[0]]]);
}

// A multiple of the eigenvector of λ, unless that is a double value.
function auto _null_vector<E>(tensor<E>[3, 3] m, E λ) {
    auto r = m - λ * E(identity[3]);
    return _merge(_merge(r[0] × r[1], r[1] × r[2]), r[0] × r[2]);
}

// The value farthest from the mean is well conditioned, and so is its vector. The other two then
// come from the plane at right angles to it, which keeps them accurate however close they are.
function auto _eigen3<E>(tensor<E>[3, 3] m) {
    auto quarters = [m[0, 0], m[1, 1], m[2, 2]] / 4;
    auto gaps = [quarters[0] - quarters[1], quarters[1] - quarters[2], quarters[2] - quarters[0]];
    auto diagonal = [gaps[0] - gaps[2], gaps[1] - gaps[0], gaps[2] - gaps[1]] * (E(4) / 3);
    auto off = [m[1, 2], m[0, 2], m[0, 1]];
    E coupling = |off[0]| + |off[1]| + |off[2]|;
    E size = max(max(|diagonal[0]|, |diagonal[1]|), |diagonal[2]|) + coupling;
    bool flat = size == 0;
    E scale = 1 / max(size, _least_normal(E));
    auto d = where(flat, [1, 0, -1], diagonal * scale);
    auto o = off * scale;
    auto b = [[d[0], o[2], o[1]], [o[2], d[1], o[0]], [o[1], o[0], d[2]]];

    // In units of p, that value's size is the root of x³ - 3x = 2r between √3 and 2.
    E p = sqrt((d • d + 2 * (o • o)) * (E(1) / 6));
    E volume = _det_by_minors(b);
    bool greatest = volume > 0;
    E r = where(greatest, volume, -volume) / (2 * p * p * p);
    E x = 1.7320508 + r * (0.3292 + r * (-0.077 + r * 0.0157));
    foreach (int step in 0..<(3 if E == float64 else 2)) {
        x -= (x * (x * x - 3) - 2 * r) / (3 * (x * x - 1));
    }
    E far = where(greatest, x, -x) * p;
    auto direction = _unit(_null_vector(b, far));
    auto axis = where(coupling == 0, floor(direction + 0.5), direction);

    // The values come from the matrix itself, since taking away the mean rounds a small one.
    auto a = [[m[0, 0], off[2], off[1]], [off[2], m[1, 1], off[0]], [off[1], off[0], m[2, 2]]];
    auto u = _unit(where(|axis[0]| > |axis[1]|, [-axis[2], 0, axis[0]], [0, axis[2], -axis[1]]));
    auto w = axis × u;
    auto au = a • u;
    auto (upper, lower, turn) = _plane(u • au, w • au, w • (a • w));
    E own = axis • (a • axis);
    auto values = where(greatest, [max(own, upper), upper, lower], [upper, lower, min(own, lower)]);

    auto found = where(greatest, turn[0] * u + turn[1] * w, turn[0] * w - turn[1] * u);
    E centre = (quarters[0] + quarters[1] + quarters[2]) * (E(4) / 3);
    auto middle = where(found • _null_vector(b, (values[1] - centre) * scale) < 0, -found, found);
    auto vectors = where(greatest, [axis, middle, axis × middle], [middle × axis, middle, axis]);
    return (values, where(flat, E(identity[3]), vectors));
}

function auto _eigenvalues(auto m) {
    auto (values, vectors) = _eigen2(m) if length(m) == 2 else _eigen3(m);
    return values;
}

function auto _eigenvectors(auto m) {
    auto (values, vectors) = _eigen2(m) if length(m) == 2 else _eigen3(m);
    return vectors;
}

function auto _from_upper<E, n>(tensor<E>[n, n] m) =
    [ m[min(i, j), max(i, j)] | i in 0..<n, j in 0..<n ];

function auto _eigenvectors_change<E, n>(tensor<E>[n, n] m, tensor<E>[n, n] dm) {
    auto λ = _eigenvalues(m);
    auto vectors = _eigenvectors(m);
    // Rounding decides the vectors of values that are closer than this, so they have no derivative.
    E blur = (5.7e-14 if E == float64 else 3e-5) * max(λ[0], -λ[n - 1]);
    auto weights = [ 0 if i == j else 1 / (λ[i] - λ[j]) if |λ[i] - λ[j]| > blur else nan
                     | i in 0..<n, j in 0..<n ];
    return (weights * (vectors • _from_upper(dm) • transpose(vectors))) • vectors;
}

function auto _smooth_eigenvectors(auto m) = with_derivative(_eigenvectors, _eigenvectors_change)(m);

// A matrix product would carry the NaNs of repeated values over to the derivatives of the third.
function auto _eigenvalues_change<E, n>(tensor<E>[n, n] m, tensor<E>[n, n] dm) =
    [ sum(v ⊗ v * _from_upper(dm)) | v in _smooth_eigenvectors(m) ];

function auto _rows(auto t) = {t[0], t[1]} if length(t) == 2 else {t[0], t[1], t[2]};

function auto evals(auto m) {
    assert(_is_square(m) && 2 <= length(m) && length(m) <= 3,
           "'evals' takes a 2×2 or 3×3 matrix, not", type_of(m));
    return _rows(with_derivative(_eigenvalues, _eigenvalues_change)(_floating(m)));
}

function auto evecs(auto m) {
    assert(_is_square(m) && 2 <= length(m) && length(m) <= 3,
           "'evecs' takes a 2×2 or 3×3 matrix, not", type_of(m));
    return _rows(_smooth_eigenvectors(_floating(m)));
}

// ---- Fields: these take the derivative of a vector field. ----

function auto _curl(auto j) =
    j[1, 0] - j[0, 1] if length(j) == 2 else [j[2, 1] - j[1, 2], j[0, 2] - j[2, 0], j[1, 0] - j[0, 1]];

// The divergence in one dimension.
function auto _last(auto j) = sum(j, axis=-1);

// ---- Images ----

// The greatest distance between two grids' samples of one index, in steps of the first grid.
function float64 _grid_distance<d>(
    tensor<int32>[d] sizes, tensor<float64>[d] origin, tensor<float64>[d, d] directions,
    tensor<float64>[d] other_origin, tensor<float64>[d, d] other_directions
) {
    auto to_steps = _inv_by_minors(directions);
    auto shift = to_steps • (other_origin - origin);
    auto drift = to_steps • (other_directions - directions) * float64(max(sizes - 1, 0));
    return max(max(shift + sum(max(drift, 0), axis=1), -shift - sum(min(drift, 0), axis=1)));
}

// The inverse of the cubic B-spline's filter has the weights √3 (√3 - 2)^|k|. They are cut off
// where they fall below the precision of a real.
function auto _prefilter_along(auto source, const int axis) {
    const int reach = 28 if real == float64 else 13;
    const int d = length(size(source));
    const auto weights = [ real(sqrt(float64(3)) * (sqrt(float64(3)) - 2)^|k|) | k in -reach..reach ];
    auto mirrored = mirror(source);
    return make_image(source, function(auto at) = sum{
        weights[k + reach] * mirrored[at[0..<axis], at[axis] + k, at[axis + 1..<d]] | k in -reach..reach
    });
}

function auto prefilter(auto source) {
    assert(_is_image(source), "'prefilter' takes an image, not", type_of(source));
    const int d = length(size(source));
    auto first = _prefilter_along(source, 0);
    auto second = _prefilter_along(first, 1) if d > 1 else first;
    auto third = _prefilter_along(second, 2) if d > 2 else second;
    return _prefilter_along(third, 3) if d > 3 else third;
}
