// Runs the system's C compiler, which also links. It is $DSLC_CC if that is set, or else `cc`, or
// TRIPLE-gcc for another machine. No shell is involved. A tool's own messages go to standard error.
#pragma once

#include "backend/backend.h"

#include <llvm/Support/Error.h>

namespace dslc::backend {

/// Whether the target has the architecture and the system of the running compiler.
bool isForThisMachine(const Options &);
/// The triple as cross-compilers are named for it, such as aarch64-linux-gnu.
std::string gnuTripleOf(const Options &);

/// Runs the C compiler with exactly these arguments.
llvm::Error runCCompiler(const Options &, llvm::ArrayRef<std::string> arguments);

/// Compiles C source to a position-independent object for the target.
llvm::Error compileC(const Options &, const std::string &source, const std::string &object,
                     llvm::ArrayRef<std::string> moreFlags = {});

/// A linker's script that hides all other symbols.
llvm::Error writeVersionScript(llvm::ArrayRef<std::string> symbols, const std::string &path);

enum class Linked : uint8_t { Executable, MpiExecutable, SharedLibrary };
/// Links the inputs in order (objects, C files, -l and -L options, and last the runtime's archive)
/// with the C and maths libraries. For MPI it runs $DSLC_MPICC, or else `mpicc`.
llvm::Error link(const Options &, Linked, llvm::ArrayRef<std::string> inputs,
                 const std::string &output);

} // namespace dslc::backend
