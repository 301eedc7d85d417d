#pragma once

#include "frontend/ast.h"

namespace dslc {

/// The text of a program that has no syntax errors, with even spacing and indentation. Its tokens,
/// its comments and the places where its lines end all stay.
std::string formatted(const ast::Program &program);

} // namespace dslc
