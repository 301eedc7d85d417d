#pragma once

#include "passes/passes.h"

namespace dslc::passes {

/// Turns the maps that are worth it into launches of kernels, whose source becomes a string in the
/// IR. What stays on the host then asks the runtime for the arrays that a kernel may have changed.
void offload(ir::Module &module, const Options &options);

} // namespace dslc::passes
