// Squared distances to the nearest false sample of a volume, one axis after another. Not for programs.
import _axes;

// ---- Exact, in linear time ----

// The steps to the nearest false sample along the first axis.
function auto _along_first<n,m>(tensor<bool>[n,m] mask) {
    auto gaps = full({n, m}, float32(inf));
    foreach (int k in 0..<n) {
        foreach (int i in 0..<m) { gaps[k, i] = where(mask[k, i], gaps[max(k - 1, 0), i] + 1, 0); }
    }
    foreach (int back in 2..n) {
        foreach (int i in 0..<m) { gaps[n - back, i] = min(gaps[n - back, i], gaps[n - back + 1, i] + 1); }
    }
    return gaps;
}

// For each row, the least of `heights[j, p] + (step * (i - p))²`, by the lower envelope of those parabolas
// (Felzenszwalb and Huttenlocher). A height of 0 hides all beyond it, so each stretch between two is apart.
function auto _enveloped<h,w>(tensor<float64>[h,w] heights, float64 step) {
    auto least = heights;
    float64 square = step * step;
    auto places = full({w + 1}, float64(0));
    auto levels = full({w + 1}, float64(0)); // of each parabola at 0
    foreach (int j in 0..<h) {
        int i = 0;
        while (i < w) {
            while (i < w && least[j, i] == 0) { i += 1; }
            int from = max(i - 1, 0);
            int kept = 0;
            i = from if i < w else w;
            while (i < w) {
                float64 height = least[j, i];
                float64 place = i;
                float64 level = height + square * place * place;
                if (height < inf) {
                    while (kept > 1 && (level - levels[kept - 1]) * (places[kept - 1] - places[kept - 2]) <=
                                       (levels[kept - 1] - levels[kept - 2]) * (place - places[kept - 1])) {
                        kept -= 1;
                    }
                    places[kept] = place;
                    levels[kept] = level;
                    kept += 1;
                }
                if (height == 0 && i > from) { break; }
                i += 1;
            }
            int best = 0;
            foreach (int at in from..<(i if kept > 0 else from)) {
                float64 slope = 2 * square * at;
                while (best + 1 < kept &&
                       levels[best + 1] - levels[best] < slope * (places[best + 1] - places[best])) {
                    best += 1;
                }
                float64 place = places[best];
                least[j, at] = (levels[best] - square * place * place) + square * (at - place) * (at - place);
            }
        }
    }
    return least;
}

function auto _exact<n,h,w>(tensor<bool>[n,h,w] mask, tensor<float64>[3] steps, auto finish) {
    if (_is_static(n) && n == 1) {
        auto gaps = _along_first(mask[0]);
        return [finish(_enveloped((steps[1] * gaps) * (steps[1] * gaps), steps[2]))];
    } else {
        auto gaps = reshape(_along_first(reshape(mask, {n, _axes.count({h, w})})), {n, h, w});
        auto plane = function(int k) {
            auto columns = [ (steps[0] * gaps[k, j, i]) * (steps[0] * gaps[k, j, i]) | i in 0..<w, j in 0..<h ];
            return finish(_enveloped(transpose(_enveloped(columns, steps[1])), steps[2]));
        };
        return [ plane(k) | k in 0..<n ];
    }
}

// `finish` takes each plane of squares, which are infinite if nothing is false.
function auto exact(auto mask, auto steps, auto finish) = _unchecked(_exact)(mask, steps, finish);

// ---- Within a few steps, in SIMD lanes ----

function auto _squares(float64 step, int reach) = [ float32((step * (t - reach))^2) | t in 0..2 * reach ];

function auto _near<n,h,w>(tensor<bool>[n,h,w] mask, tensor<float64>[3] steps, tensor<int>[3] reach,
                           auto finish) {
    auto (deep, down, across) = (_squares(steps[0], reach[0]), _squares(steps[1], reach[1]),
                                 _squares(steps[2], reach[2]));
    auto planes = reshape(mask, {n, h * w});
    int wide = w + 2 * reach[2];
    auto plane = function(int k) {
        auto first = [ -_max_of_numbers(-[ where(planes[t, i], inf, deep[t - k + reach[0]])
                                         | t in max(k - reach[0], 0)..<min(k + reach[0] + 1, n) ])
                       | i in 0..<h * w ];
        auto second = full({h, wide}, float32(inf));
        foreach (int j in 0..<h) {
            foreach (int i in 0..<w) {
                second[j, reach[2] + i] = -_max_of_numbers(-
                    [ first[t * w + i] + down[t - j + reach[1]]
                      | t in max(j - reach[1], 0)..<min(j + reach[1] + 1, h) ]);
            }
        }
        return [ finish(-_max_of_numbers(-[ second[j, i + t] + across[t] | t in 0..2 * reach[2] ]))
                 | j in 0..<h, i in 0..<w ];
    };
    return [ plane(k) | k in 0..<n ];
}

// Beyond this many steps in all, the exact method is quicker.
const int _farthest = 64;

// Whether each sample has a false one within `radius`.
function auto is_near<n,h,w>(tensor<bool>[n,h,w] mask, tensor<float64>[3] steps, float64 radius) {
    auto reach = min(int(radius / steps), to_tensor({n, h, w}));
    if (sum(float64(reach)) > _farthest) {
        return reshape(exact(mask, steps, function(auto squares) = squares <= radius * radius), {n, h, w});
    }
    _axes.count({h, w + 2 * _farthest});
    return _unchecked(_near)(mask, steps, reach, function(float32 square) = square <= float32(radius * radius));
}
