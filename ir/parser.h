#pragma once

#include "ir/diagnostics.h"
#include "ir/ir.h"

namespace dslc::ir {

/// Reads the text that ir/printer.h writes, and verifies it. Reports the first error, if any.
std::optional<Module> parseModule(const SourceFile &file, Diagnostics &diagnostics);

} // namespace dslc::ir
