// Householder's reflections I - τ v vᵀ. Row k of `vectors` holds the k-th v, which is zero before
// place k, and `taus` holds each τ. None of this is to be differentiated.
import _floats;
import _matrices;

// A constant column gives a sum of equal terms, whose error grows with their number rather than its root.
// So sums down a column go in runs, which are added in 64 bits.
const int _longest_run = 128;

// Replaces a row, from `first` on, by the vector of the reflection that clears it after place `k`.
// It also gives what the reflection leaves at `k`, with LAPACK's sign, and τ.
function auto reflector<E,count,n>(tensor<E>[count,n] start, int row, int first, int k) {
    auto lines = start;
    E unit = _floats.power_within(_max_of_numbers{ |lines[row, i]| | i in k..<n });
    E scale = 1 / unit;
    E head = lines[row, min(k, n - 1)] * scale;
    E tail = sum{ (lines[row, i] * scale)^2 | i in k + 1..<n };
    bool is_clear = tail < _floats.least_normal(E);
    E length = sqrt(head * head + tail);
    E left = where(is_clear, head, where(head < 0, length, -length));
    E gain = where(is_clear, 0, 1 / (head - left));
    foreach (int i in first..<n) { lines[row, i] = where(i > k, lines[row, i] * scale * gain, E(i == k)); }
    return (lines, left * unit, where(is_clear, 0, (left - head) / left));
}

function auto _one_by_one<E,m,n>(
    tensor<E>[m,n] start, auto vectors, auto taus, int first, int count, int from, const bool backward
) {
    auto x = start;
    foreach (int step in 0..<count) {
        int k = first + (count - 1 - step if backward else step);
        foreach (int j in from..<n) {
            E share = taus[k] * sum{ _times(vectors[k, i], x[i, j]) | i in k..<m };
            foreach (int i in k..<m) { x[i, j] -= _fused(share, vectors[k, i]); }
        }
    }
    return x;
}

// The reflections' shares of each column come from one product, and are corrected for the overlaps of
// their vectors. A second product takes them away.
function auto _together<E,m,n>(
    tensor<E>[m,n] start, auto vectors, auto taus, int first, int count, int from, const bool backward
) {
    auto x = start;
    auto overlaps = full({_matrices.block, _matrices.block}, float64(0));
    auto totals = full({_matrices.block, n}, float64(0));
    auto shares = full({_matrices.block, n}, E(0));
    foreach (int run in 0..<_matrices.blocks(m - first, _longest_run)) {
        int top = first + run * _longest_run;
        int height = min(_longest_run, m - top);
        foreach (int c in 0..<count) {
            foreach (int p in 0..<count) {
                overlaps[c, p] += sum{ _times(vectors[first + c, top + i], vectors[first + p, top + i]) | i in 0..<height };
            }
        }
        foreach (int c in 0..<count) {
            foreach (int j in from..<n) {
                totals[c, j] += sum{ _times(vectors[first + c, top + i], x[top + i, j]) | i in 0..<height };
            }
        }
    }
    foreach (int step in 0..<count) {
        int c = count - 1 - step if backward else step;
        int near = c + 1 if backward else 0;
        foreach (int j in from..<n) {
            E taken = sum{ _times(E(overlaps[c, near + p]), shares[near + p, j]) | p in 0..<step };
            shares[c, j] = taus[first + c] * (E(totals[c, j]) - taken);
        }
    }
    foreach (int i in first..<m) {
        foreach (int j in from..<n) {
            x[i, j] -= sum{ _times(vectors[first + c, i], shares[c, j]) | c in 0..<count };
        }
    }
    return x;
}

// Applies up to a block of reflections to the columns of `x`, starting at column `from`.
function auto applied<E,m,n>(
    tensor<E>[m,n] x, auto vectors, auto taus, int first, int count, int from, const bool backward
) {
    if (_matrices.is_within(m, _matrices.block) || _matrices.is_within(n, 4)) {
        return _one_by_one(x, vectors, taus, first, count, from, backward);
    }
    return _together(x, vectors, taus, first, count, from, backward) if from < n else x;
}

function auto _product(auto vectors, auto taus, auto start, const bool turned, const bool is_upper) {
    auto x = start;
    int blocks = _matrices.blocks(length(taus));
    foreach (int number in 0..<blocks) {
        int first = (number if turned else blocks - 1 - number) * _matrices.block;
        int count = min(_matrices.block, length(taus) - first);
        x = applied(x, vectors, taus, first, count, first if is_upper else 0, backward=!turned);
    }
    return x;
}

// Q x, or if `turned` Qᵀ x, where Q is the product of all the reflections.
function auto times(auto vectors, auto taus, auto x, const bool turned = false) =
    _unchecked(_product)(vectors, taus, x, turned, is_upper=false);

// The first columns of Q, as many as `like` has.
function auto columns(auto vectors, auto taus, auto like) =
    _unchecked(_product)(vectors, taus, _matrices.eye(like), turned=false, is_upper=true);
