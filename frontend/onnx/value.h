// A tensor of the model being imported: its shape, and its elements if they are known.
#pragma once

#include "frontend/onnx/lists.h"
#include "frontend/onnx/size.h"
#include "ir/constant.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include <optional>
#include <set>
#include <vector>

namespace dslc::onnx {

using ir::Scalar;
using Sizes = std::vector<int64_t>;
using Shape = std::vector<Size>;
using Words = std::vector<std::string>;

/// Why a model cannot be imported. It is thrown, and ends the import.
struct Refusal {
  std::string message;
  /// If it is for want of a value while compiling: the model's inputs that would give it.
  std::set<size_t> inputs = {};
  bool hasPlace = false; ///< whether the message names a node yet
};

struct Quantised;
struct Columns;

struct Value {
  Scalar scalar = Scalar::F32;
  Shape shape;
  std::string text; ///< a name from `Writer`, or a scalar's typed literal
  std::optional<ir::Constant> constant = std::nullopt;
  std::set<size_t> inputs = {}; ///< the model's inputs on which it depends
  /// Set for a sequence or an optional, which exist only while importing.
  std::shared_ptr<const std::vector<Value>> elements = nullptr;
  /// For an element of a sequence: whether it stands for all the tensors along its first axis.
  bool isRun = false;
  /// For an integer that follows from shapes.
  std::optional<Size> asSize = std::nullopt;
  /// For a short tensor of which some element is a constant or a size: each element, as a scalar.
  std::shared_ptr<const std::vector<Value>> parts = nullptr;
  /// What it was made from, where a product has a quicker way with that.
  std::shared_ptr<const Quantised> quantised = nullptr;
  std::shared_ptr<const Columns> columns = nullptr;

  int64_t rank() const { return int64_t(shape.size()); }
  Size count() const;
  /// An axis, checked and counted from the front.
  int64_t axis(int64_t axis) const;
  Size size(int64_t which) const { return shape[axis(which)]; }
  std::string at(const Words &indices) const;
  /// The element that broadcasting puts at these indices of a larger tensor. See `stretch`.
  std::string broadcastAt(const Words &indices) const;
};
using Values = std::vector<Value>;

inline void append(std::string &text, std::string_view part) { text += part; }
inline void append(std::string &text, const Value &part) { text += part.text; }
inline void append(std::string &text, const Size &part) { text += part.operand(); }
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

bool isStatic(const Shape &);
/// Refuses a shape that is not static.
Sizes sizesOf(const Shape &);
inline Shape shapeOf(llvm::ArrayRef<int64_t> sizes) { return {sizes.begin(), sizes.end()}; }
/// Refuses a negative size, and a tensor past the language's limits.
void checkShape(const Shape &);
/// Each checks the shape too.
Size countOf(const Shape &);
int64_t productOf(const Sizes &);
int64_t checkAxis(int64_t axis, int64_t rank);
/// `first`, `first + 1`, … up to but not including `end`.
Sizes sequence(int64_t first, int64_t end);

// ---- Constants. Unlike ir::Constant's own members, these take scalars and arrays alike. ----

ir::Constant tabulate(Scalar, const Sizes &shape,
                      llvm::function_ref<ir::Constant(int64_t)> element);
ir::Constant elementOf(const ir::Constant &, int64_t flatIndex);
ir::Constant reshaped(const ir::Constant &, const Sizes &shape);
Sizes integersOf(const ir::Constant &);
std::vector<double> realsOf(const ir::Constant &);

} // namespace dslc::onnx
