// Makes the entry points behind `NAME_batch`. It runs on the checker's output, so that the other
// passes can put rows in SIMD lanes and threads, and turn a batch into matrix products.
#pragma once

#include "ir/ir.h"

namespace dslc::passes {

/// Adds the exported function NAME.batch(n: i32, a pointer for each leaf of the parameters, a
/// pointer for each leaf of the results), which maps NAME over n rows. It leaves out a function
/// with dynamic extents or strings in its signature, and one whose rows are too large to gain.
void addBatchFunctions(ir::Module &);

} // namespace dslc::passes
