// The cache of what `dslc run`, `dslc call` and the Python package have built.
//
// An entry is one file: an executable or a library, followed by its warnings, and by the name and
// the hash of every file that went into it. It is renamed into place whole, and an executable is
// checked and run through one descriptor, so runs that race never see each other's halves.
#pragma once

#include "compiler/compilation.h"

#include <llvm/ADT/STLFunctionalExtras.h>

namespace dslc {

/// Gives the path of a new file in the scratch folder, or nothing after an error.
using Build = llvm::function_ref<std::optional<std::string>()>;

/// Replaces this process by the executable that `build` gives, or by the one that it gave before
/// with the same compiler, options, CPU, folder, files and `variant`. Returns only after an error.
void runCached(Compilation &, llvm::ArrayRef<std::string> variant, Build build,
               llvm::ArrayRef<std::string> arguments);

/// Likewise for a library, whose warnings are printed each time. Gives the path of its entry, or of
/// the file in the scratch folder if it cannot be kept.
std::optional<std::string> cachedLibrary(Compilation &, llvm::ArrayRef<std::string> variant,
                                         Build build);

/// Empty if there is no folder to which we can write.
std::string cacheFolder();

} // namespace dslc
