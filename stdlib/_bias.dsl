// N4 (Tustison and others, 2010): the smooth gain whose removal sharpens a scan's histogram the most.
// Not for programs.
import _axes;
import complex;
import fft;

const int _bins = 200;
// The histogram's length with its padding.
const int _length = 512;
// The blur of the histogram, as a full width at half height in logarithms, and Wiener's noise.
const float64 _blur = 0.15;
const float64 _noise = 0.01;
// The gain is so smooth that this many samples along an axis tell it.
const int _enough = 64;

// The likeliest true value of what lies in each bin, counted in bins.
function tensor<float64>[_bins] _sharpened(tensor<float64>[_bins] counts, float64 width) {
    const int margin = (_length - _bins) / 2;
    auto bell = [ exp(-4 * log(float64(2)) * (min(k, _length - k) * width / _blur)^2) | k in 0..<_length ];
    auto response = complex.re(fft.rfft(bell * 2 * sqrt(log(float64(2)) / π) * width / _blur));
    auto filtered = function(auto lines, auto gains) =
        fft.irfft(fft.rfft(lines) * reshape(gains, {_length / 2 + 1, 1}), _length);
    auto seen = [ counts[k - margin] if margin <= k && k < margin + _bins else 0 | k in 0..<_length ];
    auto sharp = max(filtered(seen, response / (response * response + _noise)), 0);
    auto moments = filtered([sharp, [ sharp[k] * (k - margin) | k in 0..<_length ]], response);
    return [ moments[1, margin + k] / moments[0, margin + k] if moments[0, margin + k] != 0 else 0 | k in 0..<_bins ];
}

// How far each value lies above its sharpened one. Those of no weight count for nothing.
function auto _excess<m>(tensor<float64>[m] values, tensor<float64>[m] weights) {
    float64 least = min(where(weights > 0, values, inf));
    float64 width = (max(where(weights > 0, values, -inf)) - least) / (_bins - 1);
    if (!(width > 0)) { return zeros_like(values); }
    auto places = where(weights > 0, (values - least) / width, 0);
    auto bins = min(int(places), _bins - 2);
    auto shares = places - bins;
    auto counts = scatter_add(scatter_add(full({_bins}, float64(0)), bins, weights * (1 - shares)),
                              bins + 1, weights * shares);
    auto truths = _sharpened(counts, width);
    return [ width * (places[i] - lerp(truths[bins[i]], truths[bins[i] + 1], shares[i])) | i in 0..<m ];
}

// The cubic B-splines of `spans` spans over an axis of `n` samples, at these of them: a row for each spline.
function auto _splines(auto places, int n, int spans) {
    auto spline = function(float64 t) = (max(2 - abs(t), 0)^3 - 4 * max(1 - abs(t), 0)^3) / 6;
    return [ spline(float64(place) * spans / max(n - 1, 1) + 1 - c) | c in 0..<spans + 3, place in places ];
}

// Multiplies each axis of a volume by its matrix.
function tensor<float64>[?] _through(tensor<float64>[?] values, auto deep, auto down, auto across) {
    auto planes = deep • reshape(values, {shape(deep)[1], shape(down)[1] * shape(across)[1]});
    auto rows = matmul(down, reshape(planes, {length(deep), shape(down)[1], shape(across)[1]}));
    return _axes.flat(rows • transpose(across));
}

// The logarithm of the gain. Each of the `levels` has twice the spans of the one before.
function auto log_gain<E,n,h,w>(tensor<E>[n,h,w] x, tensor<bool>[n,h,w] mask, int levels, int steps) {
    auto thinned = function(int m) {
        int stride = (m - 1) / _enough + 1;
        return [ (m - 1) % stride / 2 + k * stride | k in 0..<(m + stride - 1) / stride ];
    };
    auto (slices, rows, columns) = (thinned(n), thinned(h), thinned(w));
    auto counts = function(int k, int j, int i) = mask[k, j, i] && 0 < x[k, j, i] && x[k, j, i] < inf;
    auto weights = _axes.flat([ float64(counts(k, j, i)) | k in slices, j in rows, i in columns ]);
    auto values = _axes.flat([ log(float64(x[k, j, i])) if counts(k, j, i) else 0 | k in slices, j in rows, i in columns ]);
    float64 total = sum(weights);
    auto gain = full({n * h * w}, E(0));
    foreach (int level in 0..<(levels if total > 1 else 0)) {
        int spans = shift_left(1, level);
        auto (deep, down, across) = (_splines(slices, n, spans), _splines(rows, h, spans), _splines(columns, w, spans));
        // Lee, Wolberg and Shin's fit to scattered values, which on a grid goes axis by axis.
        auto pull = function(auto b) = b * b * b / sum(b * b, axis=0);
        auto support = _through(weights, deep * deep, down * down, across * across);
        auto controls = zeros_like(support);
        foreach (int step in 0..<steps) {
            auto pulls = _through(weights * _excess(values, weights), pull(deep), pull(down), pull(across));
            auto more = where(support > 0, reshape(pulls, shape(support)) / support, 0);
            auto change = reshape(_through(more, transpose(deep), transpose(down), transpose(across)), shape(values));
            controls += more;
            values -= change;
            auto ratios = exp(-change);
            float64 usual = weights • ratios / total;
            if (sqrt(weights • (ratios - usual)^2 / (total - 1)) <= 1e-3 * usual) { break; }
        }
        auto whole = function(int m) = transpose(_splines([ k | k in 0..<m ], m, spans));
        gain += E(reshape(_through(controls, whole(n), whole(h), whole(w)), {n * h * w}));
    }
    return reshape(gain, {n, h, w});
}
