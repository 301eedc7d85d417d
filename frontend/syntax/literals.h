// The values of literal tokens.
#pragma once

#include "frontend/ast.h"
#include "ir/diagnostics.h"

namespace dslc::syntax {

uint64_t integerValue(SourceRange token, Diagnostics &diagnostics);
double realValue(SourceRange token, Diagnostics &diagnostics);
std::string stringValue(SourceRange token, ast::Dialect dialect, Diagnostics &diagnostics);

} // namespace dslc::syntax
