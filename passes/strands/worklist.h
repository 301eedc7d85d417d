#pragma once

#include "ir/builder.h"

namespace dslc::passes {

/// Builds the code that lists the runs of rows that still hold an active strand, so that a
/// super-step takes time in proportion to those. Whole runs keep the lanes' accesses consecutive.
class Worklist {
public:
  static constexpr int runLength = 64;

  /// Declares its variables in the builder's open block, for a table that never grows.
  Worklist(ir::Builder &builder, ir::Value *rows);

  /// Lists all the runs of a table of so many rows.
  void reset(ir::Value *rows);
  ir::Value *length() const { return builder_.get(length_); }
  ir::Value *firstRowOf(ir::Value *entry) const;
  /// Keeps the runs for which `count` gives first a number above 0, and gives its totals.
  ir::Values filter(size_t totals, llvm::function_ref<ir::Values(ir::Value *firstRow)> count);

private:
  ir::Value *runsOf(ir::Value *rows) const;

  ir::Builder &builder_;
  ir::Value *firstRows_;
  ir::Value *length_;
};

} // namespace dslc::passes
