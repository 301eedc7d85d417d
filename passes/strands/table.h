#pragma once

#include "passes/ranks/ownership.h"

namespace dslc::passes {

/// A heap block of `count` items of `itemBytes` each. Running out of memory is a fault.
ir::Value *allocateBlock(ir::Builder &builder, ir::Value *count, int64_t itemBytes);

/// Builds the code that keeps strands' state in memory: a column for each leaf, and a row for each
/// strand. A leaf with dynamic extents has a heap block of its own, which its row points to.
class StateTable {
public:
  /// Declares a variable for each column's address in the builder's open block.
  StateTable(ir::Builder &builder, llvm::ArrayRef<ir::Type> leaves);

  void allocate(ir::Value *rows);
  void grow(ir::Value *usedRows, ir::Value *rows);
  void free();
  /// Lays a table of one row over `rowBytes()` bytes of memory.
  void placeAt(ir::Value *memory);
  int64_t rowBytes() const;

  /// The address of a static leaf's column.
  ir::Value *column(size_t leaf) const {
    return builder_.get(columns_[firstColumn_[leaf]].address);
  }
  /// `flags` are those of a static leaf's `load`. A dynamic leaf is always a view of its block.
  ir::Value *load(size_t leaf, ir::Value *row, unsigned flags = 0) const;
  /// Leaves the row's earlier block, if it has one, to the caller.
  void store(size_t leaf, ir::Value *row, ir::Value *value) const;
  /// A dynamic leaf's array takes over the row's block, so `store` must follow.
  ir::Value *take(size_t leaf, ir::Value *row) const;
  /// The heap blocks that a row has for these leaves.
  ir::Values blocksOf(llvm::ArrayRef<size_t> leaves, ir::Value *row) const;
  /// Hands over the blocks too.
  void moveRow(ir::Value *row, const StateTable &source, ir::Value *sourceRow) const;
  /// Gets a leaf's other rows from the ranks that own them. It has at most one dynamic extent.
  void share(size_t leaf, const Ownership &ownership, ir::Value *replaces) const;

private:
  struct Column {
    ir::Type type;
    ir::Value *address;
  };

  ir::Values loadExtents(size_t leaf, ir::Value *row) const;
  void storeExtents(size_t leaf, ir::Value *row, ir::Value *value) const;
  ir::Value *offsetOf(const Column &column, ir::Value *row) const;
  ir::Value *loadCell(size_t column, ir::Value *row, unsigned flags = 0) const;
  void storeCell(size_t column, ir::Value *row, ir::Value *value) const;

  ir::Builder &builder_;
  ir::Types leaves_;
  std::vector<Column> columns_;
  std::vector<size_t> firstColumn_;
};

} // namespace dslc::passes
