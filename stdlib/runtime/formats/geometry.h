// Where an image lies, and the world spaces that files name.
#pragma once

#include "stdlib/runtime/formats/spelling.h"

namespace dslc::formats {

/// An affine map: x goes to origin + x[0] steps[0] + x[1] steps[1] + x[2] steps[2]. An image's
/// leads from its indices to the world.
struct Geometry {
  /// The fourth row and column, which only an image in space and time has.
  struct Time {
    double start = 0, step = 1;
    double delays[3] = {}; // the time that a step along each axis of space takes
    double drift[3] = {};  // how far a step along the fourth axis moves in space

    /// Whether the fourth axis is all of time, and nothing else.
    bool isApart() const { return *this == Time{start, step}; }
    bool operator==(const Time &) const = default;
  };

  double origin[3] = {};
  double steps[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  Time time;

  /// From an image's leaves.
  static Geometry of(int dim, const double *origin, const double *directions);
  static Geometry scaling(double factor);
  void storeIn(int dim, double *originLeaf, double *directionsLeaf) const;

  double spacing(int axis) const;
  double determinant() const;
  bool isFinite() const;
  /// Whether none of the first `dim` steps is zero or parallel to the others.
  bool spans(int dim) const;
  /// Whether it only stretches each axis, as a file without an orientation can say.
  bool isOnlySpacing() const;
  Geometry withoutTime() const;
  /// The map that applies `inner` and then this one, which leaves time as it is.
  Geometry after(const Geometry &inner) const;
  Geometry inverse() const;
  bool operator==(const Geometry &) const = default;
};

/// The world axes, in their order, that lie closest to the span of the first `dim` steps.
void findClosestAxes(const Geometry &geometry, int dim, int (&axes)[3]);

/// Gives an image of `dim` axes in 3-D space coordinates within its plane, or line, and returns the
/// map from those to space. They keep distances, and are the same for all parallel planes.
Geometry flatten(Geometry &geometry, int dim);

/// The name by which Files::space knows a NRRD `space`, or null if there is no such space.
const char *findSpace(string_view name);
const char *nrrdNameOfSpace(string_view space);
bool isAnatomical(string_view space);
/// The map between two anatomical spaces. For any others it is the identity.
Geometry conversion(string_view from, string_view to);

/// The millimetres in a unit of length such as "um" or "micron"; 0 for any other word.
double millimetresIn(string_view unit);

} // namespace dslc::formats
