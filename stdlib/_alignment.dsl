// The search for a rigid or affine map between two `_pyramid.normalised` images. Not for programs.
//
// A step changes the map from the right, by a small matrix and a shift. So its effect is that of
// moving the fixed image, whose gradients then tell the curvature, once for each level.
import _ascent;
import _definite;
import _information;
import _placement;
import _pyramid;

// About `count` points of the image, most of them on edges, with the value and the gradient at each.
// They lie between the samples, so that interpolation favours no map. Points run along the last axis.
function auto _landmarks(auto I, int count) {
    const int d = _placement.axes(I);
    auto F = c1tent ⊛ clamp(I);
    auto span = directions(I) * (_placement.point(size(I)) - 1);
    int tried = 5 * count;
    auto place = function(int i) = origin(I) + span • _pyramid.spread(i, tried, d);
    auto probe = function(auto p) = (F(p), ∇F(p), sqrt(∇F(p) • ∇F(p)));
    auto (values, slopes, strengths) = [ probe(place(i)) | i in 0..<tried ];
    real usual = mean(strengths);
    auto numbers = [ i | i in 0..<tried ];
    auto kept = numbers[[ 6 * usual * _pyramid.scattered(i, 2) <= strengths[i] + 0.2 * usual | i in 0..<tried ]];
    return (transpose([ place(i) | i in kept ]), [ _at(values, i) | i in kept ],
            [ _at(slopes, i, a) | a in 0..<d, i in kept ]);
}

// The centre of an image's edges, which a change of contrast hardly moves.
function auto _middle(auto I) {
    const int d = _placement.axes(I);
    auto strength = function(auto at) = sum{
        |clamp(I)[{ at[k] + int(k == a) | k in 0..<d }] - clamp(I)[{ at[k] - int(k == a) | k in 0..<d }]|
        | a in 0..<d };
    auto weights = reshape(samples(make_image(I, strength)), {-1});
    auto moment = full({d}, float64(0));
    float64 total = 1e-30;
    foreach (int i in 0..<length(weights)) {
        auto at = [ i / product{ size(I)[k] if k < a else 1 | k in 0..<d } % size(I)[a] | a in 0..<d ];
        moment += float64(weights[i]) * float64(at);
        total += weights[i];
    }
    return _placement.moved(_placement.index_to_world(I), moment / total);
}

// Cayley's transform turns the first `d` columns into a matrix, which is a rotation if they are skew.
function auto _motion<d,n>(tensor<float64>[d,n] step) {
    auto half = step[:, 0..<d] / 2;
    return _placement.map_of(_inv_by_minors(identity[d] - half) • (identity[d] + half), step[:, d]);
}

// No turn for the number 0, and then 33 degrees either way about each axis.
function auto _turn(int number, const int d) {
    int from = (number - 1) / 2;
    int to = (from + 1) % d;
    float64 amount = 0 if number == 0 else 0.6 if number % 2 == 0 else -0.6;
    return _motion([ amount * (int(i == from && j == to) - int(i == to && j == from)) | i in 0..<d, j in 0..d ]);
}

// The inverse of the curvature, among the steps that are allowed.
function auto _preconditioner<n>(tensor<float64>[n,n] curvature, bool is_rigid, const int d) {
    auto mirror = function(int k) = k % (d + 1) * (d + 1) + k / (d + 1);
    auto allowed = [ float64(i == j) if !is_rigid || i % (d + 1) == d else (int(i == j) - int(mirror(i) == j)) / 2.0
                     | i in 0..<n, j in 0..<n ];
    // The ridge holds still what the image does not tell, such as the tilt of a single slice.
    auto ridge = (1e-4 * trace(curvature) / n + 1e-30) * identity[n];
    return real(allowed • _definite.solution(allowed • curvature • allowed + ridge, allowed));
}

// The map from `fixed` to `moving`. With `explores`, the coarsest level also tries starts that lay the
// images' middles together, and goes on from the best.
function auto search(auto fixed, auto moving, auto initial, bool is_rigid, bool explores, const int skipped = 0) {
    const int d = _placement.axes(fixed);
    const int n = d * (d + 1);
    real radius = max(_placement.lengths(fixed)) / 3;
    auto steps = _pyramid.steps(fixed, moving);
    int levels = max(length(steps) - skipped, 1);
    auto map = initial;
    real highest = 0;
    foreach (int level in 0..<levels) {
        real step = steps[level];
        bool is_last = level == levels - 1;
        auto F = _pyramid.level(fixed, step);
        auto M = _pyramid.level(moving, step);
        auto field_ = c1tent ⊛ clamp(M);
        real most = 262144 if is_last else 16384;
        auto (points, values, slopes) = _landmarks(F, int(min(max(_placement.count(F) / 4, 2048), most)));
        int count = length(values);
        auto point = function(int i) = [ _at(points, a, i) | a in 0..<d ];
        auto levers = [ _at(points, min(b, d - 1), i) / radius if b < d else 1 | b in 0..d, i in 0..<count ];
        // A few thousand points tell the curvature well enough.
        int stride = count / 4096 + 1;
        auto effects = [ _at(slopes, k / (d + 1), i * stride) * _at(levers, k % (d + 1), i * stride) * step
                         | k in 0..<n, i in 0..<count / stride ];
        auto curvature = float64([ effects[j] • effects[k] | j in 0..<n, k in 0..<n ]);
        auto windows = _information.windows(count);

        int starts = (4 if d == 2 else 8) if level == 0 && explores else 0;
        auto from = _placement.shift(-_middle(F)) if starts > 0 else initial;
        auto to = _placement.shift(_middle(M)) if starts > 0 else initial;
        foreach (int run in 0..starts) {
            bool is_trial = run < starts;
            auto outset = to • _turn(run - 1, d) • from if is_trial && run > 0 else map;
            // The points that count stay the same during a climb, so that the score has no jumps.
            auto to_moving = real(_placement.world_to_index(M) • outset);
            auto rows = [ _information.row(values[i], _placement.covers(M, _placement.moved(to_moving, point(i))))
                          | i in 0..<count ];
            real overlap = mean([ real(row != _information.row(0, false)) | row in rows ]);
            auto score = function(auto trial) {
                auto rounded = real(trial);
                auto probe = function(auto q) = (field_(q), ∇field_(q));
                auto (found, gradients) = [ probe(_placement.moved(rounded, point(i))) | i in 0..<count ];
                auto (information, table) = _information.measure(rows, found, windows);
                auto pull = sum{ _information.slope(table, rows[i], found[i]) * gradients[i] ⊗
                                 [ _at(levers, b, i) | b in 0..d ] | i in 0..<count };
                return (information, reshape(transpose(_placement.matrix(rounded)) • pull * step, {n}));
            };
            auto units = [ step / radius if b < d else step | b in 0..d ];
            auto advance = function(auto state, auto by) = state • _motion(float64(reshape(by, {d, d + 1}) * units));
            auto guess = _preconditioner(curvature, is_rigid || is_trial, d);
            auto (best, information) = _ascent.climb(
                outset, n, score, advance, function(auto v) = guess • v, function(auto v) = sqrt(v • v),
                0.001 if is_last && !is_trial else 0.01, 20 if is_trial else 60);
            // A later start must be clearly better, or a symmetric object would be turned for nothing.
            if (!is_trial || information * overlap > 1.03 * highest) {
                map = best;
                highest = information * overlap;
            }
            assert(is_trial || overlap > 0, "the fixed and the moving image do not overlap");
        }
    }
    return map;
}
