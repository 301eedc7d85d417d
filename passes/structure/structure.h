#pragma once

#include "passes/passes.h"

namespace dslc::passes {

/// Turns jumps into branches and variables into SSA values, so that every region has one exit.
/// It runs after `strands`, and leaves no `scope`, `leave`, `var`, `get` or `set`.
void structure(ir::Module &module, const Options &options);

} // namespace dslc::passes
