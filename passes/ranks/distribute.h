#pragma once

#include "passes/passes.h"

namespace dslc::passes {

/// With --mpi, divides among the ranks each outermost map that makes an image or a large tensor,
/// where an element costs more to compute than to send. The strands pass divides its own maps.
void distribute(ir::Module &module, const Options &options);

} // namespace dslc::passes
