// Drives tracts.ispc.
#include "../peer.h"

extern "C" void followSlice(const Grid &grid, const float *tensors, int k, int res, float step,
                            float *ends);

int main(int argc, char **argv) {
  const Options options = parseOptions(argc, argv, 96, 0.5f);
  const int res = options.res;
  const auto dti = readNrrd<float>("data/dti.nrrd");
  std::vector<float> ends(4 * res * res * res);
  timed(options, [&] {
#pragma omp parallel for schedule(dynamic)
    for (int k = 0; k < res; ++k)
      followSlice(dti.grid, dti.samples.data(), k, res, options.step, &ends[4 * res * res * k]);
  });
  writeNrrd(options.output, ends, {4, res, res, res});
}
