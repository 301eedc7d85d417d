#pragma once

#include "passes/ranks/ownership.h"

namespace dslc::passes {

/// A heap block of `count` items of `itemBytes` each. Running out of memory is a fault.
ir::Value *allocateBlock(ir::Builder &builder, ir::Value *count, int64_t itemBytes);

/// Likewise, for an i64 count of bytes.
ir::Value *allocateBytes(ir::Builder &builder, ir::Value *bytes);

/// Asks for the start of `count` cells from number `first` on, if their size is static.
void prefetchCells(ir::Builder &builder, ir::Value *block, const ir::Type &cell, ir::Value *first,
                   int64_t count);

/// Builds the code that keeps strands' state in memory: a column for each leaf, and a row for each
/// strand. A leaf whose shape may differ between strands, or change, has a heap block of its own,
/// which its row points to.
class StateTable {
public:
  struct Leaf {
    ir::Type type;
    ir::Values extents; ///< the dynamic ones, if they are the same in every row; otherwise none

    bool ownsBlock() const { return !type.isStatic() && extents.empty(); }
  };

  /// Declares a variable for each column's address in the builder's open block.
  StateTable(ir::Builder &builder, std::vector<Leaf> leaves);

  const std::vector<Leaf> &leaves() const { return leaves_; }

  void allocate(ir::Value *rows);
  void grow(ir::Value *usedRows, ir::Value *rows);
  void free();
  /// Frees its columns, and takes over those of the other.
  void replaceWith(const StateTable &other);
  /// Lays a table of one row over `rowBytes()` bytes of memory.
  void placeAt(ir::Value *memory);
  ir::Value *rowBytes() const;

  /// The address of the column of a leaf that owns no block.
  ir::Value *column(size_t leaf) const {
    return builder_.get(columns_[firstColumn_[leaf]].address);
  }
  /// `flags` are those of the `load`. A leaf that owns a block is always a view of that.
  ir::Value *load(size_t leaf, ir::Value *row, unsigned flags = 0) const;
  void prefetch(size_t leaf, ir::Value *firstRow, int64_t rows = 1) const {
    prefetchCells(builder_, column(leaf), columns_[firstColumn_[leaf]].cell.type, firstRow, rows);
  }
  /// Leaves the row's earlier block, if it has one, to the caller.
  void store(size_t leaf, ir::Value *row, ir::Value *value) const;
  /// The array takes over the row's block, so `store` must follow.
  ir::Value *take(size_t leaf, ir::Value *row) const;
  /// The heap blocks that a row has for these leaves.
  ir::Values blocksOf(llvm::ArrayRef<size_t> leaves, ir::Value *row) const;
  /// Hands over the blocks too.
  void moveRow(ir::Value *row, const StateTable &source, ir::Value *sourceRow) const;
  /// Gets a leaf's other rows from the ranks that own them. One that owns a block has just one
  /// dynamic extent.
  void share(size_t leaf, const Ownership &ownership, ir::Value *replaces) const;

private:
  struct Column {
    Leaf cell;
    ir::Value *address;
  };

  ir::Values loadExtents(size_t leaf, ir::Value *row) const;
  void storeExtents(size_t leaf, ir::Value *row, ir::Value *value) const;
  ir::Value *bytesOf(const Column &column, ir::Value *rows) const;
  ir::Value *offsetOf(const Column &column, ir::Value *row) const;
  ir::Value *loadCell(size_t column, ir::Value *row, unsigned flags = 0) const;
  void storeCell(size_t column, ir::Value *row, ir::Value *value) const;

  ir::Builder &builder_;
  std::vector<Leaf> leaves_;
  std::vector<Column> columns_;
  std::vector<size_t> firstColumn_;
};

} // namespace dslc::passes
