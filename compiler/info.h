// `dslc info`: what a file holds, and the declaration that reads it.
#pragma once

#include "compiler/compilation.h"

namespace dslc {

void describeFiles(Compilation &compilation);

} // namespace dslc
