// The steps of `fuse`. Each says whether it changed anything.
#pragma once

#include "ir/ir.h"

namespace dslc::passes::fusion {

/// Replaces `extract`s of a map with its body, and makes one map of a nest.
bool moveIndexing(ir::Function &function);
/// Merges independent maps of the same extents that read the same array.
bool mergeSiblings(ir::Block &block);

/// Whether the operation would change this operand in place, if nothing read it afterwards.
bool mayOverwrite(const ir::Op &op, const ir::Value *array);

} // namespace dslc::passes::fusion
