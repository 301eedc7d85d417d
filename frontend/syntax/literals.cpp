#include "frontend/syntax/literals.h"

#include "frontend/syntax/dialect.h"

#include <llvm/Support/ConvertUTF.h>

#include <cmath>
#include <numbers>

namespace dslc::syntax {
namespace {

/// Appends the character for the escape at `at`, a backslash, and gives the length of the escape.
uint32_t decodeEscape(SourceRange at, std::string &value, Diagnostics &diagnostics) {
  constexpr std::string_view letters = "abfnrtv\\\"", characters = "\a\b\f\n\r\t\v\\\"";
  llvm::StringRef rest = at.text().substr(1);
  if (size_t index = letters.find(rest[0]); index != letters.npos) {
    value += characters[index];
    return 2;
  }
  uint8_t code = 0;
  if (rest.size() >= 3 && !rest.take_front(3).getAsInteger(10, code)) {
    value += char(code);
    return 4;
  }
  diagnostics.error({at.file, at.begin, at.begin + 2}, "unknown escape in a string")
      .note(R"(the escapes are \a \b \f \n \r \t \v \\ \" and three decimal digits up to \255)");
  return 1;
}

} // namespace

uint64_t integerValue(SourceRange token, Diagnostics &diagnostics) {
  llvm::StringRef digits = token.text();
  unsigned radix = digits.consume_front_insensitive("0x") ? 16 : 10;
  uint64_t value = 0;
  if (digits.getAsInteger(radix, value))
    diagnostics.error(token, "this integer is too large for any int type");
  return value;
}

double realValue(SourceRange token, Diagnostics &diagnostics) {
  std::string text(token.text());
  if (text == "π")
    return std::numbers::pi;
  if (text == "∞" || text == "inf")
    return INFINITY;
  double value = std::strtod(text.c_str(), nullptr);
  if (std::isinf(value))
    diagnostics.warning(token, "this real is too large, and becomes infinity");
  return value;
}

std::string stringValue(SourceRange token, ast::Dialect dialect, Diagnostics &diagnostics) {
  std::string value;
  SourceRange rest = {token.file, token.begin + 1, token.end - 1};
  auto *bytes = reinterpret_cast<const llvm::UTF8 *>(token.file->text().data());
  if (const llvm::UTF8 *from = bytes + rest.begin;
      !llvm::isLegalUTF8String(&from, bytes + rest.end))
    diagnostics.error(token, "this string is not valid UTF-8");
  else if (std::ranges::any_of(rest.text(), [](unsigned char c) { return c < ' ' || c > '~'; }))
    DialectCheck(dialect, diagnostics).needsFull(token, "a string with more than printable ASCII");
  while (rest.begin < rest.end) {
    if (bytes[rest.begin] == '\\')
      rest.begin += decodeEscape(rest, value, diagnostics);
    else
      value += char(bytes[rest.begin++]);
  }
  return value;
}

} // namespace dslc::syntax
