// Resizing. It is separable, so each axis gets a table of taps from the module `onnx`.
#include "frontend/onnx/operators/common.h"

#include <cmath>

namespace dslc::onnx {
namespace {

using ir::Opcode;

bool isConstant(const Value &x, double value) {
  return x.constant && x.constant->asReal() == value;
}

class Resizer {
public:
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
    const Scalar scalar = x.scalar;
    std::vector<Axis> axes = axesOf(x);
    // Whatever the scales, runtimes copy a tensor that keeps its shape, and with `antialias` any
    // axis that keeps its size.
    Condition keepsShape = Condition::of(true);
    for (const Axis &axis : axes)
      keepsShape = both(keepsShape, keepsSize(axis));
    if (keepsShape.holds())
      return x;
    if (mode != "nearest" && ir::isInteger(scalar))
      x = convert(node, x, ir::byteSize(scalar) <= 2 ? Scalar::F32 : Scalar::F64);
    Scalar precision = mode != "nearest" && x.scalar == Scalar::F64 ? Scalar::F64 : Scalar::F32;
    std::vector<std::pair<int64_t, Value>> cropped;
    for (const Axis &axis : axes) {
      Condition copies = antialias || isConstant(axis.scale, 1) ? keepsSize(axis) : keepsShape;
      if (copies.holds())
        continue;
      Value positions = positionsOf(axis, precision, copies);
      x = mode == "nearest" ? pick(x, axis, positions) : blend(requireFloating(x), axis, positions);
      if (crops(axis))
        cropped.emplace_back(axis.axis, within(positions, axis.from));
    }
    for (const auto &[axis, inside] : cropped) {
      Loops i("i", x.shape);
      x = node.define(x.scalar, i,
                      cat(x.at(i.names), " if ", inside.at({i[axis]}), " else ",
                          typedLiteral(x.scalar, outsideValue)));
    }
    return x.scalar == scalar ? x : convert(node, node.like(x, cat("math.rint(", x, ")")), scalar);
  }

private:
  struct Axis {
    int64_t axis;
    Size from, to;
    Value scale;
    Values region; ///< the two ends of the region of interest, if there is one
  };

  static bool crops(const Axis &axis) {
    return !axis.region.empty() &&
           !(isConstant(axis.region[0], 0) && isConstant(axis.region[1], 1));
  }

  static Condition keepsSize(const Axis &axis) {
    return crops(axis) || axis.to == axis.from ? Condition::of(!crops(axis))
                                               : equal(axis.from, axis.to);
  }

  Value real(double value) { return node.constant(ir::Constant::real(Scalar::F64, value)); }
  Value real(const Size &size) { return convert(node, valueOf(node, size), Scalar::F64); }

  /// The elements, as float64 scalars.
  Values realsAt(size_t input) {
    Values reals;
    if (!node.has(input))
      return reals;
    Value list = node.input(input);
    require(areShort({list}, {}), "it needs one scale or one size for each axis");
    node.preferKnown(list);
    for (int64_t at = 0; at < list.count().value(); ++at)
      reals.push_back(convert(node, partOf(node, list, at), Scalar::F64));
    return reals;
  }

  Size scaled(const Size &from, const Value &scale, bool rounds) {
    double factor = scale.constant ? scale.constant->asReal() : NAN;
    constexpr double mostSamples = 1 << 24; // Single precision places no more.
    if (scale.constant)
      require(factor > 0 && factor * double(from.isStatic() ? from.value() : 1) < mostSamples,
              "a new size is out of range");
    if (factor == std::floor(factor))
      return from * int64_t(factor);
    // Runtimes multiply in single precision, in which 10 * 0.7 is 7.
    if (scale.constant && from.isStatic()) {
      double exact = factor * double(from.value());
      return rounds ? std::llround(exact) : int64_t(float(exact));
    }
    return node.writer.size(
        cat(rounds ? "int(round(" : "int(float32(", scale, " * float64(", from.text(), ")))"),
        false);
  }

  std::vector<Axis> axesOf(const Value &x) {
    Sizes which =
        node.has("axes") ? checkAxes(node.integers("axes"), x.rank()) : sequence(0, x.rank());
    Values scales, region;
    for (double scale : node.reals("scales"))
      scales.push_back(real(scale));
    scales = scales + realsAt(isOld ? 1 : 2);
    Shape sizes =
        node.has(3) && node.input(3).count() != 0 ? extentsIn(node, node.input(3)) : Shape{};
    if (placing == "tf_crop_and_resize")
      region = realsAt(1);
    else if (node.has(1))
      node.input(1);
    require(scales.size() + sizes.size() == which.size() && (scales.empty() || sizes.empty()) &&
                (region.empty() || region.size() == 2 * which.size()),
            "it needs one scale or one size for each axis");

    for (auto [size, axis] : llvm::zip(sizes, which))
      scales.push_back(size == x.shape[axis]
                           ? real(1.0)
                           : apply(node, {real(size), real(x.shape[axis])}, "@ / @", Opcode::Div));
    std::string policy =
        node.choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
    if (!sizes.empty() && policy != "stretch") {
      Value common = scales[0];
      for (const Value &scale : scales)
        common = policy == "not_larger" ? apply(node, {common, scale}, "min(@, @)", Opcode::Min)
                                        : apply(node, {common, scale}, "max(@, @)", Opcode::Max);
      scales.assign(scales.size(), common);
    }

    std::vector<Axis> axes;
    for (auto [at, number] : llvm::enumerate(which)) {
      Size from = x.shape[number];
      Size to = !sizes.empty() && policy == "stretch" ? sizes[at]
                                                      : scaled(from, scales[at], !sizes.empty());
      if (to != from)
        node.expect(either(both(0 < from, 0 < to), equal(from, to)),
                    "it cannot resize an axis from ", from, " to ", to);
      Axis &axis = axes.emplace_back(number, from, to, scales[at]);
      if (!region.empty())
        axis.region = {region[at], region[which.size() + at]};
    }
    return axes;
  }

  /// A table of a static axis is a constant, whose indices then need no test at run time. A long
  /// one would take too long to compute while compiling.
  Value table(const Axis &axis, Scalar scalar, const Shape &shape, const std::string &expression,
              std::string_view wish) {
    constexpr int64_t longest = 4096;
    bool isShort = canFold(axis.region + Values{axis.scale}, {}) &&
                   isStatic({axis.from, axis.to}) &&
                   std::max(axis.from.value(), axis.to.value()) <= longest;
    // Whether an axis that keeps its size is copied may depend on the others.
    if (!isShort || axis.from == axis.to)
      return node.define(scalar, shape, expression, wish);
    Value value{scalar, shape, node.writer.newName(wish)};
    node.writer.add(
        {cat("const ", typeName(scalar, shape), " ", value, " = ", expression, ";"), value.text});
    return value;
  }

  /// Where each sample of the result lies among those of the input.
  Value positionsOf(const Axis &axis, Scalar precision, const Condition &copies) {
    Words arguments = {axis.from.text(), axis.to.text(), axis.scale.text, stringLiteral(placing),
                       typeName(precision)};
    for (const Value &end : axis.region)
      arguments.push_back(end.text);
    if (!copies.fails())
      arguments.push_back("copies=" + copies.text);
    return table(axis, Scalar::F64, {axis.to}, cat("onnx.resize_positions(", join(arguments), ")"),
                 "positions");
  }

  Value within(const Value &positions, const Size &size) {
    return node.define(
        Scalar::Bool, positions.shape,
        cat("math.logical_and(", positions, " >= 0, ", positions, " <= ", size - 1, ")"), "within");
  }

  Value pick(const Value &x, const Axis &axis, const Value &positions) {
    std::string rule = stringLiteral(isOld ? "floor" : rounding);
    if (isOld)
      rule = cat("\"ceil\" if ", axis.scale, " < 1 else ", rule);
    return take(
        node, x,
        table(axis, Scalar::I32, {axis.to},
              cat("onnx.resize_nearest(", positions, ", ", axis.from.text(), ", ", rule, ")"),
              "nearest"),
        axis.axis);
  }

  Value blend(const Value &x, const Axis &axis, const Value &positions) {
    Value narrowing =
        antialias ? apply(node, {axis.scale, real(1.0)}, "min(@, @)", Opcode::Min) : real(1.0);
    Value reach =
        apply(node, {real(mode == "linear" ? 1.0 : 2.0), narrowing}, "@ / @", Opcode::Div);
    Size radius =
        sizeIn(node, convert(node, apply(node, {reach}, "ceil(@)", Opcode::Ceil), Scalar::I32));
    Shape shape = {axis.to, 2 * radius};
    std::string common = join({positions.text, axis.from.text(), radius.text()});
    Value taps = table(axis, Scalar::I32, shape, cat("onnx.resize_taps(", common, ")"), "taps");
    Value weights =
        table(axis, x.scalar, shape,
              cat(typeName(x.scalar), "(onnx.resize_weights(", common, ", ", narrowing,
                  mode == "cubic" ? cat(", cubic=true, a=", literal(Scalar::F64, cubicA)) : "",
                  excludesOutside ? ", excludes_outside=true" : "", "))"),
              "weights");
    Loops i("i", with(x.shape, axis.axis, axis.to)), k("k", {2 * radius});
    Words tap = {i[axis.axis], "k"};
    return node.define(
        x.scalar, i,
        k.reduce("sum", cat(weights.at(tap), " * ",
                            x.at(with(i.names, axis.axis, cat("int(", taps.at(tap), ")"))))));
  }

  Node &node;
  bool isOld;
  std::string mode, placing, rounding;
  double cubicA, outsideValue;
  bool antialias, excludesOutside;
};

} // namespace

Operators resizeOperators() {
  auto resize = [](Node &node) { return Resizer(node).run(); };
  return {{"Resize", resize}, {"Upsample", resize}};
}

} // namespace dslc::onnx
