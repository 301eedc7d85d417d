// Medians of windows in a volume. A window that holds a NaN gives NaN. Not for programs.
import _axes;
import _separable;
import _voxels;
import sorting;

// ---- Small windows: a selection network, with a window in each lane ----
// A step `{a, b, shift}` copies row `a` to row `b` from `shift` lanes further on. If `shift` is
// `_exchange` it puts the two rows in order instead.

const int _exchange = -1;

// Batcher's odd-even merges of sorted runs of length `run`, among the wires `from..<to`. The other
// wires stand for infinities, which never move.
function int[3][] _merges(int run, int from, int to) {
    int[3][] steps = {};
    int gap = run;
    while (gap > 0) {
        foreach (int a in from..<to - gap) {
            if (a / gap % 2 == int(gap < run) && a / (2 * run) == (a + gap) / (2 * run)) {
                steps = steps @ {a - from, a + gap - from, _exchange};
            }
        }
        gap /= 2;
    }
    return steps;
}

// Merges the first `held` rows with a shifted copy of `count` rows from `source` on.
function int[3][] _joined(int held, int source, int count, int shift) {
    int run = 1;
    while (run < held) { run *= 2; }
    return { {source + i, held + i, shift} | i in 0..<count } @ _merges(run, run - held, run + count);
}

function int[3][] _leading_to(int result, int[3][] steps, int rows) {
    auto is_needed = [ row == result | row in 0..<rows ];
    int[3][] kept = {};
    foreach (int back in 1..length(steps)) {
        auto step = steps[length(steps) - back];
        if (is_needed[step[1]] || step[2] == _exchange && is_needed[step[0]]) {
            is_needed[step[1]] = step[2] == _exchange;
            is_needed[step[0]] = true;
            kept = kept @ step;
        }
    }
    return { kept[length(kept) - back] | back in 1..length(kept) };
}

// The first rows hold a column of the window. It is sorted once for all the windows that share it,
// and so is each merged run of columns, whose width grows by the binary digits of `width`.
function int[3][] _network(int column, int width) {
    int count = column * width;
    int[3][] steps = {};
    int run = 1;
    while (run < column) {
        steps = steps @ _merges(run, 0, column);
        run *= 2;
    }
    steps = steps @ { {i, count + i, 0} | i in 0..<column };
    int merged = 1;
    while (merged < width) {
        int goal = width;
        while (goal / 2 > merged) { goal /= 2; }
        foreach (int part in 0..goal % 2) {
            int more = merged if part == 0 else 1;
            steps = steps @ _joined(merged * column, part * count, more * column, merged);
            merged += more;
        }
    }
    return _leading_to(count / 2, steps, count + column);
}

// The medians of the windows that start at `first` and at the `lanes - width` places after it.
function auto _selected(auto flat, int first, auto offsets, auto steps, const int width,
                        const int lanes) {
    const int column = length(offsets);
    auto rows = full({column * (width + 1), lanes + 16}, element_type(flat)(0));
    auto has_nan = full({lanes}, 0);
    foreach (int row in 0..<column) {
        int from = first + offsets[row];
        foreach (int lane in 0..<lanes) {
            auto value = flat[from + lane];
            rows[row, lane] = value;
            has_nan[lane] += int(value != value);
        }
    }
    foreach (auto step in steps) {
        if (step[2] == _exchange) {
            foreach (int lane in 0..<lanes) {
                auto (a, b) = (rows[step[0], lane], rows[step[1], lane]);
                rows[step[0], lane] = min(a, b);
                rows[step[1], lane] = max(b, a);
            }
        } else {
            auto shifted = [ rows[step[0], lane + step[2]] | lane in 0..<lanes ];
            foreach (int lane in 0..<lanes) { rows[step[1], lane] = shifted[lane]; }
        }
    }
    auto median = function(int lane) = rows[column * width / 2, lane];
    if (!is_float(flat)) { return [ median(lane) | lane in 0..lanes - width ]; }
    else {
        return [ where(sum{ has_nan[lane + i] | i in 0..<width } > 0, nan, median(lane))
                 | lane in 0..lanes - width ];
    }
}

// The lanes run on from one row into the next, so short rows waste none.
function auto _by_network<E,a,b,c>(tensor<E>[a,b,c] padded, auto sizes, const auto window) {
    const int lanes = 64;
    const int each = lanes - window[2] + 1;
    auto flat = _axes.flat(padded);
    auto offsets = [ (p * b + q) * c | p in 0..<window[0], q in 0..<window[1] ];
    auto columns = reshape(offsets, {window[0] * window[1]});
    auto steps = _network(window[0] * window[1], window[2]);
    int blocks = (sizes[1] * c + each - 1) / each;
    auto medians = [ _selected(flat, k * b * c + block * each, columns, steps, window[2], lanes)
                     | k in 0..<sizes[0], block in 0..<blocks ];
    auto planes = reshape(medians, {sizes[0], blocks * each});
    return [ planes[k, j * c + i] | k in 0..<sizes[0], j in 0..<sizes[1], i in 0..<sizes[2] ];
}

// ---- Large windows: a histogram of ranks, which only the window's faces change ----

const int _bin = 32;

// The places in a tile of the medians along row `j` of plane `k`, or of a NaN where there is one.
// `ranks` has the fastest axis first, so that a face lies together.
function auto _along_row<a,b,c>(tensor<int>[c,a,b] ranks, auto order, int numbers, int k, int j,
                                const auto window) {
    const int middle = window[0] * window[1] * window[2] / 2;
    auto counts = full({a * b * c / _bin + 1}, 0);
    auto is_held = full({a * b * c + _bin}, uint8(0));
    auto places = full({c - window[2] + 1}, 0);
    int bin = 0;
    int below = 0;
    int nans = 0;
    foreach (int i in 0..<c) {
        foreach (int leaving in 0..int(i >= window[2])) {
            int change = 1 - 2 * leaving;
            foreach (int p in 0..<window[0]) {
                foreach (int q in 0..<window[1]) {
                    int rank = ranks[i - leaving * window[2], k + p, j + q];
                    is_held[rank] = uint8(1 - leaving);
                    counts[shift_right(rank, 5)] += change;
                    below += where(rank < bin * _bin, change, 0);
                    nans += where(rank >= numbers, change, 0);
                }
            }
        }
        if (i >= window[2] - 1) {
            while (below > middle) { bin -= 1; below -= counts[bin]; }
            while (below + counts[bin] <= middle) { below += counts[bin]; bin += 1; }
            int rank = bin * _bin;
            int seen = below + is_held[rank];
            while (seen <= middle) { rank += 1; seen += is_held[rank]; }
            places[i - window[2] + 1] = order[a * b * c - 1 if nans > 0 else rank];
        }
    }
    return places;
}

function auto _of_tile<E,c,a,b>(tensor<E>[c,a,b] tile, const auto window) {
    auto values = _axes.flat(tile);
    auto order = sorting.argsort(stop_gradient(values));
    auto ranks = full({c * a * b}, 0);
    foreach (int rank in 0..<c * a * b) { ranks[order[rank]] = rank; }
    int numbers = sum(values == values);
    auto places = [ _along_row(reshape(ranks, {c, a, b}), order, numbers, k, j, window)
                    | k in 0..a - window[0], j in 0..b - window[1] ];
    return tabulate(shape(places), function(auto at) = values[places[at]]);
}

// The sizes of the part of the result for which samples are ranked together.
function auto _tile_for(auto sizes, const auto window) =
    { min(sizes[a], 8 * window[a] if a == 2 else window[a]) | a in 0..<3 };

function auto _by_ranks<E,a,b,c>(tensor<E>[a,b,c] padded, auto sizes, const auto window) {
    auto tile = _size(_tile_for(sizes, window));
    auto whole = _size(tile + window - 1);
    auto tiles = _size((sizes + tile - 1) / max(tile, 1));
    // The last tile of an axis overlaps the one before it.
    auto first_of = function(int axis, int number) = min(number * tile[axis], sizes[axis] - tile[axis]);
    auto part = function(int z, int y, int x) =
        [ padded[z + k, y + j, x + i] | i in 0..<whole[2], k in 0..<whole[0], j in 0..<whole[1] ];
    auto medians = [ _of_tile(part(first_of(0, p), first_of(1, q), first_of(2, r)), window)
                     | p in 0..<tiles[0], q in 0..<tiles[1], r in 0..<tiles[2] ];
    return tabulate(sizes, function(auto at) =
        medians[at / tile, { at[axis] - first_of(axis, at[axis] / tile[axis]) | axis in 0..<3 }]);
}

// ---- The choice ----

// A network grows as n log² n with the samples of a window, and ranks only with its face.
const int _largest_network = 400;

// The last `d` axes are those of the image.
function auto of<E,n,h,w>(tensor<E>[n,h,w] x, const int reach, const int d) {
    const auto margins = { reach if a >= 3 - d else 0 | a in 0..<3 };
    const auto window = 2 * margins + 1;
    if (reach == 0) { return x; }
    else if (E == bool) { return 2 * _separable.box_mean(reshape(real(x), {n, h, w, 1}), reach)[:, :, :, 0] > 1; }
    else {
        if (min({n, h, w}) == 0) { return x; }
        if (product(window) <= _largest_network && reach <= 12) {
            // The last lanes read on into more rows.
            auto padded = _voxels.padded(x, margins, {margins[0], margins[1] + 64 / (w + 2 * reach) + 1, reach});
            return reshape(_unchecked(_by_network)(padded, {n, h, w}, window), {n, h, w});
        } else {
            return reshape(_by_ranks(_voxels.padded(x, margins, margins), {n, h, w}, window), {n, h, w});
        }
    }
}
