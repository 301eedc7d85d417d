// Frangi's measure of how much a volume looks like a bright tube. Not for programs.
import _axes;
import _separable;
import _voxels;

// Weights for a Gaussian or for one of its derivatives, times `sigma` for each order. They are exact for
// parabolas, so that a flat image has no curvature however narrow they are.
function auto _weights(const auto E, float64 sigma, int order) {
    int reach = _axes.extent(int64(4 * sigma + 1.5)) if sigma > 0 else 0;
    auto places = [ float64(t - reach) | t in 0..2 * reach ];
    auto heights = exp(-0.5 * places * places / max(sigma, 0.3)^2);
    auto bell = heights / sum(heights);
    auto centred = places * places - bell • (places * places);
    auto odd = bell * places;
    auto even = bell * centred;
    return E(bell if order == 0 || reach == 0 else sigma * odd / (odd • places) if order == 1
             else 2 * sigma * sigma * even / (even • centred));
}

// The least and the middle magnitude among three values, or two, and the greatest.
function auto _by_magnitude(auto values) {
    auto ordered = function(auto a, auto b) = where(abs(a) <= abs(b), [a, b], [b, a]);
    auto first = ordered(values[0], values[1]);
    if (length(values) == 2) { return [first[0], first[1], first[1]]; }
    else {
        auto last = ordered(first[1], values[2]);
        auto rest = ordered(first[0], last[0]);
        return [rest[0], rest[1], last[1]];
    }
}

// `sigma` counts samples. With a `gamma` of 0 it is half the greatest norm of the Hessian.
function auto vesselness<E,n,h,w>(tensor<E>[n,h,w] x, const int d, tensor<float64>[3] sigma, E alpha, E beta,
                                  E gamma) {
    auto pairs = { {a, b} | a in 3 - d..<3, b in a..<3 };
    auto curvatures = full({length(pairs), n, h, w}, E(0));
    foreach (int pair in 0..<length(pairs)) {
        auto along = function(int a) = _weights(E, sigma[a], int(pairs[pair][0] == a) + int(pairs[pair][1] == a));
        curvatures[pair] = reshape(_separable.slid(reshape(x, {n, h, w, 1}), along(0), along(1), along(2)), {n, h, w});
    }
    auto hessian_at = function(int k, int j, int i) =
        [ _at(curvatures, min(a, b) * (2 * d - 1 - min(a, b)) / 2 + max(a, b), k, j, i) | a in 0..<d, b in 0..<d ];
    auto strengths = [ hessian_at(k, j, i) : hessian_at(k, j, i) | k in 0..<n, j in 0..<h, i in 0..<w ];
    E usual = gamma * gamma if gamma > 0 else _max_of_numbers(where(strengths < inf, strengths, 0)) / 4;
    auto measure = function(int k, int j, int i) {
        auto l = _by_magnitude(evals(hessian_at(k, j, i)));
        E flatness = 1 - exp(-(l[1] / l[2])^2 / (2 * alpha * alpha)) if d == 3 else 1;
        E roundness = exp(-(l[0] / l[1]) * (l[0] / l[2]) / (2 * beta * beta));
        E strength = _at(strengths, k, j, i);
        return where(strength == strength,
                     where(l[1] < 0 && l[2] < 0, flatness * roundness * -expm1(-strength / (2 * usual)), 0), nan);
    };
    return [ measure(k, j, i) | k in 0..<n, j in 0..<h, i in 0..<w ];
}
