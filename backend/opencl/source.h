#pragma once

#include "ir/ir.h"

#include <string>

namespace dslc::backend {

/// OpenCL C 1.2 with the kernel `run` that `dsl_gpu_launch` takes, for a function of one work item
/// as passes/gpu/kernel.h describes it. Equal functions give equal text, so their names are
/// dropped.
std::string openclSourceOf(ir::Function &item);

} // namespace dslc::backend
