// Arithmetic on shapes. A model does it with short tensors, so their elements are followed one by
// one: each is a constant, a size, or data.
#pragma once

#include "frontend/onnx/node.h"

namespace dslc::onnx {

/// Whether the operands are constants, and a result of this shape is small enough to compute.
bool canFold(const Values &operands, const Shape &);
/// Whether the operands and the result are all short enough to be followed.
bool areShort(const Values &operands, const Shape &);
inline bool hasParts(const Value &x) { return x.parts || x.asSize; }
/// The element with this row-major number, as a scalar.
Value partOf(Node &, const Value &, int64_t flatIndex);
/// Notes what is known of each element. A scalar is replaced by its part, and a tensor of known
/// elements by a constant.
Value withParts(Node &, Value whole, llvm::function_ref<Value(int64_t)> part);

/// An int64.
Value valueOf(Node &, const Size &);
/// The size that an integer scalar is known to equal.
std::optional<Size> knownSize(const Value &);
/// The elements of a tensor of integers. Those that are data saturate to `int`s.
Shape sizesIn(Node &, const Value &);
/// Likewise of a tensor with one element.
Size sizeIn(Node &, const Value &);
/// A list that older opsets give as an attribute, and newer ones as an input.
std::optional<Shape> sizeList(Node &, std::string_view attribute, size_t input);
/// Tests that the size is not negative.
Size asExtent(Node &, const Size &);
Shape extentsIn(Node &, const Value &);

} // namespace dslc::onnx
