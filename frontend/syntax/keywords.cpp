#include "frontend/syntax/keywords.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringMap.h>

namespace dslc::syntax {
namespace {

using ast::Dialect;

enum class Reserved { Everywhere, OnlyIn1, Since2, OnlyInFull };

struct Keyword {
  TokenKind kind;
  Reserved where = Reserved::Everywhere;

  bool isIn(Dialect dialect) const {
    switch (where) {
    case Reserved::Everywhere: return true;
    case Reserved::OnlyIn1: return dialect == Dialect::Diderot1;
    case Reserved::Since2: return dialect != Dialect::Diderot1;
    case Reserved::OnlyInFull: return dialect == Dialect::Full;
    }
    return false;
  }
};

const llvm::StringMap<Keyword> &keywords() {
  using enum Reserved;
  static const llvm::StringMap<Keyword> table = {
      {"bool", {Token::TypeName}},
      {"continue", {Token::Continue}},
      {"die", {Token::Die}},
      {"else", {Token::Else}},
      {"false", {Token::False}},
      {"field", {Token::Field}},
      {"foreach", {Token::Foreach}},
      {"function", {Token::Function}},
      {"identity", {Token::Identity}},
      {"if", {Token::If}},
      {"image", {Token::Image}},
      {"in", {Token::In}},
      {"inf", {Token::Real}},
      {"input", {Token::Input}},
      {"int", {Token::TypeName}},
      {"kernel", {Token::Kernel}},
      {"nan", {Token::Nan}},
      {"new", {Token::New}},
      {"output", {Token::Output}},
      {"print", {Token::Print}},
      {"real", {Token::TypeName}},
      {"return", {Token::Return}},
      {"stabilize", {Token::Stabilize}},
      {"strand", {Token::Strand}},
      {"string", {Token::TypeName}},
      {"tensor", {Token::Tensor}},
      {"true", {Token::True}},
      {"update", {Token::Update}},
      {"vec2", {Token::TypeName}},
      {"vec3", {Token::TypeName}},
      {"vec4", {Token::TypeName}},
      {"zeros", {Token::Zeros}},
      {"global", {Token::Global, OnlyIn1}},
      {"initially", {Token::Initially, OnlyIn1}},
      {"load", {Token::LoadSequence, OnlyIn1}},
      {"const", {Token::Const, Since2}},
      {"create_array", {Token::CreateArray, Since2}},
      {"create_collection", {Token::CreateCollection, Since2}},
      {"initialize", {Token::Initialize, Since2}},
      {"load_image", {Token::LoadImage, Since2}},
      {"load_sequence", {Token::LoadSequence, Since2}},
      {"mat2", {Token::TypeName, Since2}},
      {"mat3", {Token::TypeName, Since2}},
      {"mat4", {Token::TypeName, Since2}},
      {"start", {Token::Start, Since2}},
      {"auto", {Token::Auto, OnlyInFull}},
      {"break", {Token::Break, OnlyInFull}},
      {"export", {Token::Export, OnlyInFull}},
      {"extern", {Token::Extern, OnlyInFull}},
      {"import", {Token::Import, OnlyInFull}},
      {"struct", {Token::Struct, OnlyInFull}},
      {"while", {Token::While, OnlyInFull}},
  };
  return table;
}

bool isPunctuation(TokenKind kind) { return kind >= Token::LeftParen; }

/// In the full language a reserved word may name a member, an argument or a parameter.
bool standsAsName(TokenKind before, TokenKind word, TokenKind after) {
  if (before == Token::Period || after == Token::Assign)
    return true;
  bool followsType = llvm::is_contained(
      {Token::Identifier, Token::TypeName, Token::Auto, Token::RightBracket}, before);
  if (followsType && llvm::is_contained({Token::Comma, Token::RightParen, Token::Semicolon}, after))
    return true;
  // These start no expression, so a function's body can read a parameter that has such a name.
  if (llvm::is_contained({Token::Input, Token::Kernel, Token::Output, Token::Start, Token::Update},
                         word))
    return after == Token::If || after == Token::Else ||
           (isPunctuation(after) && after != Token::Hash && after != Token::LeftBrace);
  return false;
}

} // namespace

TokenKind keywordKind(std::string_view word, Dialect dialect) {
  auto found = keywords().find(word);
  return found != keywords().end() && found->second.isIn(dialect) ? found->second.kind
                                                                  : Token::Identifier;
}

std::vector<std::string> reservedWords(Dialect dialect) {
  std::vector<std::string> words;
  for (const auto &entry : keywords())
    if (entry.second.isIn(dialect))
      words.push_back(entry.first().str());
  llvm::sort(words);
  return words;
}

void reclassifyKeywords(TokenList &list) {
  std::vector<Token> &tokens = list.tokens;
  for (size_t at = 1; at + 2 < tokens.size(); ++at) {
    TokenKind before = tokens[at - 1].kind, after = tokens[at + 1].kind;
    TokenKind &kind = tokens[at].kind;
    // In 1.0, `image("file")` is a load and `image(3)` a type.
    if (list.dialect == Dialect::Diderot1 && kind == Token::Image &&
        tokens[at + 2].kind == Token::String)
      kind = Token::LoadImage;
    if (list.dialect == Dialect::Full && kind != Token::Identifier &&
        standsAsName(before, kind, after) &&
        keywordKind(list.rangeOf(tokens[at]).text(), list.dialect) != Token::Identifier)
      kind = Token::Word;
  }
}

} // namespace dslc::syntax
