#pragma once

#include "frontend/ast.h"
#include "ir/diagnostics.h"

#include <memory>

namespace dslc {

/// Parses a file in the dialect that its `#version` line or its name selects. Reports every
/// independent syntax error, and every form that the dialect lacks, and then gives null.
std::unique_ptr<ast::Program> parse(const SourceFile &file, Diagnostics &diagnostics);

/// The same, but after errors it gives what it could make of the file, if anything.
std::unique_ptr<ast::Program> parseDespiteErrors(const SourceFile &file, Diagnostics &diagnostics);

} // namespace dslc
