// Diffusion tensors from diffusion-weighted MRI.
import _definite;

// The b-value and the direction, in world space, of each volume of a series.
struct Gradients { tensor[?] b; tensor[?,3] directions; }

// Scanners give unweighted volumes a b-value of up to this share of the greatest, and no direction.
const real _unweighted = 0.05;

// How the logarithm of each signal depends on the tensor's six numbers, times `greatest`, and on that of
// the unweighted signal.
function auto _design(auto gradients, real greatest) {
    auto row = function(int k) {
        float64 b = gradients.b[k] / greatest;
        auto given = float64(gradients.directions[k]);
        bool has_direction = 0 < given • given && given • given < inf;
        assert(b >= 0, "volume", k, "has the b-value", gradients.b[k]);
        assert(has_direction || b <= _unweighted, "volume", k, "has the b-value", gradients.b[k], "but no direction");
        auto g = where(has_direction, given / sqrt(given • given), 0);
        return [-b * g[0] * g[0], -b * g[1] * g[1], -b * g[2] * g[2],
                -2 * b * g[0] * g[1], -2 * b * g[0] * g[2], -2 * b * g[1] * g[2], 1];
    };
    return [ row(k) | k in 0..<length(gradients.b) ];
}

// The tensor in each voxel of a series, as an image of 3 by 3 matrices in world space, in the inverse unit
// of b. It is a least-squares fit to the signals' logarithms. With `weighted`, a second fit weighs each by
// the square of the signal that the first predicts. A signal counts as at least 1e-4 of its voxel's
// greatest, and a voxel with none above 0 gives zeros.
function auto fit_tensor(auto series, Gradients gradients, const bool weighted = true) {
    assert(_is_image(series) && rank(samples(series)) == length(size(series)) + 1,
           "fit_tensor takes a series, such as an image(3)[?], not", type_of(series));
    int n = shape(samples(series))[length(size(series))];
    assert(length(gradients.b) == n && length(gradients.directions) == n, "the series has", n, "volumes, but there are",
           length(gradients.b), "b-values and", length(gradients.directions), "directions");
    real greatest = max(gradients.b);
    assert(0 < greatest && greatest < inf, "the greatest b-value is", greatest);
    auto exact = reshape(_design(gradients, greatest), {n, 7});
    auto spread = _definite.solution(transpose(exact) • exact, float64(identity[7]));
    // Rounded directions on one shell, with no unweighted volume, are not quite singular.
    assert(all{ 0 < spread[k, k] && spread[k, k] < 1e4 | k in 0..<7 },
           "these gradients do not determine a tensor, which takes six independent directions and two b-values");
    auto design = real(exact);
    auto fitter = real(exact • spread);

    auto fit = function(auto at) {
        auto signal = function(int k) = real(_at(samples(series), { at[length(at) - 1 - a] | a in 0..<length(at) }, k));
        real top = max{ signal(k) | k in 0..<n };
        auto logarithm = function(int k) = log(max(signal(k) / top, 1e-4));
        auto x = zeros[7];
        foreach (int k in 0..<n) { x += logarithm(k) * _at(fitter, k); }
        if (weighted) {
            // Solving for the change loses less to rounding.
            auto normal = zeros[7,7];
            auto pull = zeros[7];
            foreach (int k in 0..<n) {
                auto row = _at(design, k);
                real predicted = row • x;
                auto heavy = exp(2 * predicted) * row;
                foreach (int i in 0..<7) {
                    foreach (int j in 0..i) { normal[i, j] += heavy[i] * row[j]; }
                }
                pull += (logarithm(k) - predicted) * heavy;
            }
            foreach (int i in 0..<7) { normal[i, i] *= 1.000001; }
            x += _definite.solution(normal, pull);
        }
        return where(top <= 0, 0, [[x[0], x[3], x[4]], [x[3], x[1], x[5]], [x[4], x[5], x[2]]] / greatest);
    };
    spatial image(length(size(series)))[3,3] tensors = make_image(series, fit);
    return tensors;
}

function auto _for_each(auto D, auto measure) =
    make_image(D, function(auto at) = measure(D[at])) if _is_image(D) else measure(D);

function auto _anisotropy<E>(tensor<E>[3,3] D) {
    E size = |D|;
    return where(size == 0, 0, min(sqrt(1.5) * |D - trace(D) / 3 * identity[3]| / size, 1));
}

// The fractional anisotropy, from 0 to 1, of a tensor, or of an image or a field of them. That of zeros is 0.
function auto anisotropy(auto D) = _for_each(D, _anisotropy);

// Likewise, the mean of the eigenvalues.
function auto mean_diffusivity(auto D) = _for_each(D, function(auto one) = trace(one) / 3);

// Likewise, the usual colours: red, green and blue for a main direction along x, y and z, as bright as the
// anisotropy.
function auto colours(auto D) = _for_each(D, function(auto one) = _anisotropy(one) * abs(evecs(one)[0]));
