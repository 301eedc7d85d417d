#pragma once

#include "passes/passes.h"

namespace dslc::passes::gpu {

/// An array that a kernel uses has a copy on the device, and the runtime knows which of the two is
/// current. This tells it where such arrays lie, and each time that the host is about to use one.
void keepCoherent(ir::Function &function, const Options &options);

} // namespace dslc::passes::gpu
