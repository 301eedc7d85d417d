// The steps of `fuse`. Each says whether it changed anything.
#pragma once

#include "ir/ir.h"

namespace dslc::passes::fusion {

/// Replaces `extract`s of a map with its body, and makes one map of a nest.
bool moveIndexing(ir::Function &function);
/// Merges independent maps of the same extents that read the same array.
bool mergeSiblings(ir::Block &block);

} // namespace dslc::passes::fusion
