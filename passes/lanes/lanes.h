#pragma once

#include "passes/passes.h"

namespace dslc::passes {

/// Turns each map into loops, with SIMD lanes and threads where it is marked for them. It is the
/// compiler's only vectoriser.
void lowerLanes(ir::Module &module, const Options &options);

} // namespace dslc::passes
