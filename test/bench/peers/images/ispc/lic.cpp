// Drives lic.ispc.
#include "tiles.h"

extern "C" void convolveTile(const Grid &windGrid, const float *wind, const Grid &photoGrid,
                             const uint8_t *photo, const Tile &tile, int res, float step,
                             float *picture);

int main(int argc, char **argv) {
  const Options options = parseOptions(argc, argv, 400, 0.25f);
  const int res = options.res;
  const auto wind = readNrrd<float>("data/flow2d.nrrd");
  const auto photo = readNrrd<uint8_t>("data/photo.nrrd");
  std::vector<float> picture(2 * res * res);
  timed(options, [&] {
    forEachTile(2 * res, res, [&](const Tile &tile) {
      convolveTile(wind.grid, wind.samples.data(), photo.grid, photo.samples.data(), tile, res,
                   options.step, picture.data());
    });
  });
  writeNrrd(options.output, picture, {2 * res, res});
}
