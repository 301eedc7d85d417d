// A map whose elements are sums over pairs of factors, as in a product of matrices, a convolution
// or a table of distances. Each factor ignores some of the map's axes.
#pragma once

#include "ir/ir.h"

namespace dslc::passes::gpu {

struct Product {
  static std::optional<Product> of(const ir::Op &map);

  struct Side {
    llvm::SmallVector<size_t> axes; ///< those of the map on which only this side depends
    ir::Values factors;
    bool liesAlongTerms = false; ///< whether successive terms are neighbours in memory
  };

  const ir::Op *sum;
  std::array<Side, 2> sides; ///< the rows, and the columns, which have the last axis
  llvm::SmallVector<size_t> batchAxes;
  std::vector<const ir::Op *> core; ///< what makes the terms from the factors
};

/// A group of `items[0] * items[1]` works on a tile, of which each has `each[0] * each[1]`
/// elements. It stages `terms` terms at a time.
struct TileShape {
  static TileShape of(const ir::Op &map, const Product &product);
  int side(size_t number) const { return items[number] * each[number]; }

  std::array<int, 2> items, each;
  int terms;
};

} // namespace dslc::passes::gpu
