#include "frontend/syntax/syntax_errors.h"

#include "frontend/syntax/keywords.h"
#include "frontend/wording.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>

namespace dslc::syntax {
namespace {

using ast::Dialect;
using llvm::is_contained;
using Kinds = std::vector<TokenKind>;

std::string describe(const TokenList &list, Token token) {
  constexpr size_t longestQuoted = 40;
  std::string_view text = list.rangeOf(token).text();
  if (token.kind == Token::End)
    return "the end of the file";
  if (token.kind == Token::String)
    return "a string";
  return text.size() > longestQuoted ? "a long token" : quoted(text);
}

bool expectsStatement(const Kinds &expected) { return is_contained(expected, Token::Return); }
bool expectsExpression(const Kinds &expected) { return is_contained(expected, Token::Real); }
bool expectsType(const Kinds &expected) { return is_contained(expected, Token::Tensor); }

/// Whether it would only prolong an expression or a type, which is seldom what is missing.
bool isContinuation(TokenKind kind, const Kinds &expected) {
  bool afterOperand = is_contained(expected, Token::Caret);
  bool takesSuffix = is_contained(expected, Token::LeftBracket) &&
                     is_contained(expected, Token::LeftBrace) && expected.size() > 2;
  if (kind >= Token::PlusAssign && kind <= Token::PercentAssign)
    return true;
  if (afterOperand && (kind >= Token::Span || kind == Token::If || kind == Token::Hash))
    return true;
  return takesSuffix &&
         is_contained({Token::LeftParen, Token::LeftBracket, Token::LeftBrace, Token::Period},
                      kind);
}

std::string describe(TokenKind kind) {
  switch (kind) {
  case Token::Identifier: return "a name";
  case Token::Integer: return "an integer";
  case Token::String: return "a string";
  default: return quoted(Parser::symbol_name(Parser::symbol_kind_type(kind)));
  }
}

std::string describe(const Kinds &expected) {
  if (expectsStatement(expected))
    return "a declaration or a statement";
  if (expectsExpression(expected))
    return "an expression";
  if (expectsType(expected))
    return "a type";
  std::vector<std::string> choices;
  for (TokenKind kind : expected) {
    // Where no type may start, `image` could only follow a word such as `spatial`.
    if (kind == Token::Word || kind == Token::Image || isContinuation(kind, expected))
      continue;
    choices.push_back(describe(kind));
  }
  return listed(choices, "or");
}

/// Points to the bracket that is still open, if the parser would have taken its partner.
void noteOpenBracket(const TokenList &list, size_t at, const Kinds &expected, Diagnostic &error) {
  for (auto [open, close] : {std::pair{Token::LeftParen, Token::RightParen},
                             {Token::LeftBracket, Token::RightBracket},
                             {Token::LeftBrace, Token::RightBrace}}) {
    if (!is_contained(expected, close))
      continue;
    size_t depth = 0;
    for (Token token : llvm::reverse(llvm::ArrayRef(list.tokens).take_front(at))) {
      depth += token.kind == close;
      if (token.kind == open && depth-- == 0) {
        error.note(list.rangeOf(token), "to match this " + describe(list, token));
        return;
      }
    }
  }
}

/// `real f(real x)` parses as the variable `f` as far as its parameter's type.
bool looksLikeCFunction(const TokenList &list, size_t at, const Kinds &expected) {
  auto isType = [](TokenKind kind) {
    return is_contained({Token::TypeName, Token::Tensor, Token::Image, Token::Auto}, kind);
  };
  return at >= 3 && isType(list.tokens[at].kind) && list.tokens[at - 1].kind == Token::LeftParen &&
         list.tokens[at - 2].kind == Token::Identifier && !expectsExpression(expected);
}

/// Advice for a habit from another language or dialect.
const char *advice(const TokenList &list, size_t at, const Kinds &expected) {
  TokenKind kind = list.tokens[at].kind;
  TokenKind before = at > 0 ? list.tokens[at - 1].kind : Token::End;
  TokenKind after = kind == Token::End ? Token::End : list.tokens[at + 1].kind;
  if (kind == Token::Assign && is_contained(expected, Token::Equal))
    return "'==' compares; '=' only assigns";
  if (kind == Token::Star && before == Token::Star)
    return "a power is written with '^'";
  if ((kind == Token::Plus || kind == Token::Minus) && (after == kind || before == kind))
    return "there is no '++' or '--'; write '+= 1' or '-= 1'";
  if (kind == Token::BarBar && expectsExpression(expected))
    return "'||' is one token; nested norms need a space, as in '| |a| - |b| |'";
  if (kind == Token::Span)
    return "in Diderot 1.0, '..' stands only in the ranges of 'initially'";
  if (kind == Token::Hash && expectsStatement(expected))
    return "a comment starts with '//', and '#version' must be the first line";
  if (kind == Token::Else && expectsStatement(expected))
    return "no 'if' comes directly before this 'else'";
  if (kind == Token::LeftParen && (before == Token::Zeros || before == Token::Identity))
    return "its sizes go in brackets, as in 'zeros[2,3]' and 'identity[3]'";
  if (!is_contained(expected, Token::Caret))
    return nullptr;
  std::string_view word = list.rangeOf(list.tokens[at]).text();
  if (word == "and" || word == "or")
    return "the logical operators are '&&', '||' and '!'";
  if (word == "for" && is_contained(expected, Token::Bar))
    return "a comprehension is written '[ f(i) | i in 0..<n ]'";
  return nullptr;
}

} // namespace

bool startsLine(const TokenList &list, size_t at) {
  if (at == 0)
    return true;
  SourceRange gap = {&list.file, list.tokens[at - 1].end, list.tokens[at].begin};
  return gap.text().find('\n') != std::string_view::npos;
}

Diagnostic &reportSyntaxError(const TokenList &list, size_t at, const Kinds &expected,
                              Diagnostics &diagnostics) {
  Token token = list.tokens[at], previous = list.tokens[at - (at > 0)];
  SourceRange here = list.rangeOf(token), afterPrevious = endOf(list.rangeOf(previous));
  bool isReserved = keywordKind(here.text(), list.dialect) != Token::Identifier;
  bool endsLine = startsLine(list, at) || token.kind == Token::End;
  bool isComplete = !expectsExpression(expected) && !expectsType(expected);

  if (token.kind == Token::End && expectsStatement(expected) &&
      is_contained(expected, Token::RightBrace)) {
    Diagnostic &error = diagnostics.error(afterPrevious, "expected '}' before the end of the file");
    noteOpenBracket(list, at, expected, error);
    return error;
  }
  if (isComplete && is_contained(expected, Token::Semicolon) &&
      (endsLine || token.kind == Token::RightBrace))
    return diagnostics.error(afterPrevious, "expected ';' after " + describe(list, previous));
  if (looksLikeCFunction(list, at, expected))
    return diagnostics.error(list.rangeOf(list.tokens[at - 2]),
                             "a function's definition starts with 'function'");
  if (isReserved && !endsLine && (token.kind == Token::Word || isComplete) &&
      is_contained(expected, Token::Identifier))
    return diagnostics.error(here, quoted(here.text()) +
                                       " is a reserved word, and cannot be a name here");

  // What is missing at the end of a line is reported there, not on the next one.
  Diagnostic &error =
      endsLine && at > 0 && (!expectsStatement(expected) || token.kind == Token::End)
          ? diagnostics.error(afterPrevious, "expected " + describe(expected) + " after " +
                                                 describe(list, previous))
          : diagnostics.error(here, "expected " + describe(expected) + ", found " +
                                        describe(list, token));
  if (const char *text = advice(list, at, expected))
    return error.note(text);
  if (isComplete)
    noteOpenBracket(list, at, expected, error);
  return error;
}

void explainStatement(const TokenList &list, size_t first, size_t at, Diagnostic &error) {
  Token token = list.tokens[first];
  // A name that an operator or a suffix follows was meant as a name.
  if (token.kind != Token::Identifier || first == at)
    return;
  TokenKind second = list.tokens[first + 1].kind;
  if (second >= Token::Comma)
    return;
  SourceRange range = list.rangeOf(token);
  std::string_view word = range.text();
  if (word == "for") {
    error.note(range, "a loop is written 'foreach (int i in 0..9) { … }'");
    return;
  }
  for (Dialect other : {Dialect::Diderot1, Dialect::Diderot2, Dialect::Full}) {
    if (keywordKind(word, other) != Token::Identifier) {
      error.note(range,
                 quoted(word) + " belongs to " + dialectName(other) + ": " + howToSelect(other));
      return;
    }
  }
  if (std::optional<std::string> meant = closestSpelling(word, reservedWords(list.dialect)))
    error.note(range, "did you mean " + quoted(*meant) + "?");
}

} // namespace dslc::syntax
