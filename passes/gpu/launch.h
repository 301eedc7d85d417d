// The host's side of a kernel.
#pragma once

#include "passes/gpu/kernel_builder.h"

namespace dslc::passes::gpu {

/// Builds the kernel and launches it, and gives the map's results. `work` counts the operations of
/// all its elements, in an f64.
ir::Values launch(ir::Rewriter &host, const ir::Op &map, KernelBuilder &way, ir::Value *work,
                  const Options &options);

} // namespace dslc::passes::gpu
