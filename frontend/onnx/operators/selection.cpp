// Operators whose data decide how long their results are.
#include "frontend/onnx/operators/common.h"

namespace dslc::onnx {
namespace {

/// The indices of the elements that are not 0, with a row for each axis.
Value nonZero(Node &node, const Value &x) {
  node.preferKnown(x);
  if (!x.constant)
    return node.define(Scalar::I64, {x.rank(), Size::open()},
                       cat("int64(arrays.nonzero(", convert(node, x, Scalar::Bool), "))"),
                       "places");
  Sizes shape = sizesOf(x.shape), places, indices;
  for (auto [at, element] : llvm::enumerate(realsOf(*x.constant)))
    if (element != 0)
      places.push_back(int64_t(at));
  for (size_t axis = 0; axis < shape.size(); ++axis)
    for (int64_t place : places)
      indices.push_back(place / productOf(slice(shape, axis + 1)) % shape[axis]);
  return node.constant(Scalar::I64, {x.rank(), int64_t(places.size())}, indices);
}

Value importCompress(Node &node) {
  Value x = node.input(0), places = nonZero(node, requireRank(node.input(1), 1, 1));
  return gather(node, node.has("axis") ? x : reshape(node, x, {x.count()}),
                reshape(node, places, {places.shape[1]}), node.integer("axis", 0));
}

Value importUnique(Node &node) {
  Value x = node.input(0);
  if (!node.has("axis"))
    x = reshape(node, x, {x.count()});
  int64_t axis = x.axis(node.integer("axis", 0));
  Size count = x.shape[axis];
  Value rows = reshape(node, moveAxis(node, x, axis, 0), {count, countOf(without(x.shape, axis))});
  Value groups = node.define(
      Scalar::I64, {count},
      cat("onnx.group_rows(", rows, node.flag("sorted", true) ? ", true)" : ", false)"), "groups");
  Value firsts = node.define(Scalar::I64, {Size::open()}, cat("onnx.group_starts(", groups, ")"));
  Value counts = node.like(
      firsts, cat("int64(arrays.bincount(", groups, ", ", firsts.shape[0].text(), "))"), "counts");
  return node.setOutputs({take(node, x, firsts, axis), firsts, groups, counts});
}

Value importNonMaxSuppression(Node &node) {
  Value scores = requireRank(requireFloating(node.input(1)), 3, 3);
  Value boxes =
      requireShape(node, requireFloating(node.input(0)), {scores.shape[0], scores.shape[2], 4});
  if (node.flag("center_point_box")) {
    Value centres = sliceAxis(node, boxes, 2, 0, 2), sides = sliceAxis(node, boxes, 2, 2, 2);
    boxes = concatenate(
        node,
        {lift(node, {centres, sides}, "@ - @ / 2"), lift(node, {centres, sides}, "@ + @ / 2")}, 2);
  }
  // Exporters leave an option out by giving a tensor with no elements.
  auto option = [&](size_t input, const std::string &otherwise) {
    bool isGiven = node.has(input) && node.input(input).count() != 0;
    return isGiven ? reshape(node, node.input(input), {}).text : otherwise;
  };
  std::string least = option(4, "");
  if (least.empty()) // Then a score of minus infinity counts too.
    scores = node.like(scores, cat("max(", scores, ", -3.4e38)"), "finite");
  return node.define(Scalar::I64, {Size::open(), 3},
                     cat("onnx.non_max_suppression(", boxes, ", ", scores, ", onnx.as_size(",
                         option(2, "0"), "), ", option(3, "0"), ", ", option(4, "-inf"), ")"));
}

} // namespace

Operators selectionOperators() {
  return {
      {"Compress", importCompress},
      {"NonZero", [](Node &node) { return nonZero(node, node.input(0)); }},
      {"Unique", importUnique},
      {"NonMaxSuppression", importNonMaxSuppression},
  };
}

} // namespace dslc::onnx
