// The scanner. It knows the tokens of the full language, and refuses those that the dialect lacks.

#include "frontend/syntax/lexer.h"

#include "frontend/syntax/dialect.h"
#include "frontend/syntax/keywords.h"

#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/FormatVariadic.h>

namespace dslc::syntax {
namespace {

constexpr size_t maxTokens = 8'000'000;
constexpr size_t maxLexicalErrors = 100;

/// The character that was probably meant, when another came from a word processor or a paper.
const char *lookalike(char32_t character) {
  switch (character) {
  case U'\u00A0': return " ";
  case U'−': case U'–': case U'—': return "-";
  case U'“': case U'”': case U'\'': return "\"";
  case U'′': case U'’': return "'";
  case U'·': case U'∙': return "•";
  case U'∗': return "*";
  case U'µ': return "μ";
  case U'≤': return "<=";
  case U'≥': return ">=";
  case U'≠': return "!=";
  case U'&': return "&&";
  default: return nullptr;
  }
}

class Scanner {
public:
  Scanner(const SourceFile &file, Diagnostics &diagnostics)
      : file(file), diagnostics(diagnostics),
        text(reinterpret_cast<const unsigned char *>(file.text().c_str())),
        limit(text + file.text().size()), start(text), cursor(text) {}

  TokenList run();

private:
  TokenKind scan();
  TokenKind word() const { return keywordKind(range().text(), dialect); }
  TokenKind fullOnly(TokenKind kind, const llvm::Twine &what);
  TokenKind invalid(const llvm::Twine &message);
  TokenKind unexpectedCharacter();
  bool skipBlockComment();
  SourceRange range() const { return {&file, uint32_t(start - text), uint32_t(cursor - text)}; }

  const SourceFile &file;
  Diagnostics &diagnostics;
  ast::Dialect dialect = ast::Dialect::Full;
  const unsigned char *const text, *const limit;
  const unsigned char *start, *cursor, *marker = nullptr;
  size_t errors = 0;
};

TokenKind Scanner::scan() {
  for (;;) {
    start = cursor;
    /*!re2c
      re2c:define:YYCTYPE = "unsigned char";
      re2c:define:YYCURSOR = cursor;
      re2c:define:YYMARKER = marker;
      re2c:define:YYLIMIT = limit;
      re2c:yyfill:enable = 0;
      re2c:eof = 0;

      digits     = [0-9]+;
      exponent   = [eE] [+-]? digits;
      coreLetter = [a-zA-Zαβγζηθλμξπρστφψω];
      letter     = [a-zA-Z_\u0386\u0388-\u03F5\u03F7-\u03FF\u1F00-\u1FBC\u1FC2-\u1FCC]
                 | [\u1FD0-\u1FDB\u1FE0-\u1FEC\u1FF2-\u1FFC];
      dot        = "•" | "⋅";

      $                 { return Token::End; }
      [ \t\n\v\f\r]+    { continue; }
      "//"              { cursor = std::find(cursor, limit, '\n'); continue; }
      "/*"              { if (skipBlockComment()) continue; return Token::Invalid; }

      "π" | "∞"                          { return Token::Real; }
      coreLetter (coreLetter | [0-9_'])* { return word(); }
      letter (letter | [0-9'])*          { return fullOnly(Token::Identifier, llvm::Twine("the name '") + range().text() + "'"); }
      digits                             { return Token::Integer; }
      '0x' [0-9a-fA-F]+                  { return fullOnly(Token::Integer, "a hexadecimal integer"); }
      digits "." digits exponent?        { return Token::Real; }
      digits exponent                    { return fullOnly(Token::Real, "a real without a decimal point"); }
      digits / ".."                      { return Token::Integer; }
      digits "."                         { return invalid("a real needs a digit after its decimal point"); }
      "." digits                         { return invalid("a real needs a digit before its decimal point"); }
      ["] {
        for (; cursor < limit && *cursor != '"' && *cursor != '\n'; ++cursor)
          if (*cursor == '\\' && cursor + 1 < limit && cursor[1] != '\n')
            ++cursor;
        if (*cursor != '"')
          return invalid("unterminated string: expected '\"' before the end of the line");
        ++cursor;
        return Token::String;
      }

      "("     { return Token::LeftParen; }
      ")"     { return Token::RightParen; }
      "["     { return Token::LeftBracket; }
      "]"     { return Token::RightBracket; }
      "{"     { return Token::LeftBrace; }
      "}"     { return Token::RightBrace; }
      ","     { return Token::Comma; }
      ";"     { return Token::Semicolon; }
      "#"     { return Token::Hash; }
      "."     { return Token::Period; }
      "|"     { return Token::Bar; }
      "="     { return Token::Assign; }
      "!"     { return Token::Bang; }
      "+="    { return Token::PlusAssign; }
      "-="    { return Token::MinusAssign; }
      "*="    { return Token::StarAssign; }
      "/="    { return Token::SlashAssign; }
      "%="    { return Token::PercentAssign; }
      "∇"     { return Token::Nabla; }
      "∇⊗"    { return Token::NablaOuter; }
      "∇×"    { return Token::NablaCross; }
      "∇" dot { return Token::NablaDot; }
      "||"    { return Token::BarBar; }
      "&&"    { return Token::AmpAmp; }
      "<"     { return Token::Less; }
      "<="    { return Token::LessEqual; }
      "=="    { return Token::Equal; }
      "!="    { return Token::NotEqual; }
      ">="    { return Token::GreaterEqual; }
      ">"     { return Token::Greater; }
      "+"     { return Token::Plus; }
      "-"     { return Token::Minus; }
      "@"     { return Token::At; }
      "*"     { return Token::Star; }
      "/"     { return Token::Slash; }
      "%"     { return Token::Percent; }
      "⊛"     { return Token::CircledStar; }
      dot     { return Token::Bullet; }
      "×"     { return Token::Times; }
      "⊗"     { return Token::CircledTimes; }
      ":"     { return Token::Colon; }
      "::"    { return fullOnly(Token::ColonColon, "a step"); }
      "?" [ \t\r\n]* [,\]] { cursor = start + 1; return fullOnly(Token::Question, "an extent '?'"); }
      "^"     { return Token::Caret; }
      ".."    { return dialect == ast::Dialect::Diderot1 ? Token::Span : Token::DotDot; }
      "..<"   { return fullOnly(Token::DotDotLess, "'..<'"); }
      "∘"     { return invalid("'∘' is reserved and has no meaning; a formula composes fields, as in "
                               "'field(3)[] H(p) = F(G(p));'"); }
      [^]     { return unexpectedCharacter(); }
      *       { return invalid("the source text is not valid UTF-8"); }
    */
  }
}

TokenKind Scanner::fullOnly(TokenKind kind, const llvm::Twine &what) {
  DialectCheck(dialect, diagnostics).needsFull(range(), what);
  return kind;
}

TokenKind Scanner::invalid(const llvm::Twine &message) {
  ++errors;
  diagnostics.error(range(), message);
  return Token::Invalid;
}

TokenKind Scanner::unexpectedCharacter() {
  llvm::UTF32 character = 0;
  const llvm::UTF8 *from = start;
  llvm::convertUTF8Sequence(&from, cursor, &character, llvm::strictConversion);
  std::string message = "unexpected character ";
  if (character > ' ' && character < 0x7F)
    message += llvm::formatv("'{0}'", char(character));
  else
    message += llvm::formatv("U+{0:X-4}", character);
  if (const char *meant = lookalike(character))
    message += llvm::formatv("; did you mean '{0}'?", meant);
  if (character == '?')
    message += "; a choice is written 'a if condition else b'";
  return invalid(message);
}

bool Scanner::skipBlockComment() {
  size_t close = file.text().find("*/", cursor - text);
  if (close == std::string::npos)
    invalid("unterminated comment: expected '*/' before the end of the file");
  cursor = close == std::string::npos ? limit : text + close + 2;
  return close != std::string::npos;
}

TokenList Scanner::run() {
  TokenKind kind = scan();
  bool hasDirective = kind == Token::Hash && std::string_view(file.text()).substr(cursor - text).starts_with("version");
  if (hasDirective)
    cursor = std::find(cursor, limit, '\n');
  dialect = selectDialect(file, hasDirective ? range() : SourceRange(), diagnostics);
  // The first token is scanned again, now that the reserved words are known.
  if (!hasDirective && kind != Token::Invalid)
    cursor = start;

  TokenList list{file, dialect};
  while ((kind = scan()) != Token::End && errors < maxLexicalErrors) {
    if (list.tokens.size() == maxTokens) {
      invalid("the file has more than the limit of " + llvm::Twine(maxTokens) +
              " tokens; keep large data in a file of its own, and load it");
      list.tokens.clear();
      break;
    }
    list.tokens.push_back({{}, kind, range().begin, range().end});
  }
  list.tokens.push_back({{}, Token::End, range().end, range().end});
  reclassifyKeywords(list);
  return list;
}

} // namespace

TokenList lex(const SourceFile &file, Diagnostics &diagnostics) {
  return Scanner(file, diagnostics).run();
}

} // namespace dslc::syntax
