// What every program can use with no import. A function here is checked only when it is called,
// and a name that starts with `_` is hidden from programs.

// ---- Scalars ----

function E sign<E>(E x) = where(x != x, x, E(x > 0) - E(x < 0));

function bool isnan<E>(E x) = x != x;

// Integers become reals, and floating types stay.
function auto _floating(auto x) = real(x) if !is_float(x)
    else float32(x) if element_type(x) == float16 || element_type(x) == bfloat16 else x;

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

// ---- Linear algebra ----

import _small_eigen;
import _small_systems;
import _systems;

function auto solve(auto a, auto b) {
    assert(_is_square(a) && _is_tensor(b) && 1 <= rank(b) && rank(b) <= 2 && shape(b)[0] == shape(a)[0],
           "'solve' takes a square matrix, and a vector or matrix with as many rows, not",
           type_of(a), "and", type_of(b));
    int columns = shape(b)[1] if rank(b) == 2 else 1;
    return reshape(_systems.solution(_floating(a), reshape(_floating(b), {shape(b)[0], columns})), shape(b));
}

function auto det(auto m) {
    assert(_is_square(m), "'det' takes a square matrix, not", type_of(m));
    return _systems.determinant(_floating(m));
}

function auto inv(auto m) {
    if (_is_tensor(m) && rank(m) == 0) { return 1 / _floating(m); }
    assert(_is_square(m), "'inv' takes a real or a square matrix, not", type_of(m));
    return _systems.inverse(_floating(m));
}

function auto _inv_by_minors(auto m) = _small_systems.inverse_by_minors(m);

function bool _is_2x2_or_3x3(auto m) =
    _is_tensor(m) && _is_static(shape(m)) && _is_square(m) && 2 <= length(m) && length(m) <= 3;

function auto _rows(auto t) = {t[0], t[1]} if length(t) == 2 else {t[0], t[1], t[2]};

function auto evals(auto m) {
    assert(_is_2x2_or_3x3(m), "'evals' takes a 2×2 or 3×3 matrix, not", type_of(m));
    return _rows(_small_eigen.eigenvalues(_floating(m)));
}

function auto evecs(auto m) {
    assert(_is_2x2_or_3x3(m), "'evecs' takes a 2×2 or 3×3 matrix, not", type_of(m));
    return _rows(_small_eigen.eigenvectors(_floating(m)));
}

// ---- Fields: these take the derivative of a vector field. ----

function auto _curl(auto j) =
    j[1, 0] - j[0, 1] if length(j) == 2 else [j[2, 1] - j[1, 2], j[0, 2] - j[2, 0], j[1, 0] - j[0, 1]];

// The divergence in one dimension.
function auto _last(auto j) = sum(j, axis=-1);

// ---- Images ----

// The greatest distance between two grids' samples of one index, in steps of the first grid.
function float64 _grid_distance<d>(
    tensor<int32>[d] sizes, tensor<float64>[d] origin, tensor<float64>[d,d] directions,
    tensor<float64>[d] other_origin, tensor<float64>[d,d] other_directions
) {
    auto to_steps = _inv_by_minors(directions);
    auto shift = to_steps • (other_origin - origin);
    auto drift = to_steps • (other_directions - directions) * float64(max(sizes - 1, 0));
    return max(max(shift + sum(max(drift, 0), axis=1), -shift - sum(min(drift, 0), axis=1)));
}

// The origin and directions of the samples at start + stride * index.
function auto _cropped_grid(auto origin, auto directions, auto start, auto stride) =
    (origin + directions • float64(start), directions * float64(stride));

function auto _orthonormal_rows<k,d>(tensor<float64>[k,d] rows) {
    auto units = zeros_like(rows);
    foreach (int i in 0..<k) {
        auto rest = rows[i] - (units • rows[i]) • units;
        units[i] = rest / sqrt(rest • rest);
    }
    return units;
}

// The grid of the axes that are kept, within their plane or line. Its coordinates follow the closest
// world axes, like those that `flatten` in the runtime gives to a file of one slice.
function auto _flattened_grid<d,k>(
    tensor<float64>[d] origin, tensor<float64>[d,d] directions, tensor<int32>[k] kept
) {
    auto steps = [ [ _at(directions, row, axis) | row in 0..<d ] | axis in kept ];
    auto units = _orthonormal_rows(steps);
    auto projection = transpose(units) • units;
    // The small term keeps rounding from deciding at 45 degrees.
    auto share = [ projection[row, row] - 1e-3 * row | row in 0..<d ];
    auto (closest, _) = _places([ sum(share > own) < k | own in share ]);
    auto axes = _orthonormal_rows([ projection[closest[i]] | i in 0..<k ]);
    return (axes • origin, axes • transpose(steps));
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

function auto _image_in_list(auto list, int k) {
    assert(0 <= k && k < length(list), "index", k, "is out of range for a list of", length(list), "images");
    const int d = shape(list._sizes)[1];
    auto sizes = { int(list._sizes[k, a]) | a in 0..<d };
    auto own = list._samples[list._starts[k]..<list._starts[k] + product(sizes)];
    auto grid = reshape(own, sizes @ { shape(own)[a] | a in 1..<rank(own) });
    if (d == 1) { return to_image(grid, list._origins[k, 0], list._directions[k, 0, 0]); }
    else { return to_image(grid, list._origins[k], list._directions[k]); }
}
