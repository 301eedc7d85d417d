#pragma once

#include "passes/passes.h"

namespace dslc::passes {

/// With --mpi, divides among the ranks each outermost map that makes an image or a large tensor,
/// where an element costs more to compute than to send. The strands pass divides its own maps.
/// It runs after `schedule`, so that sums keep the order that they have without --mpi.
void distribute(ir::Module &module, const Options &options);

} // namespace dslc::passes
