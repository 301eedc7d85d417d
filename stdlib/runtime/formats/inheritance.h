// What an output says of itself: what the files of the images that it comes from said.
#pragma once

#include "stdlib/runtime/formats/array.h"

namespace dslc::formats {

/// The geometry and any spatial components of the array are in the space that the facts name.
Facts factsOf(const Files &files, const Array &array);

/// An array on its way into a file that has conventions of its own.
class Outgoing {
public:
  Outgoing(Report &report, const Array &original);

  /// Whether the components are vectors or matrices that change with the space.
  bool isSpatial() const;
  /// Gives it an anatomical space, for a format that is in RAS. False if it can go without one.
  bool nameSpace();
  /// Gives the geometry in another anatomical space, and spatial components in `vectorSpace`.
  [[nodiscard]] bool convertTo(string_view space, string_view vectorSpace);
  /// Gives a slice its geometry in 3-D space, the axes of length 1 that its file had, and more of
  /// them if it has fewer than `leastRank`.
  void restoreVolume(int leastRank);
  /// Puts each matrix on one axis; a symmetric one as a triangle.
  [[nodiscard]] bool packMatrices(bool listsLowerTriangle);

  Array array;
  Facts facts;

private:
  Report &report;
  Block copy;
};

} // namespace dslc::formats
