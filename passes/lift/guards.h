#pragma once

#include "ir/ir.h"

namespace dslc::passes::lifting {

/// Turns a sum of `x * w if inside else 0` into one of `(x if inside else 0) * w`, whose first
/// factor can be stored as a padded array. The two differ only where `w` is not finite, and the new
/// total is then NaN; so such a total is computed again in the old way.
void narrowGuards(ir::Function &function);

} // namespace dslc::passes::lifting
