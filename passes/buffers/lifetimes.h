// When each array of a block is needed for the last time.
#pragma once

#include "ir/ir.h"

#include <llvm/ADT/DenseMap.h>

namespace dslc::passes::buffers {

/// Whether the value needs memory.
inline bool isBuffered(const ir::Value *value) {
  return value->type.isArray() || value->type.role == ir::Role::Accumulator;
}

inline bool isStaticArray(const ir::Value *value) {
  return isBuffered(value) && value->type.isStatic();
}

/// An operation. The body of an `accumulate` runs once, so it is spliced between two steps.
struct Step {
  const ir::Op *op;
  bool closes = false; ///< the second step of an `accumulate`
  ir::Values arrays;   ///< those whose elements it needs: operands, then what its regions read
};

/// The outer arrays whose elements an operation's regions read. Each answer is kept, since every
/// level of a deep nest asks.
class Captures {
public:
  ir::Values of(const ir::Op &op);

private:
  llvm::DenseMap<const ir::Op *, ir::Values> known_;
};

/// The yields come at the position after the last step.
class Lifetimes {
public:
  Lifetimes(const ir::Block &block, Captures &captures);

  llvm::ArrayRef<Step> steps() const { return steps_; }
  int end() const { return static_cast<int>(steps_.size()); }
  /// Every array that the block uses.
  auto arrays() const { return llvm::make_first_range(uses_); }
  /// -1 if there is none.
  int lastUse(const ir::Value *array) const { return uses_.lookup(array).last; }
  int birthOf(const ir::Value *array) const { return births_.lookup(array); }
  /// Whether a step from `first` to before `end` may fault.
  bool mayFault(int first, int end) const;
  /// Whether an `array` operation's result is only ever copied, once, so that it needs no memory.
  bool isOnlyCopied(const ir::Value *array) const;
  /// Whether a view of part of `array` would still be needed when `array` could change in place.
  bool wouldPin(const ir::Value *view, const ir::Value *array) const;

private:
  struct Uses {
    int count = 0;
    int last = -1;
    int lastOfViews = -1; ///< the last use of the array or of any view of it
  };

  void addSteps(const ir::Block &block, Captures &captures);
  void use(const ir::Value *array, int position);

  std::vector<Step> steps_;
  llvm::DenseMap<const ir::Value *, Uses> uses_;
  llvm::DenseMap<const ir::Value *, int> births_;
};

/// Follows arrays back through the operations that can work in place.
class Origins {
public:
  /// The arrays, defined before its operation, whose memory `array` could take over.
  ir::Values of(ir::Value *array);

private:
  void collectOutside(const ir::Block &arm, ir::Value *array, ir::Values &found);

  llvm::DenseMap<const ir::Value *, ir::Values> ofBranches_;
};

/// Whether each element of the map reads `array` only at its own indices.
bool readsOnlyOwnElement(const ir::Op &map, const ir::Value *array);

} // namespace dslc::passes::buffers
