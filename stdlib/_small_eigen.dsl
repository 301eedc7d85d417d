// The eigensystems of symmetric 2×2 and 3×3 matrices. They have no branches and call no trigonometry,
// for the sake of SIMD lanes.
import _floats;

// `•` and `×`, with fused multiply-adds.
function auto _dot(auto a, auto b) = sum{ _fused(a[i], b[i]) | i in 0..<length(a) };
function auto _apply(auto m, auto v) = [ _dot(row, v) | row in m ];
function auto _cross(auto a, auto b) =
    [ _fused(a[(i + 1) % 3], b[(i + 2) % 3]) - a[(i + 2) % 3] * b[(i + 1) % 3] | i in 0..<3 ];

// The sum of two parallel vectors, with the second turned to agree with the first.
function auto _merge(auto a, auto b) =
    [ a[i] + _fused(where(_dot(a, b) > 0, element_type(b)(1), -1), b[i]) | i in 0..<3 ];

// `normalize`, for a vector that is known to be of moderate length.
function auto _unit(auto v) = v * (1 / sqrt(_dot(v, v)));

// The eigenvalues of [[a, off], [off, b]], and the unit vector of the greater. They are found as
// changes of `a` and `b`, so a small one beside a large one keeps its digits.
function auto _plane<E>(E a, E off, E b) {
    E half = a / 2 - b / 2;
    E size = max(|half|, |off|);
    E scale = 1 / max(size, _floats.least_normal(E));
    E h = where(size == 0, 1, |half| * scale);
    E o = off * scale;
    E radius = sqrt(_fused(h, h) + o * o);
    auto v = where(off == 0, [1, 0], _unit([radius + h, o]));
    E change = off * (o / (radius + h));
    return (max(a, b) + change, min(a, b) - change, where(half >= 0, v, [v[1], v[0]]));
}

function auto _eigen2<E>(tensor<E>[2,2] m) {
    auto (upper, lower, v) = _plane(m[0, 0], m[0, 1], m[1, 1]);
    // The sign is that of Diderot's vector, which merges the rows of m - λI.
    auto first = where(v[1] < 0, -v, v);
    return ([upper, lower], [first, [-first[1], first[0]]]);
}

// A multiple of the eigenvector of λ, unless that is a double value.
function auto _null_vector<E>(tensor<E>[3,3] m, E λ) {
    auto r = m - λ * E(identity[3]);
    return _merge(_merge(_cross(r[0], r[1]), _cross(r[1], r[2])), _cross(r[0], r[2]));
}

// Of x³ - 3x = 2r, for r from 0 to 1: a Chebyshev fit, within 2.3e-8. Its terms run side by side.
function E _greatest_root<E>(E r) {
    E square = r * r;
    E low = _fused(r, E(0.333330383)) + _fused(square, _fused(r, E(0.0488116812)) - 0.0961592956);
    E high = _fused(r, E(0.0154376272)) - 0.0286545942 +
             _fused(square, _fused(r, E(0.00110735963)) - 0.00592397395);
    return 1.73205083 + (low + _fused(square * square, high));
}

// The value farthest from the mean is well conditioned, and so is its vector. The other two then
// come from the plane at right angles to it, which keeps them accurate however close they are.
function auto _eigen3<E>(tensor<E>[3,3] m) {
    auto quarters = [m[0, 0], m[1, 1], m[2, 2]] / 4;
    auto gaps = [quarters[0] - quarters[1], quarters[1] - quarters[2], quarters[2] - quarters[0]];
    auto diagonal = [gaps[0] - gaps[2], gaps[1] - gaps[0], gaps[2] - gaps[1]] * (E(4) / 3);
    auto off = [m[1, 2], m[0, 2], m[0, 1]];
    E coupling = |off[0]| + |off[1]| + |off[2]|;
    E size = max(max(|diagonal[0]|, |diagonal[1]|), |diagonal[2]|) + coupling;
    bool flat = size == 0;
    E scale = 1 / max(size, _floats.least_normal(E));
    auto d = where(flat, [1, 0, -1], diagonal * scale);
    auto o = off * scale;
    auto b = [[d[0], o[2], o[1]], [o[2], d[1], o[0]], [o[1], o[0], d[2]]];

    // In units of p, that value's size is the root of x³ - 3x = 2r between √3 and 2.
    E p = sqrt((_dot(d, d) + 2 * _dot(o, o)) * (E(1) / 6));
    E volume = _dot(b[0], _cross(b[1], b[2]));
    bool greatest = volume > 0;
    E r = where(greatest, volume, -volume) / (2 * p * p * p);
    E x = _greatest_root(r);
    foreach (int step in 0..<(2 if E == float64 else 0)) {
        x -= (_fused(x, _fused(x, x) - 3) - 2 * r) / (_fused(3 * x, x) - 3);
    }
    E far = where(greatest, x, -x) * p;
    auto direction = _unit(_null_vector(b, far));
    auto axis = where(coupling == 0, floor(direction + 0.5), direction);

    // The values come from the matrix itself, since taking away the mean rounds a small one.
    auto a = [[m[0, 0], off[2], off[1]], [off[2], m[1, 1], off[0]], [off[1], off[0], m[2, 2]]];
    auto u = _unit(where(|axis[0]| > |axis[1]|, [-axis[2], 0, axis[0]], [0, axis[2], -axis[1]]));
    auto w = _cross(axis, u);
    auto au = _apply(a, u);
    auto (upper, lower, turn) = _plane(_dot(u, au), _dot(w, au), _dot(w, _apply(a, w)));
    E own = _dot(axis, _apply(a, axis));
    auto values = where(greatest, [max(own, upper), upper, lower], [upper, lower, min(own, lower)]);

    auto found = where(greatest, turn[0] * u + turn[1] * w, turn[0] * w - turn[1] * u);
    E centre = (quarters[0] + quarters[1] + quarters[2]) * (E(4) / 3);
    auto guide = _null_vector(b, (values[1] - centre) * scale);
    auto middle = where(_dot(found, guide) < 0, -found, found);
    auto vectors = where(greatest, [axis, middle, axis × middle], [middle × axis, middle, axis]);
    return (values, where(flat, E(identity[3]), vectors));
}

// Descending values, and their vectors as rows. The upper triangle is read.
function auto system(auto m) = _eigen2(m) if length(m) == 2 else _eigen3(m);

function auto _eigenvalues(auto m) {
    auto (values, vectors) = system(m);
    return values;
}

function auto _eigenvectors(auto m) {
    auto (values, vectors) = system(m);
    return vectors;
}

function auto _from_upper<E,n>(tensor<E>[n,n] m) =
    [ m[min(i, j), max(i, j)] | i in 0..<n, j in 0..<n ];

function auto _eigenvectors_change<E,n>(tensor<E>[n,n] m, tensor<E>[n,n] dm) {
    auto λ = _eigenvalues(m);
    auto vectors = _eigenvectors(m);
    // Rounding decides the vectors of values that are closer than this, so they have no derivative.
    E blur = (5.7e-14 if E == float64 else 3e-5) * max(λ[0], -λ[n - 1]);
    auto weights = [ 0 if i == j else 1 / (λ[i] - λ[j]) if |λ[i] - λ[j]| > blur else nan
                     | i in 0..<n, j in 0..<n ];
    return (weights * (vectors • _from_upper(dm) • transpose(vectors))) • vectors;
}

function auto eigenvectors(auto m) = with_derivative(_eigenvectors, _eigenvectors_change)(m);

// A matrix product would carry the NaNs of repeated values over to the derivatives of the third.
function auto _eigenvalues_change<E,n>(tensor<E>[n,n] m, tensor<E>[n,n] dm) =
    [ sum(v ⊗ v * _from_upper(dm)) | v in eigenvectors(m) ];

function auto eigenvalues(auto m) = with_derivative(_eigenvalues, _eigenvalues_change)(m);
