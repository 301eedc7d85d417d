#include "frontend/syntax/token_stream.h"

#include "frontend/syntax/syntax_errors.h"

#include <llvm/ADT/STLExtras.h>

namespace dslc::syntax {

constexpr size_t maxSyntaxErrors = 100;

Token TokenStream::next() { return list.tokens[std::min(position++, list.tokens.size() - 1)]; }

void TokenStream::reportUnexpected(const std::vector<TokenKind> &expected) {
  size_t at = std::min(position, list.tokens.size()) - 1;
  isStuck = at == errorToken;
  errorToken = at;
  lacksSemicolon =
      llvm::is_contained(expected, Token::Semicolon) && startsLine(list, at) && !isStuck;
  TokenKind kind = list.tokens[at].kind;
  // Skipping a statement may have taken a brace with it, which shows at the end.
  bool isAftermath = isStuck || hasClosedBlocks || (kind == Token::End && diagnostics.hasErrors());
  error = isAftermath || kind == Token::Invalid
              ? nullptr
              : &reportSyntaxError(list, at, expected, diagnostics);
  ++errorCount;
  reported += error != nullptr;
}

size_t TokenStream::endOfStatement(size_t first) {
  std::vector<Token> &tokens = list.tokens;
  bool hasStatementsInBraces =
      llvm::is_contained({Token::If, Token::While, Token::Foreach, Token::Function, Token::Export},
                         tokens[first].kind);
  size_t depth = 0;
  for (size_t at = first;; ++at) {
    TokenKind kind = tokens[at].kind;
    bool isPastError = at >= errorToken;
    if (kind == Token::End || (isPastError && depth == 0 && kind == Token::RightBrace))
      return at;
    if (isPastError && depth == 0 && kind == Token::Semicolon)
      return at + 1;
    // The block after a faulty head is parsed still, for its own errors.
    if (isPastError && depth == 0 && kind == Token::LeftBrace && hasStatementsInBraces) {
      tokens[at - 1].kind = Token::BrokenHead;
      return at - 1;
    }
    if (kind == Token::LeftBrace)
      ++depth;
    if (kind == Token::RightBrace && depth > 0 && --depth == 0 && isPastError &&
        startsLine(list, at + 1) && tokens[at + 1].kind != Token::Else)
      return at + 1;
  }
}

/// A file that is still being typed ends early.
void TokenStream::closeBlocksBefore(size_t first) {
  std::vector<Token> &tokens = list.tokens;
  auto count = [&](TokenKind kind) {
    return std::ranges::count(std::span(tokens).first(first), kind, &Token::kind);
  };
  ptrdiff_t open = count(Token::LeftBrace) - count(Token::RightBrace);
  position = tokens.size() - 1;
  Token brace{{}, Token::RightBrace, tokens.back().begin, tokens.back().end};
  tokens.insert(tokens.end() - 1, std::max<ptrdiff_t>(open, 0), brace);
  hasClosedBlocks = true;
}

SourceRange TokenStream::skipStatement(SourceRange faulty) {
  size_t first =
      std::ranges::lower_bound(list.tokens, faulty.begin, {}, &Token::begin) - list.tokens.begin();
  first = std::min(first, errorToken);
  if (error)
    explainStatement(list, first, errorToken, *error);
  if (hasClosedBlocks || errorCount >= maxSyntaxErrors)
    return {};
  if (list.tokens[errorToken].kind == Token::End)
    closeBlocksBefore(first);
  else
    position = isStuck ? errorToken + 1 : lacksSemicolon ? errorToken : endOfStatement(first);
  return rangeOf(list.tokens[first]).to(rangeOf(list.tokens[std::max(position, first + 1) - 1]));
}

void Parser::report_syntax_error(const context &context) const {
  std::vector<symbol_kind_type> symbols(YYNTOKENS);
  symbols.resize(context.expected_tokens(symbols.data(), YYNTOKENS));
  std::vector<TokenKind> expected;
  for (symbol_kind_type symbol : symbols)
    expected.push_back(TokenKind(symbol));
  tokens.reportUnexpected(expected);
}

void Parser::error(const SourceRange &range, const std::string &message) {
  internalError(message, range);
}

} // namespace dslc::syntax
