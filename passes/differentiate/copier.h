#pragma once

#include "ir/rewriter.h"

namespace dslc::passes::derivatives {

/// A rewriter that can run a block a second time without repeating its effects.
class Copier : public ir::Rewriter {
public:
  using Rewriter::Rewriter;

  bool quiet = false; ///< drops prints

  /// Within `emit`, copies of `block` lack checks, prints and additions to outer accumulators. The
  /// block must have run before, with the same arguments.
  ir::Values withoutEffects(const ir::Block &block, Arm emit);
  ir::Values recompute(const ir::Block &block, ir::ValueRange arguments);

  ir::Value *zero(const ir::Value *like) { return integer(like->type.scalar, 0); }
  /// The sum of two scalars or two arrays, where null stands for zero.
  ir::Value *plus(ir::Value *a, ir::Value *b);

protected:
  void visit(const ir::Op &op) override;
  bool isDropped(const ir::Op &op) const;

private:
  const ir::Block *recomputed_ = nullptr;
};

} // namespace dslc::passes::derivatives
