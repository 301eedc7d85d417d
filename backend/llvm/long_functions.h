// Keeps LLVM's time for a long function in proportion to its length.
#pragma once

#include <llvm/IR/Function.h>

namespace dslc::backend::codegen {

/// Whether those of LLVM's passes that take quadratic time must leave it alone.
bool isLong(const llvm::Function &function);

/// Keeps values in memory between uses that lie far apart, as those of a long gradient do. The
/// register allocator would spill them too, but after comparing each with all the others.
void parkFarValues(llvm::Function &function);

/// Loads thousands of float constants from a table of our own, as LLVM compares each new entry of
/// its pool with all the others.
void tabulateConstants(llvm::Function &function);

/// Has `splitLongBlocks` cut before it, so that LLVM schedules nothing across that place.
void startBlockAt(llvm::Instruction &instruction);
void splitLongBlocks(llvm::Function &function);
/// Picks LLVM's quick instruction selector for a function that does little but make calls.
void hurryOverCalls(llvm::Function &function);

} // namespace dslc::backend::codegen
