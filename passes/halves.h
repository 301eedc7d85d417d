#pragma once

#include "passes/passes.h"

namespace dslc::passes {

/// Leaves only those conversions of 16-bit floats that the machine has: between f16 and f32, or
/// none. The others become arithmetic on their bits, as in stdlib/runtime/formats/halves.h.
void lowerHalves(ir::Module &module, const Options &options);

} // namespace dslc::passes
