// The mutual information of pairs of values from 0 to 1, and its derivative. Not for programs.
//
// Pairs are counted in a fine table, at one addition each. Parzen's windows are then applied to the
// table, not to each pair.

const int _fine = 64;
const int _bins = 32;

// The row of the table for a value of the fixed image. A last, spare row takes what does not count.
function int32 row(real value, bool counts) =
    where(counts, min(max(int32(value * _fine), 0), _fine - 1), _fine);

function real _column(real value) = min(max(value, 0), 0.99999) * (_fine - 1);
function int32 _cell(int32 row, real value) = row * _fine + int32(_column(value));

// How each fine bin is shared among the others. Fewer pairs need wider windows.
function tensor[_fine,_bins] windows(real pairs) {
    real width = max(0.6, 4 * max(pairs, 1)^(-1.0 / 6));
    auto bells = [ exp(-min(0.5 * (((i + 0.5) * _bins / _fine - 0.5 - j) / width)^2, 15))
                   | i in 0..<_fine, j in 0..<_bins ];
    return bells / sum(bells, axis=1, keepdims=true);
}

// Gives the information, and a table of its derivatives for `slope`.
function auto measure<n>(tensor<int32>[n] rows, tensor[n] values, tensor[_fine,_bins] windows) {
    auto tallies = scatter_add(full({(_fine + 1) * _fine, 2}, float64(0)),
                               [ _cell(rows[i], values[i]) | i in 0..<n ],
                               [ float64([1, _column(value) - floor(_column(value))]) | value in values ]);
    // A pair is shared between the two columns beside its value.
    auto counts = [ real(_at(tallies, k, 0) - _at(tallies, k, 1) + _at(tallies, max(k - 1, 0), 1) * int(k > 0))
                    | k in 0..<_fine * _fine ];
    real total = max(sum(counts), 1);
    auto joint = transpose(windows) • reshape(counts, {_fine, _fine}) • windows / total + 1e-12;
    auto surprise = log(joint / (sum(joint, axis=1, keepdims=true) * sum(joint, axis=0)));
    auto worth = windows • surprise • transpose(windows);
    auto slopes = [ (_at(worth, min(i, _fine - 1), min(j + 1, _fine - 1)) - _at(worth, min(i, _fine - 1), j)) *
                    (int(i < _fine) * (_fine - 1) / total) | i in 0.._fine, j in 0..<_fine ];
    return (sum(joint * surprise), reshape(slopes, {-1}));
}

// The derivative of the information by the second value of one pair.
function real slope(auto slopes, int32 row, real value) = _at(slopes, _cell(row, value));
