// mip.dsl in plain C++.
#include "field.h"

static float castRay(const Image<float> &volume, const Camera &camera, Vec3 dir, float step) {
  const Vec3 origin = indexPoint(volume.grid, camera.eye), slope = indexVector(volume.grid, dir);
  float brightest = 0;
  for (float depth = camera.near; depth <= camera.far; depth += step) {
    const Vec3 x = origin + depth * slope;
    if (inside(volume.grid, x, CatmullRom::taps))
      brightest = std::max(brightest, probe<CatmullRom, 0>(volume, x).value);
  }
  return brightest;
}

int main(int argc, char **argv) {
  const Options options = parseOptions(argc, argv, 448, 0.5f);
  const int res = options.res;
  const auto volume = readBytesAsFloats("data/volume.nrrd");
  const Camera camera({420, 380, 250}, {0, -17, 10}, 0.21f, 130);
  std::vector<float> picture(res * res);
  timed(options, [&] {
#pragma omp parallel for schedule(dynamic)
    for (int row = 0; row < res; ++row)
      for (int col = 0; col < res; ++col)
        picture[row * res + col] =
            castRay(volume, camera, camera.direction(row, col, res), options.step);
  });
  writeNrrd(options.output, picture, {res, res});
}
