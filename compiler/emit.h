// From lowered IR to the files that the user asked for.
#pragma once

#include "compiler/compilation.h"

namespace dslc {

/// Where the output goes: the -o, else standard output for text and a name after FILE for the rest.
std::string outputPath(const Invocation &);

/// Writes what --emit asks for, from `llvm` on.
bool emit(Compilation &, const ir::Module &lowered);

/// Each of these gives the path of a scratch file.
std::optional<std::string> buildObject(Compilation &, const ir::Module &lowered);
std::optional<std::string> buildExecutable(Compilation &, const ir::Module &lowered);

} // namespace dslc
