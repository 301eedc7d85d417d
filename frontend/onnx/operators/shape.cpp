// Operators that make tensors, or move their elements by a rule that is known while compiling.
#include "frontend/onnx/operators/common.h"

#include <cmath>

namespace dslc::onnx {
namespace {

Value importConstant(Node &node) {
  auto shapeOf = [](const auto &list) { return Sizes{int64_t(list.size())}; };
  if (node.has("value_float"))
    return node.constant(Scalar::F32, {}, node.reals("value_float"));
  if (node.has("value_floats"))
    return node.constant(Scalar::F32, shapeOf(node.reals("value_floats")),
                         node.reals("value_floats"));
  if (node.has("value_int"))
    return node.constant(Scalar::I64, {}, node.integers("value_int"));
  if (node.has("value_ints"))
    return node.constant(Scalar::I64, shapeOf(node.integers("value_ints")),
                         node.integers("value_ints"));
  if (node.has("value_string"))
    return node.constant(ir::Constant::string(node.text("value_string")));
  if (node.has("value_strings"))
    return node.constant(node.texts("value_strings"));
  return node.constant(node.tensor("value"));
}

Value importConstantOfShape(Node &node) {
  Value value =
      node.constant(node.has("value") ? node.tensor("value") : ir::Constant::zeros(Scalar::F32));
  return expand(node, reshape(node, value, {}), node.knownIntegers(0));
}

int64_t clampIndex(int64_t index, int64_t size, int64_t least, int64_t most) {
  return std::max(least, std::min(most, index < 0 ? index + size : index));
}

Value importShape(Node &node) {
  Value x = node.input(0);
  Sizes sizes = slice(x.shape, clampIndex(node.integer("start", 0), x.rank(), 0, x.rank()),
                      clampIndex(node.integer("end", x.rank()), x.rank(), 0, x.rank()));
  return node.constant(Scalar::I64, {int64_t(sizes.size())}, sizes);
}

Value importRange(Node &node) {
  Values bounds = {node.input(0), node.input(1), node.input(2)};
  requireSameType(bounds);
  Scalar scalar = bounds[0].scalar;
  std::vector<double> numbers;
  for (Value &bound : bounds) {
    bound = reshape(node, node.constant(node.known(bound)), {});
    numbers = numbers + realsOf(*bound.constant);
    require(ir::isFloat(scalar) || std::abs(numbers.back()) < 0x1p52, "a bound is too large");
  }
  double span = scalar == Scalar::F32 ? float(numbers[1] - numbers[0]) : numbers[1] - numbers[0];
  double count = std::ceil(span / numbers[2]);
  require(count <= INT32_MAX, "its length is not finite, or over the limit");
  Loops i("i", {int64_t(std::max(count, 0.0))});
  if (!canFold(bounds, i.sizes))
    return node.define(scalar, i, cat(bounds[0], " + ", typeName(scalar), "(i) * ", bounds[2]));
  return node.constant(tabulate(scalar, i.sizes, [&](int64_t at) {
    double value = numbers[0] + double(at) * numbers[2];
    return ir::isFloat(scalar) ? ir::Constant::real(scalar, value)
                               : ir::Constant::integer(scalar, int64_t(value));
  }));
}

int64_t diagonalOffset(int64_t k) { return std::clamp<int64_t>(k, -(1 << 30), 1 << 30); }

Value importEyeLike(Node &node) {
  Value x = requireRank(node.input(0), 2, 2);
  Scalar scalar = node.has("dtype") ? scalarOfCode(node.integer("dtype"), "its result") : x.scalar;
  std::string onDiagonal = cat("i1 - i0 == ", diagonalOffset(node.integer("k", 0)));
  return convert(node, node.define(Scalar::Bool, Loops("i", x.shape), onDiagonal), scalar);
}

Value importTrilu(Node &node) {
  Value x = requireRank(node.input(0), 2, INT32_MAX);
  Loops i("i", x.shape);
  return node.define(x.scalar, i,
                     cat(x.at(i.names), " if ", i[x.rank() - 1], " - ", i[x.rank() - 2],
                         node.flag("upper", true) ? " >= " : " <= ",
                         diagonalOffset(node.has(1) ? node.knownInteger(1) : 0), " else ",
                         typedLiteral(ir::Constant::zeros(x.scalar))));
}

Value importReshape(Node &node) {
  Value x = node.input(0);
  Sizes shape = node.has("shape") ? node.integers("shape") : node.knownIntegers(1);
  if (!node.flag("allowzero"))
    for (size_t axis = 0; axis < shape.size(); ++axis)
      shape[axis] = shape[axis] == 0 ? x.size(int64_t(axis)) : shape[axis];
  if (auto open = llvm::find(shape, -1); open != shape.end()) {
    *open = 1;
    require(countOf(shape) > 0, "-1 cannot stand beside a size of 0");
    *open = x.count() / countOf(shape);
  }
  return reshape(node, x, shape);
}

Value importFlatten(Node &node) {
  Value x = node.input(0);
  int64_t axis = node.integer("axis", 1);
  axis = axis == x.rank() ? axis : x.axis(axis);
  return reshape(node, x, {countOf(slice(x.shape, 0, axis)), countOf(slice(x.shape, axis))});
}

Value importSqueeze(Node &node) {
  Value x = node.input(0);
  std::optional<Sizes> given = node.list("axes", 1);
  Sizes axes = checkAxes(given.value_or(Sizes{}), x.rank()), shape;
  for (int64_t axis = 0; axis < x.rank(); ++axis)
    if (axes.empty() ? x.shape[axis] != 1 : !llvm::is_contained(axes, axis))
      shape.push_back(x.shape[axis]);
  return reshape(node, x, shape);
}

Value importUnsqueeze(Node &node) {
  Value x = node.input(0);
  Sizes axes = node.list("axes", 1).value_or(Sizes{}), shape = x.shape;
  checkShape(Sizes(axes.size(), 1));
  axes = checkAxes(axes, x.rank() + int64_t(axes.size()));
  llvm::sort(axes);
  for (int64_t axis : axes)
    shape = inserted(shape, axis, 1);
  return reshape(node, x, shape);
}

Value importTranspose(Node &node) {
  Value x = node.input(0);
  Sizes axes = sequence(0, x.rank());
  return transpose(node, x,
                   node.has("perm") ? node.integers("perm") : Sizes(axes.rbegin(), axes.rend()));
}

Value importExpand(Node &node) {
  Value x = node.input(0);
  return expand(node, x, broadcast(x.shape, node.knownIntegers(1)));
}

Value importTile(Node &node) {
  Value x = node.input(0);
  Sizes repeats = node.knownIntegers(1), shape;
  require(repeats.size() == x.shape.size(), "it needs one count for each axis");
  checkShape(repeats);
  for (int64_t axis = 0; axis < x.rank(); ++axis)
    shape.push_back(x.shape[axis] * repeats[axis]);
  Loops i("i", shape);
  Words indices = i.names;
  for (int64_t axis = 0; axis < x.rank(); ++axis)
    indices[axis] += repeats[axis] == 1 ? "" : cat(" % ", x.shape[axis]);
  return node.define(x.scalar, i, x.at(indices));
}

Value importSlice(Node &node) {
  Value x = node.input(0);
  Sizes starts = node.list("starts", 1).value_or(Sizes{}),
        ends = node.list("ends", 2).value_or(Sizes{});
  Sizes axes =
      checkAxes(node.list("axes", 3).value_or(sequence(0, int64_t(starts.size()))), x.rank());
  Sizes steps = node.has(4) ? node.knownIntegers(4) : Sizes(axes.size(), 1), shape = x.shape;
  require(starts.size() == axes.size() && ends.size() == axes.size() && steps.size() == axes.size(),
          "its starts, ends, axes and steps differ in number");
  std::vector<Stride> strides;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    strides.push_back({axis});
  for (size_t at = 0; at < axes.size(); ++at) {
    int64_t size = x.shape[axes[at]], step = std::clamp<int64_t>(steps[at], -INT32_MAX, INT32_MAX);
    require(step != 0, "a step is 0");
    int64_t last = size - (step < 0), start = clampIndex(starts[at], size, 0, last);
    int64_t end = clampIndex(ends[at], size, step < 0 ? -1 : 0, last);
    shape[axes[at]] = size == 0 ? 0 : std::max<int64_t>(0, divideUp(end - start, step));
    strides[axes[at]] = {size_t(axes[at]), start, step};
  }
  return view(node, x, shape, strides);
}

Value importSplit(Node &node) {
  Value x = node.input(0);
  int64_t axis = x.axis(node.integer("axis", 0)), size = x.shape[axis];
  auto count = int64_t(node.outputCount());
  require(count > 0 && node.integer("num_outputs", count) == count, "num_outputs is wrong");
  std::optional<Sizes> lengths = node.list("split", 1);
  require(!lengths || lengths->size() == node.outputCount(), "it needs one length for each output");
  Values parts;
  int64_t start = 0;
  for (int64_t part = 0; part < count; ++part) {
    int64_t length = lengths ? (*lengths)[part] : std::min(divideUp(size, count), size - start);
    parts.push_back(sliceAxis(node, x, axis, start, length));
    start += length;
  }
  require(start == size, "its parts add up to ", start, ", not ", size);
  return node.setOutputs(parts);
}

Value importPad(Node &node) {
  Value x = node.input(0);
  Sizes amounts = node.list("pads", 1).value_or(Sizes{}), pads(2 * x.rank(), 0), shape = x.shape;
  Sizes axes = node.has(3) ? checkAxes(node.knownIntegers(3), x.rank()) : sequence(0, x.rank());
  require(amounts.size() == 2 * axes.size(), "it needs two amounts for each axis");
  for (int64_t amount : amounts)
    require(amount >= -INT32_MAX && amount <= INT32_MAX, "it cannot pad by ", amount);
  for (auto [at, axis] : llvm::enumerate(axes)) {
    int64_t before = amounts[at], after = amounts[axes.size() + at];
    pads[axis] = before;
    pads[x.rank() + axis] = after;
    shape[axis] += before + after;
  }
  std::string fill = node.has("value") ? typedLiteral(x.scalar, node.real("value", 0))
                     : node.has(2)     ? reshape(node, node.input(2), {}).text
                                       : typedLiteral(ir::Constant::zeros(x.scalar));
  std::string mode = node.choice("mode", {"constant", "reflect", "edge", "wrap"});
  if (mode == "constant")
    return pad(node, x, pads, fill);

  Loops i("i", shape);
  Words indices = i.names;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    int64_t before = pads[axis], after = pads[x.rank() + axis], cut = std::max<int64_t>(-before, 0);
    int64_t kept = x.shape[axis] - cut + std::min<int64_t>(after, 0);
    require(kept > 0 || shape[axis] == 0, "only the mode 'constant' can pad an empty axis");
    indices[axis] = affine(i[axis], 1, -before);
    // What a negative amount cuts off does not come round again, though it shows in a mirror.
    if (mode == "wrap" && shape[axis] != kept)
      indices[axis] =
          affine(cat("onnx.wrap(", affine(i[axis], 1, -before - cut), ", ", kept, ")"), 1, cut);
    else if (shape[axis] != kept)
      indices[axis] = cat("onnx.", mode, "(", indices[axis], ", ", x.shape[axis], ")");
  }
  return node.define(x.scalar, i, x.at(indices));
}

Value importCenterCropPad(Node &node) {
  Value x = node.input(0);
  Sizes axes =
      node.has("axes") ? checkAxes(node.integers("axes"), x.rank()) : sequence(0, x.rank());
  Sizes sizes = node.knownIntegers(1), pads(2 * x.rank(), 0);
  require(sizes.size() == axes.size(), "it needs one size for each axis");
  checkShape(sizes);
  for (size_t at = 0; at < axes.size(); ++at) {
    int64_t change = sizes[at] - x.shape[axes[at]];
    pads[axes[at]] = change / 2;
    pads[x.rank() + axes[at]] = change - change / 2;
  }
  return pad(node, x, pads, typedLiteral(ir::Constant::zeros(x.scalar)));
}

Value importDepthToSpace(Node &node) {
  Value x = requireRank(node.input(0), 4, 4);
  int64_t b = node.positive("blocksize"), n = x.shape[0], c = x.shape[1] / b / b, h = x.shape[2],
          w = x.shape[3];
  Value moved = node.choice("mode", {"DCR", "CRD"}) == "DCR"
                    ? transpose(node, reshape(node, x, {n, b, b, c, h, w}), {0, 3, 4, 1, 5, 2})
                    : transpose(node, reshape(node, x, {n, c, b, b, h, w}), {0, 1, 4, 2, 5, 3});
  return reshape(node, moved, {n, c, h * b, w * b});
}

Value importSpaceToDepth(Node &node) {
  Value x = requireRank(node.input(0), 4, 4);
  int64_t b = node.positive("blocksize"), n = x.shape[0], c = x.shape[1], h = x.shape[2] / b,
          w = x.shape[3] / b;
  Value moved = transpose(node, reshape(node, x, {n, c, h, b, w, b}), {0, 3, 5, 1, 2, 4});
  return reshape(node, moved, {n, c * b * b, h, w});
}

} // namespace

Operators shapeOperators() {
  return {
      {"Identity", [](Node &node) { return node.anyInput(0); }},
      {"Size",
       [](Node &node) { return node.constant(Scalar::I64, {}, Sizes{node.input(0).count()}); }},
      {"Concat", [](Node &node) { return concatenate(node, node.inputs(), node.integer("axis")); }},
      {"Constant", importConstant},
      {"ConstantOfShape", importConstantOfShape},
      {"Shape", importShape},
      {"Range", importRange},
      {"EyeLike", importEyeLike},
      {"Trilu", importTrilu},
      {"Reshape", importReshape},
      {"Flatten", importFlatten},
      {"Squeeze", importSqueeze},
      {"Unsqueeze", importUnsqueeze},
      {"Transpose", importTranspose},
      {"Expand", importExpand},
      {"Tile", importTile},
      {"Slice", importSlice},
      {"Split", importSplit},
      {"Pad", importPad},
      {"CenterCropPad", importCenterCropPad},
      {"DepthToSpace", importDepthToSpace},
      {"SpaceToDepth", importSpaceToDepth},
  };
}

} // namespace dslc::onnx
