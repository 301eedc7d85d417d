// The `axis` and `keepdims` of a reduction, and the shape that they leave.
#pragma once

#include "frontend/check/context.h"

namespace dslc::checker {

/// The arguments of a reduction of a whole value.
struct ReducedAxes {
  Value whole;
  std::optional<llvm::SmallVector<int>> axes; ///< in ascending order
  bool keepsAxis = false;
  Value image; ///< if the axes are those of a grid; `whole` is then its samples
};

using Slab = llvm::function_ref<ir::Value *(ir::ValueRange)>;

std::optional<ReducedAxes> reducedAxesOf(Context &c, const Call &call);
ir::Values reducedExtents(Context &c, const ReducedAxes &request, ir::Value *leaf);
/// Calls `reduce` for each place on the other axes, with a way to read along the reduced ones.
ir::Value *alongAxes(Context &c, const ReducedAxes &request, ir::Value *leaf,
                     llvm::function_ref<ir::Value *(Slab)> reduce);
/// Gives the leaves that `alongAxes` made their type.
Value withoutAxes(Context &c, const ReducedAxes &request, Value result);
/// What `keepdims` makes of the reduction of a whole tensor.
Value withAxesOfOne(Context &c, const ReducedAxes &request, const Value &scalar);

} // namespace dslc::checker
