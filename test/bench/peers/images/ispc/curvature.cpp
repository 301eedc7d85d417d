// Drives curvature.ispc.
#include "tiles.h"

extern "C" void renderTile(const Grid &grid, const uint8_t *samples, const Tile &tile, int res,
                           float step, float *picture);

int main(int argc, char **argv) {
  const Options options = parseOptions(argc, argv, 512, 0.5f);
  const int res = options.res;
  const auto volume = readNrrd<uint8_t>("data/volume.nrrd");
  std::vector<float> picture(3 * res * res);
  timed(options, [&] {
    forEachTile(res, res, [&](const Tile &tile) {
      renderTile(volume.grid, volume.samples.data(), tile, res, options.step, picture.data());
    });
  });
  writeNrrd(options.output, picture, {3, res, res});
}
