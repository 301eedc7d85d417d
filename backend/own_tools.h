// A linker and a small C compiler within dslc, for code that is to run on this machine. With them
// `dslc run` and the Python package need no tools on the system.
#pragma once

#include "backend/toolchain.h"

namespace dslc::backend {

/// Links objects and archives with the system's C and maths libraries. `startFolder` holds the
/// files that a C compiler would add. A shared library exports only the `symbols`.
llvm::Error linkWithLld(Linked, llvm::ArrayRef<std::string> inputs,
                        llvm::ArrayRef<std::string> symbols, const std::string &startFolder,
                        const std::string &output);

/// Compiles the wrappers of a library, without optimisation.
llvm::Error compileWithTcc(llvm::StringRef wrappers, const std::string &object);

} // namespace dslc::backend
