// The least or greatest value within a ball. The ball is a bundle of chords along the rows, and each
// length of chord is a filter of its own that grows from the one before. Not for programs.
import _voxels;

function auto _within<E,n,h,w>(tensor<E>[n,h,w] x, tensor<float64>[3] steps, float64 radius, auto pick) {
    auto reach = min(int(radius / steps), max(to_tensor({n, h, w}) - 1, 0));
    // The half length of the chord that lies `k` slices and `j` rows from the centre, or -1.
    auto half = function(int k, int j) {
        float64 left = radius * radius - (k * steps[0])^2 - (j * steps[1])^2;
        return -1 if left < 0 else min(int(sqrt(left) / steps[2]), reach[2]);
    };
    auto columns = _voxels.mirror_table(w, reach[2], reach[2]);
    auto padded = [ x[k, j, i] | k in 0..<n, j in 0..<h, i in columns ];
    auto chords = x;
    auto best = x;
    foreach (int length_ in 0..reach[2]) {
        chords = [ pick(chords[k, j, i], pick(padded[k, j, i + reach[2] - length_], padded[k, j, i + reach[2] + length_]))
                   | k in 0..<n, j in 0..<h, i in 0..<w ];
        auto bundle = { {k, j} | k in -reach[0]..reach[0], j in -reach[1]..reach[1], half(k, j) == length_ };
        foreach (int k in 0..<n) {
            foreach (auto chord in bundle) {
                // A mirrored sample is never nearer than its original, so it adds nothing.
                if (0 <= k + chord[0] && k + chord[0] < n) {
                    foreach (int j in max(-chord[1], 0)..<min(h - chord[1], h)) {
                        foreach (int i in 0..<w) {
                            best[k, j, i] = pick(best[k, j, i], chords[k + chord[0], j + chord[1], i]);
                        }
                    }
                }
            }
        }
    }
    return best;
}

// `pick` gives the better of two values.
function auto within(auto x, auto steps, float64 radius, auto pick) = _unchecked(_within)(x, steps, radius, pick);
