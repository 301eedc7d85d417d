// Shares the tiles of a picture among OpenMP threads.
#pragma once

#include <algorithm>

#include "../peer.h"

// common.isph repeats this layout.
struct Tile {
  int top, bottom, left, right;
};

template <class Render> void forEachTile(int width, int height, Render render) {
  constexpr int side = 16;
#pragma omp parallel for collapse(2) schedule(dynamic)
  for (int top = 0; top < height; top += side)
    for (int left = 0; left < width; left += side)
      render(Tile{top, std::min(top + side, height), left, std::min(left + side, width)});
}
