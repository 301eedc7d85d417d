#pragma once

#include "ir/rewriter.h"

namespace dslc::passes {

/// Computes, as an f64, the work of one element of a map that is being rewritten: `workOf`, but
/// with the real lengths of the loops that sizes from outside the map determine.
ir::Value *workOfElement(ir::Rewriter &writer, const ir::Op &map);

} // namespace dslc::passes
