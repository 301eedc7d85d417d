#include "frontend/onnx/operators/ml.h"

namespace dslc::onnx {

Value rowsOf(Node &node) {
  Value x = requireRank(node.input(0), 1, 2);
  return reshape(node, ir::isFloat(x.scalar) ? x : convert(node, x, Scalar::F32),
                 {x.rank() == 1 ? 1 : x.shape[0], x.size(-1)});
}

Value withFeatures(Node &node, const Value &rows, size_t coefficients, int64_t results) {
  Size features = int64_t(coefficients) / std::max<int64_t>(results, 1);
  node.expect(
      both(equal(features * results, int64_t(coefficients)), equal(rows.shape[1], features)),
      "its ", coefficients, " coefficients do not fit ", rows.shape[1], " features");
  return requireShape(node, rows, {rows.shape[0], features});
}

Value labelsOf(Node &node, const char *integerAttribute) {
  Sizes integers = node.integers(integerAttribute);
  Words strings = node.texts("classlabels_strings");
  require(integers.empty() != strings.empty(), "it needs one list of class labels");
  return integers.empty()
             ? node.constant(strings, "classes")
             : node.constant(Scalar::I64, {int64_t(integers.size())}, integers, "classes");
}

Value bestLabels(Node &node, const Value &labels, const Value &scores) {
  requireShape(node, scores, {scores.size(0), labels.count()});
  return node.define(labels.scalar, Loops("i", {scores.shape[0]}),
                     cat(labels, "[argmax(", scores, "[i])]"));
}

std::string transformOf(Node &node) {
  return node.choice("post_transform", {"NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"});
}

Value transformScores(Node &node, const Value &scores, const std::string &name) {
  require(name != "PROBIT", "post_transform 'PROBIT' is not supported");
  if (name == "NONE")
    return scores;
  return node.like(scores, cat(name == "LOGISTIC"  ? "nn.sigmoid("
                               : name == "SOFTMAX" ? "nn.softmax("
                                                   : "onnx.softmax_zero(",
                               scores, ")"));
}

Value bothSides(Node &node, const Value &margins) {
  return concatenate(node, {node.like(margins, cat("-", margins)), margins}, 1);
}

} // namespace dslc::onnx
