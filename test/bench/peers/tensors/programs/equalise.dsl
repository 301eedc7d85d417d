// Histogram equalisation of a million samples from 0 to 1.

import arrays;

export function tensor[1000000] equalise(tensor[1000000] x) {
    auto bins = int(x * 256);
    return (arrays.cumsum(arrays.bincount(bins, 256)) / 1e6)[bins];
}
