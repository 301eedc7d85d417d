// --emit=c, obj, static and shared: code for other programs, with its header.
#pragma once

#include "compiler/compilation.h"

namespace dslc {

bool isLibrary(Emit);

/// Before lowering: leaves in a checked module the entry points that a library needs.
void prepareLibrary(Compilation &, ir::Module &);

bool emitLibrary(Compilation &, const ir::Module &lowered);
/// A shared library in the scratch folder, with no header, that reports to a watcher.
std::optional<std::string> buildLibraryForPython(Compilation &, const ir::Module &lowered);

} // namespace dslc
