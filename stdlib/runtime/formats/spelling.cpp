#include "stdlib/runtime/formats/spelling.h"

#include "stdlib/runtime/formats/convert.h"
#include "stdlib/runtime/plain_locale.h"

#include <algorithm>
#include <cerrno>
#include <cinttypes>
#include <cmath>
#include <cstdio>
#include <cstring>

namespace dslc::formats {
namespace {

char lower(char c) { return c >= 'A' && c <= 'Z' ? char(c - 'A' + 'a') : c; }

template <typename Real> Real toReal(const char *text, char **end) {
  if constexpr (sizeof(Real) == sizeof(float))
    return std::strtof(text, end);
  else
    return std::strtod(text, end);
}

template <typename Real> Parsed parseFloating(string_view word, void *out) {
  char text[400]; // the largest double has 309 digits
  if (word.empty() || word.size() >= sizeof text || contains(blanks, word[0]) ||
      contains(word, 'x') || contains(word, 'X') || contains(word, '('))
    return Parsed::Malformed;
  std::memcpy(text, word.data(), word.size());
  text[word.size()] = 0;
  runtime::PlainLocale locale;
  char *end = nullptr;
  errno = 0;
  Real value = toReal<Real>(text, &end);
  if (end != text + word.size())
    return Parsed::Malformed;
  std::memcpy(out, &value, sizeof value);
  return errno == ERANGE && std::isinf(value) ? Parsed::DoesNotFit : Parsed::Ok;
}

Parsed parseWhole(string_view word, Scalar scalar, void *out) {
  bool isNegative = word.starts_with('-');
  string_view digits = drop(word, isNegative || word.starts_with('+'));
  if (!digits.empty() && std::ranges::all_of(digits, isDigit)) {
    Wide value = 0;
    for (char digit : digits)
      if ((value = value * 10 + (digit - '0')) > UINT64_MAX)
        return Parsed::DoesNotFit;
    return storeInteger(isNegative ? -value : value, scalar, out) ? Parsed::Ok : Parsed::DoesNotFit;
  }
  double real = 0;
  if (Parsed parsed = parseFloating<double>(word, &real); parsed != Parsed::Ok)
    return parsed;
  // Beyond 2^53 the digits may have been rounded.
  bool fits = std::fabs(real) <= 0x1p53 && convert(Scalar::Float64, &real, scalar, out, 1) == 1;
  return fits ? Parsed::Ok : Parsed::DoesNotFit;
}

template <typename Real> void printFloating(Text &out, const void *data, int fewest, int most) {
  Real value;
  std::memcpy(&value, data, sizeof value);
  runtime::PlainLocale locale;
  char text[40] = "nan";
  for (int digits = fewest; digits <= most && !std::isnan(value); ++digits) {
    std::snprintf(text, sizeof text, "%.*g", digits, double(value));
    if (toReal<Real>(text, nullptr) == value)
      break;
  }
  out.append(text);
}

} // namespace

string_view take(string_view text, size_t count) {
  return {text.data(), std::min(count, text.size())};
}

string_view drop(string_view text, size_t count) {
  text.remove_prefix(std::min(count, text.size()));
  return text;
}

string_view trim(string_view text) {
  text = drop(text, text.find_first_not_of(blanks));
  return take(text, text.find_last_not_of(blanks) + 1);
}

string_view nextWord(string_view &text, string_view separators) {
  text = drop(text, text.find_first_not_of(separators));
  string_view word = take(text, text.find_first_of(separators));
  text.remove_prefix(word.size());
  return word;
}

bool sameWord(string_view a, string_view b) { return std::ranges::equal(a, b, {}, lower, lower); }

bool isOneOf(string_view word, std::initializer_list<const char *> choices) {
  return std::ranges::any_of(choices, [&](const char *choice) { return sameWord(word, choice); });
}

bool hasEnding(string_view text, string_view ending) {
  return text.size() >= ending.size() && sameWord(drop(text, text.size() - ending.size()), ending);
}

Parsed parseScalar(string_view word, Scalar scalar, void *out) {
  if (scalar == Scalar::Float32)
    return parseFloating<float>(word, out);
  if (scalar == Scalar::Float64)
    return parseFloating<double>(word, out);
  if (float single = 0; isHalf(scalar)) {
    Parsed parsed = parseFloating<float>(word, &single);
    bool fits = parsed != Parsed::Ok || convert(Scalar::Float32, &single, scalar, out, 1) == 1;
    return fits ? parsed : Parsed::DoesNotFit;
  }
  if (scalar == Scalar::Bool && isOneOf(word, {"true", "yes", "on", "false", "no", "off"})) {
    *static_cast<uint8_t *>(out) = isOneOf(word, {"true", "yes", "on"});
    return Parsed::Ok;
  }
  return parseWhole(word, scalar, out);
}

bool parseInteger(string_view word, int64_t &value) {
  return parseScalar(word, Scalar::Int64, &value) == Parsed::Ok;
}

bool parseReal(string_view word, double &value) {
  return parseScalar(word, Scalar::Float64, &value) == Parsed::Ok;
}

void printScalar(Text &out, Scalar scalar, const void *value) {
  if (scalar == Scalar::Float32)
    return printFloating<float>(out, value, 6, 9);
  if (scalar == Scalar::Float64)
    return printFloating<double>(out, value, 15, 17);
  if (float single = 0; isHalf(scalar) && convert(scalar, value, Scalar::Float32, &single, 1) == 1)
    return printFloating<float>(out, &single, 6, 9);
  if (int64_t whole = 0; convert(scalar, value, Scalar::Int64, &whole, 1) == 1)
    out.print("%" PRId64, whole);
  else if (uint64_t large = 0; convert(scalar, value, Scalar::UInt64, &large, 1) == 1)
    out.print("%" PRIu64, large);
}

} // namespace dslc::formats
