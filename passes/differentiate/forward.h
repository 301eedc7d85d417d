#pragma once

#include "passes/differentiate/corners.h"

namespace dslc::passes::derivatives {

/// Appends to `into` the code of a `jvp` with these operands and attributes, and gives its results.
/// `body` is its region, and every active reduction there must be a sum.
ir::Values expandForward(ir::Block &into, const ir::Op &jvp, ir::ValueRange operands,
                         const ir::Block &body, const Activity &activity, const Corners &corners);

} // namespace dslc::passes::derivatives
