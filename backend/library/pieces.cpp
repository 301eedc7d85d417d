#include "backend/library/pieces.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>

namespace dslc::backend {
namespace {

using llvm::StringRef;

constexpr StringRef standardHeaders = R"(/* piece NAN */
#include <math.h>
/* piece fwrite snprintf */
#include <stdio.h>
/* piece free malloc */
#include <stdlib.h>
/* piece memcpy strlen */
#include <string.h>
)";

/// Gives what follows the string or character literal at the start of `code`.
StringRef skipLiteral(StringRef code) {
  size_t at = 1;
  while (at < code.size() && code[at] != code[0])
    at += code[at] == '\\' ? 2 : 1;
  return code.substr(at + 1);
}

void collectIdentifiers(StringRef code, llvm::StringSet<> &identifiers) {
  while (!code.empty()) {
    StringRef word = code.take_while([](char c) { return llvm::isAlnum(c) || c == '_'; });
    if (!word.empty() && !llvm::isDigit(word[0]))
      identifiers.insert(word);
    if (code.starts_with("/*"))
      code = code.split("*/").second;
    else if (code.starts_with("//"))
      code = code.split('\n').second;
    else if (code[0] == '"' || code[0] == '\'')
      code = skipLiteral(code);
    else
      code = code.drop_front(std::max<size_t>(1, word.size()));
  }
}

/// A heading is "NAME...", and then perhaps "if NAME..." or "unless NAME...". Any one name counts.
bool isWanted(StringRef heading, const llvm::StringSet<> &used) {
  auto anyUsed = [&](StringRef names) {
    return llvm::any_of(llvm::split(names, ' '),
                        [&](StringRef name) { return used.contains(name); });
  };
  if (auto [names, condition] = heading.split(" if "); !condition.empty())
    return anyUsed(names) && anyUsed(condition);
  auto [names, exception] = heading.split(" unless ");
  return anyUsed(names) && !anyUsed(exception);
}

} // namespace

std::string piecesFor(StringRef user, StringRef pieces) {
  llvm::StringSet<> used;
  collectIdentifiers(user, used);
  llvm::SmallVector<StringRef> parts;
  pieces.split(parts, "/* piece ");
  std::string chosen;
  for (StringRef part : llvm::reverse(llvm::ArrayRef(parts).drop_front())) {
    auto [heading, code] = part.split(" */\n");
    if (!isWanted(heading, used))
      continue;
    collectIdentifiers(code, used);
    chosen.insert(0, code);
  }
  return chosen;
}

std::string includesFor(StringRef user) { return piecesFor(user, standardHeaders); }

} // namespace dslc::backend
