#pragma once

#include "ir/builder.h"

#include <llvm/ADT/DenseMap.h>

namespace dslc::checker {

/// The end of a `scope`, which is made only if something jumps to it.
struct Label {
  ir::Value *value = nullptr;
  bool used = false;
};

/// A builder that folds operations on constants, so that most sizes need no evaluator, and that
/// lets the checker write code before it knows where that belongs, or whether it is needed.
class Emitter : public ir::Builder {
public:
  using Action = llvm::function_ref<void()>;
  using Builder::Builder;

  /// What `action` writes, as a block of its own.
  std::unique_ptr<ir::Block> detached(Action action);
  /// Moves a block's operations to the open block.
  void splice(std::unique_ptr<ir::Block> block);
  /// Keeps a block alive, since values and evaluators may still point into it.
  void discard(std::unique_ptr<ir::Block> block) { discarded_.push_back(std::move(block)); }
  /// Runs `action` for its messages and types alone.
  void scratch(Action action) { discard(detached(action)); }
  void within(ir::Block &block, Action action);
  void before(const ir::Op &anchor, Action action);

  void labelled(llvm::function_ref<void(Label &)> body);
  ir::Op &jumpTo(Label &label);
  /// Wraps a block that declares variables, so that the evaluator can run it.
  ir::Values enclose(std::unique_ptr<ir::Block> block);

  /// Elements with run-time extents must all have the same, which is checked unless it is plain.
  ir::Values map(ir::ValueRange extents, Body body, ir::Attributes attributes = {});
  /// A nest of `for` loops. `body` gets their counters, and the carried values.
  ir::Values loops(ir::ValueRange counts, ir::ValueRange initial,
                   llvm::function_ref<ir::Values(ir::ValueRange, ir::ValueRange)> body);
  /// Notes the last extents of an array, for `extent` to give. Null stands for an unknown one.
  void knowExtents(const ir::Value *array, ir::ValueRange last);
  /// The extents of an array that the block can see, computed here instead; null where they depend
  /// on the block's own work.
  ir::Values extentsOutside(ir::Value *array, const ir::Block &block);
  struct Alternative {
    ir::Value *array;
    const ir::Block *block;
  };
  /// Notes the extents that an array has, whichever of these it turns out to be.
  void knowSharedExtents(const ir::Value *array, llvm::ArrayRef<Alternative> alternatives);
  /// The array with these extents, which hold as many elements. Constant ones are static.
  ir::Value *withExtents(ir::Value *array, ir::ValueRange extents);

  /// An argument of no block that is ever run.
  ir::Value *unknown(const ir::Type &type) { return unknowns_.addArgument(type); }
  ir::Values integers(llvm::ArrayRef<int64_t> values);
  ir::Value *element(ir::Value *array, llvm::ArrayRef<int64_t> indices);
  /// The product of extents, as an i64.
  ir::Value *elementCount(ir::ValueRange extents);
  /// Dynamic extents become 0.
  ir::Value *zeros(const ir::Type &type);
  ir::Value *zerosOf(ir::Scalar scalar, ir::ValueRange extents);
  /// Converts a scalar, or each element of an array.
  ir::Value *convertAll(ir::Value *value, ir::Scalar to);
  bool isVisible(const ir::Value *value) const;
  int64_t operationCount() const { return operationCount_; }

protected:
  ir::Values insert(std::unique_ptr<ir::Op> op) override;

private:
  ir::Value *fold(const ir::Op &op);
  ir::Value *foldElementwise(const ir::Op &op);
  ir::Value *foldExtract(const ir::Op &op);

  // extents.cpp
  /// The value that gives an extent, or else the earliest array and axis that have it.
  struct Origin {
    ir::Value *extent, *array;
    int axis;
  };
  Origin originOf(ir::Value *array, int axis) const;
  ir::Value *foldExtent(const ir::Op &op);
  using Copies = llvm::DenseMap<const ir::Value *, ir::Value *>;
  ir::Value *outside(ir::Value *value, const ir::Block &block, Copies &copies);
  ir::Values extentsOfElements(ir::Value *element, ir::Block &outer, ir::ValueRange counts);

  llvm::DenseMap<const ir::Value *, ir::Values> extents_;
  ir::Block unknowns_;
  std::vector<std::unique_ptr<ir::Block>> discarded_;
  int64_t operationCount_ = 0;
};

} // namespace dslc::checker
