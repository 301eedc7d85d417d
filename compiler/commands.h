#pragma once

#include "compiler/invocation.h"

namespace dslc {

/// Carries out a command line, which does not include the compiler's own name.
ExitStatus runCommandLine(llvm::ArrayRef<std::string> words);

} // namespace dslc
