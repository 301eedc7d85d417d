// Decides which additions of one `accumulate` become sums, and how.
#pragma once

#include "ir/index/polynomial.h"
#include "ir/index/sizes.h"
#include "ir/ir.h"
#include "passes/nests.h"

#include <llvm/ADT/SetVector.h>

namespace dslc::passes::derivatives {

/// The most scalars that are stored for one value.
inline constexpr int64_t mostStored = 1 << 24;

/// One axis of the map that replaces some additions.
struct GatherAxis {
  ir::Value *counter; ///< of one of the maps around the additions
  /// Without `covers` the axis is the counter's own. With it the axis is the target's, and the
  /// counter is the index less the shift, where that lies within the counter's range.
  bool covers = false;
  ir::Polynomial shift;

  bool operator==(const GatherAxis &) const = default;
};

/// Additions of one block that become one map of sums, and so share their work.
struct Gather {
  std::vector<const ir::Op *> additions;
  std::vector<GatherAxis> axes;
  ir::Values summed;                     ///< the other counters
  std::vector<const ir::Block *> guards; ///< the arms around the additions, outermost first
  /// The map yields whole elements of the targets. Otherwise it still adds, but once for each sum.
  bool dense = false;
  /// If not null, the amounts are still computed where they are, and are stacked by the maps down
  /// to this one and summed by those within it.
  const ir::Op *lastStacked = nullptr;
  /// Values that the old maps store for the new one, since they are too costly to compute again.
  llvm::SmallSetVector<ir::Value *, 4> stored;
  /// The shapes of those that may turn out too large to store.
  std::vector<std::vector<ir::Size>> unboundedShapes;
};

std::vector<Gather> planGathers(const ir::Op &accumulate);

/// The counters of the maps between a block and the `accumulate`, outermost first.
ir::Values countersAround(const ir::Block &block, const ir::Op &accumulate);
} // namespace dslc::passes::derivatives
