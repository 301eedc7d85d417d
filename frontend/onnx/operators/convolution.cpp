// Convolution and its transpose, which the module `nn` does, and Col2Im.
#include "frontend/onnx/operators/quantize.h"
#include "frontend/onnx/operators/window.h"

namespace dslc::onnx {
namespace {

/// The operands of a convolution in the module.
Words operandsOf(Node &node, const Value &x, const Value &weights, const std::optional<Value> &bias,
                 const Size &outputs, int64_t groups) {
  Words arguments = {x.text, withKnownReals(node, weights).text};
  if (bias) {
    requireSameType({x, *bias});
    arguments.push_back(requireShape(node, *bias, {outputs}).text);
  }
  if (groups != 1)
    arguments.push_back(cat("groups=", groups));
  return arguments;
}

/// An image with these sizes, on which each block is added where its window lies. The axes of
/// `blocks` are the batch, the channels, the kernel's, and then the positions'.
Value addBlocks(Node &node, const Window &window, const Value &blocks, const Shape &sizes) {
  Loops i("i", slice(blocks.shape, 0, 2) + sizes), k("k", window.kernel);
  Words position, tests;
  for (size_t axis = 0; axis < window.axes; ++axis) {
    int64_t stride = window.strides[axis];
    std::string start = cat(affine(i[axis + 2], 1, window.pads[axis]), " - ",
                            affine(k[axis], window.dilations[axis]));
    tests.push_back(cat("onnx.is_step(", start, ", ", stride, ", ", window.positions[axis], ")"));
    position.push_back(stride == 1 ? start : cat("(", start, ") / ", stride));
  }
  std::string term = cat(blocks.at(slice(i.names, 0, 2) + k.names + position), " if ",
                         join(tests, " && "), " else ", typedLiteral(blocks.scalar, 0));
  return node.define(blocks.scalar, i, reduceIn(blocks.scalar, k, "sum", term));
}

Value importCol2Im(Node &node) {
  Value columns = requireRank(node.input(0), 3, 3);
  Shape sizes = extentsIn(node, node.input(1));
  Window window(node, extentsIn(node, node.input(2)));
  require(sizes.size() == window.axes && !sizes.empty(), "its shapes do not agree");
  window.place(sizes);
  node.expect(equal(columns.shape[2], countOf(window.positions)),
              "it has the wrong number of blocks");
  Shape outer = {columns.shape[0], columns.shape[1] / countOf(window.kernel)};
  return addBlocks(node, window, reshape(node, columns, outer + window.kernel + window.positions),
                   sizes);
}

Value importConvTranspose(Node &node) {
  Value x = imageOf(node), weights = requireRank(node.input(1), x.rank(), x.rank());
  requireSameType({x, weights});
  Window window(node, slice(weights.shape, 2));
  window.positions = slice(x.shape, 2);
  int64_t groups = node.positive("group", 1);
  Size inputs = weights.shape[0] / groups, outputs = weights.shape[1] * groups;
  node.expect(both(equal(weights.shape[0], x.shape[1]), equal(inputs * groups, x.shape[1])),
              "the weights ", weights.shape, " do not fit the input ", x.shape);
  x = requireShape(node, x, with(x.shape, 1, weights.shape[0]));

  Sizes extra = node.sizes("output_padding", window.axes, 0);
  Sizes wanted = node.sizes("output_shape", window.axes, 1);
  Shape sizes, beyond;
  for (auto [axis, size] : llvm::enumerate(window.positions)) {
    Size covered = window.strides[axis] * (size - 1) + window.reach(axis),
         full = covered + extra[axis];
    Size target = node.has("output_shape") ? wanted[axis]
                  : window.keepsSize()     ? size * window.strides[axis]
                                           : full - window.paddedBy(axis);
    if (!node.has("output_shape"))
      node.expect(target <= full, "its stride is longer than its kernel");
    // A result that is longer than the windows reach gets zeros at its end.
    if (node.has("output_shape") || window.keepsSize())
      window.sharePadding(axis, maxOf(0, full - target));
    sizes.push_back(asExtent(node, target));
    beyond.push_back(target - covered + window.paddedBy(axis));
  }

  std::optional<Value> bias = node.optionalInput(2);
  if (window.suitsModule() && beyond == shapeOf(extra) && ir::isFloat(x.scalar)) {
    Words arguments = operandsOf(node, x, weights, bias, outputs, groups);
    if (extra != Sizes(window.axes, 0))
      arguments.push_back("output_padding=" + braces(extra));
    return node.define(x.scalar, Shape{x.shape[0], outputs} + sizes,
                       window.call("conv_transpose", arguments));
  }
  Value taps = reshape(node, weights, {groups, inputs, countOf(slice(weights.shape, 1))});
  Value columns =
      multiply(node, transpose(node, taps, {0, 2, 1}),
               reshape(node, x, {x.shape[0], groups, inputs, countOf(window.positions)}));
  Value y = addBlocks(
      node, window,
      reshape(node, columns, Shape{x.shape[0], outputs} + window.kernel + window.positions), sizes);
  return withBias(node, y, bias);
}

Value importConv(Node &node) {
  Value x = node.input(0), weights = node.input(1);
  std::optional<Value> bias = node.optionalInput(2), y = convolveQuantised(node, x, weights, bias);
  return y ? *y : convolve(node, x, weights, bias);
}

} // namespace

Value withBias(Node &node, const Value &y, const std::optional<Value> &bias) {
  if (!bias)
    return y;
  return lift(node, {y, alongAxis(node, requireShape(node, *bias, {y.shape[1]}), 1, y.rank())},
              "@ + @");
}

Value convolve(Node &node, const Value &x, const Value &weights, const std::optional<Value> &bias) {
  requireRank(requireRank(weights, 3, 5), x.rank(), x.rank());
  requireSameType({x, weights});
  Window window(node, slice(weights.shape, 2));
  window.place(slice(x.shape, 2));
  int64_t groups = node.positive("group", 1);
  Size inputs = weights.shape[1] * groups, outputs = weights.shape[0];
  node.expect(both(equal(inputs, x.shape[1]), equal(outputs % groups, 0)), "the weights ",
              weights.shape, " do not fit the input ", x.shape);
  Value image = requireShape(node, x, with(x.shape, 1, inputs));
  if (!window.suitsModule())
    image = window.pad(image, typedLiteral(x.scalar, 0));
  return node.define(x.scalar, Shape{x.shape[0], outputs} + window.positions,
                     window.call("conv", operandsOf(node, image, weights, bias, outputs, groups)),
                     "convolved");
}

Operators convolutionOperators() {
  return {
      {"Conv", importConv},
      {"ConvTranspose", importConvTranspose},
      {"Col2Im", importCol2Im},
  };
}

} // namespace dslc::onnx
