#pragma once

#include "ir/ir.h"

#include <llvm/ADT/DenseSet.h>

namespace dslc::passes {

/// Which values of a map's body may differ between the lanes that run together.
class Variance {
public:
  /// The body's last argument varies, unless the lanes are a gang.
  Variance(const ir::Block &body, bool isGang);

  bool varies(const ir::Value *value) const { return varying_.contains(value); }
  bool anyVaries(ir::ValueRange values) const;
  /// Whether the lanes may leave this `for` or `loop` at different turns.
  bool diverges(const ir::Op &loop) const;
  bool isUsed(const ir::Value *value) const { return used_.contains(value); }
  /// Whether the pointer is a local that only loads and stores use, so that the lanes' copies of
  /// each scalar can lie side by side.
  bool isInterleaved(const ir::Value *pointer) const;

private:
  void mark(const ir::Value *value, bool varying);
  void spread(const ir::Block &block);
  void spreadThroughLoop(const ir::Op &op);

  llvm::DenseSet<const ir::Value *> varying_;
  llvm::DenseSet<const ir::Value *> used_;
  llvm::DenseSet<const ir::Value *> escaping_;
};

} // namespace dslc::passes
