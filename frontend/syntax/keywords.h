// The reserved words of each dialect.
#pragma once

#include "frontend/syntax/lexer.h"

namespace dslc::syntax {

/// The kind of a reserved word, or else `Identifier`.
TokenKind keywordKind(std::string_view word, ast::Dialect dialect);

std::vector<std::string> reservedWords(ast::Dialect dialect);

/// Settles the words whose role depends on their neighbours, which keeps the grammar LALR(1).
void reclassifyKeywords(TokenList &list);

} // namespace dslc::syntax
