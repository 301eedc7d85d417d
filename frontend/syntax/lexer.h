#pragma once

#include "frontend/parser.h"

namespace dslc::syntax {

using TokenKind = Parser::token_kind_type;

/// Holds the names of the kinds, as in `Token::Comma`.
struct Token : Parser::token {
  TokenKind kind;
  uint32_t begin, end;
};

struct TokenList {
  const SourceFile &file;
  ast::Dialect dialect = ast::Dialect::Full;
  std::vector<Token> tokens; ///< The last is `End`.

  SourceRange rangeOf(Token token) const { return {&file, token.begin, token.end}; }
};

/// Finds the file's dialect and its tokens. Text that is no token is reported, and `Invalid`.
TokenList lex(const SourceFile &file, Diagnostics &diagnostics);

} // namespace dslc::syntax
