#include "backend/library/c_text.h"

#include "backend/library/reserved_names.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/Unicode.h>

namespace dslc::backend {
namespace {

using llvm::StringRef;

constexpr size_t lineWidth = 100;

/// Takes one character off the text. A byte that is not UTF-8 gives 0.
llvm::UTF32 takeCharacter(StringRef &text) {
  const llvm::UTF8 *next = text.bytes_begin();
  llvm::UTF32 code = 0;
  bool isValid = llvm::convertUTF8Sequence(&next, text.bytes_end(), &code,
                                           llvm::strictConversion) == llvm::conversionOK;
  text = text.drop_front(isValid ? next - text.bytes_begin() : 1);
  return isValid ? code : 0;
}

std::string spellOut(llvm::UTF32 code) {
  static constexpr StringRef greek[] = {
      "alpha", "beta",   "gamma",   "delta", "epsilon", "zeta",    "eta",  "theta", "iota",
      "kappa", "lambda", "mu",      "nu",    "xi",      "omicron", "pi",   "rho",   "sigma",
      "sigma", "tau",    "upsilon", "phi",   "chi",     "psi",     "omega"};
  if (code < 0x80)
    return std::string(1, llvm::isAlnum(char(code)) ? char(code) : '_');
  if (code - U'α' < std::size(greek))
    return greek[code - U'α'].str();
  if (code - U'Α' < std::size(greek))
    return llvm::toUpper(greek[code - U'Α'][0]) + greek[code - U'Α'].substr(1).str();
  return "u" + llvm::utohexstr(code, /*LowerCase=*/true);
}

/// Text that cannot end a comment, start one, hold a trigraph or reorder what an editor shows.
std::string inert(StringRef text) {
  std::string result;
  while (!text.empty()) {
    StringRef rest = text;
    int code = int(takeCharacter(text));
    bool isPlain = llvm::sys::unicode::isPrintable(code) && !llvm::sys::unicode::isFormatting(code);
    std::string character = isPlain ? rest.drop_back(text.size()).str() : " ";
    if (!result.empty() && llvm::is_contained({"*/", "/*", "??"}, result.back() + character))
      result += ' ';
    result += character;
  }
  return result;
}

} // namespace

std::string cIdentifier(StringRef name) {
  std::string identifier;
  while (!name.empty())
    identifier += spellOut(takeCharacter(name));
  StringRef text = identifier;
  bool belongsToC = text.size() > 1 && text[0] == '_' && (text[1] == '_' || llvm::isUpper(text[1]));
  if (text.empty() || llvm::isDigit(text[0]) || belongsToC || text.starts_with_insensitive("dsl_"))
    return "u" + identifier;
  return identifier;
}

CNames::CNames(Scope scope, llvm::ArrayRef<StringRef> taken) : scope(scope) {
  this->taken.insert(taken.begin(), taken.end());
}

std::string CNames::claim(StringRef name) {
  std::string identifier = cIdentifier(name);
  while (isReservedEverywhere(identifier) || (scope == File && isCLibraryName(identifier)) ||
         !taken.insert(identifier).second)
    identifier += '_';
  return identifier;
}

std::string cString(StringRef text) {
  std::string literal = "\"";
  for (unsigned char c : text) {
    if (c == '"' || c == '\\' || c == '?')
      literal += {'\\', char(c)};
    else if (llvm::isPrint(c))
      literal += char(c);
    else
      literal += {'\\', char('0' + c / 64), char('0' + c / 8 % 8), char('0' + c % 8)};
  }
  return literal + '"';
}

std::string cComment(llvm::ArrayRef<std::string> paragraphs) {
  std::vector<std::string> lines;
  for (const std::string &paragraph : paragraphs) {
    std::string text = inert(paragraph);
    std::string indent(StringRef(text).take_while(llvm::isSpace).size(), ' ');
    llvm::SmallVector<StringRef> words;
    llvm::SplitString(text, words);
    lines.push_back(indent);
    for (const StringRef &word : words) {
      if (&word != words.begin() && lines.back().size() + word.size() + 6 > lineWidth)
        lines.push_back(indent + indent);
      lines.back() += " " + word.str();
    }
  }
  for (std::string &line : lines)
    if (line.ends_with('\\'))
      line += '.'; // or it would join the next line
  return "/*" + llvm::join(lines, "\n *") + " */\n";
}

std::string cCall(StringRef head, llvm::ArrayRef<std::string> items) {
  std::string text = head.str() + "(";
  size_t indent = text.size() <= lineWidth / 2 ? text.size() : 8;
  size_t column = text.size();
  for (const std::string &item : items) {
    if (&item != items.begin()) {
      bool fits = column + item.size() + 5 <= lineWidth;
      text += fits ? ", " : ",\n" + std::string(indent, ' ');
      column = fits ? column + 2 : indent;
    }
    text += item;
    column += item.size();
  }
  return text + ")";
}

std::string fill(StringRef pattern, llvm::ArrayRef<std::string> parts) {
  std::string text;
  for (size_t at = 0; at < pattern.size(); ++at)
    if (pattern[at] == '$')
      text += parts[pattern[++at] - '0'];
    else
      text += pattern[at];
  return text;
}

} // namespace dslc::backend
