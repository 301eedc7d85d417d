// For --mpi. Every rank holds all the data and runs all the code, except that a divided map skips
// the rows that other ranks own, and then gets them from those ranks.
#pragma once

#include "ir/builder.h"

namespace dslc::passes {

/// Builds the code that divides `count` rows among the ranks.
class Ownership {
public:
  Ownership(ir::Builder &builder, ir::Value *count);

  ir::Value *owns(ir::Value *row) const;
  /// Fills in the other ranks' rows of a column. `rowBytes` is an i64.
  void shareRows(ir::Value *column, ir::Value *rowBytes) const;
  /// Likewise for a column of heap blocks and that of their lengths. `replaces` says whether the
  /// other ranks' rows have blocks to free.
  void shareSequences(ir::Value *blocks, ir::Value *lengths, int64_t elementBytes,
                      ir::Value *replaces) const;
  /// The greatest of the ranks' values, which are i32 and not negative.
  ir::Value *greatest(ir::Value *value) const;

private:
  ir::Builder &builder_;
  ir::Value *count_;
  ir::Value *rank_;
  ir::Value *ranks_;
  ir::Value *turnBits_;
};

} // namespace dslc::passes
