// A tensor of the model being imported, and the pieces of source text that speak of one.
#pragma once

#include "ir/constant.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include <optional>
#include <set>
#include <vector>

namespace dslc::onnx {

using ir::Scalar;
using Sizes = std::vector<int64_t>;
using Words = std::vector<std::string>;

/// Why a model cannot be imported. It is thrown, and ends the import.
struct Refusal {
  std::string message;
  /// If it is for want of a value while compiling: the model's inputs that would give it.
  std::set<size_t> inputs = {};
  bool hasPlace = false; ///< whether the message names a node yet
};

struct Value {
  Scalar scalar = Scalar::F32;
  Sizes shape;
  std::string text; ///< a name from `Writer`, or a scalar's typed literal
  std::optional<ir::Constant> constant = std::nullopt;
  std::set<size_t> inputs = {}; ///< the model's inputs on which it depends
  /// Set for a sequence or an optional, which exist only while importing.
  std::shared_ptr<const std::vector<Value>> elements = nullptr;

  int64_t rank() const { return int64_t(shape.size()); }
  int64_t count() const;
  /// An axis, checked and counted from the front.
  int64_t axis(int64_t axis) const;
  int64_t size(int64_t which) const { return shape[axis(which)]; }
  std::string at(const Words &indices) const;
  /// The element that broadcasting puts at these indices of a larger tensor.
  std::string broadcastAt(const Words &indices) const;
};
using Values = std::vector<Value>;

inline void append(std::string &text, std::string_view part) { text += part; }
inline void append(std::string &text, const Value &part) { text += part.text; }
void append(std::string &text, int64_t part);
void append(std::string &text, double part) = delete;
void append(std::string &text, std::integral auto part) { append(text, int64_t(part)); }

/// Joins texts, integers and the names of values.
std::string cat(const auto &...parts) {
  std::string text;
  (append(text, parts), ...);
  return text;
}

[[noreturn]] void refuse(const auto &...parts) { throw Refusal{cat(parts...)}; }
void require(bool condition, const auto &...parts) {
  if (!condition)
    refuse(parts...);
}

// ---- Shapes ----

/// Refuses a negative size, and a tensor past the language's limits.
int64_t countOf(const Sizes &shape);
int64_t checkAxis(int64_t axis, int64_t rank);
Sizes broadcast(const Sizes &a, const Sizes &b);
/// `first`, `first + 1`, … up to but not including `end`.
Sizes sequence(int64_t first, int64_t end);
int64_t divideUp(int64_t dividend, int64_t divisor);

template <class T> std::vector<T> operator+(std::vector<T> a, const std::vector<T> &b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}
template <class T> std::vector<T> slice(const std::vector<T> &all, size_t first, size_t end = -1) {
  end = std::min(end, all.size());
  return {all.begin() + std::min(first, end), all.begin() + end};
}
template <class T> std::vector<T> with(std::vector<T> all, size_t at, std::type_identity_t<T> one) {
  all[at] = std::move(one);
  return all;
}
template <class T> std::vector<T> without(const std::vector<T> &all, size_t at) {
  return slice(all, 0, at) + slice(all, at + 1);
}
template <class T>
std::vector<T> inserted(const std::vector<T> &all, size_t at, std::type_identity_t<T> one) {
  return slice(all, 0, at) + std::vector<T>{std::move(one)} + slice(all, at);
}

// ---- Constants. Unlike ir::Constant's own members, these take scalars and arrays alike. ----

ir::Constant tabulate(Scalar, const Sizes &shape,
                      llvm::function_ref<ir::Constant(int64_t)> element);
ir::Constant elementOf(const ir::Constant &, int64_t flatIndex);
ir::Constant reshaped(const ir::Constant &, const Sizes &shape);
Sizes integersOf(const ir::Constant &);
std::vector<double> realsOf(const ir::Constant &);

// ---- Text ----

/// For messages: in quotes, shortened, and with no control character.
std::string quote(std::string_view name);
std::string describe(const Sizes &shape); ///< "[2,3]"
std::string join(const Words &words, std::string_view between = ", ");
std::string braces(const Sizes &sizes); ///< "{2, 3}"
std::string typeName(Scalar);
std::string typeName(Scalar, const Sizes &shape);
std::string stringLiteral(std::string_view);
/// A scalar as a bare literal, which takes its type from the operand beside it.
std::string literal(const ir::Constant &);
std::string literal(Scalar, double value);
/// A scalar as an expression of its own type.
std::string typedLiteral(const ir::Constant &);
std::string typedLiteral(Scalar, double value);
/// A tensor that holds `element` everywhere.
std::string filled(const Sizes &shape, const std::string &element);
/// `step * index + offset`, without the parts that do nothing.
std::string affine(const std::string &index, int64_t step, int64_t offset = 0);

/// The iterators of a comprehension or a reduction.
struct Loops {
  Loops(const std::string &stem, Sizes sizes);

  const std::string &operator[](size_t axis) const { return names[axis]; }
  std::string tensor(const std::string &element) const;
  /// `operation` is sum, max, and so on.
  std::string reduce(const std::string &operation, const std::string &element) const;
  /// The row-major number of the current element.
  std::string flatIndex() const;

  Sizes sizes;
  Words names;

private:
  std::string clauses() const;
};

/// The indices of the element with this row-major number, which is a name or in brackets.
Words unravel(const std::string &flatIndex, const Sizes &shape);

} // namespace dslc::onnx
