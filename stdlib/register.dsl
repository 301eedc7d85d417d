// Registration and resampling of images of 2 or 3 dimensions, on any grids.
//
// A *transform* takes points of the fixed image to points of the moving one, as in ITK. It is an
// `Affine`, or a displacement field: an `image(d)[d]` that takes `p` to `p + U(p)`. Declare a field
// `spatial` where it is an input or an output. It is interpolated linearly, and is zero outside its grid.
import _alignment;
import _deformation;
import _placement;
import _pyramid;

// Takes the point `p` to `matrix • p + offset`. It has 64 bits, so that a distant origin costs no accuracy.
struct Affine { tensor<float64>[?,?] matrix; tensor<float64>[?] offset; }

function int _axes_of(auto I) {
    assert(_is_image(I), "'register' takes images, not", type_of(I));
    assert(2 <= _placement.axes(I) && _placement.axes(I) <= 3,
           "'register' takes images of 2 or 3 dimensions, not", type_of(I));
    return _placement.axes(I);
}

function int _shared_axes(auto a, auto b) {
    assert(_axes_of(a) == _axes_of(b), "the images differ in their dimensions:", type_of(a), "and", type_of(b));
    return _axes_of(a);
}

function auto _sample_shape(auto I) = { shape(samples(I))[a] | a in _placement.axes(I)..<rank(samples(I)) };

// An argument that was left out.
function bool _is_absent(auto x) = _is_sequence(x);

function void _require_transform(auto transform, const int d) {
    if (_is_image(transform)) {
        assert(_placement.axes(transform) == d && length(_sample_shape(transform)) == 1 &&
               product(_sample_shape(transform)) == d,
               "a displacement field here needs", d, "axes and", d, "components, unlike", type_of(transform));
    } else {
        assert(_is_struct(transform), "a transform is an Affine or a displacement field, not", type_of(transform));
        assert(length(transform.offset) == d && shape(transform.matrix)[0] == d && shape(transform.matrix)[1] == d,
               "a transform in", d, "dimensions cannot have a matrix of shape", shape(transform.matrix),
               "and an offset of length", length(transform.offset));
        assert(all(abs(transform.matrix) < inf) && all(abs(transform.offset) < inf),
               "the transform is not finite:", transform);
    }
}

// The affine part of a transform, as a map of `_placement`.
function auto _map(auto transform, const int d) {
    if (_is_absent(transform)) { return float64(identity[d + 1]); }
    _require_transform(transform, d);
    if (_is_image(transform)) { return float64(identity[d + 1]); }
    return _placement.map_of(reshape(float64(transform.matrix), {d, d}), reshape(float64(transform.offset), {d}));
}

function Affine _affine(auto map) = Affine(_placement.matrix(map), _placement.offset(map));

function auto _field(auto grid, auto displacement) {
    spatial image(_placement.axes(grid))[_placement.axes(grid)] U = make_image(grid, displacement);
    return U;
}

// A field's displacement at one of its continuous indices.
function auto _displacement(auto U, auto index) =
    where(_placement.covers(U, index),
          reshape((tent ⊛ clamp(_placement.by_index(U)))(index), {_placement.axes(U)}), 0);

// A function that takes an index of `grid` through the transform and then through `after`. Maps are
// multiplied in 64 bits first, so no point is ever rounded to a world position.
function auto _through(auto grid, auto transform, auto after, auto at) {
    auto from = _placement.index_to_world(grid);
    auto x = _placement.point(at);
    auto straight = _placement.moved(real(after • from), x);
    if (!_is_image(transform)) { return straight; }
    auto index = _placement.moved(real(_placement.world_to_index(transform) • from), x);
    return straight + real(_placement.matrix(after)) • _displacement(transform, index);
}

// ---- Registration ----
// These maximise mutual information over several levels of detail, so the images may differ in
// contrast. Samples that are not finite count as the darkest. A result is the same in every run.

// The map between the two images' centred frames.
function auto _centred(auto fixed, auto moving, auto transform) {
    const int d = _shared_axes(fixed, moving);
    assert(length(_sample_shape(fixed)) == 0 && length(_sample_shape(moving)) == 0,
           "registration takes images of scalars, not", type_of(fixed), "and", type_of(moving));
    assert(!_is_image(transform), "the initial transform must be an Affine, not", type_of(transform));
    return _placement.shift(-_placement.centre(moving)) • _map(transform, d) • _placement.shift(_placement.centre(fixed));
}

function auto _uncentred(auto fixed, auto moving, auto map) =
    _placement.shift(_placement.centre(moving)) • map • _placement.shift(-_placement.centre(fixed));

function Affine _aligned(auto fixed, auto moving, auto initial, const bool is_rigid) {
    auto outset = _centred(fixed, moving, initial);
    auto map = _alignment.search(_pyramid.normalised(fixed, "fixed"), _pyramid.normalised(moving, "moving"),
                                 outset, is_rigid, _is_absent(initial));
    return _affine(_uncentred(fixed, moving, map));
}

// The turn and shift that lay `fixed` on `moving`. The search starts from the `Affine` `initial`. Without
// one it tries the images as they lie, and with their middles together, and finds turns of up to about
// 45 degrees.
function Affine rigid(auto fixed, auto moving, auto initial = {}) = _aligned(fixed, moving, initial, true);

// Likewise, with scaling and shear.
function Affine affine(auto fixed, auto moving, auto initial = {}) = _aligned(fixed, moving, initial, false);

// A displacement field on the grid of `fixed`, whose `jacobian_determinant` is positive. It includes
// the `Affine` `initial`, which by default is found first. `spacing` is the length of its finest detail,
// by default a 24th of the image, and a greater `stiffness` makes it smoother.
function auto deformable(auto fixed, auto moving, auto initial = {}, real spacing = 0, real stiffness = 1) {
    auto outset = _centred(fixed, moving, initial);
    const int d = _placement.axes(fixed);
    assert(0 <= spacing && spacing < inf, "the spacing must be a length, but is", spacing);
    assert(0 < stiffness && stiffness < inf, "the stiffness must be above 0, but is", stiffness);
    auto F = _pyramid.normalised(fixed, "fixed");
    auto M = _pyramid.normalised(moving, "moving");
    auto map = _alignment.search(F, M, outset, false, true, skipped=1) if _is_absent(initial) else outset;
    assert(det(real(_placement.matrix(map))) > 0, "the initial transform mirrors or flattens the image");
    auto bends = _deformation.search(F, M, map, spacing, stiffness);
    auto straight = real((_uncentred(fixed, moving, map) - identity[d + 1]) • _placement.index_to_world(fixed));
    auto matrix = real(_placement.matrix(map));
    return _field(fixed, function(auto at) =
        _placement.moved(straight, _placement.point(at)) + matrix • _at(bends, { at[d - 1 - a] | a in 0..<d }));
}

// ---- Resampling ----

// An image on `grid` of `read(index)`, where the transform leads to a continuous index of `I`.
function auto _pulled(auto I, auto grid, auto transform, auto read) {
    auto after = _placement.world_to_index(I) • _map(transform, _shared_axes(I, grid));
    assert(_placement.count(I) > 0, "the image to resample has no samples");
    return make_image(grid, function(auto at) = read(_through(grid, transform, after, at)));
}

// `I` at the transformed points of the image `grid`, as reals, with `fill` outside it. With no transform
// the points stay. For an interpolating cubic spline, pass `prefilter(I)` and `bspln3`.
function auto resample(auto I, auto grid, auto transform = {}, auto kernel = tent, real fill = 0) =
    _pulled(I, grid, transform, function(auto index) =
        where(_placement.covers(I, index), (kernel ⊛ mirror(_placement.by_index(I)))(index), fill));

// Likewise with the nearest sample, in its own type, so that labels are never blended.
function auto resample_labels(auto labels, auto grid, auto transform = {}, auto fill = 0) =
    _pulled(labels, grid, transform, function(auto index) =
        where(_placement.covers(labels, index), clamp(labels)[{ int(floor(x + 0.5)) | x in index }],
              element_type(labels)(fill)));

// ---- Transforms ----

// Where a transform takes one point.
function auto apply<E,d>(auto transform, tensor<E>[d] point) {
    const auto Result = element_type(_floating(point));
    auto straight = _placement.moved(_map(transform, d), float64(point));
    if (!_is_image(transform)) { return Result(straight); }
    auto index = real(_placement.moved(_placement.world_to_index(transform), straight));
    return Result(straight + _displacement(transform, index));
}

// The transform that applies `inner` and then `outer`. So resampling by it is resampling by `outer` and
// then by `inner`. With a field among them it is a field: on `grid`, or else on that of the first applied.
function auto compose(auto outer, auto inner, auto grid = {}) {
    if (!_is_image(outer) && !_is_image(inner) && _is_absent(grid)) {
        assert(length(outer.offset) == length(inner.offset), "cannot compose transforms in",
               length(outer.offset), "and", length(inner.offset), "dimensions");
        return Affine(outer.matrix • inner.matrix, outer.matrix • inner.offset + outer.offset);
    }
    auto on = grid if !_is_absent(grid) else inner if _is_image(inner) else outer;
    const int d = _axes_of(on);
    auto first = _map(inner, d);
    auto both = _map(outer, d) • first;
    auto straight = real((both - identity[d + 1]) • _placement.index_to_world(on));
    auto bend = function(auto U, auto before, auto at) =
        _displacement(U, _through(on, before, _placement.world_to_index(U) • _map(before, d), at));
    return _field(on, function(auto at) =
        _placement.moved(straight, _placement.point(at)) +
        (real(_placement.matrix(both)) • bend(inner, {}, at) if _is_image(inner) else zeros[d]) +
        (bend(outer, inner, at) if _is_image(outer) else zeros[d]));
}

// The index `x` with `x + per_index • U(x) = target`, by Newton's method with steps that are halved until they help.
function auto _source<d>(auto U, auto per_index, tensor[d] target, tensor[d] outset) {
    auto F = c1tent ⊛ clamp(_placement.by_index(U));
    auto x = outset;
    auto step = zeros[d];
    real least = inf;
    foreach (int turn in 0..<60) {
        auto trial = x + step;
        auto miss = trial + per_index • reshape(F(trial), {d}) - target;
        auto newton = -(_inv_by_minors(identity[d] + per_index • reshape((∇⊗F)(trial), {d, d})) • miss);
        if (miss • miss < least) {
            (x, least) = (trial, miss • miss);
            step = where(newton • newton < inf, newton, -miss);
        } else {
            step /= 2;
        }
        if (!(step • step > 1e-8)) { break; }
    }
    return x if least < inf else nan[d];
}

// The transform that undoes this one. That of a field lies on `grid`, which should be the moving image's,
// or else on its own. The field is taken to go on past its border, and must not fold.
function auto inverse(auto transform, auto grid = {}) {
    if (!_is_image(transform)) {
        auto matrix = inv(float64(transform.matrix));
        assert(all(abs(matrix) < inf), "the transform has no inverse:", transform);
        return Affine(matrix, -(matrix • transform.offset));
    }
    auto on = transform if _is_absent(grid) else grid;
    _require_transform(transform, _axes_of(on));
    auto to_field = real(_placement.world_to_index(transform) • _placement.index_to_world(on));
    auto per_index = real(_placement.matrix(_placement.world_to_index(transform)));
    auto undo = function(auto target) = directions(transform) • (_source(transform, per_index, target, target) - target);
    return _field(on, function(auto at) = undo(_placement.moved(to_field, _placement.point(at))));
}

// The factor by which a displacement field changes the volume at each sample, by central differences.
function auto jacobian_determinant(auto U) {
    _require_transform(U, _axes_of(U));
    auto per_index = real(_placement.matrix(_placement.world_to_index(U)));
    return make_image(U, function(auto at) = _placement.volume_change(real(U), per_index, at));
}
