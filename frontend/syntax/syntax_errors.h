// The wording of syntax errors.
#pragma once

#include "frontend/syntax/lexer.h"

namespace dslc::syntax {

/// Whether a line ends between token `at` and the one before it.
bool startsLine(const TokenList &list, size_t at);

/// Reports that token `at` is none of those `expected`.
Diagnostic &reportSyntaxError(const TokenList &list, size_t at,
                              const std::vector<TokenKind> &expected, Diagnostics &diagnostics);

/// Adds a note if the error at token `at` may come from the statement's `first` token: a misspelt
/// keyword, or one of another language.
void explainStatement(const TokenList &list, size_t first, size_t at, Diagnostic &error);

} // namespace dslc::syntax
