// The texts of stdlib/runtime/ that generated C includes.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>

namespace dslc::backend {

/// The build embeds these.
extern const char *const abiHeaderText, *const libraryHeaderText;
extern const char *const portablePiecesText, *const marshalPiecesText;

/// Those of the pieces that `user` needs, directly or not, in their order. Leaving out the rest
/// keeps the source short, and free of warnings about unused functions.
std::string piecesFor(llvm::StringRef user, llvm::StringRef pieces);

/// The #include lines of the standard headers that this text needs.
std::string includesFor(llvm::StringRef user);

} // namespace dslc::backend
