#pragma once

#include "passes/passes.h"

namespace dslc::passes {

/// Decides how each map runs: which axis fills the SIMD lanes, how sums of products are tiled,
/// and which maps use threads. Maps that are marked already stay as they are.
///
/// Also splits long float sums, which accuracy needs even with -O0. Every split depends on sizes
/// alone, so no result depends on the number of threads.
void schedule(ir::Module &module, const Options &options);

} // namespace dslc::passes
