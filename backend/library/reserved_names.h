#pragma once

#include <llvm/ADT/StringRef.h>

namespace dslc::backend {

/// A keyword of C or C++, or a macro or type of their standard headers.
bool isReservedEverywhere(llvm::StringRef name);

/// A function of <math.h>, which a variable of that name would hide.
bool isCMathsName(llvm::StringRef name);

/// A function or variable of the C library, which a global of that name would clash with or, worse,
/// silently replace.
bool isCLibraryName(llvm::StringRef name);

} // namespace dslc::backend
