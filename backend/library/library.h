// The C interface of a library: its header, and the wrappers that stand between its callers and
// the entry points of backend/backend.h. docs/c.md describes it.
#pragma once

#include "backend/backend.h"

namespace dslc::backend {

struct LibraryOptions {
  std::string stem;   ///< "fit" for libfit.so
  std::string prefix; ///< goes before every exported name
  bool isModel = false;
  bool isWatched = false; ///< whether a shared library also exports PREFIXdsl_watch
  std::string features;   ///< of the CPU, as in `dsl_program`
  int64_t maxStack = 0;
  Options target;
};

struct Library {
  std::string header;
  /// C99 that is linked with the module's object and the runtime; or all of it, as one file.
  std::string source;
  std::vector<std::string> symbols; ///< that it exports
  std::vector<std::string> warnings;
};

/// Whether `main` reads, writes or prints anything. If not, a library has no use for it.
bool hasProgram(const ir::Module &);

/// Whether this is the text of a header or a source that one of the functions below wrote.
bool isGenerated(llvm::StringRef text);

/// These take a module after `memory`.
Library wrapObject(const ir::Module &, const LibraryOptions &);
/// Also exports PREFIXdsl_interface, which describes the library to the Python package.
Library wrapSharedObject(const ir::Module &, const LibraryOptions &);
/// Unless it has a program, the source needs no runtime.
Library translateToC(const ir::Module &, const LibraryOptions &);

} // namespace dslc::backend
