#pragma once

#include "passes/passes.h"

namespace dslc::passes {

/// Computes the elements of a map where they are read, so that the array is never stored, and
/// merges maps that sweep the same data. It repeats no costly work, and leaves checks in place.
///
/// LLVM cannot do this for us: by then the arrays are memory, and the maps are loops in lanes.
void fuse(ir::Module &module, const Options &options);
void fuse(ir::Function &function);

} // namespace dslc::passes
