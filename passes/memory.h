// Gives every buffer its place. It needs the IR after `lanes`.
//
// A function's body, and each `parallel`'s, is a frame. Its smallest buffers stay `local`, which
// now means the stack, within `maxStack` bytes in all. The others become addresses in the frame's
// `workspace`, where buffers whose lives do not overlap share room. No `release` is left.
//
// The program takes its workspace from the heap, and each very large buffer too, so that the
// message for a lack of memory can name the tensor. So it does with a buffer of dynamic size,
// unless workspace.h has a place for it.
#pragma once

#include "passes/passes.h"

namespace dslc::passes {

void placeMemory(ir::Module &, const Options &);

} // namespace dslc::passes
