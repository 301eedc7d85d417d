#include "compiler/editor/answers.h"

#include "frontend/syntax/lexer.h"

#include <llvm/ADT/StringExtras.h>

namespace dslc::editor {
namespace {

using llvm::StringRef;
using syntax::Token;

constexpr size_t mostTypesShown = 4;

std::string code(const std::string &text) { return "```dsl\n" + text + "\n```\n"; }

/// The parameters in a signature's last brackets, or in the only ones.
std::vector<StringRef> parametersIn(StringRef signature, StringRef name) {
  StringRef rest = signature.drop_front(std::min(signature.find(name), signature.size()));
  for (size_t at = 0; (at = signature.find(name, at)) != StringRef::npos; ++at)
    if (StringRef after = signature.drop_front(at + name.size());
        after.starts_with("(") || after.starts_with("<")) {
      rest = after;
      break;
    }
  rest = rest.split('(').second;
  std::vector<StringRef> parameters;
  int depth = 0;
  for (size_t start = 0, at = 0; at < rest.size() && depth >= 0; ++at) {
    depth += static_cast<int>(StringRef("([{").contains(rest[at])) -
             static_cast<int>(StringRef(")]}").contains(rest[at]));
    if ((depth < 0 || (depth == 0 && rest[at] == ',')) && at > start)
      parameters.push_back(rest.slice(std::exchange(start, at + 1), at).trim());
  }
  return parameters;
}

/// The call whose arguments are being typed.
struct OpenCall {
  StringRef owner, name, named; ///< `named` is that of the current argument, if it has one
  size_t argument = 0;
};

std::optional<OpenCall> openCallAt(const Document &document, uint32_t offset) {
  Diagnostics ignored;
  syntax::TokenList list = syntax::lex(document.file, ignored);
  const std::vector<Token> &tokens = list.tokens;
  auto textAt = [&](size_t at) { return StringRef(list.rangeOf(tokens[at]).text()); };
  OpenCall call;
  int depth = 0;
  for (size_t at = std::ranges::lower_bound(tokens, offset, {}, &Token::begin) - tokens.begin();
       at-- > 1;) {
    StringRef text = textAt(at);
    bool opens = text == "(" || text == "[" || text == "{";
    if (depth == 0 && text == ";")
      break;
    if (depth == 0 && text == "(" && tokens[at - 1].kind == Token::Identifier) {
      call.name = textAt(at - 1);
      call.owner = at >= 3 && textAt(at - 2) == "." ? textAt(at - 3) : "";
      return call;
    }
    if (depth == 0 && opens)
      call = {};
    if (depth == 0 && text == "=" && call.argument == 0)
      call.named = textAt(at - 1);
    call.argument += depth == 0 && text == ",";
    depth = std::max(0, depth + (text == ")" || text == "]" || text == "}") - opens);
  }
  return std::nullopt;
}

} // namespace

json::Value markdown(const std::string &text) {
  return json::Object{{"kind", "markdown"}, {"value", asJson(text)}};
}

json::Value hover(Symbols &symbols, const Document &document, const Analysis &analysis,
                  uint32_t offset) {
  Symbol symbol = symbols.at(document, offset);
  const Analysis::Typed *innermost = nullptr;
  for (const Analysis::Typed &each : analysis.types)
    if (each.begin <= offset && offset < each.end &&
        (!innermost || each.end - each.begin < innermost->end - innermost->begin))
      innermost = &each;
  std::vector<std::string> types;
  for (const Analysis::Typed &each : analysis.types)
    if (innermost && each.begin == innermost->begin && each.end == innermost->end &&
        types.size() < mostTypesShown && each.type != "function" && each.type != "module")
      types.push_back(each.type);

  const Reference *reference = document.referenceAt(offset);
  bool isCalled = reference && reference->use == Reference::Use::Call;
  std::string text;
  if (symbol && !symbol.signatures().empty())
    text += code(llvm::join(symbol.signatures(), "\n"));
  if (!types.empty() && !(reference && reference->use == Reference::Use::Type))
    text += (isCalled ? "Here it gives `" : "Type: `") + llvm::join(types, "`, or `") + "`\n\n";
  text += symbol ? symbol.documentation() : "";
  if (text.empty())
    return nullptr;
  json::Object answer{{"contents", markdown(StringRef(text).rtrim().str())}};
  if (!symbol && innermost)
    answer["range"] = rangeOf({&document.file, innermost->begin, innermost->end});
  return answer;
}

json::Value signatureHelp(Symbols &symbols, const Document &document, uint32_t offset) {
  std::optional<OpenCall> call = openCallAt(document, offset);
  Symbol symbol = call ? symbols.find(document, call->owner, call->name, offset) : Symbol();
  json::Array signatures;
  std::optional<size_t> active;
  size_t argument = call ? call->argument : 0;
  for (const std::string &signature : symbol ? symbol.signatures() : std::vector<std::string>()) {
    json::Array parameters;
    for (StringRef parameter : parametersIn(signature, symbol.name)) {
      StringRef name = parameter.split('=').first.rtrim();
      if (!call->named.empty() && name.drop_front(name.rfind(' ') + 1) == call->named)
        argument = parameters.size();
      parameters.push_back(json::Object{{"label", asJson(parameter)}});
    }
    if (!active && argument < parameters.size())
      active = signatures.size();
    signatures.push_back(json::Object{{"label", asJson(signature)},
                                      {"documentation", markdown(symbol.documentation())},
                                      {"parameters", std::move(parameters)}});
  }
  if (signatures.empty())
    return nullptr;
  return json::Object{{"signatures", std::move(signatures)},
                      {"activeSignature", active.value_or(0)},
                      {"activeParameter", argument}};
}

} // namespace dslc::editor
