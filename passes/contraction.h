// The one notion of a contraction, for all the passes that treat one specially.
#pragma once

#include "passes/nests.h"

namespace dslc::passes {

/// Past this many terms, even BLAS would add partial sums.
inline constexpr int64_t longestBlasSum = 4096;

/// Whether it is a reduction to scalars, or a `for` that carries scalars, whose terms are so cheap
/// that loads and latency bound it.
bool isCheapReduction(const ir::Op &op);
/// Those directly in the block that are maps, and so may be reordered.
std::vector<const ir::Op *> cheapSums(const ir::Block &block);
/// Whether it is a reduction, and each result a float sum of products of two different factors.
bool sumsProducts(const ir::Op &op);

/// A map whose elements are cheap reductions over elements of arrays: a product of matrices, a
/// convolution, or a table of distances, however it was written.
class Contraction {
public:
  static std::optional<Contraction> of(const ir::Op &map);
  /// With only this reduction, which lies anywhere within the map.
  Contraction(const ir::Op &map, llvm::ArrayRef<const ir::Op *> reductions);

  /// Along how many axes neighbouring elements share some of their loads. A product of two matrices
  /// has two such axes, and one of a matrix and a vector has one.
  int sharingAxes() const;

  const ir::Op *map;
  std::vector<const ir::Op *> reductions;
  std::vector<const ir::Op *> loads; ///< of scalars, within the reductions
};

} // namespace dslc::passes
