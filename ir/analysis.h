// Questions that several passes ask about the IR. Each answer takes one walk of what it is given.
#pragma once

#include "ir/ops/views.h"

#include <llvm/ADT/DenseMap.h>

#include <llvm/ADT/STLFunctionalExtras.h>

namespace dslc::ir {

/// Visits each operation, parents before what their regions hold.
void walk(const Block &block, llvm::function_ref<void(const Op &)> visit);
void walk(const Op &op, llvm::function_ref<void(const Op &)> visit);
bool contains(const Block &block, Opcode opcode);

/// Whether it is a `for` or a `loop`.
bool isLoop(const Op &op);
/// Whether it has an AccessView.
bool isAccess(const Op &op);
inline ValueRange indicesOf(const Op &access) { return AccessView(access).indices; }

/// Whether `inner` is the block itself, or a region within it.
bool encloses(const Block &outer, const Block *inner);
/// Whether the value is defined in the block or in a region within it.
bool isDefinedWithin(const Value *value, const Block &block);
/// The values that a block reads from outside, in order of first use.
Values freeValues(const Block &block);
/// An operation's operands, then the values that its regions read from outside, and the extents of
/// a map's elements; each once.
Values usedValues(const Op &op);

/// The traits from `Partial` on, of an operation and all that it holds, as seen from outside:
/// additions to accumulators that it makes itself do not count.
unsigned effectsOf(const Op &op);
/// Effects that keep an operation alive although its results are unused.
inline constexpr unsigned lastingEffects = Faults | Prints | Accumulates | Writes;
/// Effects that tie an operation to its place among the others.
inline constexpr unsigned orderedEffects = lastingEffects | Reads | Allocates;

/// The number of operations in a block and its regions, constants apart.
int64_t sizeOf(const Block &block);

void replaceUses(Block &block, const llvm::DenseMap<const Value *, Value *> &replacements);

/// Removes what nothing needs: operations, and the results and carried values of regions.
void removeDeadCode(Block &body);

} // namespace dslc::ir
