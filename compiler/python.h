// `dslc for-python FILE -o LIBRARY [OPTIONS]`, which only the Python package runs.
//
// It reads a request in JSON from standard input. Its `source`, if it has one, stands for the text
// of FILE, and its `module` names a standard one to use instead. With `describe` it prints the
// functions as JSON. Otherwise it prints a NUL and the path of a library: one in the cache, or else
// LIBRARY. That is of the whole program; or, with `function` and `callers`, of the first of those
// texts that checks, after all that the function needs.
#pragma once

#include "compiler/compilation.h"

namespace dslc {

void servePython(Compilation &);

} // namespace dslc
