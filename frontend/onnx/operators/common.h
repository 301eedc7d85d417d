// Steps that several operators share. Each keeps what is known of a short tensor's elements, so
// that arithmetic on shapes is done by the time that a shape is needed.
#pragma once

#include "frontend/onnx/operators/lifting.h"

namespace dslc::onnx {

void requireSameType(const Values &);
Value requireFloating(Value);
Value requireRank(Value, int64_t least, int64_t most);
/// Of two sizes that are known to be equal, the one that says more.
Size plainerOf(const Size &, const Size &);
/// The result has the static extents of both.
Value requireShape(Node &, const Value &, const Shape &);
/// Checked, distinct, and counted from the front.
Sizes checkAxes(const Sizes &axes, int64_t rank);

/// Along one axis of a view's source, the index is `start + step * (index on the view's axis)`.
struct Stride {
  size_t axis;
  Size start = 0;
  Size step = 1;
};
Value view(Node &, const Value &, const Shape &, const std::vector<Stride> &);
Value sliceAxis(Node &, const Value &, int64_t axis, const Size &start, const Size &length);
Value reshape(Node &, const Value &, const Shape &);
Value transpose(Node &, const Value &, const Sizes &order);
Value moveAxis(Node &, const Value &, int64_t from, int64_t to);
Value reverse(Node &, const Value &, int64_t axis);
Value expand(Node &, const Value &, const Shape &);
Value concatenate(Node &, const Values &, int64_t axis);
/// An expression for an index that counts from the end if it is negative.
std::string position(const std::string &index, const Size &);
Value gather(Node &, const Value &, const Value &indices, int64_t axis);
/// Likewise with a vector of indices that are not negative.
Value take(Node &, const Value &, const Value &indices, int64_t axis);
/// `pads` has the amounts before each axis, then those after. A negative one cuts.
Value pad(Node &, const Value &, const Shape &pads, const std::string &fill);
/// Shapes a vector so that it broadcasts along `axis` of a tensor with `rank` axes.
Value alongAxis(Node &, const Value &, int64_t axis, int64_t rank);

/// `k.reduce`, in the type of the terms. ONNX's sums and products of integers wrap, where the
/// language's would widen or stop.
std::string reduceIn(Scalar, const Loops &k, const std::string &operation, const std::string &term);
/// `operation` is a reduction of the language. `term` may rewrite each element first.
Value reduce(Node &, const Value &, const Sizes &axes, bool keepAxes, const std::string &operation,
             const std::function<std::string(const std::string &)> &term = nullptr);

/// NumPy's `matmul`. It is in matrix.cpp.
Value multiply(Node &, const Value &a, const Value &b);
/// A convolution with the node's attributes. It is in convolution.cpp.
Value convolve(Node &, const Value &x, const Value &weights,
               const std::optional<Value> &bias = std::nullopt);
/// Adds a bias for each channel. It is there too.
Value withBias(Node &, const Value &y, const std::optional<Value> &bias);
/// It is in sequence.cpp.
Value sequenceOf(Values elements);

} // namespace dslc::onnx
