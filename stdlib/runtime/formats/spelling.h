// Words and numbers as text. std::string_view's own substr would need the C++ library.
#pragma once

#include "stdlib/runtime/formats/type.h"

#include <initializer_list>

namespace dslc::formats {

using std::string_view;

constexpr string_view blanks = " \t\r\n\v\f";

inline bool isDigit(char c) { return c >= '0' && c <= '9'; }
inline bool contains(string_view text, char c) { return text.find(c) != string_view::npos; }
/// Both clamp `count` to the text's length.
string_view take(string_view text, size_t count);
string_view drop(string_view text, size_t count);
string_view trim(string_view text);
/// Removes and returns the next word; empty at the end.
string_view nextWord(string_view &text, string_view separators = blanks);

// These ignore the case of ASCII letters.
bool sameWord(string_view a, string_view b);
bool isOneOf(string_view word, std::initializer_list<const char *> choices);
bool hasEnding(string_view text, string_view ending);

enum class Parsed { Ok, Malformed, DoesNotFit };

/// Reads a whole word as a bool or a number. An integer may be spelled as `3.0` or `1e3`.
Parsed parseScalar(string_view word, Scalar scalar, void *out);
bool parseInteger(string_view word, int64_t &value);
bool parseReal(string_view word, double &value);

/// Appends a bool or a number, with the fewest digits that read back exactly.
void printScalar(Text &out, Scalar scalar, const void *value);
inline void printReal(Text &out, double value) { printScalar(out, Scalar::Float64, &value); }

} // namespace dslc::formats
