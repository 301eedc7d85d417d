// The cache of executables behind `dslc run` and `dslc call`.
//
// An entry is one file: an executable, followed by the name and the hash of every file that went
// into it. It is renamed into place whole, and checked and run through one descriptor, so runs that
// race never see each other's halves.
#pragma once

#include "compiler/compilation.h"

#include <llvm/ADT/STLFunctionalExtras.h>

namespace dslc {

/// Replaces this process by the executable that `build` gives, or by the one that it gave before
/// with the same compiler, options, CPU, folder, files and `variant`. Returns only after an error.
void runCached(Compilation &, llvm::ArrayRef<std::string> variant,
               llvm::function_ref<std::optional<std::string>()> build,
               llvm::ArrayRef<std::string> arguments);

} // namespace dslc
