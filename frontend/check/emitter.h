#pragma once

#include "ir/builder.h"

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

  ir::Values integers(llvm::ArrayRef<int64_t> values);
  ir::Value *element(ir::Value *array, llvm::ArrayRef<int64_t> indices);
  /// The product of extents, as an i64.
  ir::Value *elementCount(ir::ValueRange extents);
  ir::Value *zeros(const ir::Type &type);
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

  std::vector<std::unique_ptr<ir::Block>> discarded_;
  int64_t operationCount_ = 0;
};

} // namespace dslc::checker
