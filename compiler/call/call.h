// `dslc call`. It writes a small program that reads the arguments as inputs, applies the function
// and outputs the results, and runs that as `dslc run` would.
#pragma once

#include "compiler/compilation.h"

namespace dslc {

/// Returns only after an error.
void callFunction(Compilation &);

} // namespace dslc
