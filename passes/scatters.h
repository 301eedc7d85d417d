#pragma once

#include "passes/passes.h"

namespace dslc::passes {

/// Keeps an `f32` accumulator in `f64` if one of its elements may take a long run of additions, so
/// that scattered sums are as accurate as `sum`.
void widenScatters(ir::Module &module, const Options &options);

} // namespace dslc::passes
