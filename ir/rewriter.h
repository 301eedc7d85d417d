#pragma once

#include "ir/builder.h"

#include <llvm/ADT/DenseMap.h>

namespace dslc::ir {

/// The frame of a pass: it reads old operations and builds new ones, so no list of uses is kept.
/// A pass overrides `visit`, and either binds an operation's results itself or calls `clone`.
class Rewriter : public Builder {
public:
  using Builder::Builder;

  /// Replaces the function's body with a rewritten one.
  void rewrite(Function &function);

  /// The new value for an old one. An unbound value stands for itself, which lets a block be copied
  /// within the function that holds it.
  Value *lookup(Value *old) const;
  Values lookup(ValueRange old) const;
  /// Also passes on the old value's name.
  void bind(const Value *old, Value *replacement);
  void bind(ValueRange old, ValueRange replacements);

  /// Rewrites a block's operations into the open block, and returns its yields.
  virtual Values inlineBlock(const Block &block, ValueRange arguments = {});
  /// Rewrites a block into a new one with arguments of the same types.
  std::unique_ptr<Block> cloneBlock(const Block &block);
  /// Copies an operation, rewriting its regions, and binds its results.
  Values clone(const Op &op);

protected:
  virtual void visit(const Op &op) { clone(op); }

private:
  llvm::DenseMap<const Value *, Value *> replacements_;
};

} // namespace dslc::ir
