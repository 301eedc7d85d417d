// The pieces of source text, and of messages, that speak of types, scalars and indices.
#pragma once

#include "frontend/onnx/value.h"

namespace dslc::onnx {

/// For messages: in quotes, shortened, and with no control character.
std::string quote(std::string_view name);
std::string describe(const Shape &); ///< "[2,?]"
inline std::string describe(const Sizes &sizes) { return describe(shapeOf(sizes)); }
std::string join(const Words &words, std::string_view between = ", ");
Words wordsOf(const Shape &);
std::string braces(const Shape &); ///< "{2, n + 1}"
inline std::string braces(const Sizes &sizes) { return braces(shapeOf(sizes)); }
std::string typeName(Scalar);
std::string typeName(Scalar, const Words &extents);
inline std::string typeName(Scalar scalar, const Shape &shape) {
  return typeName(scalar, wordsOf(shape));
}
std::string stringLiteral(std::string_view);
/// A scalar as a bare literal, which takes its type from the operand beside it.
std::string literal(const ir::Constant &);
std::string literal(Scalar, double value);
/// A scalar as an expression of its own type.
std::string typedLiteral(const ir::Constant &);
std::string typedLiteral(Scalar, double value);
/// A tensor that holds `element` everywhere.
std::string filled(const Shape &shape, const std::string &element);
/// `step * index + offset`, without the parts that do nothing.
std::string affine(const std::string &index, const Size &step, const Size &offset = 0);

/// The iterators of a comprehension or a reduction.
struct Loops {
  Loops(const std::string &stem, Shape sizes);

  const std::string &operator[](size_t axis) const { return names[axis]; }
  std::string tensor(const std::string &element) const;
  /// `operation` is sum, max, and so on.
  std::string reduce(const std::string &operation, const std::string &element) const;
  /// The row-major number of the current element.
  std::string flatIndex() const;

  Shape sizes;
  Words names;

private:
  std::string clauses() const;
};

/// The indices of the element with this row-major number, which is a name or in brackets.
Words unravel(const std::string &flatIndex, const Shape &shape);

} // namespace dslc::onnx
