// Resizing, and sampling on a grid.
#include "frontend/onnx/operators/common.h"

#include <cmath>

namespace dslc::onnx {
namespace {

/// Resizing is separable, and its positions are known, so each axis becomes a table of taps.
class Resizer {
public:
  struct Axis {
    int64_t axis;
    int64_t size = 0; ///< of the result
    double scale = 1;
    double start = 0, end = 1; ///< the region of interest
  };

  explicit Resizer(Node &node)
      : node(node), isOld(node.opset < 11),
        mode(node.choice("mode", {"nearest", "linear", "cubic"})),
        placing(isOld ? "asymmetric"
                      : node.choice("coordinate_transformation_mode",
                                    {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel",
                                     "align_corners", "asymmetric", "tf_half_pixel_for_nn",
                                     "tf_crop_and_resize"})),
        rounding(node.choice("nearest_mode",
                             {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"})),
        cubicA(node.real("cubic_coeff_a", -0.75F)),
        outsideValue(node.real("extrapolation_value", 0)), antialias(node.flag("antialias")),
        excludesOutside(node.flag("exclude_outside")) {}

  Value run() {
    Value x = node.input(0);
    require(x.count() > 0, "its input is empty");
    const Sizes sizes = x.shape;
    const Scalar scalar = x.scalar;
    std::vector<Axis> axes = axesOf(x);
    // Whatever the scales, runtimes copy a tensor that keeps its shape, and with `antialias` any
    // axis that keeps its size.
    if (llvm::none_of(axes, [&](const Axis &a) { return a.size != sizes[a.axis] || crops(a); }))
      return x;
    if (mode != "nearest" && ir::isInteger(scalar))
      x = convert(node, x, ir::byteSize(scalar) <= 2 ? Scalar::F32 : Scalar::F64);
    placesInDoubles = mode != "nearest" && x.scalar == Scalar::F64;
    for (const Axis &axis : axes)
      if ((axis.scale != 1 && !antialias) || axis.size != sizes[axis.axis] || crops(axis))
        x = mode == "nearest" ? pick(x, axis) : blend(requireFloating(x), axis);
    for (const Axis &axis : axes)
      if (crops(axis))
        x = fillOutside(x, axis, sizes[axis.axis]);
    return x.scalar == scalar ? x : convert(node, node.like(x, cat("math.rint(", x, ")")), scalar);
  }

private:
  bool crops(const Axis &axis) const {
    return placing == "tf_crop_and_resize" && (axis.start != 0 || axis.end != 1);
  }

  std::vector<double> realsAt(size_t input) {
    return node.has(input) ? realsOf(node.known(node.input(input))) : std::vector<double>{};
  }

  std::vector<Axis> axesOf(const Value &x) {
    Sizes which =
        node.has("axes") ? checkAxes(node.integers("axes"), x.rank()) : sequence(0, x.rank());
    std::vector<double> scales = node.has("scales") ? node.reals("scales") : realsAt(isOld ? 1 : 2);
    std::vector<double> sizes = realsAt(3), region;
    if (placing == "tf_crop_and_resize")
      region = realsAt(1);
    else if (node.has(1))
      node.input(1);
    require(scales.size() + sizes.size() == which.size() && (scales.empty() || sizes.empty()) &&
                (region.empty() || region.size() == 2 * which.size()),
            "it needs one scale or one size for each axis");

    for (size_t at = 0; at < sizes.size(); ++at)
      scales.push_back(sizes[at] / double(x.shape[which[at]]));
    std::string policy =
        node.choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
    if (!sizes.empty() && policy != "stretch")
      scales.assign(scales.size(), policy == "not_larger" ? *llvm::min_element(scales)
                                                          : *llvm::max_element(scales));

    std::vector<Axis> axes;
    for (size_t at = 0; at < which.size(); ++at) {
      double exact = scales[at] * double(x.shape[which[at]]);
      require(exact > 0 && exact < 1 << 24, "a new size is out of range");
      // Runtimes multiply in single precision, in which 10 * 0.7 is 7.
      Axis axis{which[at], sizes.empty() ? int64_t(float(exact)) : std::llround(exact), scales[at]};
      require(axis.size > 0, "a new size is 0");
      if (!region.empty()) {
        axis.start = region[at];
        axis.end = region[which.size() + at];
        require(std::abs(axis.start) + std::abs(axis.end) < 1e6, "its region is out of range");
      }
      axes.push_back(axis);
    }
    return axes;
  }

  template <class Real> Real positionIn(int64_t at, const Axis &axis, int64_t size) const {
    auto x = Real(at), last = Real(size - 1), steps = Real(axis.size - 1), scale = Real(axis.scale);
    auto start = Real(axis.start), end = Real(axis.end), half = Real(0.5);
    Real centre = (x + half) / scale;
    if (placing == "asymmetric")
      return x / scale;
    if (placing == "tf_half_pixel_for_nn")
      return centre;
    if (placing == "half_pixel_symmetric") {
      Real shift = Real(size) / 2 * (1 - Real(axis.size) / (scale * Real(size)));
      return Real(shift + (double(at) + 0.5) / scale - 0.5);
    }
    if (placing == "align_corners")
      return steps > 0 ? x * last / steps : 0;
    if (placing == "tf_crop_and_resize") {
      Real first = start * last;
      return steps > 0 ? first + x * (end - start) * last / steps : half * (start + end) * last;
    }
    return placing == "pytorch_half_pixel" && steps == 0 ? 0 : centre - half;
  }

  /// Where sample `at` of the result lies among the `size` samples of the input. Runtimes work it
  /// out in single precision, in which 1 / 0.2 is 5, and that decides which sample is the nearest.
  double positionOf(int64_t at, const Axis &axis, int64_t size) const {
    return placesInDoubles ? positionIn<double>(at, axis, size) : positionIn<float>(at, axis, size);
  }

  Value pick(const Value &x, const Axis &axis) {
    int64_t size = x.shape[axis.axis];
    std::string rule = !isOld ? rounding : axis.scale < 1 ? "ceil" : "floor";
    Sizes indices;
    for (int64_t at = 0; at < axis.size; ++at) {
      double p = positionOf(at, axis, size);
      double nearest = rule == "floor"               ? std::floor(p)
                       : rule == "ceil"              ? std::ceil(p)
                       : rule == "round_prefer_ceil" ? std::floor(p + 0.5)
                                                     : std::ceil(p - 0.5);
      indices.push_back(int64_t(std::clamp(nearest, 0.0, double(size - 1))));
    }
    return gather(node, x, node.constant(Scalar::I32, {axis.size}, indices, "nearest"), axis.axis);
  }

  double weightAt(double distance) const {
    double d = std::abs(distance), a = cubicA;
    if (mode == "linear")
      return std::max(0.0, 1 - d);
    return d <= 1  ? ((a + 2) * d - (a + 3)) * d * d + 1
           : d < 2 ? ((d - 5) * d + 8) * d * a - 4 * a
                   : 0;
  }

  Value blend(const Value &x, const Axis &axis) {
    int64_t size = x.shape[axis.axis];
    double narrowing = antialias ? std::min(axis.scale, 1.0) : 1;
    auto radius = int64_t(std::ceil((mode == "linear" ? 1 : 2) / narrowing));
    Sizes indices, shape = {axis.size, 2 * radius};
    std::vector<double> weights;
    for (int64_t at = 0; at < axis.size; ++at) {
      double position = positionOf(at, axis, size), total = 0;
      auto first = int64_t(std::floor(position)) - radius + 1;
      for (int64_t index = first; index < first + 2 * radius; ++index) {
        indices.push_back(std::clamp<int64_t>(index, 0, size - 1));
        bool isDropped = excludesOutside && indices.back() != index;
        total +=
            weights.emplace_back(isDropped ? 0 : weightAt((double(index) - position) * narrowing));
      }
      for (double &weight : llvm::MutableArrayRef(weights).take_back(2 * radius))
        weight /= total;
    }
    Loops i("i", with(x.shape, axis.axis, axis.size)), k("k", {2 * radius});
    Words tap = {i[axis.axis], "k"};
    std::string index =
        cat("int(", node.constant(Scalar::I32, shape, indices, "taps").at(tap), ")");
    return node.define(
        x.scalar, i,
        k.reduce("sum", cat(node.constant(x.scalar, shape, weights, "weights").at(tap), " * ",
                            x.at(with(i.names, axis.axis, index)))));
  }

  Value fillOutside(const Value &x, const Axis &axis, int64_t size) {
    Sizes inside;
    for (int64_t at = 0; at < axis.size; ++at) {
      double position = positionOf(at, axis, size);
      inside.push_back(position >= 0 && position <= double(size - 1));
    }
    Loops i("i", x.shape);
    return node.define(
        x.scalar, i,
        cat(x.at(i.names), " if ",
            node.constant(Scalar::Bool, {axis.size}, inside, "within").at({i[axis.axis]}), " else ",
            typedLiteral(x.scalar, outsideValue)));
  }

  Node &node;
  bool isOld;
  std::string mode, placing, rounding;
  double cubicA, outsideValue;
  bool antialias, excludesOutside;
  bool placesInDoubles = false;
};

Value importGridSample(Node &node) {
  Value x = requireRank(requireFloating(node.input(0)), 3, INT32_MAX);
  int64_t axes = x.rank() - 2;
  Value grid = convert(node, requireRank(node.input(1), x.rank(), x.rank()), x.scalar);
  require(grid.shape[0] == x.shape[0] && grid.size(-1) == axes && x.count() > 0,
          "its grid does not fit its input");
  std::string mode = node.choice("mode", {"linear", "bilinear", "nearest", "cubic", "bicubic"});
  int64_t taps = mode == "nearest" ? 1 : mode.ends_with("linear") ? 2 : 4;
  std::string padding = node.choice("padding_mode", {"zeros", "border", "reflection"});
  auto optionsWith = [&](std::string_view kind) {
    return cat(node.flag("align_corners") ? ", true, " : ", false, ", "onnx.pad_", kind, ")");
  };
  // Runtimes leave the centre of a cubic outside the image, and bring only its taps inside.
  std::string options = optionsWith(padding),
              forCentre = taps == 4 ? optionsWith("zeros") : options;

  Loops i("i", slice(x.shape, 0, 2) + slice(grid.shape, 1, axes + 1)), k("k", Sizes(axes, taps));
  Words point = without(i.names, 1), factors, indices, inside;
  for (int64_t axis = 0; axis < axes; ++axis) {
    Loops j("j", slice(grid.shape, 0, axes + 1)), withTap("j", j.sizes + Sizes{taps});
    int64_t size = x.shape[axis + 2];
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
  Sizes sizes = node.knownIntegers(1);
  require(sizes.size() == 4 || sizes.size() == 5, "it needs 4 or 5 sizes");
  auto axes = int64_t(sizes.size() - 2);
  Value theta = requireShape(requireFloating(node.input(0)), {sizes[0], axes, axes + 1});
  Loops i("i", without(sizes, 1) + Sizes{axes});
  checkShape(i.sizes);
  bool aligned = node.flag("align_corners");
  Words terms;
  for (int64_t column = 0; column < axes; ++column) {
    int64_t axis = axes - column, size = i.sizes[axis];
    terms.push_back(cat(theta.at({i[0], i.names.back(), cat(column)}), " * ",
                        typeName(theta.scalar), "(", affine(i[axis], 2, 1 - size), ") / ",
                        std::max<int64_t>(size - aligned, 1)));
    require(size > 1 || !aligned, "align_corners needs sizes above 1");
  }
  return node.define(theta.scalar, i,
                     cat(join(terms, " + "), " + ", theta.at({i[0], i.names.back(), cat(axes)})));
}

} // namespace

Operators resampleOperators() {
  auto resize = [](Node &node) { return Resizer(node).run(); };
  return {{"Resize", resize},
          {"Upsample", resize},
          {"GridSample", importGridSample},
          {"AffineGrid", importAffineGrid}};
}

} // namespace dslc::onnx
