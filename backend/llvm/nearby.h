#pragma once

#include "backend/llvm/builder.h"

namespace dslc::backend::codegen {

/// Loads one short row and shuffles it, if the running lanes are known and their offsets lie at
/// known distances within one vector. Otherwise it gives null.
Value *loadNearby(Builder &b, llvm::Type *vector, ir::Scalar scalar, Value *pointer, Value *offsets,
                  Value *mask);

} // namespace dslc::backend::codegen
