#pragma once

#include "passes/passes.h"

namespace dslc::passes {

/// Users write a network or a covariance one row at a time. This splits such a map into several
/// over all rows, so that its products of a vector become products of matrices, and so do their
/// derivatives. Cheap checks go first, into a map of their own, since they would fix the order.
void unnest(ir::Module &module, const Options &options);

} // namespace dslc::passes
