// One run of a program from the command line.
#pragma once

#include "stdlib/runtime/executable/network.h"
#include "stdlib/runtime/executable/options.h"

namespace dslc::runtime {

/// Does all that an executable does with these words, the first being its name. Gives its status.
/// `network` may be null.
int runExecutable(const dsl_program &program, const dsl_network *network, Words commandLine);

} // namespace dslc::runtime
