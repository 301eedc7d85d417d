#pragma once

#include "passes/passes.h"

namespace dslc::passes {

/// Expands `jvp` and `vjp`, innermost first, and then removes `with_derivative` and
/// `stop_gradient`. It needs SSA values without variables. What has no derivative is reported to
/// `options.refuse`.
void differentiate(ir::Module &module, const Options &options);

} // namespace dslc::passes
