// The passes in their order, and the one loop that runs, times, verifies and dumps them.
#pragma once

#include "compiler/compilation.h"
#include "passes/passes.h"

namespace dslc {

/// Each pass's name, once.
std::vector<std::string> passNames();
void listPasses(llvm::raw_ostream &out);

/// Runs the whole pipeline, or with --dump-after as much as that needs. False after errors.
bool lower(Compilation &, ir::Module &);
/// Runs the passes that `dslc opt` was given. False after errors.
bool runNamedPasses(Compilation &, ir::Module &);

} // namespace dslc
