#pragma once

#include "passes/passes.h"

namespace dslc::passes {

/// Turns array values into loads and stores, in place where it can.
///
/// Ownership is decided while compiling, so nothing is counted at run time. An operation takes over
/// the memory of an operand that is dead afterwards, and copies it otherwise. Arrays live in
/// `local`s or straight in their final place, but for dynamic ones that leave their block, which
/// are heap blocks.
///
/// Needs structured control flow, and no derivatives or probes. Leaves no arrays, accumulators or
/// ports, and gives entry points the signature in docs/ir.md. Maps keep their marks, and have only
/// scalar reductions as results, but one whose elements add to a shared array loses its threads.
void lowerBuffers(ir::Module &module, const Options &options);

} // namespace dslc::passes
