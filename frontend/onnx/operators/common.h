// Steps that several operators share. Each folds its result if the operands are small constants,
// so that arithmetic on shapes is done by the time that a shape is needed.
#pragma once

#include "frontend/onnx/node.h"

namespace dslc::onnx {

/// Whether the operands are constants, and a result of this shape is small enough to compute.
bool canFold(const Values &operands, const Sizes &shape);
Sizes broadcastShapes(const Values &);
/// The element of a constant that broadcasting puts at this place in `shape`.
ir::Constant broadcastElement(const Value &, const Sizes &shape, int64_t flatIndex);
void requireSameType(const Values &);
Value requireFloating(Value);
Value requireRank(Value, int64_t least, int64_t most);
Value requireShape(Value, const Sizes &shape);
/// Checked, distinct, and counted from the front.
Sizes checkAxes(const Sizes &axes, int64_t rank);

/// Along one axis of a view's source, the index is `start + step * (index on the view's axis)`.
struct Stride {
  size_t axis;
  int64_t start = 0;
  int64_t step = 1;
};
Value view(Node &, const Value &, const Sizes &shape, const std::vector<Stride> &);
Value sliceAxis(Node &, const Value &, int64_t axis, int64_t start, int64_t length);
Value reshape(Node &, const Value &, const Sizes &shape);
Value transpose(Node &, const Value &, const Sizes &order);
Value moveAxis(Node &, const Value &, int64_t from, int64_t to);
Value reverse(Node &, const Value &, int64_t axis);
Value expand(Node &, const Value &, const Sizes &shape);
Value concatenate(Node &, const Values &, int64_t axis);
/// An expression for an index that counts from the end if it is negative.
std::string position(const std::string &index, int64_t size);
Value gather(Node &, const Value &, const Value &indices, int64_t axis);
/// `pads` has the amounts before each axis, then those after. A negative one cuts.
Value pad(Node &, const Value &, const Sizes &pads, const std::string &fill);
Value convert(Node &, const Value &, Scalar);
/// Shapes a vector so that it broadcasts along `axis` of a tensor with `rank` axes.
Value alongAxis(Node &, const Value &, int64_t axis, int64_t rank);

/// An expression that lifts over its operands, in the type of the first.
Value lift(Node &, const Values &operands, const std::string &expression,
           std::string_view wish = "t");

/// `k.reduce`, in the type of the terms. ONNX's sums and products of integers wrap, where the
/// language's would widen or stop.
std::string reduceIn(Scalar, const Loops &k, const std::string &operation, const std::string &term);
/// `operation` is a reduction of the language. `term` may rewrite each element first.
Value reduce(Node &, const Value &, const Sizes &axes, bool keepAxes, const std::string &operation,
             const std::function<std::string(const std::string &)> &term = nullptr);

/// NumPy's `matmul`. It is in matrix.cpp.
Value multiply(Node &, const Value &a, const Value &b);
/// A convolution with the node's attributes. It is in window.cpp.
Value convolve(Node &, const Value &x, const Value &weights,
               const std::optional<Value> &bias = std::nullopt);

} // namespace dslc::onnx
