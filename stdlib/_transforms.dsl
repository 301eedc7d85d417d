// Complex Fourier transforms of any length, which move their lines through the packs of
// `_butterflies`. Each multiplies its results by `scale`, and with `backward` its roots turn the
// other way. Not for programs.
import _axes;
import _butterflies;

const int _lanes = 16;

// The pack of a longer line does not stay in the cache.
const int _longest_row = 2048;
const int _longest_column = 8192;

function auto _directed(auto z, bool backward) = where(backward, _butterflies.conj(z), z);

// The backward transform is the forward one of the elements at 0, n - 1, n - 2 and so on.
function auto _places(int n, bool backward) {
    auto places = _butterflies.places(n);
    return [ _at(places, n - k if backward && k > 0 else k) | k in 0..<n ];
}

function int _packs(int lines, int lanes) = (lines + lanes - 1) / lanes;

// ---- Into packs and out of them ----

// The pack of the columns of `x[block]` from `first` on.
function auto _from_columns<E,b,n,w>(tensor<E>[b,n,w,2] x, int block, int first, auto places) {
    auto pack = full({n, 2, _lanes}, E(0));
    foreach (int k in 0..<n) {
        foreach (int lane in 0..<_lanes) {
            if (first + lane < w) {
                auto z = [x[block, k, first + lane, 0], x[block, k, first + lane, 1]];
                pack = _butterflies.with(pack, places[k], lane, z);
            }
        }
    }
    return pack;
}

// Adds `count` elements, from `k` on, of each of the pack's rows. A lane loads two as fast as one.
function auto _with_elements(auto old, auto rows, int first, int k, const int count, auto places) {
    auto pack = old;
    auto targets = [ places[k + i] | i in 0..<count ];
    foreach (int lane in 0..<shape(pack)[2]) {
        if (first + lane < shape(rows)[1]) {
            auto z = [ rows[0, first + lane, 2 * (k + i) + part] | i in 0..<count, part in 0..<2 ];
            foreach (int i in 0..<count) { pack = _butterflies.with(pack, targets[i], lane, z[i]); }
        }
    }
    return pack;
}

// Puts the lines of the pack into `old[block]`, from the row `first` on. They go four at a time,
// since a lane loads four neighbours as fast as one.
function auto _with_rows<E,n,lanes>(auto old, int block, int first, tensor<E>[n,2,lanes] pack,
                                    E scale) {
    const int height = min(lanes, 4);
    auto rows = old;
    auto parts = reshape(pack, {2 * n, lanes});
    foreach (int group in 0..<lanes / height) {
        foreach (int k in 0..<2 * n) {
            auto values = [ scale * _at(parts, k, height * group + i) | i in 0..<height ];
            foreach (int i in 0..<height) {
                int row = first + height * group + i;
                if (row < shape(rows)[1]) { rows[block, row, k] = values[i]; }
            }
        }
    }
    return rows;
}

// ---- Lengths with small factors ----

function tensor<E>[b,n,w,2] _of_columns<E,b,n,w>(tensor<E>[b,n,w,2] x, bool backward, E scale) {
    auto places = _places(n, backward);
    auto unity = _butterflies.roots(E, n, n);
    auto y = x;
    foreach (int block in 0..<b) {
        foreach (int number in 0..<_packs(w, _lanes)) {
            int first = number * _lanes;
            auto pack = _butterflies.transformed(_from_columns(y, block, first, places), unity);
            foreach (int k in 0..<n) {
                foreach (int lane in 0..<_lanes) {
                    if (first + lane < w) {
                        y[block, k, first + lane, 0] = scale * pack[k, 0, lane];
                        y[block, k, first + lane, 1] = scale * pack[k, 1, lane];
                    }
                }
            }
        }
    }
    return y;
}

function tensor<E>[b,n,2] _of_short_rows<E,b,n>(tensor<E>[b,n,2] x, bool backward, E scale) {
    const int lanes = 1 if _is_static(b) && b < 4 else _lanes;
    auto places = _places(n, backward);
    auto unity = _butterflies.roots(E, n, n);
    auto rows = reshape(x, {1, b, 2 * n});
    foreach (int number in 0..<_packs(b, lanes)) {
        int first = number * lanes;
        auto pack = full({n, 2, lanes}, E(0));
        foreach (int pair in 0..<n / 2) {
            pack = _with_elements(pack, rows, first, 2 * pair, 2, places);
        }
        if (n % 2 == 1) { pack = _with_elements(pack, rows, first, n - 1, 1, places); }
        rows = _with_rows(rows, 0, first, _butterflies.transformed(pack, unity), scale);
    }
    return reshape(rows, {b, n, 2});
}

function int _middle_divisor(int n) {
    int divisor = max(int(sqrt(float64(n))), 1);
    while (n % divisor != 0) { divisor -= 1; }
    return divisor;
}

// A row becomes a matrix. Its columns are transformed and turned, and become rows; the transforms
// of the new columns are then in order.
function tensor<E>[b,n,2] _of_long_rows<E,b,n>(tensor<E>[b,n,2] x, bool backward, E scale) {
    int h = _middle_divisor(n);
    int w = n / h;
    auto matrices = reshape(x, {b, h, w, 2});
    auto places = _places(h, backward);
    auto unity = _butterflies.roots(E, h, h);
    auto steps = _butterflies.roots(E, h * _lanes, n);
    auto fine = [ _directed(_at(steps, k * lane), backward) | k in 0..<h, lane in 0..<_lanes ];
    auto coarse = [ E(_directed(_butterflies.root(k * number * _lanes, n), backward))
                    | number in 0..<_packs(w, _lanes), k in 0..<h ];
    auto rows = full({b, w, 2 * h}, E(0));
    foreach (int block in 0..<b) {
        foreach (int number in 0..<_packs(w, _lanes)) {
            int first = number * _lanes;
            auto pack = _from_columns(matrices, block, first, places);
            pack = _butterflies.transformed(pack, unity);
            foreach (int k in 0..<h) {
                foreach (int lane in 0..<_lanes) {
                    auto turn = _butterflies.times(coarse[number, k], fine[k, lane]);
                    auto z = _butterflies.times(_butterflies.get(pack, k, lane), turn);
                    pack = _butterflies.with(pack, k, lane, z);
                }
            }
            rows = _with_rows(rows, block, first, pack, E(1));
        }
    }
    return reshape(_of_columns(reshape(rows, {b, w, h, 2}), backward, scale), {b, n, 2});
}

// A few rows would leave most lanes idle, unless they are cut up.
function tensor<E>[b,n,2] _by_factors<E,b,n>(tensor<E>[b,n,2] x, bool backward, E scale) =
    _of_long_rows(x, backward, scale) if n > _longest_row || n >= 64 && b < 8
    else _of_short_rows(x, backward, scale);

// ---- Any length ----

// The least power of two times 2, 3 or 5 that is `n` or more.
function int _quick_length(int64 n) {
    int64 eighth = 1;
    while (8 * eighth < n) { eighth *= 2; }
    return _axes.extent(eighth * (5 if 5 * eighth >= n else 6 if 6 * eighth >= n else 8));
}

// A length with a large factor takes Bluestein's form: a convolution with a chirp, by two longer
// transforms. Both ways share one loop, so that a run-time length needs the code only once.
function tensor<E>[b,n,2] _of_rows<E,b,n>(tensor<E>[b,n,2] x, bool backward, E scale) {
    bool direct = _size(_butterflies.greatest_factor(n)) <= _butterflies.greatest_radix;
    int m = n if direct else _quick_length(2 * int64(n) - 1);
    int64 period = 2 * int64(n);
    auto chirp = [ E(_directed(_butterflies.root(int64(k) * k % period, period), backward))
                   | k in 0..<(0 if direct else n) ];
    // The filter goes along as one more row.
    auto padded = function(int r, int k) =
        _butterflies.times(_at(x, r, k), _at(chirp, k)) if r < b && k < n
        else _butterflies.conj(_at(chirp, min(k, m - k))) if r == b && min(k, m - k) < n
        else [E(0), E(0)];
    auto y = x if direct else [ padded(r, k) | r in 0..<b + int(!direct), k in 0..<m ];
    foreach (int step in 0..int(!direct)) {
        if (!direct) {
            if (step == 1) {
                y = [ _butterflies.conj(_butterflies.times(y[r, k], y[b, k]))
                      | r in 0..<shape(y)[0], k in 0..<shape(y)[1] ];
            }
        }
        y = _unchecked(_by_factors)(y, backward && direct, scale if direct else E(1));
    }
    if (direct) { return y; }
    return [ scale / E(m) * _butterflies.times(_butterflies.conj(_at(y, r, k)), _at(chirp, k))
             | r in 0..<b, k in 0..<n ];
}

// The transforms along the second axis.
function tensor<E>[b,n,w,2] along<E,b,n,w>(tensor<E>[b,n,w,2] x, bool backward, E scale) {
    if (_is_static(w) && w == 1) {
        return reshape(_of_rows(reshape(x, {b, n, 2}), backward, scale), {b, n, w, 2});
    }
    if (w >= _lanes / 2 && n <= _longest_column &&
        _size(_butterflies.greatest_factor(n)) <= _butterflies.greatest_radix) {
        return _unchecked(_of_columns)(x, backward, scale);
    }
    auto rows = reshape(transpose(x, {0, 2, 1, 3}), {_axes.count({b, w}), n, 2});
    return transpose(reshape(_of_rows(rows, backward, scale), {b, w, n, 2}), {0, 2, 1, 3});
}
