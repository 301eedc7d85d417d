// The search for a smooth displacement between two `_pyramid.normalised` images. Not for programs.
//
// The displacement is a sum of products of cosines along the axes. On a grid of points it then takes
// one product of matrices for each axis, and its bending energy is a weighted sum of squares.
import _ascent;
import _information;
import _placement;
import _pyramid;

// The cosines span this much more than the image, so that they need not be flat at its borders.
const real _margin = 0.125;
// The least share of its volume that any place may be left with.
const real _least_volume = 0.1;

// The first `waves[a]` cosines at `places[a]`, which run from 0 to 1 across the image.
function auto _cosines<d,n>(tensor[d,n] places, auto waves) =
    [ cos(π * k * (places[a, j] + _margin) / (1 + 2 * _margin)) * (1 if k == 0 else sqrt(2))
      | a in 0..<d, j in 0..<n, k in 0..<max(waves) ];

// Amplitudes have their component first, and then the slowest axis. The result has its components last.
function tensor[?] _synthesis(tensor[?] amplitudes, auto cosines, auto counts, auto waves) {
    tensor[?] values = amplitudes;
    foreach (int a in 0..<length(cosines)) {
        auto lines = transpose(reshape(values, {-1, waves[a]}));
        values = reshape(cosines[a, 0..<counts[a], 0..<waves[a]] • lines, {-1});
    }
    return values;
}

// The transpose of `_synthesis`.
function tensor[?] _analysis(tensor[?] forces, auto cosines, auto counts, auto waves) {
    tensor[?] values = forces;
    foreach (int done in 0..<length(cosines)) {
        int a = length(cosines) - 1 - done;
        auto basis = transpose(cosines[a, 0..<counts[a], 0..<waves[a]]);
        values = reshape(transpose(basis • reshape(values, {counts[a], -1})), {-1});
    }
    return values;
}

function auto _slowest_first<d>(tensor<int>[d] sizes) = { sizes[d - 1 - a] | a in 0..<d };

// The square of each amplitude's frequency.
function auto _frequencies<d>(tensor[d] lengths, tensor<int>[d] waves) {
    auto lowest = π / (1 + 2 * _margin) / lengths;
    return reshape(tabulate(d @ _slowest_first(waves),
                            function(auto at) = sum{ (at[d - a] * lowest[a])^2 | a in 0..<d }), {-1});
}

// The samples of `u` on the grid of `fixed`, such that `map` takes `p + u(p)` to its place in `moving`.
function auto search(auto fixed, auto moving, auto map, real spacing, real stiffness) {
    const int d = _placement.axes(fixed);
    auto sizes = to_tensor(size(fixed));
    auto lengths = _placement.lengths(fixed);
    auto steps = _pyramid.steps(fixed, moving);
    real detail = spacing if spacing > 0 else max(max(lengths) / 24, 3 * min(steps));
    auto waves = min(int((1 + 2 * _margin) * lengths / detail) + 2, sizes);
    auto frequencies = _frequencies(lengths, waves);
    int n = length(frequencies);
    auto span = directions(fixed) * (real(sizes) - 1);
    auto rounded = real(map);
    auto per_index = real(_placement.matrix(_placement.world_to_index(fixed)));

    auto amplitudes = zeros[n];
    tensor[?] result = zeros[0];
    real firmness = stiffness;
    int level = 0;
    while (level < length(steps)) {
        real step = steps[level];
        bool is_last = level == length(steps) - 1;
        auto F = _pyramid.level(fixed, step);
        auto M = _pyramid.level(moving, step);
        auto field_ = c1tent ⊛ clamp(M);

        // Each axis has uneven places, so that interpolation favours no displacement.
        real most = 500000 if is_last else 150000;
        real density = min((most / _placement.count(F))^(1.0 / d), 1);
        auto counts = int(ceil(density * _placement.point(size(F))));
        auto places = [ (j + _pyramid.scattered(j + 1, a)) / counts[a] | a in 0..<d, j in 0..<max(counts) ];
        auto cosines = _cosines(places, waves);
        auto grid = _slowest_first(counts);
        int count = product(counts);
        auto points = reshape(tabulate(grid, function(auto at) =
            origin(fixed) + span • [ _at(places, a, at[d - 1 - a]) | a in 0..<d ]), {count, d});
        auto to_moving = real(_placement.world_to_index(M) • map);
        auto rows = [ _information.row((tent ⊛ clamp(F))(p), _placement.covers(M, _placement.moved(to_moving, p)))
                      | p in points ];
        auto windows = _information.windows(count);

        // Amplitudes are lengths, and the climb's steps are in units of `step`.
        auto bending = firmness * (step * step * frequencies)^2;
        auto score = function(auto trial) {
            auto shifts = reshape(_synthesis(trial, cosines, counts, waves), {count, d});
            auto probe = function(auto q) = (field_(q), ∇field_(q) • _placement.matrix(rounded) * step);
            auto (found, gradients) = [ probe(_placement.moved(rounded, points[i] + shifts[i])) | i in 0..<count ];
            auto (information, table) = _information.measure(rows, found, windows);
            auto forces = [ _information.slope(table, rows[i], found[i]) * gradients[i] | i in 0..<count ];
            tensor[n] pull = _analysis(reshape(forces, {-1}), cosines, counts, waves);
            auto resistance = bending * trial / step;
            return (information - resistance • trial / (2 * step), pull - resistance);
        };
        auto guess = 1 / (bending + 0.03);
        auto (best, value) = _ascent.climb(
            amplitudes, n, score, function(auto state, auto by) = state + step * by, function(auto v) = guess * v,
            function(auto v) = 2 * sqrt(v • v), 0.003, 25 if is_last else 40);

        // A level that comes near to folding is done again, stiffer.
        auto checked = sizes if is_last else to_tensor(size(F));
        auto intervals = max(real(checked) - 1, 1);
        auto even = [ j / intervals[a] | a in 0..<d, j in 0..<max(checked) ];
        result = _synthesis(best, _cosines(even, waves), checked, waves);
        auto U = to_image(reshape(result, _slowest_first(checked) @ d), zeros[d], identity[d]);
        auto per_place = [ per_index[a] * intervals[a] / max(sizes[a] - 1, 1) | a in 0..<d ];
        if (min(make_image(U, function(auto at) = _placement.volume_change(U, per_place, at))) < _least_volume) {
            firmness *= 3;
            amplitudes = 0.8 * best;
        } else {
            amplitudes = best;
            level += 1;
        }
    }
    return reshape(result, _slowest_first(sizes) @ d);
}
