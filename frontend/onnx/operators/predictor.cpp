// Linear models and support vector machines.
#include "frontend/onnx/operators/ml.h"

namespace dslc::onnx {
namespace {

using Reals = std::vector<double>;

/// `x` times a matrix that has one row for each result, plus `offsets`.
Value linear(Node &node, const Value &rows, const Reals &coefficients, int64_t results,
             const Reals &offsets) {
  Value x = withFeatures(node, rows, coefficients.size(), results);
  int64_t features = x.shape[1].value();
  Reals byFeature;
  for (int64_t at = 0; at < features * results; ++at)
    byFeature.push_back(coefficients[at % results * features + at / results]);
  Value product =
      multiply(node, x, node.constant(x.scalar, {features, results}, byFeature, "coefficients"));
  if (offsets.empty())
    return product;
  return node.like(product,
                   cat(product, " + ", node.constant(x.scalar, {results}, offsets, "intercepts")),
                   "scores");
}

Value finish(Node &node, const Value &scores) {
  return convert(node, transformScores(node, scores, transformOf(node)), Scalar::F32);
}

Value importLinearRegressor(Node &node) {
  return finish(node, linear(node, rowsOf(node), node.reals("coefficients"),
                             node.positive("targets", 1), node.reals("intercepts")));
}

Value importLinearClassifier(Node &node) {
  node.ignore({"multi_class"});
  Value x = rowsOf(node), labels = labelsOf(node, "classlabels_ints");
  Reals coefficients = node.reals("coefficients");
  bool hasOneScore =
      labels.count() == 2 && (x.shape[1].isStatic() ? x.shape[1] == int64_t(coefficients.size())
                                                    : node.reals("intercepts").size() == 1);
  // Implementations differ on the score of the other class.
  require(!hasOneScore || !node.wants(1),
          "one row of coefficients for two classes is not supported");
  Value scores = linear(node, x, coefficients, hasOneScore ? 1 : labels.count().value(),
                        node.reals("intercepts"));
  return node.setOutputs({bestLabels(node, labels, hasOneScore ? bothSides(node, scores) : scores),
                          finish(node, scores)});
}

/// The kernel of each row with each of `count` vectors.
Value kernels(Node &node, const Value &rows, const Reals &vectors, int64_t count) {
  Value x = withFeatures(node, rows, vectors.size(), count);
  std::string kind = node.choice("kernel_type", {"LINEAR", "POLY", "RBF", "SIGMOID"});
  Reals parameters = node.has("kernel_params") ? node.reals("kernel_params") : Reals(3, 0);
  require(parameters.size() == 3, "it needs three kernel_params");
  std::string gamma = literal(x.scalar, parameters[0]);
  if (kind == "RBF") {
    Value supports =
        node.constant(x.scalar, {count, x.shape[1].value()}, vectors, "support_vectors");
    return node.define(
        x.scalar, Loops("i", {x.shape[0], count}),
        cat("exp(-onnx.squared_distance(", x, "[i0], ", supports, "[i1]) * ", gamma, ")"),
        "kernels");
  }
  Value product = linear(node, x, vectors, count, {});
  std::string inner = cat(product, " * ", gamma, " + ", literal(x.scalar, parameters[1]));
  if (kind == "LINEAR")
    return product;
  return node.like(product,
                   kind == "POLY" ? cat("pow(", inner, ", ", literal(x.scalar, parameters[2]), ")")
                                  : cat("tanh(", inner, ")"),
                   "kernels");
}

Value importSVMRegressor(Node &node) {
  Value x = rowsOf(node);
  int64_t count = node.integer("n_supports", 0);
  node.ignore({"kernel_type", "kernel_params", "support_vectors"});
  Value features = count > 0 ? kernels(node, x, node.reals("support_vectors"), count) : x;
  Value scores = linear(node, features, node.reals("coefficients"), 1, node.reals("rho"));
  require(transformOf(node) == "NONE", "its post_transform is not supported");
  if (node.flag("one_class"))
    return node.define(Scalar::F32, scores.shape,
                       cat("where(", scores, " > 0, float32(1), float32(-1))"));
  return convert(node, scores, Scalar::F32);
}

/// LIBSVM keeps a vector's coefficients against the other classes. This gives, for each pair of
/// classes, a coefficient for every vector.
Reals pairCoefficients(const Reals &coefficients, const Sizes &perClass) {
  Sizes classOf;
  for (size_t label = 0; label < perClass.size(); ++label) {
    require(perClass[label] >= 0 && classOf.size() + perClass[label] <= coefficients.size(),
            "vectors_per_class is wrong");
    classOf.insert(classOf.end(), perClass[label], int64_t(label));
  }
  auto classes = int64_t(perClass.size()), vectors = int64_t(classOf.size());
  require(int64_t(coefficients.size()) == (classes - 1) * vectors,
          "its coefficients do not fit its vectors");
  checkShape({classes, classes, vectors, sizeof(double)}); // bounds the memory of `dense`
  Reals dense;
  for (int64_t a = 0; a < classes; ++a)
    for (int64_t b = a + 1; b < classes; ++b)
      for (int64_t v = 0; v < vectors; ++v)
        dense.push_back(classOf[v] == a   ? coefficients[(b - 1) * vectors + v]
                        : classOf[v] == b ? coefficients[a * vectors + v]
                                          : 0);
  return dense;
}

Value importSVMClassifier(Node &node) {
  Value x = rowsOf(node), labels = labelsOf(node, "classlabels_ints");
  Sizes perClass = node.integers("vectors_per_class");
  int64_t classes = labels.count().value(), pairs = classes * (classes - 1) / 2;
  require(int64_t(perClass.size()) == classes && classes > 1,
          "it needs support vectors for each class");
  Reals dense = pairCoefficients(node.reals("coefficients"), perClass);
  Value margins =
      linear(node, kernels(node, x, node.reals("support_vectors"), int64_t(dense.size()) / pairs),
             dense, pairs, node.reals("rho"));

  Loops i("i", {x.shape[0]});
  Shape shape = {x.shape[0], classes};
  Value votes = node.define(Scalar::I32, shape,
                            i.tensor(cat("onnx.votes(", margins, "[i], ", classes, ")")), "votes");
  Value scores = classes == 2 ? bothSides(node, margins) : margins;
  if (Reals a = node.reals("prob_a"), b = node.reals("prob_b"); !a.empty()) {
    Value wins = node.like(margins,
                           cat("nn.sigmoid(-(", margins, " * ",
                               node.constant(x.scalar, {pairs}, a, "prob_a"), " + ",
                               node.constant(x.scalar, {pairs}, b, "prob_b"), "))"),
                           "wins");
    scores =
        node.define(x.scalar, shape,
                    i.tensor(cat("onnx.couple_pairs(", wins, "[i], ", classes, ")")), "scores");
  } else {
    require(classes > 2 || transformOf(node) == "NONE",
            "its post_transform is not supported for two classes");
  }
  return node.setOutputs({bestLabels(node, labels, votes), finish(node, scores)});
}

} // namespace

Operators predictorOperators() {
  return {
      {"LinearRegressor", importLinearRegressor},
      {"LinearClassifier", importLinearClassifier},
      {"SVMRegressor", importSVMRegressor},
      {"SVMClassifier", importSVMClassifier},
  };
}

} // namespace dslc::onnx
