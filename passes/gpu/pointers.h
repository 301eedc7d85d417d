// Where pointers come from, and what is done through them.
#pragma once

#include "ir/ir.h"

#include <llvm/ADT/STLFunctionalExtras.h>

namespace dslc::passes::gpu {

inline bool isPointer(const ir::Value *value) { return value->type.scalar == ir::Scalar::Ptr; }
bool isCallOf(const ir::Op &op, llvm::StringRef function);
/// Whether the operation or one of its regions defines it.
bool isInside(const ir::Value *value, const ir::Op &op);
/// Whether the host has the value before the map runs.
inline bool isKnownOutside(const ir::Value *value, const ir::Op &map) {
  return value->constant() || !isInside(value, map);
}
/// The most heap blocks that one element of the map can hold at once.
int mostBlocksOf(const ir::Op &map);

/// The pointer before any `address` moved it, which may have been to a place outside its array.
ir::Value *baseOf(ir::Value *pointer);
/// The pointers that it may have been made from, through addresses, branches and loops. The search
/// stops where it leaves `within`.
ir::Values originsOf(ir::Value *pointer, const ir::Op *within = nullptr);

/// Visits each pointer through which the operation, or one that it holds, reads or writes.
void forEachAccess(const ir::Op &op, llvm::function_ref<void(ir::Value *, bool writes)> visit);

/// Whether all that its block does with the pointer is to move scalars of this type through it.
bool isOnlyAccessed(const ir::Value *pointer, ir::Scalar scalar);

} // namespace dslc::passes::gpu
