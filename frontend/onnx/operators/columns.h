// Rows of features that hold one-hot parts. A product with them looks weights up, and so the ones
// and zeros are never made.
#pragma once

#include "frontend/onnx/operators/common.h"

namespace dslc::onnx {

/// A tensor's elements as `rows` rows, part by part.
struct Columns {
  struct Part {
    /// `[rows, n]`: the features themselves, or the places of `n` ones.
    Value values;
    /// If they are places, how many columns each has. A place equal to that stands for no 1.
    int64_t categories = 0;
  };

  Size rows;
  std::vector<Part> parts;
  std::string name = {}; ///< of the tensor; a loop's variable that starts as its copy has another
};

/// Notes that the last axis of `hot` has its 1 at `places`.
Value asOneHot(Node &, const Value &hot, const Value &places);
/// Each gives its first value, with what follows from those it was reshaped or joined from.
Value keepingColumns(const Value &reshaped, const Value &source);
Value withColumnsOf(Node &, const Value &joined, const Value &left, const Value &right);

/// Nothing unless `x` has one-hot parts and the weights are finite constants.
std::optional<Value> multiplyColumns(Node &, const Value &x, const Value &weights);

} // namespace dslc::onnx
