// The C back end. backend/backend.h says what it takes and defines.
#pragma once

#include "backend/backend.h"

#include <llvm/ADT/StringRef.h>

namespace dslc::backend {

struct CSource {
  /// C99 that includes the standard headers that it needs. The declarations of
  /// stdlib/runtime/abi.h, or of as much of it as is called, must come before it.
  std::string text;
  /// The files that the source includes as data, by path. They last as long as the module.
  std::vector<std::pair<std::string, llvm::StringRef>> dataFiles;
};

/// With `staticEntries` the entry points are private to the file, for wrappers that follow them.
/// With a `dataPath`, large constants stay in files whose paths start with it, and the source is
/// for a GNU-like compiler only.
CSource emitC(const ir::Module &, const Options &, bool staticEntries = false,
              const std::string &dataPath = {});

} // namespace dslc::backend
