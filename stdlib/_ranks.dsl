// The values at several ranks of a long vector. Counting finds the narrow bins in which they lie, so that only
// those need sorting. Not for programs.
import _keys;
import arrays;

// One more holds the NaNs.
const int _bins = 16384;
// So many values choose the bins. The first and the last bin take what lies beyond them.
const int _samples = 4096;
// The bins of so many values are worked out together, and stay in the cache.
const int _piece = 2048;

function auto _at_ranks<E,n,m>(tensor<E>[n] values, tensor<int>[m] ranks) {
    auto key = function(int i) = _keys.of(values[i], false);
    const auto K = type_of(key(0));
    const auto U = uint64 if K == int64 else uint32;
    auto sample = [ key(int(int64(k) * n / min(n, _samples))) | k in 0..<min(n, _samples) ];
    K least = min(sample);
    K greatest = max(sample);
    U shift = 0;
    while (shift_right(U(greatest) - U(least), shift) >= _bins) { shift += 1; }
    auto bin = function(int i) = where(values[i] != values[i], _bins,
                                       int(shift_right(U(min(max(key(i), least), greatest)) - U(least), shift)));
    auto length_of = function(int piece) = min(_piece, n - piece * _piece);
    auto bins = full({_piece}, 0);
    int pieces = (n - 1) / _piece + 1;

    // Two tallies, so that a run of equal values does not wait for one counter.
    auto counts = full({_bins + 1, 2}, 0);
    foreach (int piece in 0..<pieces) {
        foreach (int i in 0..<length_of(piece)) { bins[i] = bin(piece * _piece + i); }
        foreach (int i in 0..<length_of(piece)) { counts[bins[i], bit_and(i, 1)] += 1; }
    }
    auto sizes = counts[:, 0] + counts[:, 1];
    auto ends = arrays.cumsum(sizes);
    auto chosen = [ sum(ends <= rank) | rank in ranks ];
    auto is_wanted = full({_bins + 1}, uint8(0));
    foreach (int wanted in chosen) { is_wanted[wanted] = 1; }
    auto kept = arrays.cumsum(sizes * int(is_wanted));

    auto keys = full({kept[_bins]}, K(0));
    int found = 0;
    foreach (int piece in 0..<pieces) {
        foreach (int i in 0..<length_of(piece)) { bins[i] = bin(piece * _piece + i); }
        foreach (int i in 0..<length_of(piece)) {
            if (is_wanted[bins[i]] == 1) {
                keys[found] = key(piece * _piece + i);
                found += 1;
            }
        }
    }
    auto sorted = _sort(keys);
    return ([ _keys.number(sorted[kept[chosen[k]] - (ends[chosen[k]] - ranks[k])], E, false) | k in 0..<m ],
            sizes[_bins] > 0);
}

// The ranks count from 0, and there must be values that have them. Also tells whether any value is NaN.
function auto at_ranks(auto values, auto ranks) = _unchecked(_at_ranks)(stop_gradient(values), ranks);
