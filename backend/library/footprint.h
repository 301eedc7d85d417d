// The memory that C source needs beside its workspace, for firmware to set aside.
#pragma once

#include "ir/ir.h"

namespace dslc::backend {

/// A bound on the stack of a call, with any C compiler that optimises.
int64_t stackBytes(const ir::Module &, const ir::Function &);

/// What its static arrays leave of the stack's share for arrays.
int64_t stackLeft(const ir::Module &, const ir::Function &, int64_t maxStack);
int64_t constantBytes(const ir::Module &);

} // namespace dslc::backend
