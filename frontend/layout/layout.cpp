#include "frontend/layout/layout.h"

#include "frontend/layout/roles.h"
#include "frontend/syntax/lexer.h"

#include <llvm/ADT/StringExtras.h>

namespace dslc {
namespace {

using llvm::StringRef;
using syntax::Token;
using syntax::TokenKind;

constexpr int indentWidth = 4;

bool isAmong(TokenKind kind, std::initializer_list<TokenKind> kinds) {
  return llvm::is_contained(kinds, kind);
}
bool opens(TokenKind kind) {
  return isAmong(kind, {Token::LeftParen, Token::LeftBracket, Token::LeftBrace});
}
bool closes(TokenKind kind) {
  return isAmong(kind, {Token::RightParen, Token::RightBracket, Token::RightBrace});
}

/// Whether a bracket after it belongs to it.
bool takesSuffix(TokenKind kind) {
  return closes(kind) ||
         isAmong(kind, {Token::Identifier, Token::TypeName, Token::Word, Token::Tensor,
                        Token::Image, Token::Field, Token::Print, Token::Identity, Token::Zeros,
                        Token::Nan, Token::LoadImage, Token::LoadSequence, Token::Integer});
}

/// Whether two tokens would be read as others if they touched.
bool wouldMerge(StringRef left, StringRef right) {
  std::string pair{left.back(), right.front()};
  bool isRange = right.starts_with("..");
  return llvm::is_contained<std::initializer_list<StringRef>>(
             {"||", "<=", ">=", "==", "!=", "::", "//", "/*", "..", ".<"}, pair) ||
         (llvm::isDigit(pair[0]) && pair[1] == '.' && !isRange);
}

/// In characters, with a tab stop at each level.
int widthOf(StringRef line) {
  int width = 0;
  for (char byte : line)
    width += byte == '\t' ? indentWidth - width % indentWidth : (byte & 0xC0) != 0x80;
  return width;
}

/// Answers for offsets in ascending order.
class Coverage {
public:
  explicit Coverage(std::vector<SourceRange> all) : ranges(std::move(all)) {
    std::ranges::sort(ranges, {}, &SourceRange::begin);
  }
  /// Whether the gap before the token at this offset lies within a range.
  bool holds(uint32_t offset) {
    for (; next < ranges.size() && ranges[next].begin < offset; ++next)
      end = std::max(end, ranges[next].end);
    return offset < end;
  }

private:
  std::vector<SourceRange> ranges;
  size_t next = 0;
  uint32_t end = 0;
};

class Writer {
public:
  Writer(const ast::Program &program, std::vector<Token> tokens)
      : text(program.file->text()), tokens(std::move(tokens)), roles(program),
        compact(roles.compact), verbatim(roles.verbatim) {
    placeStrand(program);
  }

  std::string run() {
    for (size_t number = 0; number < tokens.size(); ++number)
      write(number);
    return out;
  }

private:
  /// The tree has no place for the strand's keyword or its braces.
  void placeStrand(const ast::Program &program) {
    auto token = std::ranges::find(tokens, Token::Strand, &Token::kind);
    if (!program.strand || token == tokens.end())
      return;
    uint32_t start = token->begin;
    roles.anchors[start] = {};
    for (int depth = 0, pairs = 0; pairs < 2; ++token) {
      if (opens(token->kind) && depth++ == 0 && pairs == 1) {
        roles.spacedBefore.insert(token->begin);
        roles.spacedAfter.insert(token->end);
        roles.anchors[token->begin] = {start, 0};
      }
      if (closes(token->kind) && --depth == 0 && ++pairs == 2) {
        roles.spacedBefore.insert(token->begin);
        roles.anchors[token->begin] = {start, 0};
      }
    }
  }

  StringRef textOf(const Token &token) const { return text.slice(token.begin, token.end); }

  bool isSpaced(const Token &left, const Token &right) {
    if (verbatim.holds(right.begin))
      return left.end < right.begin;
    if (wouldMerge(textOf(left), textOf(right)))
      return true;
    if (isAmong(right.kind, {Token::Comma, Token::Semicolon}))
      return false;
    if (roles.spacedAfter.contains(left.end) || roles.spacedBefore.contains(right.begin))
      return true;
    if (roles.tightAfter.contains(left.end) || roles.tightBefore.contains(right.begin))
      return false;
    if (left.kind == Token::Comma)
      return !compact.holds(right.begin);
    auto joins = [](TokenKind kind) {
      return isAmong(kind, {Token::Period, Token::Hash, Token::ColonColon});
    };
    return !opens(left.kind) && !closes(right.kind) && !joins(left.kind) && !joins(right.kind) &&
           !(opens(right.kind) && takesSuffix(left.kind));
  }

  int oldColumnOf(uint32_t offset) {
    if (size_t newline = text.slice(counted, offset).rfind('\n'); newline != StringRef::npos) {
      counted += newline + 1;
      oldColumn = widthOf(text.slice(counted, offset));
    } else {
      oldColumn += widthOf(text.slice(counted, offset));
    }
    counted = offset;
    return oldColumn;
  }

  std::optional<layout::Roles::Anchor> anchorOf(size_t number) const {
    if (tokens[number].kind == Token::End)
      return layout::Roles::Anchor{};
    if (tokens[number].kind == Token::Else)
      if (auto found = roles.elseAfter.find(tokens[number - 1].end); found != roles.elseAfter.end())
        return layout::Roles::Anchor{found->second, 0};
    auto found = roles.anchors.find(tokens[number].begin);
    return found == roles.anchors.end() ? std::nullopt : std::optional(found->second);
  }

  /// A line that goes on with a statement stays under the token that it stood under, or else as far
  /// to the right of the statement as it was.
  int indentOf(size_t number, int old) {
    if (auto anchor = anchorOf(number))
      return (anchor->owner ? indentAt.lookup(*anchor->owner) : 0) + anchor->levels * indentWidth;
    int least = statementIndent + (closes(tokens[number].kind) ? 0 : indentWidth);
    int kept = std::max(least, statementIndent + old - oldStatementIndent);
    auto above = columns.find(old);
    return above != columns.end() && above->second > least && old > oldStatementIndent + indentWidth
               ? above->second
               : kept;
  }

  void append(StringRef piece) {
    size_t newline = piece.rfind('\n');
    column = newline == StringRef::npos ? column + widthOf(piece)
                                        : widthOf(piece.drop_front(newline + 1));
    out += piece;
  }

  /// Keeps at most one empty line.
  void breakLine(StringRef gap, int indent) {
    append(std::string(out.empty() ? 0 : std::clamp<size_t>(gap.count('\n'), 1, 2), '\n') +
           std::string(indent, ' '));
  }

  /// Writes the comments in the gap before a token, and gives the white space after the last.
  StringRef writeComments(StringRef gap, int indent) {
    for (StringRef rest = gap.ltrim(); !rest.empty(); rest = gap.ltrim()) {
      StringRef space = gap.drop_back(rest.size());
      // The line `#version` is no token either.
      StringRef comment = rest.starts_with("/*") ? rest.take_front(rest.find("*/", 2) + 2)
                                                 : rest.split('\n').first.rtrim();
      if (space.contains('\n') || out.empty())
        breakLine(space, indent);
      else
        append(std::string(std::max<size_t>(space.size(), 1), ' '));
      append(comment);
      gap = rest.drop_front(comment.size());
    }
    return gap;
  }

  void write(size_t number) {
    const Token &token = tokens[number];
    StringRef gap = text.slice(number > 0 ? tokens[number - 1].end : 0, token.begin);
    int old = oldColumnOf(token.begin);
    bool startsLine = number == 0 || gap.contains('\n') || token.kind == Token::End;
    int indent = startsLine ? indentOf(number, old) : lineIndent;
    bool endsBlock = token.kind == Token::RightBrace && anchorOf(number);
    StringRef space = writeComments(gap, indent + (endsBlock ? indentWidth : 0));
    if (token.kind == Token::End)
      return append("\n");
    if (space.contains('\n') || out.empty())
      breakLine(space, indent);
    else if (space.size() < gap.size()
                 ? !closes(token.kind) && !isAmong(token.kind, {Token::Comma, Token::Semicolon})
                 : isSpaced(tokens[number - 1], token))
      append(" ");
    if (startsLine && anchorOf(number)) {
      statementIndent = indent;
      oldStatementIndent = old;
      columns.clear();
    }
    indentAt[token.begin] = lineIndent = indent;
    columns[old] = column;
    append(textOf(token));
  }

  StringRef text;
  std::vector<Token> tokens;
  layout::Roles roles;
  Coverage compact, verbatim;

  std::string out;
  int column = 0, lineIndent = 0, statementIndent = 0, oldStatementIndent = 0;
  size_t counted = 0; ///< the offset whose column is `oldColumn`
  int oldColumn = 0;
  llvm::DenseMap<uint32_t, int> indentAt; ///< that of each token's line
  llvm::DenseMap<int, int> columns;       ///< of the statement's tokens, by their old ones
};

std::vector<std::string_view> spellingsOf(const syntax::TokenList &list) {
  std::vector<std::string_view> spellings;
  spellings.reserve(list.tokens.size());
  for (Token token : list.tokens)
    spellings.push_back(list.rangeOf(token).text());
  return spellings;
}

} // namespace

std::string formatted(const ast::Program &program) {
  Diagnostics none;
  syntax::TokenList before = syntax::lex(*program.file, none);
  std::string text = Writer(program, before.tokens).run();
  SourceFile result(program.file->name(), text);
  if (spellingsOf(syntax::lex(result, none)) != spellingsOf(before))
    internalError("formatting would change the tokens of '" + result.name() + "'");
  if (StringRef(program.file->text()).split('\n').first.ends_with("\r")) {
    llvm::erase(text, '\r');
    text = llvm::join(llvm::split(text, '\n'), "\r\n");
  }
  return text;
}

} // namespace dslc
