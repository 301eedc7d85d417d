// Where an image lies, and the world spaces that files name.
#pragma once

#include "stdlib/runtime/formats/formats.h"
#include "stdlib/runtime/formats/spelling.h"

namespace dslc::formats {

/// Index x lies at origin + x[0] steps[0] + x[1] steps[1] + x[2] steps[2].
struct Geometry {
  double origin[3] = {};
  double steps[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};

  /// From an image's leaves.
  static Geometry of(int dim, const double *origin, const double *directions);
  void storeIn(int dim, double *originLeaf, double *directionsLeaf) const;

  double spacing(int axis) const;
  /// Of the first `dim` axes and coordinates.
  double determinant(int dim = 3) const;
  bool isFinite() const;
};

/// The name by which Files::space knows a NRRD `space`, or null if there is no such space.
const char *findSpace(string_view name);
const char *nrrdNameOfSpace(string_view space);

/// The coordinates that change sign between two anatomical spaces.
struct Flips {
  bool negates[3] = {};

  /// False unless the spaces are the same or both anatomical.
  [[nodiscard]] bool find(string_view from, string_view to);
  void apply(Geometry &geometry, int dim) const;
  /// For `count` vectors of `dim` floating components.
  void apply(Scalar scalar, void *vectors, int64_t count, int dim) const;
};

/// Admits an image of this space to the run, whose space it sets if it is the first. `flips` then
/// lead to the run's space. False if the image must stay in its own.
[[nodiscard]] bool admitSpace(Files &files, const char *space, int dim, Flips &flips);

} // namespace dslc::formats
