#pragma once

#include "ir/ir.h"

namespace dslc::passes::derivatives {

/// The reverse sweep from a read within maps is an `add_at`. Where its indices follow the maps'
/// own, this computes each element of the target as a sum instead, which `fuse` and `schedule`
/// treat as any other code: the gradient of a matrix product becomes two matrix products.
void turnScattersIntoGathers(ir::Function &function);

} // namespace dslc::passes::derivatives
