// Feeds tokens to the parser, and finds the place to go on from after a syntax error.
#pragma once

#include "frontend/syntax/lexer.h"

namespace dslc::syntax {

class TokenStream {
public:
  TokenStream(TokenList list, Diagnostics &diagnostics)
      : list(std::move(list)), diagnostics(diagnostics) {}

  Token next();
  SourceRange rangeOf(Token token) const { return list.rangeOf(token); }

  /// Reports that the token given out last is none of those `expected`.
  void reportUnexpected(const std::vector<TokenKind> &expected);
  /// Moves past the faulty statement that starts with `faulty`. Gives its range, or none if parsing
  /// is over.
  SourceRange skipStatement(SourceRange faulty);
  size_t reportedErrors() const { return reported; }

private:
  size_t endOfStatement(size_t first);
  void closeBlocksBefore(size_t first);

  TokenList list;
  Diagnostics &diagnostics;
  size_t position = 0;
  size_t errorCount = 0, reported = 0;
  bool hasClosedBlocks = false;
  size_t errorToken = SIZE_MAX;
  bool isStuck = false;        ///< The last two errors were at one token.
  bool lacksSemicolon = false; ///< The statement is whole but for that.
  Diagnostic *error = nullptr;
};

} // namespace dslc::syntax
