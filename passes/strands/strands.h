#pragma once

#include "passes/passes.h"

namespace dslc::passes {

/// Turns the strand model into a loop that serves the runtime's requests, with maps over columns
/// of state. It runs first, while the globals are still variables.
void lowerStrands(ir::Module &module, const Options &options);

} // namespace dslc::passes
