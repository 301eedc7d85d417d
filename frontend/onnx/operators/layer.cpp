// Normalisation layers and losses.
#include "frontend/onnx/operators/common.h"

namespace dslc::onnx {
namespace {

std::string epsilonOf(Node &node, const Value &x) {
  return literal(x.scalar, node.real("epsilon", 1e-5F));
}

Value meanSquare(Node &node, const Value &x, const Sizes &axes) {
  return reduce(node, x, axes, true, "mean", [](const std::string &e) { return cat(e, " * ", e); });
}

struct Moments {
  Moments(Node &node, const Value &x, const Sizes &axes)
      : mean(reduce(node, x, axes, true, "mean")),
        centred(node.like(x, cat(x, " - ", mean), "centred")),
        variance(meanSquare(node, centred, axes)) {}

  Value standardised(Node &node) const {
    return node.like(centred,
                     cat(centred, " / sqrt(", variance, " + ", epsilonOf(node, centred), ")"),
                     "standardised");
  }

  Value mean, centred, variance;
};

/// An input with one value for each index of axis 1.
Value perChannel(Node &node, size_t input, const Value &x) {
  return alongAxis(node,
                   convert(node, requireShape(node, node.input(input), {x.size(1)}), x.scalar), 1,
                   x.rank());
}

Value scaleChannels(Node &node, const Value &x) {
  Value scale = perChannel(node, 1, x), bias = perChannel(node, 2, x);
  return node.like(x, cat(x, " * ", scale, " + ", bias));
}

Value importBatchNormalization(Node &node) {
  node.ignore({"is_test"});
  require(node.flag("spatial", true), "spatial=0 is not supported");
  Value x = requireFloating(node.input(0));
  Value mean = perChannel(node, 3, x), variance = perChannel(node, 4, x);
  double momentum = node.real("momentum", 0.9F);
  if (!node.flag("training_mode")) {
    Value scale = perChannel(node, 1, x), bias = perChannel(node, 2, x);
    Value gain =
        node.like(scale, cat(scale, " / sqrt(", variance, " + ", epsilonOf(node, x), ")"), "gain");
    return node.like(x, cat("(", x, " - ", mean, ") * ", gain, " + ", bias));
  }
  Moments batch(node, x, without(sequence(0, x.rank()), 1));
  auto blend = [&](const Value &running, const Value &current) {
    Value blended = node.like(current, cat(running, " * ", literal(x.scalar, momentum), " + ",
                                           current, " * ", literal(x.scalar, 1 - momentum)));
    return reshape(node, blended, {x.shape[1]});
  };
  return node.setOutputs({scaleChannels(node, batch.standardised(node)), blend(mean, batch.mean),
                          blend(variance, batch.variance)});
}

Value importInstanceNormalization(Node &node) {
  Value x = requireFloating(node.input(0));
  return scaleChannels(node, Moments(node, x, sequence(2, x.rank())).standardised(node));
}

/// We compute in the input's own type, which is at least as wide as float32.
void checkStashType(Node &node) {
  require(node.integer("stash_type", 1) == 1, "stash_type must be float32");
}

Value importGroupNormalization(Node &node) {
  checkStashType(node);
  Value x = requireFloating(node.input(0));
  int64_t groups = node.positive("num_groups");
  node.expect(equal(x.size(1) % groups, 0), "its groups do not divide its channels");
  Value grouped = reshape(node, x, {x.shape[0], groups, countOf(slice(x.shape, 1)) / groups});
  Value y = Moments(node, grouped, {2}).standardised(node);
  // Opset 18 had a scale for each group, not each channel.
  return node.opset < 21 ? reshape(node, scaleChannels(node, y), x.shape)
                         : scaleChannels(node, reshape(node, y, x.shape));
}

Sizes trailingAxes(Node &node, const Value &x) {
  return sequence(x.axis(node.integer("axis", -1)), x.rank());
}

Value importLayerNormalization(Node &node) {
  checkStashType(node);
  Value x = requireFloating(node.input(0)), scale = node.input(1);
  Moments moments(node, x, trailingAxes(node, x));
  Value inverse = node.like(moments.variance,
                            cat("1 / sqrt(", moments.variance, " + ", epsilonOf(node, x), ")"),
                            "inverse_deviation");
  Value y = node.has(2)
                ? lift(node, {moments.centred, inverse, scale, node.input(2)}, "@ * @ * @ + @")
                : lift(node, {moments.centred, inverse, scale}, "@ * @ * @");
  return node.setOutputs({requireShape(node, y, x.shape), convert(node, moments.mean, Scalar::F32),
                          convert(node, inverse, Scalar::F32)});
}

Value importRMSNormalization(Node &node) {
  checkStashType(node);
  Value x = requireFloating(node.input(0)), scale = node.input(1);
  Value power = meanSquare(node, x, trailingAxes(node, x));
  std::string pattern = cat("@ / sqrt(@ + ", epsilonOf(node, x), ") * @");
  return requireShape(node, lift(node, {x, power, scale}, pattern), x.shape);
}

Value importMeanVarianceNormalization(Node &node) {
  Value x = requireFloating(node.input(0));
  Moments moments(node, x,
                  checkAxes(node.has("axes") ? node.integers("axes") : Sizes{0, 2, 3}, x.rank()));
  return node.like(x, cat(moments.centred, " / (sqrt(", moments.variance, ") + 1e-9)"));
}

Value importLRN(Node &node) {
  Value x = requireRank(requireFloating(node.input(0)), 2, INT32_MAX);
  int64_t size = node.positive("size");
  Shape pads = with(with(Shape(2 * x.rank(), 0), 1, (size - 1) / 2), x.rank() + 1, size / 2);
  Value squares =
      pad(node, node.like(x, cat(x, " * ", x), "squares"), pads, typedLiteral(x.scalar, 0));
  Loops i("i", x.shape), k("k", {size});
  return node.define(x.scalar, i,
                     cat(x.at(i.names), " / pow(", literal(x.scalar, node.real("bias", 1)), " + ",
                         k.reduce("mean", squares.at(with(i.names, 1, cat(i[1], " + k")))), " * ",
                         literal(x.scalar, node.real("alpha", 1e-4F)), ", ",
                         literal(x.scalar, node.real("beta", 0.75F)), ")"));
}

Value negativeLogLikelihood(Node &node, const Value &logarithms) {
  Scalar scalar = logarithms.scalar;
  Size classes = logarithms.size(1);
  Value labels =
      convert(node, requireShape(node, node.input(1), without(logarithms.shape, 1)), Scalar::I64);
  Loops i("i", labels.shape);
  std::string label = position(labels.at(i.names), classes);
  std::string unless = node.has("ignore_index")
                           ? cat(" if ", labels.at(i.names), " != ", node.integer("ignore_index"),
                                 " else ", typedLiteral(scalar, 0))
                           : "";
  std::string weight = node.has(2) ? requireShape(node, node.input(2), {classes}).at({label})
                                   : typedLiteral(scalar, 1);
  Value weights = node.define(scalar, i, weight + unless, "weights");
  Value losses = node.define(
      scalar, i,
      cat("-", weights.at(i.names), " * ", logarithms.at(inserted(i.names, 1, label)), unless),
      "losses");
  std::string reduction = node.choice("reduction", {"mean", "sum", "none"});
  if (reduction == "none")
    return losses;
  return node.define(
      scalar, Shape{},
      cat("sum(", losses, ")", reduction == "mean" ? cat(" / sum(", weights, ")") : ""));
}

Value importSoftmaxCrossEntropyLoss(Node &node) {
  Value scores = requireFloating(node.input(0));
  Value logarithms = node.like(scores, cat("nn.log_softmax(", scores, ", axis=1)"));
  return node.setOutputs({negativeLogLikelihood(node, logarithms), logarithms});
}

} // namespace

Operators layerOperators() {
  return {
      {"BatchNormalization", importBatchNormalization},
      {"InstanceNormalization", importInstanceNormalization},
      {"GroupNormalization", importGroupNormalization},
      {"LayerNormalization", importLayerNormalization},
      {"RMSNormalization", importRMSNormalization},
      {"MeanVarianceNormalization", importMeanVarianceNormalization},
      {"LRN", importLRN},
      {"NegativeLogLikelihoodLoss",
       [](Node &node) { return negativeLogLikelihood(node, requireFloating(node.input(0))); }},
      {"SoftmaxCrossEntropyLoss", importSoftmaxCrossEntropyLoss},
  };
}

} // namespace dslc::onnx
