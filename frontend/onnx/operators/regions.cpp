// Sampling at places that come from the data, which the module `vision` does.
#include "frontend/onnx/operators/window.h"

namespace dslc::onnx {
namespace {

Value importRoiAlign(Node &node) {
  Value x = requireFloating(requireRank(node.input(0), 4, 4)),
        boxes = requireRank(node.input(1), 2, 2);
  requireSameType({x, boxes});
  boxes = requireShape(node, boxes, {boxes.shape[0], 4});
  Value pictures = requireShape(node, node.input(2), {boxes.shape[0]});
  require(ir::isInteger(pictures.scalar), "its batch indices must be integers");
  int64_t rows = node.positive("output_height", 1), columns = node.positive("output_width", 1);
  bool isAligned =
      node.opset >= 16 && node.choice("coordinate_transformation_mode",
                                      {"half_pixel", "output_half_pixel"}) == "half_pixel";
  int64_t ratio = node.integer("sampling_ratio", 0);
  require(ratio >= 0 && ratio <= INT32_MAX, "sampling_ratio cannot be ", ratio);
  return node.define(x.scalar, {boxes.shape[0], x.shape[1], rows, columns},
                     cat("vision.roi_align(", x, ", ", boxes, ", ", pictures, ", ", rows, ", ",
                         columns, ", ", literal(x.scalar, node.real("spatial_scale", 1)), ", ",
                         ratio, isAligned ? ", true" : ", false",
                         node.choice("mode", {"avg", "max"}) == "max" ? ", greatest=true)" : ")"));
}

/// Each tap is sampled where its offset leads, and one product does the rest.
Value importDeformConv(Node &node) {
  Value x = requireFloating(requireRank(node.input(0), 4, 4)),
        weights = requireRank(node.input(1), 4, 4);
  Window window(node, slice(weights.shape, 2));
  window.place(slice(x.shape, 2));
  int64_t groups = node.positive("group", 1), fields = node.positive("offset_group", 1);
  Size channels = x.shape[1], outputs = weights.shape[0], taps = countOf(window.kernel);
  node.expect(both(both(equal(weights.shape[1] * groups, channels), equal(outputs % groups, 0)),
                   equal(channels % fields, 0)),
              "the weights ", weights.shape, " or the groups do not fit the input ", x.shape);
  Shape perTap = Shape{x.shape[0], taps * fields} + window.positions;
  Value offsets = requireShape(node, node.input(2), with(perTap, 1, taps * fields * 2));
  requireSameType({x, weights, offsets});

  Loops i("i", slice(x.shape, 0, 2) + window.kernel + window.positions);
  std::string tap =
      cat("(i1 / ", channels / fields, " * ", taps, " + i2 * ", window.kernel[1], " + i3)");
  auto place = [&](size_t axis) {
    return cat(affine(i[4 + axis], window.strides[axis], -window.pads[axis]), " + ",
               affine(i[2 + axis], window.dilations[axis]), " + ",
               offsets.at({"i0", cat("2 * ", tap, " + ", axis), "i4", "i5"}));
  };
  std::string sample =
      cat("vision.sample_bilinear(", x.at({"i0", "i1"}), ", ", place(0), ", ", place(1), ")");
  if (node.has(4)) {
    Value mask = requireShape(node, node.input(4), perTap);
    requireSameType({x, mask});
    sample += " * " + mask.at({"i0", tap, "i4", "i5"});
  }
  Size terms = weights.shape[1] * taps;
  Value samples = reshape(node, node.define(x.scalar, i, sample, "samples"),
                          {x.shape[0], groups, terms, countOf(window.positions)});
  Value y = multiply(node, reshape(node, weights, {groups, outputs / groups, terms}), samples);
  return withBias(node, reshape(node, y, with(perTap, 1, outputs)), node.optionalInput(3));
}

} // namespace

Operators regionOperators() {
  return {{"RoiAlign", importRoiAlign}, {"DeformConv", importDeformConv}};
}

} // namespace dslc::onnx
