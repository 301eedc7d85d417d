#pragma once

#include "passes/passes.h"

namespace dslc::passes {

/// Folds constants and identities, shares equal work, hoists invariant work out of loops, drops
/// checks that cannot fail, unrolls short loops, splits small tensors into scalars, and removes
/// dead code. LLVM comes too late for these: derivatives, probes and lanes all need them first. It
/// takes any IR between `structure` and `lanes`, and leaves marked maps as they are.
void simplify(ir::Module &module, const Options &options);
void simplify(ir::Function &function);

} // namespace dslc::passes
