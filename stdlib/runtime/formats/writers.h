// One writer for each format.
#pragma once

#include "stdlib/runtime/formats/geometry.h"
#include "stdlib/runtime/formats/output.h"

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

  Shape grid() const { return shape.first(gridRank); }
  Shape valueShape() const { return shape.from(gridRank); }
  uint64_t bytes() const { return shape.count() * sizeOf(scalar); }
};

/// The run's space if the array lies in it, else null.
const char *spaceOf(const Files &files, const Array &array);

/// The array as rows of pixels, for PNG and TIFF.
struct Picture {
  int64_t pages = 1, height = 1, width = 1, channels = 1;

  [[nodiscard]] bool find(Report &report, const Array &array, bool allowsPages);
};

[[nodiscard]] bool writeNrrd(Output &out, const Array &array, const WriteOptions &options);
/// The data file beside a detached header.
Text nrrdDataPath(string_view headerPath);
[[nodiscard]] bool writeNifti(Output &out, const Array &array, const WriteOptions &options);
[[nodiscard]] bool writePng(Output &out, const Array &array, const WriteOptions &options);
[[nodiscard]] bool writeTiff(Output &out, const Array &array);
[[nodiscard]] bool writeNpy(Output &out, const Array &array);
[[nodiscard]] bool writeNpz(Output &out, std::span<const Array> arrays);
/// Several arrays are the members of a sequence of structs, and get a header row.
[[nodiscard]] bool writeTable(Output &out, std::span<const Array> arrays, char delimiter);

// Each checks that the codec is installed.
[[nodiscard]] bool canWriteGzip(Report &report);
[[nodiscard]] bool canWritePng(Report &report);
[[nodiscard]] bool canWriteTiff(Report &report);

} // namespace dslc::formats
