#pragma once

#include "passes/passes.h"

namespace dslc::passes {

/// Gives the program a second version in which the inputs that size tensors have their defaults, so
/// that those sizes are static there. A test at the start of the run picks one.
void specialize(ir::Module &module, const Options &options);

} // namespace dslc::passes
