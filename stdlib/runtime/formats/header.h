// What a file says of the array that it holds, in terms common to all formats.
#pragma once

#include "stdlib/runtime/formats/report.h"

namespace dslc::formats {

struct Header {
  /// How much the format says of what its axes mean.
  enum Axes {
    Labelled,   // which are the grid; a value's components may be flattened onto one axis
    Unlabelled, // nothing, but components may be flattened
    Exact,      // nothing, and the shape is meant as it stands
    Table       // rows and columns
  };

  Scalar scalar = Scalar::UInt8;
  bool swapsBytes = false;
  double slope = 1, intercept = 0;

  Axes axes = Labelled;
  Shape shape; // the grid, slowest axis first, then the shape of a sample
  int gridRank = 0;
  Shape storageOrder; // the axes of `shape` from slowest to fastest in the file; none if as listed
  uint32_t reversedAxes = 0; // a bit for each axis of `shape` that the file has back to front
  MatrixPacking matrix;

  /// In the file's unit and space. A fourth axis is the first of a sample, and is among the facts.
  Geometry geometry;
  Facts facts;
  Text keys; // the bytes of `facts.keys`

  bool isScaled() const { return slope != 1 || intercept != 0; }
  uint64_t storedBytes() const { return shape.count() * sizeOf(scalar); }
  /// The shape once matrices are unpacked.
  Shape unpackedShape() const;
  /// Gives an axis of `shape` another place in it, and leaves the samples where the file has them.
  void moveAxis(int from, int to);
};

/// How a file's array becomes a leaf.
struct Fit {
  Shape shape;
  bool unpacksMatrices = false;
  Geometry geometry; // of an image, with the steps of the axes that it keeps first
  int unitAxes = 0;  // those that it does not keep, as in GridFacts
};

/// For an image in space and time, it first makes the header's series the slowest axis of its grid.
[[nodiscard]] bool fitToType(Report &report, Header &header, const LeafType &type, Fit &fit);

} // namespace dslc::formats
