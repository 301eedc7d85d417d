// `dslc view`. The server is a program of its own, in viewer/, so the compiler links none of it.
#pragma once

#include "compiler/compilation.h"

namespace dslc {

/// Returns only after an error.
void startViewer(Compilation &compilation);

} // namespace dslc
