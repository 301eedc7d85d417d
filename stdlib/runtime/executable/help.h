#pragma once

#include "stdlib/runtime/host.h"

namespace dslc::runtime {

/// The synopsis, which names every input.
Text shortHelp(const Host &host, const char *command);
/// The synopsis, then each input, output and built-in option with its meaning.
Text longHelp(const Host &host, const char *command);

} // namespace dslc::runtime
