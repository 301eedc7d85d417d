#pragma once

#include "passes/passes.h"

namespace dslc::passes {

/// Has each loop that may last ask the runtime now and then whether to go on.
void addPolls(ir::Module &module, const Options &options);

} // namespace dslc::passes
