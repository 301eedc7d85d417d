#pragma once

#include "ir/ir.h"

namespace dslc::passes {

/// Replaces `scope` and `leave` with branches, and with variables that record a jump.
void removeJumps(ir::Function &function);

} // namespace dslc::passes
