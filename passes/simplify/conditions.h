#pragma once

#include "ir/ir.h"

namespace dslc::passes {

/// `if (a && b) {…}` is a branch that gives the test, and then a branch on it. This moves the
/// second into the arm that works out `b`, where it can use what was computed and learnt. Likewise
/// `||`.
void nestConditions(ir::Function &function);

} // namespace dslc::passes
