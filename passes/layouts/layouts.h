#pragma once

#include "passes/passes.h"

namespace dslc::passes {

/// Keeps arrays in the order in which a library function has laid them out. A map that reads a
/// `layout` transposition reads its source instead, and takes that order for its own result, so
/// that the transposition moves on until one in the other direction cancels it.
void keepLayouts(ir::Module &module, const Options &options);

} // namespace dslc::passes
