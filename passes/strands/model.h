#pragma once

#include "ir/index/sizes.h"

namespace dslc::passes {

using Leaves = std::vector<size_t>;

/// What a `strands` operation makes use of.
struct StrandModel {
  explicit StrandModel(const ir::Op &strands);

  const ir::Block &region(ir::StrandRegion which) const { return op.region(which); }
  /// Whether the program has this method or block.
  bool has(ir::StrandRegion which) const;
  bool prints(std::initializer_list<ir::StrandRegion> regions) const;
  /// The leaves that a method, or the `stabilize` method after it, may assign.
  Leaves changedBy(ir::StrandRegion method) const;

  /// A leaf's dynamic extents, if they are the same for all strands at all times; otherwise none.
  std::vector<ir::Size> sharedExtentsOf(size_t leaf) const;

  const ir::Op &op;
  ir::Types state;
  Leaves all;
  Leaves outputs;
  Leaves shared;        ///< those that methods read from other strands
  bool queries = false; ///< it has a `nearby`
  bool spawns = false;
  bool dies = false; ///< in a method or in a global block
  bool lockStep = false;
  ir::Scalar real = ir::Scalar::F32; ///< the type that sets the number of lanes
};

} // namespace dslc::passes
