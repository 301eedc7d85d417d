// What the passes over large tensors ask about nests of loops.
#pragma once

#include "ir/analysis.h"
#include "ir/builder.h"
#include "ir/index/polynomial.h"

#include <llvm/ADT/DenseSet.h>

namespace dslc::passes {

/// The guess at an extent that is known only at run time.
inline constexpr double unknownTrips = 256;

/// The most additions that an `f32` total may take one by one. Its error is then at most 8e-6 of
/// the terms' magnitudes, and mostly a tenth of that.
inline constexpr int64_t longestRunningSum = 128;

/// The most that an extent can be; INT32_MAX if the program sets it no useful bound.
int64_t boundOf(const ir::Value *extent);
/// Whether it is the length of a block of a split axis, of which only the last is short.
bool isBlockLength(const ir::Value *extent);
/// An extent, or a guess at it.
double tripsOf(const ir::Value *extent);
/// How often an operation runs its region, roughly.
double tripsOf(const ir::Op &op);
/// The number of scalars in an array, roughly.
double countOf(const ir::Type &type);

/// The cost of an operation without its regions, in simple scalar instructions.
double weightOf(const ir::Op &op);
double workOf(const ir::Op &op);
double workOf(const ir::Block &block);
/// The part of that work which its checks need.
double workOfChecks(const ir::Block &block);
/// The operations of a block that the needed values depend on, in order. Adds what they use, and
/// what `opened` uses.
std::vector<const ir::Op *> sliceOf(const ir::Block &block,
                                    llvm::DenseSet<const ir::Value *> &needed,
                                    const ir::Op *opened = nullptr);

/// Whether it is a map whose extents are constants above 0.
bool isStaticMap(const ir::Op &op);
/// Whether it is marked for threads or lanes.
bool isMarked(const ir::Op &op);
bool isReduction(const ir::Op &op);
bool stacksAll(const ir::Op &map);
/// Whether the operation gives an array that shares the memory of another.
bool isView(const ir::Op &op);
/// The scalar that a map puts in every element of its one result, if it does nothing else.
ir::Value *fillOf(const ir::Value *array);

/// A map that gives `array[start..<start + extent]` of some sequences, and does nothing else.
struct Slices {
  ir::Values arrays;
  ir::Polynomial start;
};
std::optional<Slices> slicesOf(const ir::Op &map);

/// Whether the array is made by filling it with zeros.
bool isZeroFill(const ir::Value *array);

/// Whether the extent is read or worked out anew for each element of a map around its loop, as the
/// rows of a sparse matrix are. Such loops are mostly short, and their ends are mispredicted.
bool isIrregular(const ir::Value *extent);

/// A term that may join its total unrounded, if it is a product of floats.
ir::Value *asTermOfSum(ir::Builder &builder, ir::Value *term);

/// The accumulators from outside in which two elements of the map might add to the same place.
ir::Values sharedAccumulators(const ir::Op &map);

/// The values in a block that may change when `source` does.
class Dependents {
public:
  Dependents(const ir::Block &block, const ir::Value *source);

  bool contains(const ir::Value *value) const { return values_.contains(value); }
  bool containsAny(ir::ValueRange values) const;
  /// How much an integer grows when the source grows by one, if that is a constant.
  std::optional<int64_t> slopeOf(ir::Value *value) const;

private:
  void spread(const ir::Block &block);
  void add(ir::ValueRange values) { values_.insert(values.begin(), values.end()); }

  const ir::Value *source_;
  llvm::DenseSet<const ir::Value *> values_;
};

} // namespace dslc::passes
