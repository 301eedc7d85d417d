// The loads that neighbouring elements of a stencil have in common.
#pragma once

#include "passes/contraction.h"

namespace dslc::passes::scheduling {

/// Along one axis of a map. With `x[i + u, j]`, element `i + 1` reads again most of what element
/// `i` has read. `u` is a constant, or the counter of a short reduction, which is then a window.
class Overlap {
public:
  Overlap(const ir::Op &map, int axis);

  /// The counter of the reduction's window; null if it has none.
  const ir::Value *windowOf(const ir::Op &reduction) const { return windows_.lookup(&reduction); }
  /// The row that a load reads for this element of a tile, at the start of its window.
  std::optional<int64_t> rowOf(const ir::Op &load, int element) const;
  /// How many loads a tile of this height makes for each time that one element runs this one.
  std::optional<double> copiesOf(const ir::Op &load, int height) const;
  /// The share of its elements' loads along the axis that such a tile still makes.
  double shareLeft(int height) const;

private:
  /// Loads that differ only in their row.
  struct Column {
    const ir::Value *array;
    const ir::Block *block;
    std::vector<ir::Polynomial> indices; ///< without the constant and the window
    int64_t step;
    llvm::SmallVector<int64_t> rows; ///< for each load and each turn of its window
  };
  struct Place {
    size_t column;
    int64_t row;
  };

  void add(const ir::Op &load, const ir::Op *reduction);
  static size_t rowsOfTile(const Column &column, int height);

  const ir::Value *counter_;
  Dependents moving_;
  std::vector<Column> columns_;
  llvm::DenseMap<const ir::Op *, Place> places_;
  llvm::DenseMap<const ir::Op *, const ir::Value *> windows_;
};

} // namespace dslc::passes::scheduling
