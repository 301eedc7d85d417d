// Sampling on a grid.
#include "frontend/onnx/operators/common.h"

namespace dslc::onnx {
namespace {

Value importGridSample(Node &node) {
  Value x = requireRank(requireFloating(node.input(0)), 3, INT32_MAX);
  int64_t axes = x.rank() - 2;
  Value grid = convert(node, requireRank(node.input(1), x.rank(), x.rank()), x.scalar);
  node.expect(both(both(equal(grid.shape[0], x.shape[0]), equal(grid.size(-1), axes)),
                   0 < countOf(slice(x.shape, 2))),
              "its grid ", grid.shape, " does not fit its input ", x.shape);
  std::string mode = node.choice("mode", {"linear", "bilinear", "nearest", "cubic", "bicubic"});
  int64_t taps = mode == "nearest" ? 1 : mode.ends_with("linear") ? 2 : 4;
  std::string padding = node.choice("padding_mode", {"zeros", "border", "reflection"});
  auto optionsWith = [&](std::string_view kind) {
    return cat(node.flag("align_corners") ? ", true, " : ", false, ", "onnx.pad_", kind, ")");
  };
  // Runtimes leave the centre of a cubic outside the image, and bring only its taps inside.
  std::string options = optionsWith(padding),
              forCentre = taps == 4 ? optionsWith("zeros") : options;

  Loops i("i", slice(x.shape, 0, 2) + slice(grid.shape, 1, axes + 1)), k("k", Shape(axes, taps));
  Words point = without(i.names, 1), factors, indices, inside;
  for (int64_t axis = 0; axis < axes; ++axis) {
    Loops j("j", slice(grid.shape, 0, axes + 1)), withTap("j", j.sizes + Shape{taps});
    Size size = x.shape[axis + 2];
    Value position =
        node.define(x.scalar, j,
                    cat("onnx.grid_position(", grid.at(j.names + Words{cat(axes - 1 - axis)}), ", ",
                        size, forCentre),
                    "position");
    std::string tap = cat(position.at(j.names), ", ", withTap.names.back(), ", ", taps);
    Value weight = node.define(x.scalar, withTap, cat("onnx.grid_weight(", tap, ")"), "weight");
    Value index =
        node.define(Scalar::I32, withTap,
                    cat("int32(onnx.grid_index(", tap, ", ", size, options, ")"), "index");
    factors.push_back(weight.at(point + Words{k[axis]}));
    indices.push_back(cat("int(", index.at(point + Words{k[axis]}), ")"));
    inside.push_back(indices.back() + " >= 0");
  }
  factors.push_back(x.at(slice(i.names, 0, 2) + indices));
  return node.define(x.scalar, i,
                     k.reduce("sum", cat(join(factors, " * "), " if ", join(inside, " && "),
                                         " else ", typedLiteral(x.scalar, 0))));
}

Value importAffineGrid(Node &node) {
  Shape sizes = extentsIn(node, node.input(1));
  require(sizes.size() == 4 || sizes.size() == 5, "it needs 4 or 5 sizes");
  auto axes = int64_t(sizes.size() - 2);
  Value theta = requireShape(node, requireFloating(node.input(0)), {sizes[0], axes, axes + 1});
  Loops i("i", without(sizes, 1) + Shape{axes});
  bool aligned = node.flag("align_corners");
  Words terms;
  for (int64_t column = 0; column < axes; ++column) {
    int64_t axis = axes - column;
    Size size = i.sizes[axis];
    terms.push_back(cat(theta.at({i[0], i.names.back(), cat(column)}), " * ",
                        typeName(theta.scalar), "(", affine(i[axis], 2, 1 - size), ") / ",
                        maxOf(size - aligned, 1)));
    if (aligned)
      node.expect(1 < size, "align_corners needs sizes above 1");
  }
  return node.define(theta.scalar, i,
                     cat(join(terms, " + "), " + ", theta.at({i[0], i.names.back(), cat(axes)})));
}

} // namespace

Operators gridOperators() {
  return {{"GridSample", importGridSample}, {"AffineGrid", importAffineGrid}};
}

} // namespace dslc::onnx
