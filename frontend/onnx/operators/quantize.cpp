// Linear quantisation, and the standard operators on quantised tensors.
#include "frontend/onnx/operators/quantize.h"

namespace dslc::onnx {

Value spread(Node &node, const Value &parameter, const Value &x, int64_t axis, int64_t blockSize) {
  if (parameter.count() == 1)
    return reshape(node, parameter, {});
  axis = x.axis(axis);
  if (blockSize <= 0)
    return reshape(node, expand(node, parameter, {x.shape[axis]}),
                   with(Shape(x.rank(), 1), axis, x.shape[axis]));
  requireShape(node, parameter, with(x.shape, axis, divideUp(x.shape[axis], blockSize)));
  Loops i("i", x.shape);
  return node.define(parameter.scalar, i,
                     parameter.at(with(i.names, axis, cat(i[axis], " / ", blockSize))));
}

const Quantised *Quantised::of(const Value &value) {
  const Quantised *source = value.quantised.get();
  return source && source->name == value.text && !source->isProduct ? source : nullptr;
}

Quantised quantisedInput(Node &node, size_t integers, std::optional<size_t> scale, size_t zero,
                         int64_t axis, int64_t blockSize) {
  Value x = node.input(integers);
  require(ir::isInteger(x.scalar), "it does not take ", typeName(x.scalar));
  Value factor = scale ? requireFloating(node.input(*scale))
                       : node.constant(ir::Constant::real(Scalar::F32, 1));
  Value offset = node.has(zero) ? node.input(zero) : node.constant(ir::Constant::zeros(x.scalar));
  requireSameType({x, offset});
  return {x, spread(node, factor, x, axis, blockSize), spread(node, offset, x, axis, blockSize)};
}

Value dequantise(Node &node, const Quantised &x) {
  Value wide = convert(node, x.integers, Scalar::I32);
  if (x.zero.constant != ir::Constant::zeros(x.zero.scalar))
    wide = node.like(wide, cat(wide, " - ", convert(node, x.zero, Scalar::I32)));
  Value reals = convert(node, wide, x.scale.scalar);
  reals = node.like(reals, cat(reals, " * ", x.scale));
  reals.quantised = std::make_shared<Quantised>(Quantised{x.integers, x.scale, x.zero, reals.text});
  return reals;
}

Value withKnownReals(Node &node, const Value &value) {
  const Quantised *x = Quantised::of(value);
  if (!x || !x->integers.constant || !x->scale.constant || !x->zero.constant)
    return value;
  auto element = [&](int64_t at) {
    auto of = [&](const Value &part) {
      return elementOf(*part.constant, broadcastIndex(part.shape, value.shape, at));
    };
    int64_t steps = elementOf(*x->integers.constant, at).asInteger() - of(x->zero).asInteger();
    return ir::evaluateScalar(ir::Opcode::Mul, value.scalar,
                              {ir::Constant::integer(value.scalar, steps), of(x->scale)});
  };
  return node.constant(tabulate(value.scalar, sizesOf(value.shape), element),
                       node.writer.wishOf(value.text));
}

Value transposedMatrix(Node &node, const Value &matrix) {
  const Quantised *x = Quantised::of(matrix);
  if (!x || !x->integers.constant || !x->scale.constant || !x->zero.constant)
    return transpose(node, matrix, {1, 0});
  auto turned = [&](const Value &part) {
    if (part.rank() == 0)
      return part;
    int64_t rows = part.shape[0].value(), columns = part.shape[1].value();
    auto element = [&](int64_t at) { return part.constant->at(at % rows * columns + at / rows); };
    return node.constant(tabulate(part.scalar, {columns, rows}, element),
                         node.writer.wishOf(part.text));
  };
  return dequantise(node, {turned(x->integers), turned(x->scale), turned(x->zero)});
}

namespace {

/// The conversion saturates.
Value roundTo(Node &node, const Value &x, const Value &zero) {
  require(ir::isInteger(zero.scalar), "it does not give ", typeName(zero.scalar));
  if (x.scalar == Scalar::F32 && ir::byteSize(zero.scalar) < 4)
    return node.define(zero.scalar, x.shape, cat("onnx.quantised(", x, ", ", zero, ")"));
  return node.define(
      zero.scalar, x.shape,
      cat(typeName(zero.scalar), "(math.rint(", x, ") + ", convert(node, zero, x.scalar), ")"));
}

void requireSinglePrecision(Node &node, const char *attribute) {
  int64_t code = node.integer(attribute, 0);
  require(code == 0 || scalarOfCode(code, attribute) == Scalar::F32,
          "only single precision is supported");
}

Value importQuantizeLinear(Node &node) {
  node.ignore({"saturate"}); // It concerns 8-bit floats.
  requireSinglePrecision(node, "precision");
  int64_t axis = node.integer("axis", 1), blockSize = node.integer("block_size", 0);
  int64_t code = node.integer("output_dtype", 0);
  Value scale = requireFloating(node.input(1)), x = convert(node, node.input(0), scale.scalar);
  Value zero = node.has(2) ? node.input(2)
                           : node.constant(ir::Constant::zeros(
                                 code ? scalarOfCode(code, "its result") : Scalar::U8));
  return quantise(node, x, spread(node, scale, x, axis, blockSize),
                  spread(node, zero, x, axis, blockSize));
}

Value importDequantizeLinear(Node &node) {
  requireSinglePrecision(node, "output_dtype");
  return dequantise(
      node, quantisedInput(node, 0, 1, 2, node.integer("axis", 1), node.integer("block_size", 0)));
}

Value importDynamicQuantizeLinear(Node &node) {
  Value x = requireRank(requireFloating(node.input(0)), 1, INT32_MAX);
  Value least = node.define(x.scalar, Shape{}, cat("min(min(", x, "), 0)"), "least");
  Value range = node.like(least, cat("max(max(", x, "), 0) - ", least), "range");
  Value scale =
      node.like(least, cat(range, " / 255 if ", range, " > 0 else ", typedLiteral(x.scalar, 1)));
  Value zero =
      node.define(Scalar::U8, Shape{}, cat("uint8(math.rint(-", least, " / ", scale, "))"));
  return node.setOutputs({quantise(node, x, scale, zero), scale, zero});
}

Value importMatMulInteger(Node &node) {
  Quantised a = quantisedInput(node, 0, std::nullopt, 2, -2);
  return multiplyIntegers(node, a, quantisedInput(node, 1, std::nullopt, 3, -1));
}

Value importConvInteger(Node &node) {
  Quantised x = quantisedInput(node, 0, std::nullopt, 2, 1);
  return convolveIntegers(node, x, quantisedInput(node, 1, std::nullopt, 3, 0));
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
  Quantised a = quantisedInput(node, 0, 1, 2, -2);
  return requantize(node, multiplyIntegers(node, a, quantisedInput(node, 3, 4, 5, -1)), -2, -1);
}

Value importQLinearConv(Node &node) {
  require(node.input(1).count() == 1, "its input must have one scale");
  Quantised x = quantisedInput(node, 0, 1, 2, 1);
  Value sums = convolveIntegers(node, x, quantisedInput(node, 3, 4, 5, 0));
  return requantize(node, withBias(node, sums, node.optionalInput(8)), 1, 1);
}

} // namespace

Value quantise(Node &node, const Value &reals, const Value &scale, const Value &zero) {
  const Quantised *sums = reals.quantised.get();
  if (!sums || sums->name != reals.text || !sums->isProduct)
    return roundTo(node, node.like(reals, cat(reals, " / ", scale)), zero);
  // Rounding the factors is no worse than rounding the terms of a sum of reals.
  Value factor = lift(node, {sums->scale, scale}, "@ / @", "factor");
  Value shift =
      lift(node, {sums->zero, scale, convert(node, zero, scale.scalar)}, "@ / @ + @", "shift");
  Value steps = lift(node, {sums->integers, factor, shift}, "onnx.multiply_add(@, @, @)");
  return roundTo(node, steps, node.constant(ir::Constant::zeros(zero.scalar)));
}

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
