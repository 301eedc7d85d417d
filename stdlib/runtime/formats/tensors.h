// Samples that are vectors or matrices: how they are packed, and how they change with the space.
#pragma once

#include "stdlib/runtime/formats/facts.h"

namespace dslc::formats {

/// The vectors or matrices that the last axes of a sample can be.
struct Tensors {
  int side = 0; // 0 if they can be neither
  MatrixPacking matrix;
  bool areSymmetric = false;

  static Tensors in(const Shape &sample, const SampleFacts &facts);
  bool areVectors() const { return side && !matrix.side; }
  int numbersEach() const { return matrix.side ? matrix.storedCount() : side; }
};

/// A linear map to be applied to each of an image's vectors or matrices.
struct TensorMap {
  Tensors tensors;
  Geometry map;

  /// The part of a map of space that acts on these components: in a slice, two are in its plane.
  static TensorMap of(const Tensors &tensors, const Geometry &flips, const GridFacts &grid);
  bool isIdentity() const { return !tensors.side || map == Geometry(); }
  /// `numbers` counts floating components.
  void apply(Scalar scalar, void *data, int64_t numbers) const;
};

/// `out` may be `in`, if it has room. A mask is dropped, and `to` has none.
void repackMatrices(const void *in, MatrixPacking from, void *out, MatrixPacking to,
                    size_t elementSize, int64_t count);

/// Whether each of the full matrices equals its transpose.
bool areSymmetric(Scalar scalar, const void *data, int side, int64_t count);

} // namespace dslc::formats
