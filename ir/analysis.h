// Questions that several passes ask about the IR. Each answer takes one walk of what it is given.
#pragma once

#include "ir/ir.h"

#include <llvm/ADT/STLFunctionalExtras.h>

namespace dslc::ir {

/// Visits each operation, parents before what their regions hold.
void walk(const Block &block, llvm::function_ref<void(const Op &)> visit);
void walk(const Op &op, llvm::function_ref<void(const Op &)> visit);
bool contains(const Block &block, Opcode opcode);

/// Whether it is a `for` or a `loop`.
bool isLoop(const Op &op);
/// The values that such a loop carries: as its body gets them, and as it yields them.
ValueRange carriedArguments(const Op &loop);
ValueRange carriedYields(const Op &loop);
/// The indices of an `extract`, an `update` or an `add_at`.
ValueRange indicesOf(const Op &access);

/// Whether `inner` is the block itself, or a region within it.
bool encloses(const Block &outer, const Block *inner);
/// Whether the value is defined in the block or in a region within it.
bool isDefinedWithin(const Value *value, const Block &block);
/// The values that a block reads from outside, in order of first use.
Values freeValues(const Block &block);
/// An operation's operands, then the values that its regions read from outside; each once.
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

/// Removes what nothing needs: operations, and the results and carried values of regions.
void removeDeadCode(Block &body);

} // namespace dslc::ir
