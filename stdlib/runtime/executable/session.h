// One run of a program from the command line.
#pragma once

#include "stdlib/runtime/executable/options.h"

namespace dslc::runtime {

/// Does all that an executable does with these words, the first being its name. Gives its status.
int runExecutable(const dsl_program &program, Words commandLine);

} // namespace dslc::runtime
