// Maps that pass over the same rows one after another, as those of a softmax do.
#pragma once

#include "passes/fuse/uses.h"

#include <llvm/ADT/DenseSet.h>

namespace dslc::passes::partitioning {

struct Chain {
  /// In order. Each reads only its own rows of those before it, and nothing else reads them.
  std::vector<const ir::Op *> earlier;
  const ir::Op *last;
  /// How many leading axes number the rows.
  size_t rowAxes;
  /// The array with the longest rows among those that several of the maps read or write.
  ir::Value *widest;
  /// An array that only the chain reads, and that its result can overwrite; or null.
  ir::Value *spent;
};

/// The chain that ends in `last`, from among `open` maps, if it has a reduction along the rows.
std::optional<Chain> chainOf(const ir::Op &last, const llvm::DenseSet<const ir::Op *> &open,
                             fusion::Uses &uses);

} // namespace dslc::passes::partitioning
