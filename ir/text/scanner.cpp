#include "ir/text/scanner.h"

#include <llvm/ADT/StringExtras.h>

#include <charconv>
#include <cstring>

namespace dslc::ir {
namespace {

constexpr int maxRank = 64;
constexpr std::string_view numberCharacters = "+-";

template <typename Number, typename... Base>
bool readNumber(std::string_view text, Number &number, Base... base) {
  auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base...);
  return error == std::errc() && end == text.data() + text.size();
}

std::optional<Constant> numberOf(std::string_view text, Scalar type) {
  uint64_t bits = 0;
  if (text.starts_with("0x") && readNumber(text.substr(2), bits, 16))
    return Constant::fromBits(type, bits);
  if (float value = 0; type == Scalar::F32 && readNumber(text, value))
    return Constant::real(type, value);
  if (double value = 0; type == Scalar::F64 && readNumber(text, value))
    return Constant::real(type, value);
  if (int64_t value = 0; isSigned(type) && readNumber(text, value))
    bits = static_cast<uint64_t>(value);
  else if (isSigned(type) || isFloat(type) || !readNumber(text, bits))
    return std::nullopt;
  Constant number = Constant::fromBits(type, bits);
  return number.bits() == bits ? std::optional(number) : std::nullopt;
}

} // namespace

uint32_t Scanner::position() {
  while (at_ < text_.size() && (text_[at_] == ' ' || text_[at_] == '\t' || text_[at_] == '\r'))
    ++at_;
  if (text_.substr(at_).starts_with("//"))
    at_ = static_cast<uint32_t>(std::min(text_.find('\n', at_), text_.size()));
  return at_;
}

char Scanner::peek() { return atEnd() ? '\0' : text_[at_]; }

void Scanner::skipLines() {
  while (peek() == '\n')
    ++at_;
}

bool Scanner::accept(char punctuation) {
  if (peek() != punctuation)
    return false;
  start_ = at_++;
  return true;
}

void Scanner::expect(char punctuation) {
  if (!accept(punctuation))
    expected(std::string{'\'', punctuation, '\''});
}

std::string_view Scanner::take(std::string_view extraCharacters) {
  start_ = position();
  auto belongs = [&](char c) {
    return llvm::isAlnum(c) || !llvm::isASCII(c) || c == '_' || c == '.' ||
           extraCharacters.find(c) != std::string_view::npos;
  };
  while (at_ < text_.size() && belongs(text_[at_]))
    ++at_;
  return text_.substr(start_, at_ - start_);
}

std::string_view Scanner::word() { return take(""); }

bool Scanner::acceptWord(std::string_view wanted) {
  if (word() == wanted)
    return true;
  at_ = start_;
  return false;
}

int Scanner::oneOf(std::span<const std::string_view> choices, const char *what) {
  for (size_t i = 0; i < choices.size(); ++i)
    if (acceptWord(choices[i]))
      return static_cast<int>(i);
  expected(what);
}

int Scanner::integer() {
  int value = 0;
  if (!readNumber(take(numberCharacters), value))
    fail("expected an integer");
  return value;
}

std::string Scanner::string() {
  expect('"');
  std::string value;
  while (at_ < text_.size() && text_[at_] != '\n') {
    char c = text_[at_++];
    if (c == '"')
      return value;
    std::string_view escape = text_.substr(at_, 2);
    if (c != '\\') {
      value += c;
    } else if (escape.starts_with('n') || escape.starts_with('"') || escape.starts_with('\\')) {
      value += escape[0] == 'n' ? '\n' : escape[0];
      ++at_;
    } else if (uint8_t byte = 0; escape.size() == 2 && readNumber(escape, byte, 16)) {
      value += static_cast<char>(byte);
      at_ += 2;
    } else {
      fail("unknown escape in a string");
    }
  }
  fail("this string does not end");
}

Type Scanner::dataType(std::string_view name) {
  std::string_view scalarName = name.substr(0, name.find('x'));
  Type type;
  while (scalarName != nameOf(type.scalar)) {
    if (type.scalar == Scalar::Ptr)
      fail("expected a type");
    type.scalar = static_cast<Scalar>(static_cast<int>(type.scalar) + 1);
  }
  if (scalarName != name &&
      (!readNumber(name.substr(scalarName.size() + 1), type.lanes) || type.lanes < 2))
    fail("expected a type");
  if (!accept('['))
    return type;
  do {
    bool isDynamic = accept('?');
    type.shape.push_back(isDynamic ? dynamicExtent : integer());
    if (!isDynamic && type.shape.back() < 0)
      fail("an extent cannot be negative");
    if (type.rank() > maxRank)
      fail("too many axes");
  } while (accept(','));
  expect(']');
  return type;
}

Type Scanner::type() {
  std::string_view name = word();
  if (name == "label")
    return Type().withRole(Role::Label);
  if (name != "var" && name != "acc")
    return dataType(name);
  expect('<');
  Type data = dataType(word());
  expect('>');
  return data.withRole(name == "var" ? Role::Variable : Role::Accumulator);
}

Constant Scanner::scalar(Scalar type) {
  if (type == Scalar::Str)
    return Constant::string(string());
  std::string_view text = take(numberCharacters);
  if (type == Scalar::Bool && (text == "true" || text == "false"))
    return Constant::boolean(text == "true");
  std::optional<Constant> number = type == Scalar::Bool ? std::nullopt : numberOf(text, type);
  if (!number)
    fail(llvm::Twine("expected a value of type ") + nameOf(type));
  return *number;
}

void Scanner::elements(Constant &array, int axis, int64_t &next) {
  if (axis == array.type().rank()) {
    array.set(next++, scalar(array.type().scalar));
    return;
  }
  expect('[');
  for (int64_t i = 0; array.type().count() > 0 && i < array.type().shape[axis]; ++i) {
    if (i > 0)
      expect(',');
    skipLines();
    elements(array, axis + 1, next);
  }
  expect(']');
}

Constant Scanner::bytes(const Type &type) {
  Constant array = Constant::zeros(type);
  std::string data;
  if (type.scalar == Scalar::Str || !llvm::tryGetFromHex(string(), data) ||
      data.size() != array.byteCount())
    fail("these are not the bytes of a " + type.text());
  std::memcpy(array.mutableData(), data.data(), data.size());
  return array;
}

Constant Scanner::constant(const Type &type) {
  if (!type.isStatic() || type.role != Role::Data || type.lanes != 1)
    fail("a constant cannot have the type " + type.text());
  if (!type.isArray())
    return scalar(type.scalar);
  // Each element takes a character at least, which bounds what a faulty type can allocate.
  if (static_cast<uint64_t>(type.count()) > text_.size() - at_)
    expected("the elements of a " + type.text());
  if (acceptWord("bytes"))
    return bytes(type);
  Constant array = Constant::zeros(type);
  int64_t next = 0;
  elements(array, 0, next);
  return array;
}

void Scanner::skipConstant() {
  acceptWord("bytes");
  int depth = 0;
  do {
    if (accept('['))
      ++depth;
    else if (depth > 0 && accept(']'))
      --depth;
    else if (peek() == '"')
      string();
    else if (depth > 0 && accept(','))
      skipLines();
    else if (take(numberCharacters).empty())
      expected("a constant");
  } while (depth > 0);
}

void Scanner::fail(const llvm::Twine &message) const { throw SyntaxError{last(), message.str()}; }

void Scanner::expected(const llvm::Twine &what) {
  word();
  fail("expected " + what);
}

} // namespace dslc::ir
