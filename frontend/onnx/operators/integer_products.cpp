// Products and convolutions of quantised tensors, whose constant weights stay bytes.
#include "frontend/onnx/operators/quantize.h"
#include "frontend/onnx/operators/window.h"

namespace dslc::onnx {
namespace {

/// A longer sum of products of bytes might not fit 32 bits.
constexpr int64_t mostTerms = 1 << 15;

bool isByte(const Value &x) { return x.scalar == Scalar::I8 || x.scalar == Scalar::U8; }

bool variesOnlyAlong(const Value &parameter, int64_t axis) {
  return parameter.rank() == 0 || parameter.count() == parameter.size(axis);
}

/// `filterAxis` counts from the end.
bool suitKernels(const Quantised &x, const Quantised &weights, int64_t filterAxis) {
  return isByte(x.integers) && isByte(weights.integers) && weights.integers.constant &&
         weights.integers.count() != 0 && weights.zero.constant && x.zero.rank() == 0 &&
         variesOnlyAlong(weights.zero, filterAxis);
}

Value centred(Node &node, const Quantised &x) {
  Value wide = convert(node, x.integers, Scalar::I32);
  if (x.zero.constant == ir::Constant::zeros(x.zero.scalar))
    return wide;
  return node.like(wide, cat(wide, " - ", convert(node, x.zero, Scalar::I32)));
}

/// The arguments `weights, totals` for filters of this shape: filters, channels, then the window.
std::string
packed(Node &node, Sizes shape, const std::string &wish,
       llvm::function_ref<int8_t(int64_t filter, int64_t channel, int64_t tap)> weight) {
  int64_t filters = shape[0], channels = shape[1], taps = productOf(slice(shape, 2));
  shape[1] = (channels + 3) / 4 * 4;
  ir::Constant all = ir::Constant::zeros({Scalar::I8, shape});
  auto *bytes = reinterpret_cast<int8_t *>(all.mutableData());
  Sizes totals(filters);
  for (int64_t f = 0; f < filters; ++f)
    for (int64_t c = 0; c < channels; ++c)
      for (int64_t tap = 0; tap < taps; ++tap)
        totals[f] += bytes[(f * shape[1] + c) * taps + tap] = weight(f, c, tap);
  return cat(node.constant(all, wish), ", ",
             node.constant(Scalar::I32, {filters}, totals, wish + "_totals"));
}

/// `apply` gives the sums for packed weights, with so many filters. `strides` are those of a filter
/// and a channel among the weights. The result's filters lie along `axis`.
Value withPackedWeights(Node &node, const Quantised &weights, const Sizes &shape,
                        std::pair<int64_t, int64_t> strides, int64_t axis,
                        llvm::function_ref<Value(const std::string &, int64_t)> apply) {
  int offset = weights.integers.scalar == Scalar::U8 ? 128 : 0;
  const std::byte *bytes = weights.integers.constant->data();
  auto weight = [&](int64_t filter, int64_t channel, int64_t tap) {
    return static_cast<int8_t>(
        static_cast<int>(bytes[filter * strides.first + channel * strides.second + tap]) - offset);
  };
  Value sums =
      apply(packed(node, shape, node.writer.wishOf(weights.integers.text), weight), shape[0]);
  Sizes zeros = integersOf(*weights.zero.constant);
  for (int64_t &zero : zeros)
    zero -= offset;
  if (zeros == Sizes(zeros.size(), 0))
    return sums;
  Value plain =
      apply(packed(node, with(shape, 0, 1), "ones", [](auto...) { return int8_t{1}; }), 1);
  Value factors = node.constant(Scalar::I32, {std::ssize(zeros)}, zeros, "zeros");
  return node.like(sums,
                   cat(sums, " - ", plain, " * ", alongAxis(node, factors, axis, sums.rank())));
}

bool suitsProduct(const Quantised &a, const Quantised &b) {
  return a.integers.rank() >= 1 && b.integers.rank() == 2 && suitKernels(a, b, -1);
}

/// Floats are exact while no sum passes 2^24.
bool sumsFitFloats(const Value &weights) {
  return isByte(weights) && weights.rank() > 1 && (countOf(slice(weights.shape, 1)) <= 256).holds();
}

bool isDepthwise(Node &node, const Value &weights) {
  int64_t groups = node.positive("group", 1);
  return groups > 1 && weights.shape[0] == groups && weights.shape[1] == 1 &&
         sumsFitFloats(weights);
}

Value asFloats(Node &node, const Quantised &x) {
  return dequantise(node, {x.integers, node.constant(ir::Constant::real(Scalar::F32, 1)), x.zero});
}

bool suitsConvolution(Node &node, const Quantised &x, const Quantised &weights) {
  int64_t rank = weights.integers.rank();
  return rank >= 3 && rank <= 5 && x.integers.rank() == rank &&
         (node.positive("group", 1) == 1 || isDepthwise(node, weights.integers)) &&
         suitKernels(x, weights, -rank);
}

Value scaled(Node &node, const Value &sums, const Value &first, const Value &second, int64_t axis,
             const std::optional<Value> &bias = std::nullopt) {
  auto along = [&](const Value &each) {
    return alongAxis(node, reshape(node, each, {each.count()}), axis, sums.rank());
  };
  Quantised parts{convert(node, sums, first.scalar),
                  lift(node, {first, along(second)}, "@ * @", "scales"),
                  bias ? along(requireShape(node, *bias, {sums.shape[axis]}))
                       : node.constant(ir::Constant::zeros(first.scalar))};
  Value reals = lift(node, {parts.integers, parts.scale, parts.zero}, bias ? "@ * @ + @" : "@ * @");
  parts.name = reals.text;
  parts.isProduct = true;
  reals.quantised = std::make_shared<Quantised>(std::move(parts));
  return reals;
}

} // namespace

Value multiplyIntegers(Node &node, const Quantised &a, const Quantised &b) {
  if (!suitsProduct(a, b))
    return multiply(node, centred(node, a), centred(node, b));
  Sizes shape = sizesOf(b.integers.shape);
  node.expect(equal(a.integers.size(-1), shape[0]), "the shapes ", a.integers.shape, " and ",
              b.integers.shape, " do not multiply");
  Shape rows = slice(a.integers.shape, 0, a.integers.rank() - 1);
  Value x = requireShape(node, a.integers, rows + Shape{shape[0]});
  return withPackedWeights(node, b, {shape[1], shape[0]}, {1, shape[1]}, x.rank() - 1,
                           [&](const std::string &weights, int64_t columns) {
                             return node.define(
                                 Scalar::I32, rows + Shape{columns},
                                 cat("onnx.multiply_bytes(", x, ", ", a.zero, ", ", weights, ")"));
                           });
}

/// The sums are of int32, or else of float32.
static Value convolveExactly(Node &node, const Quantised &x, const Quantised &weights) {
  const Value &w = weights.integers;
  if (!suitsConvolution(node, x, weights))
    return isByte(x.integers) && sumsFitFloats(w)
               ? convolve(node, asFloats(node, x), asFloats(node, weights))
               : convolve(node, centred(node, x), centred(node, weights));
  int64_t channels = w.shape[1].value() * node.positive("group", 1);
  Sizes shape = sizesOf(w.shape);
  Window window(node, slice(w.shape, 2));
  window.place(slice(x.integers.shape, 2));
  node.expect(equal(channels, x.integers.shape[1]), "the weights ", w.shape,
              " do not fit the input ", x.integers.shape);
  Value image = requireShape(node, x.integers, with(x.integers.shape, 1, channels));
  if (!window.suitsModule())
    image = window.pad(image, x.zero.text);
  int64_t taps = productOf(slice(shape, 2));
  std::string options =
      cat(braces(window.strides), ", ", braces(slice(window.pads, 0, window.axes)), ", ",
          braces(window.dilations));
  if (isDepthwise(node, w))
    return node.define(Scalar::F32, slice(image.shape, 0, 2) + window.positions,
                       cat("onnx.convolve_each_channel(", image, ", ", x.zero, ", ",
                           withKnownReals(node, asFloats(node, weights)), ", ", options, ")"));
  auto apply = [&](const std::string &filters, int64_t count) {
    return node.define(
        Scalar::I32, Shape{image.shape[0], count} + window.positions,
        cat("onnx.convolve_bytes(", image, ", ", x.zero, ", ", filters, ", ", options, ")"));
  };
  return withPackedWeights(node, weights, shape, {shape[1] * taps, taps}, 1, apply);
}

Value convolveIntegers(Node &node, const Quantised &x, const Quantised &weights) {
  return convert(node, convolveExactly(node, x, weights), Scalar::I32);
}

std::optional<Value> multiplyQuantised(Node &node, const Value &a, const Value &b) {
  const Quantised *left = Quantised::of(a), *right = Quantised::of(b);
  if (!left || !right || !suitsProduct(*left, *right) || left->scale.rank() > 0 ||
      !variesOnlyAlong(right->scale, -1) || (mostTerms < b.shape[0]).holds())
    return std::nullopt;
  return scaled(node, multiplyIntegers(node, *left, *right), left->scale, right->scale,
                a.rank() - 1);
}

std::optional<Value> convolveQuantised(Node &node, const Value &x, const Value &weights,
                                       const std::optional<Value> &bias) {
  const Quantised *left = Quantised::of(x), *right = Quantised::of(weights);
  if (!left || !right || !suitsConvolution(node, *left, *right) || left->scale.rank() > 0 ||
      !variesOnlyAlong(right->scale, -x.rank()) ||
      (mostTerms < countOf(slice(weights.shape, 1))).holds())
    return std::nullopt;
  return scaled(node, convolveExactly(node, *left, *right), left->scale, right->scale, 1, bias);
}

} // namespace dslc::onnx
