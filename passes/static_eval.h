#pragma once

#include "passes/passes.h"

namespace dslc::passes {

/// Replaces fixed inputs and embedded loads by constants. When optimising it also folds the work on
/// constants that a small budget allows, and drops branches on them; faults and prints stay for run
/// time. It needs SSA values without variables, and leaves small change for `simplify`.
void staticEval(ir::Module &module, const Options &options);

} // namespace dslc::passes
