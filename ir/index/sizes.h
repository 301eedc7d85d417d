// Which extents are surely equal, and the rule that lets a map give elements of dynamic shape.
#pragma once

#include "ir/builder.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>

namespace dslc::ir {

/// An extent, traced back as far as the operations tell.
struct Size {
  Value *source = nullptr; ///< an integer, or an array with this extent; null for a constant
  int64_t number = 0;      ///< the constant, or the array's axis

  bool operator==(const Size &) const = default;
  /// The constant, or else `dynamicExtent`.
  int64_t inType() const { return source || number < 0 ? dynamicExtent : number; }
  bool isDefinedWithin(const Block &block) const;
  Value *build(Builder &builder) const;
};

/// It keeps what it finds, so it must not outlive the values that it was asked about.
class Sizes {
public:
  Size of(Value *array, int axis) { return trace({array, axis}); }
  Size of(Value *integer) { return trace({integer, 0}); }
  bool areEqual(Value *array, Value *other);
  /// Whether the two are equal, or a check that comes before `place` has found them so.
  bool agree(Size a, Size b, const Op &place);
  /// Whether two arrays hold as many scalars.
  bool haveOneCount(Value *array, Value *other);
  /// The extent that a `reshape` gives to an axis.
  Size given(const Op &reshape, int axis);
  /// Whether a `reshape` leaves every extent as it is.
  bool isCast(const Op &reshape);
  /// Whether it leaves each scalar its indices. It may still change the extents of an empty array.
  bool keepsIndices(const Op &reshape);
  /// Whether every turn of the loop leaves the extents of a carried array as they were.
  bool areKept(const Op &loop, size_t slot);
  bool isKept(const Op &loop, size_t slot, int axis);
  /// For the argument of a block that is still being built.
  void assume(const Value *argument, int axis, Size size) { known_[{argument, axis}] = size; }

private:
  using Axis = std::pair<const Value *, int64_t>;

  Size trace(Size size);
  Size stepBack(Size size);
  Size stepOutOfRegion(Size size);
  void analyse(const Op &loop);
  llvm::ArrayRef<const Op *> comparisonsBefore(const Op &op);

  llvm::DenseMap<Axis, Size> known_;
  llvm::DenseSet<const Op *> analysed_;
  llvm::DenseSet<Axis> changing_; ///< of carried arrays
  /// What has been found, in order, so that it can be dropped if a loop turns out to change a size.
  std::vector<Axis> foundAxes_;
  std::vector<const Op *> foundLoops_;
  /// The equalities that each block checks, and how many of them precede each of its operations.
  llvm::DenseMap<const Block *, std::vector<const Op *>> comparisons_;
  llvm::DenseMap<const Op *, size_t> comparedBefore_;
};

/// Adds each `eq` of two i32 that holds if the test does.
void addEqualities(const Value *test, std::vector<const Op *> &equalities);

/// The array with these extents, one for each axis, which it has already. An axis of the result is
/// dynamic where `type` says so.
Value *withExtents(Builder &builder, Value *array, const Type &type, ValueRange extents);

/// The dynamic extents of a map's element, from the `reshape` or the `map` that gives it.
Values elementExtents(const Value *element);

/// Whether the element names its dynamic extents by values from outside the map's body.
bool isSizedOutside(const Block &body, const Value *element);

/// Makes a yield of a map's body name these dynamic extents.
void sizeElement(Block &body, size_t position, ValueRange dynamicExtents);

/// Finds the dynamic extents of each yield that names none from outside, and computes them there.
void sizeElements(Builder &outside, Block &body);

} // namespace dslc::ir
