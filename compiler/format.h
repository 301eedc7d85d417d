#pragma once

#include "compiler/compilation.h"

namespace dslc {

/// `dslc fmt`. A file that does not parse stays as it is, and the others are still rewritten.
void formatFiles(Compilation &);

} // namespace dslc
