#pragma once

#include "backend/llvm/builder.h"

namespace dslc::backend::codegen {

/// The `and` of two masks. With AVX-512 each comparison of a conjunction waits for the one before,
/// so `low < x && x < high`, as `inside` asks on each axis, becomes one comparison of x's bits.
Value *conjoinMasks(Builder &b, Value *first, Value *second);

} // namespace dslc::backend::codegen
