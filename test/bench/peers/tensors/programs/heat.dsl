// Ten explicit steps of the heat equation on a periodic 96 x 96 x 96 grid.

import arrays;

export function tensor[96,96,96] heat(tensor[96,96,96] initial) {
    auto u = initial;
    foreach (int step in 0..<10) {
        auto around = arrays.roll(u, 1, 0) + arrays.roll(u, -1, 0) + arrays.roll(u, 1, 1) +
                      arrays.roll(u, -1, 1) + arrays.roll(u, 1, 2) + arrays.roll(u, -1, 2);
        u += 0.1 * (around - 6 * u);
    }
    return u;
}
