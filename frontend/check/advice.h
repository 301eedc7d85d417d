// What to tell a user who writes a name that the language lacks.
#pragma once

#include "ir/diagnostics.h"

namespace dslc::checker {

/// Adds to an error the standard module that has the name, or else this language's word for it, or
/// else the closest of the visible names.
void adviseOnUnknown(Diagnostic &error, std::string_view name,
                     std::span<const std::string> visible);

} // namespace dslc::checker
