// Operators that make tensors, or move their elements by a rule that follows from sizes.
#include "frontend/onnx/operators/common.h"

#include <cmath>

namespace dslc::onnx {
namespace {

Value importConstant(Node &node) {
  auto lengthOf = [](const auto &list) { return Sizes{int64_t(list.size())}; };
  if (node.has("value_float"))
    return node.constant(Scalar::F32, {}, node.reals("value_float"));
  if (node.has("value_floats"))
    return node.constant(Scalar::F32, lengthOf(node.reals("value_floats")),
                         node.reals("value_floats"));
  if (node.has("value_int"))
    return node.constant(Scalar::I64, {}, node.integers("value_int"));
  if (node.has("value_ints"))
    return node.constant(Scalar::I64, lengthOf(node.integers("value_ints")),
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
  return expand(node, reshape(node, value, {}), extentsIn(node, node.input(0)));
}

Value importShape(Node &node) {
  Value x = node.input(0);
  auto bound = [&](const char *name, int64_t otherwise) {
    int64_t axis = node.integer(name, otherwise);
    return std::clamp<int64_t>(axis < 0 ? axis + x.rank() : axis, 0, x.rank());
  };
  Values sizes;
  Words words;
  for (const Size &size : slice(x.shape, bound("start", 0), bound("end", x.rank())))
    words.push_back(sizes.emplace_back(valueOf(node, size)).text);
  return withParts(node,
                   node.define(Scalar::I64, {Size(int64_t(sizes.size()))}, "[" + join(words) + "]"),
                   [&](int64_t at) { return sizes[at]; });
}

/// How many steps from `from` stay before `to`. The step is not 0.
Size stepsBefore(const Size &from, const Size &to, const Size &step) {
  return divideUp(maxOf(choose(step < 0, from - to, to - from), 0), maxOf(step, -step).natural());
}

Size lengthOfRange(Node &node, const Values &bounds) {
  Scalar scalar = bounds[0].scalar;
  require(ir::isFloat(scalar) || ir::isInteger(scalar), "it does not take ", typeName(scalar));
  if (ir::isFloat(scalar) && canFold(bounds, {})) {
    double span = bounds[1].constant->asReal() - bounds[0].constant->asReal();
    double count =
        std::ceil((scalar == Scalar::F32 ? float(span) : span) / bounds[2].constant->asReal());
    require(count <= INT32_MAX, "its length is not finite, or over the limit");
    return int64_t(std::max(count, 0.0));
  }
  Shape sizes;
  for (const Value &bound : bounds)
    if (std::optional<Size> size = knownSize(bound))
      sizes.push_back(*size);
    else
      node.preferKnown(bound);
  if (sizes.size() < 3 || (!isStatic(sizes) && !llvm::all_of(sizes, std::mem_fn(&Size::fitsInt))))
    return node.writer.size(
        cat("onnx.range_length(", bounds[0], ", ", bounds[1], ", ", bounds[2], ")"), true);
  node.expect(either(sizes[2] < 0, 0 < sizes[2]), "its step is 0");
  return stepsBefore(sizes[0], sizes[1], sizes[2]);
}

Value importRange(Node &node) {
  Values bounds;
  for (size_t at = 0; at < 3; ++at)
    bounds.push_back(reshape(node, node.input(at), {}));
  requireSameType(bounds);
  Scalar scalar = bounds[0].scalar;
  Loops i("i", {lengthOfRange(node, bounds)});
  if (!canFold(bounds, i.sizes))
    return node.define(scalar, i, cat(bounds[0], " + ", typeName(scalar), "(i) * ", bounds[2]));
  const ir::Constant &first = *bounds[0].constant, &step = *bounds[2].constant;
  return node.constant(tabulate(scalar, sizesOf(i.sizes), [&](int64_t at) {
    return ir::isFloat(scalar)
               ? ir::Constant::real(scalar, first.asReal() + double(at) * step.asReal())
               : ir::Constant::integer(scalar, first.asInteger() + at * step.asInteger());
  }));
}

/// Beyond an `int`, a bound or an offset is as good as the greatest one.
Size saturated(const Size &size) {
  return size.isStatic() ? std::clamp<int64_t>(size.value(), -INT32_MAX, INT32_MAX) : size;
}

Value importEyeLike(Node &node) {
  Value x = requireRank(node.input(0), 2, 2);
  Scalar scalar = node.has("dtype") ? scalarOfCode(node.integer("dtype"), "its result") : x.scalar;
  std::string onDiagonal = cat("i1 - i0 == ", saturated(node.integer("k", 0)));
  return convert(node, node.define(Scalar::Bool, Loops("i", x.shape), onDiagonal), scalar);
}

Value importTrilu(Node &node) {
  Value x = requireRank(node.input(0), 2, INT32_MAX);
  Loops i("i", x.shape);
  return node.define(x.scalar, i,
                     cat(x.at(i.names), " if ", i[x.rank() - 1], " - ", i[x.rank() - 2],
                         node.flag("upper", true) ? " >= " : " <= ",
                         saturated(node.has(1) ? sizeIn(node, node.input(1)) : 0), " else ",
                         typedLiteral(ir::Constant::zeros(x.scalar))));
}

/// The size that -1 stands for.
Size sizeLeftOver(const Size &count, const Size &others) {
  std::optional<Size> quotient = exactQuotient(count, others);
  return quotient ? *quotient : count / maxOf(others, 1);
}

Value importReshape(Node &node) {
  Value x = node.input(0);
  Shape given = node.has("shape") ? shapeOf(node.integers("shape")) : sizesIn(node, node.input(1));
  bool copiesZeros = !node.flag("allowzero"), hasOpen = llvm::is_contained(given, -1);
  require(llvm::count(given, -1) <= 1, "only one size can be -1");
  Shape shape;
  for (auto [axis, size] : llvm::enumerate(given)) {
    // An extent that is 0 at run time stands for itself, as it did in the model's source.
    bool mayCopy = copiesZeros && (size == 0 || (!size.isNatural() && axis < x.shape.size()));
    Size own = mayCopy ? choose(equal(size, 0), x.size(int64_t(axis)), size) : size;
    shape.push_back(asExtent(node, hasOpen && size != -1 ? own : choose(equal(size, -1), 1, own)));
  }
  Size others = countOf(shape);
  require(!hasOpen || others != 0, "-1 cannot stand beside a size of 0");
  for (auto [size, own] : llvm::zip(given, shape))
    if (Condition isOpen = equal(size, -1); hasOpen ? isOpen.holds() : !isOpen.fails())
      own = choose(isOpen, sizeLeftOver(x.count(), others), own);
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
  Sizes axes = checkAxes(given.value_or(Sizes{}), x.rank());
  Shape shape;
  for (auto [axis, size] : llvm::enumerate(x.shape)) {
    bool isDropped = axes.empty() ? size == 1 : llvm::is_contained(axes, int64_t(axis));
    if (isDropped)
      node.expect(equal(size, 1), "axis ", axis, " of the shape ", x.shape, " is not 1");
    else if (axes.empty())
      node.expect(either(size < 1, 1 < size), "it names no axes, so its result has another rank ",
                  "when axis ", axis, " of the shape ", x.shape, " is 1");
    if (!isDropped)
      shape.push_back(size);
  }
  return reshape(node, x, shape);
}

Value importUnsqueeze(Node &node) {
  Value x = node.input(0);
  Sizes axes = node.list("axes", 1).value_or(Sizes{});
  Shape shape = x.shape;
  checkShape(Shape(axes.size(), 1));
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
  return expand(node, x, broadcast(node, x.shape, extentsIn(node, node.input(1))));
}

Value importTile(Node &node) {
  Value x = node.input(0);
  Shape repeats = extentsIn(node, node.input(1)), shape;
  require(repeats.size() == x.shape.size(), "it needs one count for each axis");
  for (int64_t axis = 0; axis < x.rank(); ++axis)
    shape.push_back(x.shape[axis] * repeats[axis]);
  Loops i("i", shape);
  Words indices = i.names;
  for (int64_t axis = 0; axis < x.rank(); ++axis)
    indices[axis] += repeats[axis] == 1 ? "" : cat(" % ", x.shape[axis]);
  return node.define(x.scalar, i, x.at(indices));
}

/// A bound of a slice, which counts from the end if it is negative. It may lie outside the axis.
Size boundIn(const Size &given, const Size &size) {
  Size bound = saturated(given);
  return bound == -INT32_MAX ? -1 : choose(bound < 0, bound + size, bound);
}

Value importSlice(Node &node) {
  Value x = node.input(0);
  Shape starts = sizeList(node, "starts", 1).value_or(Shape{}),
        ends = sizeList(node, "ends", 2).value_or(Shape{});
  Sizes axes =
      checkAxes(node.list("axes", 3).value_or(sequence(0, int64_t(starts.size()))), x.rank());
  Shape steps = node.has(4) ? sizesIn(node, node.input(4)) : Shape(axes.size(), 1), shape = x.shape;
  require(starts.size() == axes.size() && ends.size() == axes.size() && steps.size() == axes.size(),
          "its starts, ends, axes and steps differ in number");
  std::vector<Stride> strides;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    strides.push_back({axis});
  for (auto [at, axis] : llvm::enumerate(axes)) {
    Size size = x.shape[axis], step = saturated(steps[at]);
    node.expect(either(step < 0, 0 < step), "a step is 0");
    Size start = maxOf(boundIn(starts[at], size), 0), end = boundIn(ends[at], size);
    // A bound that only empties the slice is left where it is, which keeps the length plain.
    // Of two that are data, the difference could wrap.
    if (!start.isStatic() && !end.isStatic() && !end.isNatural())
      end = maxOf(end, -1);
    start = choose(step < 0, minOf(start, size - 1), start);
    end = choose(step < 0, maxOf(end, -1), minOf(end, size));
    shape[axis] = stepsBefore(start, end, step);
    strides[axis] = {size_t(axis), start, step};
  }
  return view(node, x, shape, strides);
}

Value importSplit(Node &node) {
  Value x = node.input(0);
  int64_t axis = x.axis(node.integer("axis", 0)), count = int64_t(node.outputCount());
  require(count > 0 && node.integer("num_outputs", count) == count, "num_outputs is wrong");
  std::optional<Shape> lengths = sizeList(node, "split", 1);
  require(!lengths || lengths->size() == node.outputCount(), "it needs one length for each output");
  Values parts;
  Size size = x.shape[axis], start = 0;
  for (int64_t part = 0; part < count; ++part) {
    Size length = lengths ? (*lengths)[part] : minOf(divideUp(size, count), size - start);
    parts.push_back(sliceAxis(node, x, axis, start, length));
    start = start + length;
  }
  node.expect(equal(start, size), "its parts add up to ", start, ", not ", size);
  return node.setOutputs(parts);
}

Value importPad(Node &node) {
  Value x = node.input(0);
  Shape amounts = sizeList(node, "pads", 1).value_or(Shape{}), pads(2 * x.rank(), 0);
  Sizes axes = node.has(3) ? checkAxes(node.knownIntegers(3), x.rank()) : sequence(0, x.rank());
  require(amounts.size() == 2 * axes.size(), "it needs two amounts for each axis");
  constexpr int64_t mostPadding = 1 << 29; // With more, the sum of three sizes could wrap.
  for (const Size &amount : amounts)
    node.expect(both(-mostPadding <= amount, amount <= mostPadding), "it cannot pad by ", amount);
  for (auto [at, axis] : llvm::enumerate(axes)) {
    pads[axis] = amounts[at];
    pads[x.rank() + axis] = amounts[axes.size() + at];
  }
  std::string fill = node.has("value") ? typedLiteral(x.scalar, node.real("value", 0))
                     : node.has(2)     ? reshape(node, node.input(2), {}).text
                                       : typedLiteral(ir::Constant::zeros(x.scalar));
  std::string mode = node.choice("mode", {"constant", "reflect", "edge", "wrap"});
  if (mode == "constant")
    return pad(node, x, pads, fill);

  Loops i("i", x.shape);
  Words indices = i.names;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    Size before = pads[axis], after = pads[x.rank() + axis], cut = maxOf(-before, 0);
    Size kept = x.shape[axis] - cut + minOf(after, 0);
    Size size = i.sizes[axis] = asExtent(node, x.shape[axis] + before + after);
    indices[axis] = affine(i[axis], 1, -before);
    if (size == kept)
      continue;
    node.expect(either(0 < kept, equal(size, 0)), "only the mode 'constant' can pad an empty axis");
    // What a negative amount cuts off does not come round again, though it shows in a mirror.
    indices[axis] =
        mode == "wrap"
            ? affine(cat("onnx.wrap(", affine(i[axis], 1, -before - cut), ", ", kept, ")"), 1, cut)
            : cat("onnx.", mode, "(", indices[axis], ", ", x.shape[axis], ")");
  }
  return node.define(x.scalar, i, x.at(indices));
}

Value importCenterCropPad(Node &node) {
  Value x = node.input(0);
  Sizes axes =
      node.has("axes") ? checkAxes(node.integers("axes"), x.rank()) : sequence(0, x.rank());
  Shape sizes = extentsIn(node, node.input(1)), pads(2 * x.rank(), 0);
  require(sizes.size() == axes.size(), "it needs one size for each axis");
  for (size_t at = 0; at < axes.size(); ++at) {
    Size change = sizes[at] - x.shape[axes[at]];
    pads[axes[at]] = change / 2;
    pads[x.rank() + axes[at]] = change - change / 2;
  }
  return pad(node, x, pads, typedLiteral(ir::Constant::zeros(x.scalar)));
}

Value importDepthToSpace(Node &node) {
  Value x = requireRank(node.input(0), 4, 4);
  Size b = node.positive("blocksize"), n = x.shape[0], c = x.shape[1] / b / b, h = x.shape[2],
       w = x.shape[3];
  Value moved = node.choice("mode", {"DCR", "CRD"}) == "DCR"
                    ? transpose(node, reshape(node, x, {n, b, b, c, h, w}), {0, 3, 4, 1, 5, 2})
                    : transpose(node, reshape(node, x, {n, c, b, b, h, w}), {0, 1, 4, 2, 5, 3});
  return reshape(node, moved, {n, c, h * b, w * b});
}

Value importSpaceToDepth(Node &node) {
  Value x = requireRank(node.input(0), 4, 4);
  Size b = node.positive("blocksize"), n = x.shape[0], c = x.shape[1], h = x.shape[2] / b,
       w = x.shape[3] / b;
  Value moved = transpose(node, reshape(node, x, {n, c, h, b, w, b}), {0, 3, 5, 1, 2, 4});
  return reshape(node, moved, {n, c * b * b, h, w});
}

} // namespace

Operators shapeOperators() {
  return {
      {"Identity", [](Node &node) { return node.anyInput(0); }},
      {"Size", [](Node &node) { return valueOf(node, node.input(0).count()); }},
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
