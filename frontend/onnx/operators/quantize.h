// Tensors of integers that stand for reals, and their products with constant weights.
#pragma once

#include "frontend/onnx/operators/common.h"

namespace dslc::onnx {

/// The reals `(integers - zero) * scale`. The last two are scalars, or broadcast with the first.
struct Quantised {
  Value integers, scale, zero;
  std::string name = {}; ///< of the reals; a loop's variable that starts as their copy has another
  /// If so, the reals are `integers * scale + zero` instead, and all three are floats.
  bool isProduct = false;

  /// Null unless DequantizeLinear gave the value.
  static const Quantised *of(const Value &);
};

/// Shapes a scale or a zero point, of a tensor, an axis or blocks, so that it broadcasts with `x`.
Value spread(Node &, const Value &parameter, const Value &x, int64_t axis, int64_t blockSize = 0);
/// From the inputs of these numbers. A zero point that is left out is 0, and likewise a scale 1.
Quantised quantisedInput(Node &, size_t integers, std::optional<size_t> scale, size_t zero,
                         int64_t axis = 1, int64_t blockSize = 0);
Value dequantise(Node &, const Quantised &);
/// The integers of the type of `zero` that are nearest to the reals.
Value quantise(Node &, const Value &reals, const Value &scale, const Value &zero);
/// The value as a constant, if DequantizeLinear gave it from constants.
Value withKnownReals(Node &, const Value &);

/// The transpose, which is still known to be quantised if the matrix was a quantised constant.
Value transposedMatrix(Node &, const Value &);

// These are in integer_products.cpp. Each gives the exact sums of the products of `integers -
// zero`.
Value multiplyIntegers(Node &, const Quantised &a, const Quantised &b);
Value convolveIntegers(Node &, const Quantised &x, const Quantised &weights);
/// Nothing unless both operands come from DequantizeLinear, and the integer kernels take them.
std::optional<Value> multiplyQuantised(Node &, const Value &a, const Value &b);
std::optional<Value> convolveQuantised(Node &, const Value &x, const Value &weights,
                                       const std::optional<Value> &bias);

} // namespace dslc::onnx
