#pragma once

#include "passes/passes.h"

namespace dslc::passes {

/// Carries out the schedules that stand on the maps, and leaves them marked for lanes and threads.
/// It also splits long float sums, which accuracy needs even with -O0. Every split depends on sizes
/// alone, so no result depends on the number of threads.
void tile(ir::Module &module, const Options &options);

} // namespace dslc::passes
