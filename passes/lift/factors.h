#pragma once

#include "ir/ir.h"

namespace dslc::passes {

/// Where the terms of several sums are a fixed matrix times a vector, sums the vector and
/// multiplies afterwards. The gradient of `Q • (x - centre)` for the centre, over many points, has
/// this form.
void factorSums(ir::Function &function);

} // namespace dslc::passes
