// The C back end. backend/backend.h says what it takes and defines; the module has one lane.
#pragma once

#include "backend/backend.h"

#include <set>

namespace dslc::backend {

struct CSource {
  /// C99 that includes the standard headers that it needs. The declarations of
  /// stdlib/runtime/abi.h, or of as much of it as is called, must come before it.
  std::string text;
  /// The functions of abi.h that it calls.
  std::set<std::string> runtimeCalls;
};

/// With `staticEntries` the entry points are private to the file, for wrappers that follow them.
CSource emitC(const ir::Module &, const Options &, bool staticEntries = false);

} // namespace dslc::backend
