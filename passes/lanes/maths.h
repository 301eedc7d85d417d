#pragma once

#include "ir/machine.h"
#include "passes/passes.h"

namespace dslc::passes {

/// Writes out `exp`, `log` and `tanh` of vectors as polynomials. A call would spill every register.
void expandMaths(ir::Function &function, const ir::MachineModel &machine);

} // namespace dslc::passes
