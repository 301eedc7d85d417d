// Joins a library's objects and the runtime into one file that exports only the library's own
// names, so that any number of libraries can be linked into one program.
#pragma once

#include "backend/backend.h"

#include <llvm/Support/Error.h>

namespace dslc::backend {

struct LibraryParts {
  std::vector<std::string> inputs; ///< as for `link`
  std::vector<std::string> symbols;
  std::string scratchFile; ///< a path that packing may write, with any ending added
};

/// Each gives the path of a scratch file.
llvm::Expected<std::string> packObject(const Options &, const LibraryParts &);
llvm::Expected<std::string> packArchive(const Options &, const LibraryParts &,
                                        const std::string &memberName);
llvm::Expected<std::string> packSharedLibrary(const Options &, const LibraryParts &);

} // namespace dslc::backend
