#pragma once

#include "ir/builder.h"
#include "passes/differentiate/corners.h"

namespace dslc::passes::derivatives {

/// Appends to `into` the code of a `vjp` with these operands, and gives its results. `body` is its
/// region, and every active reduction there must be a sum. The code stores all that the reverse
/// sweep could read, and counts on `removeDeadCode` to drop the rest.
ir::Values expandReverse(ir::Block &into, const ir::Op &vjp, ir::ValueRange operands,
                         const ir::Block &body, const Activity &activity, const Corners &corners);

/// A tape's length is counted in an i64 and must fit an extent. A `check` would keep a dead tape's
/// count alive, so the conversion is only marked, and is replaced once dead code is gone.
ir::Value *markTapeLength(ir::Builder &builder, ir::Value *count);
bool isTapeLength(const ir::Op &op);
ir::Value *checkTapeLength(ir::Builder &builder, ir::Value *count);

} // namespace dslc::passes::derivatives
