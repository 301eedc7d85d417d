// Moves the dynamic `local`s whose extents follow from an exported function's size parameters into
// the caller's workspace, where those whose lives do not overlap share room.
//
// Such a function gains a last argument, a pointer to that part of the workspace. The new entry
// point NAME.workspace(size..., a pointer to an i64) gives its bytes.
#pragma once

#include "ir/ir.h"

namespace dslc::passes {

void placeLocalsInWorkspaces(ir::Module &);

} // namespace dslc::passes
