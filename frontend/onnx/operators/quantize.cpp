// Linear quantisation, and products of quantised tensors.
#include "frontend/onnx/operators/common.h"

namespace dslc::onnx {
namespace {

/// Shapes a scale or a zero point, of a tensor, an axis or blocks, so that it broadcasts with `x`.
Value spread(Node &node, const Value &parameter, const Value &x, int64_t axis,
             int64_t blockSize = 0) {
  if (parameter.count() == 1)
    return reshape(node, parameter, {});
  axis = x.axis(axis);
  if (blockSize <= 0)
    return alongAxis(node, expand(node, parameter, {x.shape[axis]}), axis, x.rank());
  requireShape(node, parameter, with(x.shape, axis, divideUp(x.shape[axis], blockSize)));
  Loops i("i", x.shape);
  return node.define(parameter.scalar, i,
                     parameter.at(with(i.names, axis, cat(i[axis], " / ", blockSize))));
}

/// The input, less the zero point that another input may give, as int32.
Value centred(Node &node, const Value &x, size_t zeroInput, int64_t axis, int64_t blockSize = 0) {
  require(ir::isInteger(x.scalar), "it does not take ", typeName(x.scalar));
  Value wide = convert(node, x, Scalar::I32);
  if (!node.has(zeroInput))
    return wide;
  Value zero = convert(node, spread(node, node.input(zeroInput), x, axis, blockSize), Scalar::I32);
  return node.like(wide, cat(wide, " - ", zero));
}

/// The conversion saturates.
Value roundTo(Node &node, const Value &x, const Value &zero) {
  require(ir::isInteger(zero.scalar), "it does not give ", typeName(zero.scalar));
  return node.define(
      zero.scalar, x.shape,
      cat(typeName(zero.scalar), "(math.rint(", x, ") + ", convert(node, zero, x.scalar), ")"));
}

Value importQuantizeLinear(Node &node) {
  node.ignore({"saturate"}); // It concerns 8-bit floats.
  require(node.integer("precision", 0) <= 1, "only single precision is supported");
  int64_t axis = node.integer("axis", 1), blockSize = node.integer("block_size", 0);
  int64_t code = node.integer("output_dtype", 0);
  Value scale = requireFloating(node.input(1)), x = convert(node, node.input(0), scale.scalar);
  Value zero = node.has(2) ? node.input(2)
                           : node.constant(ir::Constant::zeros(
                                 code ? scalarOfCode(code, "its result") : Scalar::U8));
  Value steps = node.like(x, cat(x, " / ", spread(node, scale, x, axis, blockSize)));
  return roundTo(node, steps, spread(node, zero, x, axis, blockSize));
}

Value importDequantizeLinear(Node &node) {
  require(node.integer("output_dtype", 0) <= 1, "only single precision is supported");
  int64_t axis = node.integer("axis", 1), blockSize = node.integer("block_size", 0);
  Value scale = requireFloating(node.input(1));
  Value x = convert(node, centred(node, node.input(0), 2, axis, blockSize), scale.scalar);
  return node.like(x, cat(x, " * ", spread(node, scale, x, axis, blockSize)));
}

Value importDynamicQuantizeLinear(Node &node) {
  Value x = requireRank(requireFloating(node.input(0)), 1, INT32_MAX);
  Value least = node.define(x.scalar, Shape{}, cat("min(min(", x, "), 0)"), "least");
  Value range = node.like(least, cat("max(max(", x, "), 0) - ", least), "range");
  Value scale =
      node.like(least, cat(range, " / 255 if ", range, " > 0 else ", typedLiteral(x.scalar, 1)));
  Value zero =
      node.define(Scalar::U8, Shape{}, cat("uint8(math.rint(-", least, " / ", scale, "))"));
  return node.setOutputs({roundTo(node, node.like(x, cat(x, " / ", scale)), zero), scale, zero});
}

Value importMatMulInteger(Node &node) {
  Value a = centred(node, node.input(0), 2, -2);
  return multiply(node, a, centred(node, node.input(1), 3, -1));
}

Value importConvInteger(Node &node) {
  Value x = centred(node, node.input(0), 2, 1);
  return convolve(node, x, centred(node, node.input(1), 3, 0));
}

/// Takes the sums of a QLinear operator to its result's scale.
Value requantize(Node &node, const Value &sums, int64_t firstAxis, int64_t secondAxis) {
  Values scales = {spread(node, requireFloating(node.input(1)), sums, firstAxis),
                   spread(node, node.input(4), sums, secondAxis), reshape(node, node.input(6), {})};
  Value factor = lift(node, scales, "@ * @ / @", "factor");
  Value real = convert(node, sums, factor.scalar);
  return roundTo(node, node.like(real, cat(real, " * ", factor)), reshape(node, node.input(7), {}));
}

Value importQLinearMatMul(Node &node) {
  Value a = centred(node, node.input(0), 2, -2);
  return requantize(node, multiply(node, a, centred(node, node.input(3), 5, -1)), -2, -1);
}

Value importQLinearConv(Node &node) {
  require(node.input(1).count() == 1, "its input must have one scale");
  Value x = centred(node, node.input(0), 2, 1);
  Value sums = convolve(node, x, centred(node, node.input(3), 5, 0), node.optionalInput(8));
  return requantize(node, sums, 1, 1);
}

} // namespace

Operators quantizeOperators() {
  return {
      {"QuantizeLinear", importQuantizeLinear},
      {"DequantizeLinear", importDequantizeLinear},
      {"DynamicQuantizeLinear", importDynamicQuantizeLinear},
      {"MatMulInteger", importMatMulInteger},
      {"ConvInteger", importConvInteger},
      {"QLinearMatMul", importQLinearMatMul},
      {"QLinearConv", importQLinearConv},
  };
}

} // namespace dslc::onnx
