#pragma once

#include "passes/passes.h"

namespace dslc::passes {

/// Cuts nests into parts that suit the lanes and the caches. `schedule` then plans each part as a
/// map of its own. A nest whose schedule is given stays whole.
void partition(ir::Module &module, const Options &options);

} // namespace dslc::passes
