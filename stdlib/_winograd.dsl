// Convolution with 3 × 3 windows by Winograd's F(4 × 4, 3 × 3): a tile of 16 results takes 36 products
// for each pair of channels, in place of 144. Channels are last. Not for programs.
//
// The weights are transformed as they are needed, so they take no more memory than they came in.
import _axes;

// Besides 0 and infinity, the polynomials are evaluated at plus and minus these, whose powers are exact.
// They round a third as badly as the usual 1 and 2.
const float32 _a = 0.625;
const float32 _b = 1.5;

function float32 _plus(float32 x, float32 factor, float32 y) = x + _fused(factor, y);

function auto _of_samples(tensor<float32>[6] d) {
    auto ends = function(int k) = _plus(_plus(d[k + 4], -(_a * _a + _b * _b), d[k + 2]), _a * _a * _b * _b, d[k]);
    auto at = function(float32 point, float32 other) =
        _plus(_plus(d[4], -other * other, d[2]), point, _plus(d[3], -other * other, d[1]));
    return [ends(0), at(_a, _b), at(-_a, _b), at(_b, _a), at(-_b, _a), ends(1)];
}

function auto _of_weights(tensor<float32>[3] g) {
    auto at = function(float32 point, float32 other) {
        float32 scale = 0.5 / (point * point * (point * point - other * other));
        return _plus(_plus(scale * g[0], scale * point * point, g[2]), scale * point, g[1]);
    };
    return [g[0] * (1 / (_a * _a * _b * _b)), at(_a, _b), at(-_a, _b), at(_b, _a), at(-_b, _a), g[2]];
}

function auto _of_products(tensor<float32>[6] m) {
    auto (near, far) = (m[1] + m[2], m[3] + m[4]);
    auto (odd, odder) = (m[1] - m[2], m[3] - m[4]);
    return [m[0] + near + far, _plus(_a * odd, _b, odder), _plus(_a * _a * near, _b * _b, far),
            _plus(_plus(m[5], _a * _a * _a, odd), _b * _b * _b, odder)];
}

// `[n, rows, lanes]`, of which `transform(row, lane)` gives the `n` along the first axis.
function auto _down(const int n, int rows, int lanes, auto transform) {
    auto result = _blank({n, rows, lanes}, float32);
    foreach (int row in 0..<rows) {
        foreach (int lane in 0..<lanes) {
            auto line = transform(row, lane);
            foreach (int k in 0..<n) { result[k, row, lane] = line[k]; }
        }
    }
    return result;
}

// Likewise `[rows, n, lanes]`.
function auto _across(const int n, int rows, int lanes, auto transform) {
    auto result = _blank({rows, n, lanes}, float32);
    foreach (int row in 0..<rows) {
        foreach (int lane in 0..<lanes) {
            auto line = transform(row, lane);
            foreach (int k in 0..<n) { result[row, k, lane] = line[k]; }
        }
    }
    return result;
}

// The samples under a tile, with zeros outside. The slices of a volume count as further channels.
function auto _samples<n,d,h,w,c>(tensor<float32>[n,d,h,w,c] x, auto corner, const int slices) {
    auto patch = _blank({6, 6, slices, c}, float32);
    foreach (int i in 0..<6) {
        foreach (int p in 0..<slices) {
            foreach (int j in 0..<6) {
                auto (k, y, at) = (corner[1] + p, corner[2] + i, corner[3] + j);
                bool is_inside = 0 <= k && k < d && 0 <= y && y < h && 0 <= at && at < w;
                foreach (int m in 0..<c) { patch[i, j, p, m] = x[corner[0], k, y, at, m] if is_inside else 0; }
            }
        }
    }
    return reshape(patch, {6, 6, slices * c});
}

function auto _spectrum<n,d,h,w,c>(tensor<float32>[n,d,h,w,c] x, auto corner, const int slices) {
    auto is_inside = function(int k, int y, int at) = 0 <= k && k < d && 0 <= y && y < h && 0 <= at && at < w;
    auto sample = function(int k, int y, int at, int m) = where(is_inside(k, y, at),
        x[corner[0], min(max(k, 0), d - 1), min(max(y, 0), h - 1), min(max(at, 0), w - 1), m], 0);
    auto columns = reshape(_down(6, 6 * slices, c, function(int j, int m) =
        _of_samples([ sample(corner[1] + j % slices, corner[2] + i, corner[3] + j / slices, m) | i in 0..<6 ])),
        {6, 6, slices * c});
    return _across(6, 6, slices * c, function(int i, int m) = _of_samples([ columns[i, j, m] | j in 0..<6 ]));
}

// Row `i` of the spectra of one block of filters.
function auto _filters<k,lanes>(tensor<float32>[k,3,3,lanes] weights, int i) {
    const auto blends = transpose([ _of_weights(float32(identity[3])[p]) | p in 0..<3 ]);
    auto column = function(int m, int q, int f) = _plus(
        _plus(blends[i, 0] * weights[m, 0, q, f], blends[i, 1], weights[m, 1, q, f]), blends[i, 2], weights[m, 2, q, f]);
    return _down(6, k, lanes, function(int m, int f) = _of_weights([ column(m, q, f) | q in 0..<3 ]));
}

// The results of the tiles for one block of filters, as `[tile, 4, 4, filter]`.
function auto _block<t,k>(tensor<float32>[t,6,6,k] spectra, auto filters, const int lanes) {
    auto row = function(int i) {
        auto u = filters(i);
        auto products = [ sum{ _times(spectra[tile, i, j, m], u[j, m, f]) | m in 0..<k }
                          | j in 0..<6, tile in 0..<t, f in 0..<lanes ];
        return _across(4, t, lanes, function(int tile, int f) = _of_products([ products[j, tile, f] | j in 0..<6 ]));
    };
    auto rows = reshape([ row(i) | i in 0..<6 ], {6, t, 4 * lanes});
    return reshape(_across(4, t, 4 * lanes, function(int tile, int f) = _of_products([ rows[i, tile, f] | i in 0..<6 ])),
                   {t, 4, 4, lanes});
}

// Term by term, which alone keeps a NaN or an infinity from the results that it does not reach.
function auto _plain_block<k,lanes>(auto patch, int count, tensor<float32>[k,3,3,lanes] weights) {
    auto tile = function(auto near) =
        [ sum{ near[i + pq / 3, j + pq % 3, m] * weights[m, pq / 3, pq % 3, f] | m in 0..<k, pq in 0..<9 }
          | i in 0..<4, j in 0..<4, f in 0..<lanes ];
    return [ tile(patch(t)) | t in 0..<count ];
}

// The filters of a block. A tile of the product is a whole number of times as wide.
function int block_width(int outputs) {
    int width = _lanes() * _registers() / 8;
    while (outputs % width != 0) { width /= 2; }
    return width;
}

function auto _tiled<n,d,h,w,c,blocks,k,lanes>(tensor<float32>[n,d,h,w,c] x, tensor<float32>[blocks,k,3,3,lanes] weights,
                                               auto to, auto padding) {
    const int slices = k / c;
    auto (high, wide) = ((to[1] + 3) / 4, (to[2] + 3) / 4);
    int tiles = n * to[0] * high * wide;
    auto corner = function(int tile) = {
        tile / (to[0] * high * wide), tile / (high * wide) % to[0] - padding[0],
        tile / wide % high * 4 - padding[1], tile % wide * 4 - padding[2]};
    // A band's spectra stay in the cache, and yet many tiles share the work on the weights.
    const int most = max(3072 / k, 60) / 6 * 6;
    int bands = (tiles + most - 1) / most;
    int count = min((tiles - 1) / max(bands, 1) + 1, most);
    auto band = function(int number) {
        auto place = function(int t) = corner(min(number * count + t, tiles - 1));
        auto spectra = [ _spectrum(x, place(t), slices) | t in 0..<count ];
        auto block = function(int b) {
            auto y = _block(spectra, function(int i) = _filters(weights[b], i), lanes);
            bool is_finite = sum{ value * 0 | value in _axes.flat(y) } == 0;
            return y if is_finite else _plain_block(function(int t) = _samples(x, place(t), slices), count, weights[b]);
        };
        return [ block(b) | b in 0..<blocks ];
    };
    auto results = [ band(number) | number in 0..<bands ];
    auto result = function(int tile, int y, int at, int f) =
        results[tile / count, shift_right(f, int(log2(lanes))), tile % count, bit_and(y, 3), bit_and(at, 3), bit_and(f, lanes - 1)];
    return [ result(((b * to[0] + z) * high + shift_right(y, 2)) * wide + shift_right(at, 2), y, at, f)
             | b in 0..<n, z in 0..<to[0], y in 0..<to[1], at in 0..<to[2], f in 0..<blocks * lanes ];
}

// The order in which `convolved` takes the weights `[filter, channel, slice, 3, 3]`.
function auto packed<E,o,c,slices>(tensor<E>[o,c,slices,3,3] weight) {
    const int lanes = block_width(o);
    return reshape(_laid_out(reshape(weight, {o / lanes, lanes, c, slices, 3, 3}), {0, 3, 2, 4, 5, 1}),
                   {o / lanes, slices * c, 3, 3, lanes});
}

// `x` is `[batch, slice, row, column, channel]`, and `to` has the sizes of the result's middle three.
function auto convolved(auto x, auto weights, auto to, auto padding) {
    _axes.count(shape(x)[0] @ to);
    return _unchecked(_tiled)(x, weights, to, padding);
}
