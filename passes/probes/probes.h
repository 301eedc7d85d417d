#pragma once

#include "passes/passes.h"

namespace dslc::passes {

/// Turns `probe` and `splat` into arithmetic on samples. The probes of one image at one point in
/// one block share their loads, weights and partial sums.
void lowerProbes(ir::Module &module, const Options &options);

} // namespace dslc::passes
