// What the source says of a declaration.
#pragma once

#include "frontend/ast.h"

namespace dslc {

/// The `//` lines just above the range's line, or else the one that ends its last.
std::string commentOf(SourceRange declaration);
/// The declaration on one line, without a function's body or a variable's value.
std::string signatureOf(const ast::Stmt &declaration);
/// With one space for each run of white space.
std::string onOneLine(std::string_view text);

} // namespace dslc
