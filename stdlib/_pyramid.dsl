// Images made ready for registration, at each level of detail. Not for programs.
import _placement;
import sorting;

// Term `i` of sequence `k`. Together the three fill a cube evenly: their steps are 2³² over the powers
// of the root of x⁴ = x + 1.
function real scattered(int i, int k) {
    uint32 step = uint32(3518319155) if k == 0 else uint32(2882110345) if k == 1 else uint32(2360945575);
    return real(int32(shift_right(uint32(i) * step, uint32(8)))) / 16777216;
}

// Point `i` of `count` that fill the unit cube. They rise along the slowest axis, for the cache's sake.
function auto spread(int i, int count, const int d) =
    [ (i + 0.5) / count if a == d - 1 else scattered(i, a) | a in 0..<d ];

// The range of the finite values, without a few far outliers, which would crowd the rest into one bin.
function (real, real) _range(auto I) {
    const int d = _placement.axes(I);
    const int count = 8192;
    auto value = function(auto share) = real(clamp(I)[{ int(share[a] * size(I)[a]) | a in 0..<d }]);
    auto drawn = [ value(spread(i, count, d)) | i in 0..<count ];
    auto sorted = sorting.sort(where(abs(drawn) < inf, drawn, inf));
    int finite = sum(sorted < inf);
    real low = sorted[finite / 1000];
    real high = sorted[max(finite - 1 - finite / 1000, 0)];
    if (low < high) {
        return (max(sorted[0], low - (high - low) / 4), min(sorted[finite - 1], high + (high - low) / 4));
    }
    auto values = real(samples(I));
    return (min(where(abs(values) < inf, values, inf)), max(where(abs(values) < inf, values, -inf)));
}

// The image with values from 0 to 1 and its centre at the origin, where reals are precise. What is
// not finite becomes 0.
function auto normalised(auto I, const string name) {
    assert(_placement.count(I) > 0, "the", name, "image has no samples");
    auto (low, high) = _range(I);
    assert(low < high, "the", name, "image is blank: it has no two finite values that differ");
    real scale = 1 / (high - low);
    auto share = function(real x) = where(abs(x) < inf, min(max((x - low) * scale, 0), 1), 0);
    return to_image(share(real(samples(I))), float64(origin(I)) - _placement.centre(I), directions(I));
}

// A Gaussian of `sigma` samples along an axis, at every `stride`th place from `first`.
function auto _blurred(auto values, const int axis, real sigma, int first, int stride) {
    const int d = rank(values);
    int n = shape(values)[axis];
    int reach = min(int(2.5 * sigma + 0.5), n);
    auto bell = [ exp(-0.5 * ((k - reach) / sigma)^2) | k in 0..2 * reach ];
    auto weights = bell / sum(bell);
    auto sizes = { (n - 1 - first) / stride + 1 if a == axis else shape(values)[a] | a in 0..<d };
    auto blend = function(auto at) {
        real total = 0;
        foreach (int k in 0..2 * reach) {
            int i = min(max(first + at[axis] * stride + k - reach, 0), n - 1);
            total += _at(weights, k) * _at(values, { i if a == axis else at[a] | a in 0..<d });
        }
        return total;
    };
    return tabulate(sizes, blend);
}

// The image without detail finer than `step`, and with samples about that far apart.
function auto level(auto I, real step) {
    const int d = _placement.axes(I);
    auto ratios = step / _placement.steps(I);
    auto sigmas = 0.6 * ratios;
    auto strides = [ max(min(int(ratios[a] + 0.3), size(I)[a] / 4), 1) | a in 0..<d ];
    auto firsts = [ (size(I)[a] - 1) % strides[a] / 2 | a in 0..<d ];
    auto planes = _blurred(samples(I), 0, sigmas[2], firsts[2], strides[2]) if d == 3 else samples(I);
    auto rows = _blurred(planes, d - 2, sigmas[1], firsts[1], strides[1]);
    // Rows are blurred whole and then thinned, so that lanes read them in order.
    auto whole = _blurred(rows, d - 1, sigmas[0], 0, 1);
    int columns = (size(I)[0] - 1 - firsts[0]) / strides[0] + 1;
    auto thinned = whole if strides[0] == 1 else tabulate(shape(whole)[0..<d - 1] @ columns,
        function(auto at) = _at(whole, at[0..<d - 1], firsts[0] + at[d - 1] * strides[0]));
    return to_image(thinned, origin(I) + directions(I) • real(firsts), directions(I) * real(strides));
}

// The step of each level, coarsest first. That has 24 samples along the smaller image, and the finest
// has the detail that both images hold.
function tensor[?] steps(auto fixed, auto moving) {
    real finest = max(min(_placement.steps(fixed)), min(_placement.steps(moving)));
    real span = max(min(max(_placement.lengths(fixed)), max(_placement.lengths(moving))) / (24 * finest), 1);
    int halvings = int(log2(span) + 0.7);
    return [ finest * span^(real(halvings - k) / max(halvings, 1)) | k in 0..halvings ];
}
