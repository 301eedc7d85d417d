// What filters use to treat images of 1, 2 and 3 dimensions alike: as volumes, slowest axis first,
// whose missing axes have a static length of 1. Not for programs.
import _axes;

function int dimensions(auto scan) = length(size(scan));

function void require_image(auto scan, const string name) {
    assert(_is_image(scan), name, "takes an image, not", type_of(scan));
    assert(length(size(scan)) <= 3, name, "takes an image of 1, 2 or 3 dimensions, not", type_of(scan));
}

function void require_scalars(auto scan, const string name) {
    require_image(scan, name);
    assert(rank(samples(scan)) == length(size(scan)),
           name, "takes an image of single numbers, not", type_of(scan));
}

// Lifting compares the grids.
function void require_one_grid(auto a, auto b) { auto unused = real(a) + real(b); }

// A value for each axis of an image, fastest first, as those of its volume.
function auto _of_volume(auto each, auto missing) {
    const int d = length(each);
    return {each[2] if d > 2 else missing, each[1] if d > 1 else missing, each[0]};
}

function auto sizes(auto scan) = _size(_of_volume(size(scan), 1));

function auto volume(auto scan) = reshape(samples(scan), sizes(scan));

// The volume of a mask.
function auto truth(auto mask, const string name) {
    require_scalars(mask, name);
    return volume(mask) if element_type(mask) == bool else volume(mask) != 0;
}

// The volume with a fourth axis, for the components of a sample.
function auto channels(auto scan) {
    auto values = samples(scan);
    return reshape(values, sizes(scan) @ _size(_axes.count(_axes.trailing(shape(values), length(size(scan))))));
}

function auto like(auto scan, auto values) =
    to_image(reshape(values, shape(samples(scan))), origin(scan), directions(scan));

// The lengths of the steps along the image's own axes, fastest first.
function auto _steps(auto scan) {
    const int d = length(size(scan));
    if (d == 1) { return [abs(float64(directions(scan)))]; }
    else { return [ |column| | column in transpose(float64(directions(scan))) ]; }
}

function auto steps(auto scan) = to_tensor(_of_volume(_steps(scan), float64(1)));

// The steps, for a function that measures lengths axis by axis.
function auto square_steps(auto scan, const string name) {
    const int d = length(size(scan));
    if (d > 1) {
        auto units = float64(directions(scan)) / _steps(scan);
        assert(max(abs(transpose(units) • units - identity[d])) < 1e-3,
               name, "needs axes at right angles, but these are sheared; resample the image first");
    }
    return steps(scan);
}

function float64 cell_volume(auto scan) =
    abs(float64(directions(scan)) if length(size(scan)) == 1 else det(float64(directions(scan))));

// A length in world units, or one for each axis of the image, in samples along the volume's axes.
function auto in_samples(auto scan, auto lengths, const string name) {
    const int d = length(size(scan));
    auto given = _axes.as_tensor(lengths);
    if (rank(given) > 0) {
        assert(rank(given) == 1 && length(given) == d,
               name, "must be one number, or one for each of", d, "axes, but is", lengths);
    }
    assert(all(given >= 0) && all(float64(given) < inf),
           name, "must be finite and not negative, but is", lengths);
    auto each = reshape(float64(given), {d}) if rank(given) > 0 else float64(given);
    return to_tensor(_of_volume(each / _steps(scan), float64(0)));
}

// The index within `0..<n` that any index mirrors, as under `mirror`.
function int mirrored(int i, int n) {
    int folded = max(i, -1 - i);
    if (folded < n) { return folded; }
    uint32 period = 2 * uint32(max(n, 1));
    uint32 place = uint32(folded) % period;
    return int(min(place, period - 1 - place));
}

// Those of an axis with `before` and `after` more places.
function auto mirror_table(int n, int before, int after) =
    [ mirrored(i - before, n) | i in 0..<_axes.extent(int64(n) + before + after) ];

// The volume with more samples, which mirror it, before and after each axis.
function auto padded<E,n,h,w>(tensor<E>[n,h,w] x, auto before, auto after) {
    auto sizes = { _axes.extent(int64(shape(x)[a]) + before[a] + after[a]) * int(n * h * w != 0) | a in 0..<3 };
    auto columns = mirror_table(w, before[2], after[2]);
    auto row = function(int k, int j) {
        auto line = full({sizes[2]}, E(0));
        foreach (int i in 0..<w) { line[before[2] + i] = x[k, j, i]; }
        foreach (int edge in 0..<sizes[2] - w) {
            int i = edge if edge < before[2] else edge + w;
            line[i] = x[k, j, columns[i]];
        }
        return line;
    };
    return [ _unchecked(row)(mirrored(k - before[0], n), mirrored(j - before[1], h))
             | k in 0..<sizes[0], j in 0..<sizes[1] ];
}

function bool all_finite(auto x) = all(abs(x) < inf);
