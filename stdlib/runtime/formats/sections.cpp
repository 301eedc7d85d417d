#include "stdlib/runtime/formats/sections.h"

#include "stdlib/runtime/formats/convert.h"
#include "stdlib/runtime/formats/inheritance.h"

#include <algorithm>
#include <cmath>

namespace dslc::formats {
namespace {

/// An axis of the grid, as the picture shows it.
struct Axis {
  int64_t size = 0, stride = 0, pixels = 0;
  bool isReversed = false;

  int64_t offsetOfPixel(int64_t pixel) const {
    int64_t index = (2 * pixel + 1) * size / (2 * pixels);
    return (isReversed ? size - 1 - index : index) * stride;
  }
};

/// The grid's axes that run closest to the left, the back and the feet, as radiologists view them.
void orient(const Geometry &inLps, Axis (&axes)[3]) {
  int order[3] = {0, 1, 2}, best[3] = {0, 1, 2};
  double closest = 0;
  do {
    double closeness = 0;
    for (int row = 0; row < 3; ++row)
      closeness += std::fabs(inLps.steps[order[row]][row]) / inLps.spacing(order[row]);
    if (closeness > closest) {
      closest = closeness;
      std::ranges::copy(order, best);
    }
  } while (std::ranges::next_permutation(order).found);
  Axis stored[3] = {axes[0], axes[1], axes[2]};
  for (int row = 0; row < 3; ++row) {
    axes[row] = stored[best[row]];
    axes[row].isReversed = (inLps.steps[best[row]][row] < 0) != (row == 2);
  }
}

} // namespace

bool drawSections(Report &report, const Array &volume, Block &storage, Array &picture) {
  constexpr double mostPixels = 4096; // along one axis
  if (volume.shape.count() == 0)
    return report.fail("cannot hold an empty image");
  const Geometry &geometry = volume.geometry;
  double pitch = INFINITY, longest = 0;
  for (int axis = 0; axis < 3; ++axis) {
    pitch = std::min(pitch, geometry.spacing(axis));
    longest = std::max(longest, geometry.spacing(axis) * double(volume.shape[2 - axis]));
  }
  pitch = std::max(pitch, longest / mostPixels);
  Axis axes[3];
  for (int axis = 0; axis < 3; ++axis) {
    int64_t size = volume.shape[2 - axis];
    double pixels = std::round(geometry.spacing(axis) * double(size) / pitch);
    axes[axis] = {size, volume.shape.from(3 - axis).count(), pixels >= 1 ? int64_t(pixels) : 1};
  }
  if (Word space = factsOf(report.files, volume).grid.space; isAnatomical(space.view()))
    orient(conversion(space.view(), "LPS").after(geometry), axes);

  int64_t channels = volume.valueShape().count();
  int64_t width = 2 * axes[0].pixels + axes[1].pixels;
  int64_t height = std::max(axes[1].pixels, axes[2].pixels), count = width * height * channels;
  if (!storage.allocate(count * sizeof(double)))
    return report.outOfMemory(count * sizeof(double));
  auto *pixels = reinterpret_cast<double *>(storage.data());
  std::fill_n(pixels, count, NAN);
  int64_t left = 0;
  for (int fixed : {2, 1, 0}) {
    const Axis &across = axes[fixed == 0], &down = axes[fixed == 2 ? 1 : 2];
    int64_t top = (height - down.pixels) / 2, slice = axes[fixed].size / 2 * axes[fixed].stride;
    for (int64_t y = 0; y < down.pixels; ++y)
      for (int64_t x = 0; x < across.pixels; ++x) {
        int64_t offset = slice + down.offsetOfPixel(y) + across.offsetOfPixel(x);
        convert(volume.scalar,
                static_cast<const char *>(volume.data) + offset * sizeOf(volume.scalar),
                Scalar::Float64, pixels + ((top + y) * width + left + x) * channels, channels);
      }
    left += across.pixels;
  }
  picture = {.scalar = Scalar::Float64,
             .shape = Shape{2, {height, width}}.then(volume.valueShape()),
             .data = pixels,
             .layout = Array::Image,
             .gridRank = 2,
             .geometry = Geometry::scaling(pitch)};
  return true;
}

} // namespace dslc::formats
