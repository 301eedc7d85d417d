#pragma once

#include "passes/passes.h"

namespace dslc::passes {

/// Writes out `exp`, `log` and `tanh` of vectors as polynomials. A call would spill every register.
void expandMaths(ir::Function &function);

} // namespace dslc::passes
