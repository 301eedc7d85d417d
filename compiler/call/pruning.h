// Cuts a program down to what one of its functions needs.
#pragma once

#include "frontend/names.h"

namespace dslc {

/// Keeps the declarations that the function may use and the statements that may set its globals.
/// The strands go, and nothing that stays is exported or an output.
void keepOnlyWhatIsNeeded(ast::Program &program, std::string_view function);

} // namespace dslc
