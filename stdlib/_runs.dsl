// A volume as runs of equal samples along its rows, and the connected parts of a mask. A mask has far
// fewer runs than samples. Not for programs.
import _axes;
import arrays;

// Row `r` has the runs from `first[r]` to before `first[r + 1]`, each from `starts` to before `ends`.
struct Runs { tensor<int>[?] first; tensor<int>[?] starts; tensor<int>[?] ends; }

function Runs _of_rows<E,m,w>(tensor<E>[m,w] rows) {
    auto opens = function(E before, E here) = bit_and(int(here != before), int(here != E(0)));
    auto counts = [ int(rows[r, 0] != E(0)) + sum{ opens(rows[r, i], rows[r, i + 1]) | i in 0..<w - 1 }
                    if w > 0 else 0 | r in 0..<m ];
    auto first = concat(full({1}, 0), arrays.cumsum(counts));
    auto starts = full({first[m] + 1}, 0);
    auto ends = full({first[m] + 1}, 0);
    foreach (int r in 0..<m) {
        int opened = first[r];
        int closed = opened;
        E before = E(0);
        int i = 0;
        // Writing at every sample costs less than a branch that cannot be predicted.
        while (closed < first[r + 1] && i < w) {
            E here = rows[r, i];
            starts[opened] = i;
            ends[closed] = i;
            opened += opens(before, here);
            closed += opens(here, before);
            before = here;
            i += 1;
        }
        ends[closed] = w;
    }
    return Runs(first, starts[0..<first[m]], ends[0..<first[m]]);
}

// Those of the samples that are not 0.
function Runs of<E,n,h,w>(tensor<E>[n,h,w] x) = _unchecked(_of_rows)(reshape(x, {_axes.count({n, h}), w}));

function auto _painted<E>(Runs runs, tensor<E>[?] values, int m, int w, E background) {
    auto row = function(int r) {
        auto line = full({w}, background);
        foreach (int run in runs.first[r]..<runs.first[r + 1]) {
            E value = values[run];
            foreach (int i in runs.starts[run]..<runs.ends[run]) { line[i] = value; }
        }
        return line;
    };
    return [ row(r) | r in 0..<m ];
}

// The rows of `w` samples, with a value for each run.
function auto painted(Runs runs, auto values, int w, auto background) =
    _unchecked(_painted)(runs, values, length(runs.first) - 1, w, element_type(values)(background));

// Joins the runs of two rows that overlap, or with a `slack` of 1 that touch at a corner. A run's parent
// is never a later one, so the root of a part is its first run.
function auto _joined(auto old, Runs runs, int row, int other, int slack) {
    auto parents = old;
    int a = runs.first[row];
    int b = runs.first[other];
    while (a < runs.first[row + 1] && b < runs.first[other + 1]) {
        if (runs.starts[a] < runs.ends[b] + slack && runs.starts[b] < runs.ends[a] + slack) {
            // Rem's method, which shortens both paths as it climbs them.
            int p = a;
            int q = b;
            while (parents[p] != parents[q]) {
                if (parents[p] < parents[q]) { (p, q) = (q, p); }
                int next = parents[p];
                parents[p] = parents[q];
                p = next;
            }
        }
        int ends_first = int(runs.ends[a] < runs.ends[b]);
        a += ends_first;
        b += 1 - ends_first;
    }
    return parents;
}

function auto _parts(Runs runs, int n, int h, int connectivity) {
    auto parents = [ run | run in 0..<length(runs.starts) ];
    foreach (int k in 0..<n) {
        foreach (int j in 0..<h) {
            // The row before, and the three of the slice before.
            foreach (int side in 0..<4) {
                int back = int(side > 0);
                int across = -1 if side == 0 else side - 2;
                int spare = connectivity - back - abs(across);
                if (spare >= 0 && k >= back && 0 <= j + across && j + across < h) {
                    parents = _joined(parents, runs, k * h + j, (k - back) * h + j + across, min(spare, 1));
                }
            }
        }
    }
    int count = 0;
    foreach (int run in 0..<length(parents)) {
        int parent = parents[run];
        parents[run] = count if parent == run else parents[parent];
        count += int(parent == run);
    }
    return (parents, count);
}

// The connected part of each run, numbered from 0 in the order first met, and the number of parts.
// Neighbours differ by a step along at most `connectivity` axes.
function auto parts(Runs runs, int n, int h, int connectivity) = _unchecked(_parts)(runs, n, h, connectivity);

function tensor<int>[?] _rows(Runs runs) {
    auto numbers = zeros_like(runs.starts);
    foreach (int r in 0..<length(runs.first) - 1) {
        foreach (int run in runs.first[r]..<runs.first[r + 1]) { numbers[run] = r; }
    }
    return numbers;
}

// The row of each run.
function auto rows(Runs runs) = _unchecked(_rows)(runs);
