// The values at several ranks of a long vector. Counting finds the narrow bins in which they lie, so that only
// those need sorting. Not for programs.
import _keys;
import arrays;

const int _bins = 16384;

function auto _at_ranks<E,n,m>(tensor<E>[n] values, tensor<int>[m] ranks) {
    auto key = function(int i) = _keys.of(values[i], false);
    const auto K = type_of(key(0));
    const auto U = uint64 if K == int64 else uint32;
    K least = min{ key(i) | i in 0..<n };
    U span = U(max{ key(i) | i in 0..<n }) - U(least);
    U shift = 0;
    while (shift_right(span, shift) >= _bins) { shift += 1; }
    auto bins = [ uint16(shift_right(U(key(i)) - U(least), shift)) | i in 0..<n ];

    // Two tallies, so that a run of equal values does not wait for one counter.
    auto counts = full({_bins, 2}, 0);
    foreach (int i in 0..<n) { counts[bins[i], bit_and(i, 1)] += 1; }
    auto ends = arrays.cumsum(counts[:, 0] + counts[:, 1]);
    auto chosen = [ sum(ends <= rank) | rank in ranks ];
    auto is_wanted = full({_bins}, uint8(0));
    foreach (int bin in chosen) { is_wanted[bin] = 1; }
    auto kept = arrays.cumsum((counts[:, 0] + counts[:, 1]) * int(is_wanted));

    auto keys = full({kept[_bins - 1]}, K(0));
    int found = 0;
    foreach (int i in 0..<n) {
        if (is_wanted[bins[i]] == 1) {
            keys[found] = key(i);
            found += 1;
        }
    }
    auto sorted = _sort(keys);
    return [ _keys.number(sorted[kept[chosen[k]] - (ends[chosen[k]] - ranks[k])], E, false) | k in 0..<m ];
}

// The ranks count from 0, and there must be values that have them.
function auto at_ranks(auto values, auto ranks) = _unchecked(_at_ranks)(stop_gradient(values), ranks);
