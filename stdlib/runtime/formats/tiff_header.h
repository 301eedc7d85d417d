// From the tags of a TIFF file's first page to the axes and the geometry of its image.
#pragma once

#include "stdlib/runtime/formats/reading.h"
#include "stdlib/runtime/formats/tiff_stack.h"

namespace dslc::formats {

struct TiffResolution {
  double across = 0, down = 0; // pixels in a unit; 0 if the tags are absent
  double millimetres = 0;      // in that unit; 0 if it has none
  /// Without a unit the tags give only the pixels' shape, but our own files mean the steps.
  bool isAnonymous = false;
};

/// Sets the shape and the order of storage: the grid, then frames, channels and a pixel's samples.
[[nodiscard]] bool arrangeAxes(Reading &reading, const TiffStack &stack, int64_t height,
                               int64_t width, int64_t samples, bool isPlanar);

void calibrate(Reading &reading, TiffStack stack, const TiffResolution &resolution);

} // namespace dslc::formats
