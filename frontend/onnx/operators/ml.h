// What the operators of ai.onnx.ml share.
#pragma once

#include "frontend/onnx/operators/common.h"

namespace dslc::onnx {

/// The first input as a matrix with one row for each sample, in a floating type.
Value rowsOf(Node &);
/// The rows, with the number of features that suits these coefficients.
Value withFeatures(Node &, const Value &rows, size_t coefficients, int64_t results);
/// The labels of the classes, from `integerAttribute` or else from classlabels_strings.
Value labelsOf(Node &, const char *integerAttribute);
/// For each row, the label of the first class with the greatest score.
Value bestLabels(Node &, const Value &labels, const Value &scores);
/// `name` is a value of the attribute post_transform.
Value transformScores(Node &, const Value &scores, const std::string &name);
std::string transformOf(Node &);
/// From a column of margins for the second class, the scores of both.
Value bothSides(Node &, const Value &margins);

} // namespace dslc::onnx
