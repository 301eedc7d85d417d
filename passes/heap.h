// Heap blocks for arrays whose sizes are known only at run time.
#pragma once

#include "ir/builder.h"

namespace dslc::passes {

/// An i64 that cannot wrap: a size that no memory holds stays too large.
ir::Value *byteCount(ir::Builder &builder, ir::Scalar scalar, ir::ValueRange extents);

/// Stops with a message that shows the extents, if the block is null.
void checkAllocated(ir::Builder &builder, ir::Value *block, ir::ValueRange extents);

/// A heap block for an array of these extents, or else a fault.
ir::Value *allocateArray(ir::Builder &builder, ir::Scalar scalar, ir::ValueRange extents);

/// The extents of every axis of `type`.
ir::Values allExtents(ir::Builder &builder, const ir::Type &type, ir::ValueRange dynamicExtents);

/// Gives each `local` of dynamic size a heap block. Within a loop that does not change the size,
/// the first turn to need the block allocates it, and it lasts until the loop ends.
void placeLocalsOnHeap(ir::Function &function);

} // namespace dslc::passes
