#include "frontend/onnx/text.h"

#include <llvm/Support/ConvertUTF.h>

#include <charconv>
#include <cmath>

namespace dslc::onnx {
namespace {

bool isUtf8(std::string_view text) {
  auto *first = reinterpret_cast<const llvm::UTF8 *>(text.data());
  return llvm::isLegalUTF8String(&first, first + text.size());
}

std::string realLiteral(const ir::Constant &scalar) {
  double value = scalar.asReal();
  char digits[32];
  char *end = scalar.type().scalar == Scalar::F32
                  ? std::to_chars(digits, std::end(digits), float(value)).ptr
                  : std::to_chars(digits, std::end(digits), value).ptr;
  std::string text = std::isnan(value) ? "nan" : std::string(digits, end);
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

ir::Constant scalarOf(Scalar scalar, double value) {
  if (ir::isFloat(scalar))
    return ir::Constant::real(scalar, value);
  require(scalar != Scalar::Str, "it does not take strings");
  require(std::abs(value) < 0x1p63 && value == std::trunc(value), "it does not take integers");
  return ir::Constant::integer(scalar, int64_t(value));
}

} // namespace

std::string quote(std::string_view name) {
  constexpr size_t longest = 200;
  std::string text(name.substr(0, longest));
  bool readable = isUtf8(text);
  for (char &c : text)
    if (uint8_t(c) < ' ' || c == 127 || (uint8_t(c) > 127 && !readable))
      c = '?';
  return cat("'", text, name.size() > longest ? "…'" : "'");
}

std::string describe(const Shape &shape) {
  Words words;
  for (const Size &size : shape)
    words.push_back(size.isStatic() ? size.text() : "?");
  return "[" + join(words, ",") + "]";
}

Words wordsOf(const Shape &shape) {
  Words words;
  for (const Size &size : shape)
    words.push_back(size.text());
  return words;
}

std::string braces(const Shape &shape) { return "{" + join(wordsOf(shape)) + "}"; }

std::string join(const Words &words, std::string_view between) {
  std::string text;
  for (const std::string &word : words)
    text += cat(&word == words.data() ? "" : between, word);
  return text;
}

std::string typeName(Scalar scalar) {
  if (scalar == Scalar::Bool || scalar == Scalar::Str)
    return scalar == Scalar::Bool ? "bool" : "string";
  const char *kind = scalar == Scalar::BF16                      ? "bfloat"
                     : ir::isFloat(scalar) || ir::isHalf(scalar) ? "float"
                     : ir::isSigned(scalar)                      ? "int"
                                                                 : "uint";
  return cat(kind, 8 * ir::byteSize(scalar));
}

std::string typeName(Scalar scalar, const Words &extents) {
  return extents.empty() ? typeName(scalar)
                         : cat("tensor<", typeName(scalar), ">[", join(extents, ","), "]");
}

std::string stringLiteral(std::string_view bytes) {
  bool readable = isUtf8(bytes);
  std::string text = "\"";
  for (uint8_t c : bytes) {
    // The writer gives a meaning to '$'.
    if (c < ' ' || c == 127 || c == '"' || c == '\\' || c == '$' || (c > 127 && !readable))
      text += cat("\\", c / 100, c / 10 % 10, c % 10);
    else
      text += char(c);
  }
  return text + "\"";
}

std::string literal(const ir::Constant &scalar) {
  Scalar type = scalar.type().scalar;
  if (type == Scalar::Str)
    return stringLiteral(scalar.asString());
  if (type == Scalar::Bool)
    return scalar.asBool() ? "true" : "false";
  if (ir::isFloat(type))
    return realLiteral(scalar);
  return ir::isSigned(type) ? cat(scalar.asInteger()) : std::to_string(scalar.bits());
}

std::string typedLiteral(const ir::Constant &scalar) {
  Scalar type = scalar.type().scalar;
  if (type == Scalar::Str || type == Scalar::Bool)
    return literal(scalar);
  return cat(typeName(type), "(", literal(scalar), ")");
}

std::string literal(Scalar scalar, double value) { return literal(scalarOf(scalar, value)); }
std::string typedLiteral(Scalar scalar, double value) {
  return typedLiteral(scalarOf(scalar, value));
}

std::string filled(const Shape &shape, const std::string &element) {
  return shape.empty() ? element : cat("full(", braces(shape), ", ", element, ")");
}

std::string affine(const std::string &index, const Size &step, const Size &offset) {
  if (step == 0)
    return cat(offset);
  auto times = [&](const Size &factor) { return factor == 1 ? index : cat(factor, " * ", index); };
  if ((step < 0).holds())
    return cat(offset, " - ", times(-step));
  if (offset == 0)
    return times(step);
  return (offset <= 0).holds() ? cat(times(step), " - ", -offset) : cat(times(step), " + ", offset);
}

Loops::Loops(const std::string &stem, Shape loopSizes) : sizes(std::move(loopSizes)) {
  for (size_t axis = 0; axis < sizes.size(); ++axis)
    names.push_back(sizes.size() == 1 ? stem : cat(stem, axis));
}

std::string Loops::clauses() const {
  Words words;
  for (size_t axis = 0; axis < sizes.size(); ++axis)
    words.push_back(cat(names[axis], " in 0..<", sizes[axis]));
  return join(words);
}

std::string Loops::tensor(const std::string &element) const {
  return sizes.empty() ? element : cat("[ ", element, " | ", clauses(), " ]");
}

std::string Loops::reduce(const std::string &operation, const std::string &element) const {
  return sizes.empty() ? cat("(", element, ")")
                       : cat(operation, "{ ", element, " | ", clauses(), " }");
}

std::string Loops::flatIndex() const {
  Words terms;
  for (size_t axis = 0; axis < sizes.size(); ++axis)
    terms.push_back(affine(names[axis], countOf(slice(sizes, axis + 1))));
  return terms.empty() ? "0" : join(terms, " + ");
}

Words unravel(const std::string &flatIndex, const Shape &shape) {
  Words indices;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    Size stride = countOf(slice(shape, axis + 1));
    indices.push_back(cat(flatIndex, stride == 1 ? "" : cat(" / ", stride),
                          axis == 0 ? "" : cat(" % ", shape[axis])));
  }
  return indices;
}

} // namespace dslc::onnx
