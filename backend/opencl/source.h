#pragma once

#include "ir/ir.h"
#include "ir/kernel_shape.h"

namespace dslc::backend {

/// OpenCL C 1.2 with the kernel `run` that `dsl_gpu_launch` takes, for a function of one work item
/// as passes/gpu/kernel_builder.h describes it. Equal functions give equal text, so their names are
/// dropped.
std::string openclSourceOf(ir::Function &item, const ir::KernelShape &shape);

} // namespace dslc::backend
