#pragma once

#include "compiler/compilation.h"

namespace dslc {

/// A path at which this process, and those that it starts, can read the file more than once. For
/// "-" or a pipe, that of a copy in memory. Gives nothing after an error.
std::optional<std::string> rereadable(Compilation &, const std::string &path);

} // namespace dslc
