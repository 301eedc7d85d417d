// A picture of a volume: three slices through its middle, side by side and to scale.
#pragma once

#include "stdlib/runtime/formats/array.h"

namespace dslc::formats {

inline bool isVolume(const Array &array) {
  return array.layout == Array::Image && array.gridRank == 3 && array.grid().squeezed().rank == 3;
}

/// The picture holds reals, in `storage`, and NaN between the slices.
[[nodiscard]] bool drawSections(Report &report, const Array &volume, Block &storage,
                                Array &picture);

} // namespace dslc::formats
