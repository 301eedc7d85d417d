// What the description of a TIFF file says of its pages, as ImageJ, OME or tifffile wrote it.
#pragma once

#include "stdlib/runtime/formats/spelling.h"

namespace dslc::formats {

struct TiffStack {
  enum Dialect { None, ImageJ, Ome, Tifffile };
  enum Axis { Slices, Frames, Channels };

  /// Each page has `samples` numbers for each of its `pixels`.
  static TiffStack parse(string_view description, int64_t pixels, int64_t samples);

  /// The number of pages; negative if that is absurd.
  int64_t planes() const { return Shape{3, {counts[0], counts[1], counts[2]}}.count(); }

  Dialect dialect = None;
  int64_t counts[3] = {1, 1, 1};
  Axis order[3] = {Frames, Slices, Channels}; // slowest first
  bool hasUnnamedAxes = false;                // several, which all count as slices

  /// Pages that do not stand in that order.
  struct Placement {
    int64_t plane, page, count;
  };
  List<Placement> placements;

  // For x, y and z. ImageJ leaves the first two steps to the resolution tags.
  double steps[3] = {};       // 0 if unknown
  double millimetres[3] = {}; // in their unit; 0 if it is no length
  double originIndex[3] = {}; // where the world's origin lies
  double seconds = 0;         // from one frame to the next
};

} // namespace dslc::formats
