// Values and strands, laid out as the arrays that writers take.
#pragma once

#include "stdlib/runtime/formats/report.h"

namespace dslc::formats {

/// One array to be written. While an output is only checked, unknown extents are dynamic.
struct Array {
  enum Layout {
    Tensor,    // axes with no meaning of their own
    Image,     // a grid with geometry, then the shape of a sample
    Grid,      // strands, then the shape of a value
    Collection // likewise, with one axis of strands or elements
  };

  Scalar scalar = Scalar::Float32;
  Shape shape;
  const void *data = nullptr;
  Layout layout = Tensor;
  int gridRank = 0;
  bool valueIsSequence = false;
  Geometry geometry;
  string_view name; // of a struct's member
  ImagePort port;
  Shape declared; // a value's shape, as the type has it

  bool hasTimeAxis() const { return layout == Image && gridRank == spaceTime; }
  int spaceRank() const { return gridRank - hasTimeAxis(); }
  /// Whether a file has axes for a value. One whose length happens to be 1 keeps them.
  bool hasValueAxes() const { return valueShape().count() != 1 || declared.isDynamic(); }
  Shape grid() const { return shape.first(gridRank); }
  Shape valueShape() const { return shape.from(gridRank); }
  uint64_t bytes() const { return shape.count() * sizeOf(scalar); }
};

/// With no leaves, the arrays have what the type says of their shapes.
List<Array> arraysOfValue(const Type &type, std::span<const Leaf> leaves);
/// One value for each strand of `grid`, or, if `grid` has no axes, a plain list of them.
/// `skipped` is 1 for the elements of dynamic sequences.
List<Array> arraysOfStrands(const Type &type, std::span<const Leaf> leaves, const Shape &grid,
                            int skipped);

/// The array as rows of pixels, for PNG and TIFF.
struct Picture {
  int64_t pages = 1, height = 1, width = 1, channels = 1;

  [[nodiscard]] bool find(Report &report, const Array &array, bool allowsPages);
};

} // namespace dslc::formats
