#pragma once

#include "ir/builder.h"

namespace dslc::passes {

/// The index of each iterator for the strand that is created at this place in the order.
ir::Values coordinatesOf(ir::Builder &builder, ir::ValueRange extents, ir::Value *row);

/// Builds the code that cuts a grid of strands into blocks, which threads share out. In a block the
/// strands follow a Z-order curve, so that those that run together touch nearby memory.
class Blocks {
public:
  /// With one lane the strands stay in the order of their creation.
  /// On a GPU a block has just one place for each lane.
  Blocks(ir::Builder &builder, ir::ValueRange extents, ir::Value *strands, int lanes, bool onGpu);

  ir::Value *count() const { return count_; }
  /// The places in each block. At the grid's edges, some have no strand.
  ir::Value *size() const { return size_; }
  /// Whether a place has a strand, and then its coordinates.
  ir::Values strandAt(ir::Value *block, ir::Value *place) const;

private:
  ir::Values strandOnCurve(ir::Value *block, ir::Value *place) const;

  ir::Builder &builder_;
  ir::Values extents_;
  ir::Value *strands_;
  int curveAxes_; ///< how many of the last axes a block spreads over
  ir::Values sides_;
  ir::Values blocksAlong_;
  ir::Value *followsCurve_;
  ir::Value *size_;
  ir::Value *count_;
};

} // namespace dslc::passes
