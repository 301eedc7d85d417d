// What the passes over large tensors ask about nests of loops.
#pragma once

#include "ir/analysis.h"

#include <llvm/ADT/DenseSet.h>

namespace dslc::passes {

/// The guess at an extent that is known only at run time.
inline constexpr double unknownTrips = 256;

/// The most that an extent can be.
int64_t boundOf(const ir::Value *extent);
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

/// The reductions directly in the block whose terms are so cheap that loads and latency bound them.
std::vector<const ir::Op *> tightSums(const ir::Block &block);
/// Along how many axes of the map its elements share some of the sum's loads. A product of matrices
/// has two.
int sharingAxesOf(const ir::Op &map, const ir::Op &sum);

/// The accumulators from outside in which two elements of the map might add to the same place.
ir::Values sharedAccumulators(const ir::Op &map);

/// The values in a block that may change when `source` does.
class Dependents {
public:
  Dependents(const ir::Block &block, const ir::Value *source);

  bool contains(const ir::Value *value) const { return values_.contains(value); }
  bool containsAny(ir::ValueRange values) const;
  /// How much an integer grows when the source grows by one, if that is a constant.
  std::optional<int64_t> slopeOf(const ir::Value *value, int depth = 0) const;

private:
  void spread(const ir::Block &block);
  void add(ir::ValueRange values) { values_.insert(values.begin(), values.end()); }

  const ir::Value *source_;
  llvm::DenseSet<const ir::Value *> values_;
};

} // namespace dslc::passes
