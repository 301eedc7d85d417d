#include "frontend/onnx/operators/common.h"

#include "ir/scalar.h"

namespace dslc::onnx {
namespace {

constexpr int64_t maxFoldedElements = 1024;

/// The row-major number, in `source`, of the element at `flatIndex` of a view.
int64_t sourceIndex(const Sizes &source, const Sizes &shape, const std::vector<Stride> &strides,
                    int64_t flatIndex) {
  llvm::SmallVector<int64_t, 8> index(shape.size() + 1);
  for (size_t axis = shape.size(); axis-- > 0; flatIndex /= shape[axis])
    index[axis] = flatIndex % shape[axis];
  int64_t at = 0;
  for (size_t axis = 0; axis < source.size(); ++axis)
    at = at * source[axis] + strides[axis].start + strides[axis].step * index[strides[axis].axis];
  return at;
}

std::vector<Stride> broadcastStrides(const Sizes &source, const Sizes &shape) {
  std::vector<Stride> strides;
  for (size_t axis = 0; axis < source.size(); ++axis)
    strides.push_back({shape.size() - source.size() + axis, 0, source[axis] != 1});
  return strides;
}

} // namespace

bool canFold(const Values &operands, const Sizes &shape) {
  return countOf(shape) <= maxFoldedElements &&
         llvm::all_of(operands, [](const Value &operand) { return operand.constant.has_value(); });
}

Sizes broadcastShapes(const Values &values) {
  Sizes shape;
  for (const Value &value : values)
    shape = broadcast(shape, value.shape);
  return shape;
}

ir::Constant broadcastElement(const Value &value, const Sizes &shape, int64_t flatIndex) {
  return elementOf(*value.constant, sourceIndex(value.shape, shape,
                                                broadcastStrides(value.shape, shape), flatIndex));
}

void requireSameType(const Values &values) {
  for (const Value &value : values)
    require(value.scalar == values[0].scalar, "it mixes ", typeName(values[0].scalar), " and ",
            typeName(value.scalar));
}

Value requireFloating(Value value) {
  require(ir::isFloat(value.scalar), "it does not take ", typeName(value.scalar));
  return value;
}

Value requireRank(Value value, int64_t least, int64_t most) {
  require(value.rank() >= least && value.rank() <= most, "an operand of shape ",
          describe(value.shape), value.rank() < least ? " has too few axes" : " has too many axes");
  return value;
}

Value requireShape(Value value, const Sizes &shape) {
  require(value.shape == shape, "an operand has the shape ", describe(value.shape), ", not ",
          describe(shape));
  return value;
}

Sizes checkAxes(const Sizes &axes, int64_t rank) {
  Sizes checked;
  for (int64_t axis : axes) {
    require(!llvm::is_contained(checked, checkAxis(axis, rank)), "it names axis ", axis, " twice");
    checked.push_back(checkAxis(axis, rank));
  }
  return checked;
}

Value view(Node &node, const Value &x, const Sizes &shape, const std::vector<Stride> &strides) {
  if (canFold({x}, shape))
    return node.constant(tabulate(x.scalar, shape, [&](int64_t at) {
      return elementOf(*x.constant, sourceIndex(x.shape, shape, strides, at));
    }));
  Loops i("i", shape);
  Words indices;
  for (const Stride &stride : strides)
    indices.push_back(stride.step == 0 ? cat(stride.start)
                                       : affine(i[stride.axis], stride.step, stride.start));
  return shape == x.shape && indices == i.names ? x : node.define(x.scalar, i, x.at(indices));
}

Value sliceAxis(Node &node, const Value &x, int64_t axis, int64_t start, int64_t length) {
  require(start >= 0 && length >= 0 && length <= x.size(axis) - start, "a part of length ", length,
          " at ", start, " leaves axis ", axis, " of the shape ", describe(x.shape));
  std::vector<Stride> strides;
  for (size_t each = 0; each < x.shape.size(); ++each)
    strides.push_back({each, int64_t(each) == axis ? start : 0});
  return view(node, x, with(x.shape, axis, length), strides);
}

Value reshape(Node &node, const Value &x, const Sizes &shape) {
  require(countOf(shape) == x.count(), "the shape ", describe(x.shape), " cannot become ",
          describe(shape));
  if (shape == x.shape)
    return x;
  if (x.constant)
    return node.constant(reshaped(*x.constant, shape), node.writer.wishOf(x.text));
  if (shape.empty() || x.shape.empty())
    return node.define(x.scalar, shape, filled(shape, x.at(Words(x.rank(), "0"))));
  return node.define(x.scalar, shape, cat("reshape(", x, ", ", braces(shape), ")"));
}

Value transpose(Node &node, const Value &x, const Sizes &order) {
  Sizes axes = checkAxes(order, x.rank()), shape;
  require(axes.size() == x.shape.size(), describe(order), " does not order ", x.rank(), " axes");
  if (axes == sequence(0, x.rank()))
    return x;
  std::vector<Stride> strides(axes.size());
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    shape.push_back(x.shape[axes[axis]]);
    strides[axes[axis]] = {axis};
  }
  if (canFold({x}, shape))
    return view(node, x, shape, strides);
  return node.define(x.scalar, shape, cat("transpose(", x, ", ", braces(axes), ")"));
}

Value moveAxis(Node &node, const Value &x, int64_t from, int64_t to) {
  return transpose(
      node, x, inserted(without(sequence(0, x.rank()), x.axis(from)), x.axis(to), x.axis(from)));
}

Value reverse(Node &node, const Value &x, int64_t axis) {
  Loops i("i", x.shape);
  std::string fromEnd = affine(i[axis], -1, x.shape[axis] - 1);
  return node.define(x.scalar, i, x.at(with(i.names, axis, fromEnd)), "reversed");
}

Value expand(Node &node, const Value &x, const Sizes &shape) {
  require(broadcast(x.shape, shape) == shape, "the shape ", describe(x.shape),
          " does not broadcast to ", describe(shape));
  if (shape == x.shape || canFold({x}, shape))
    return view(node, x, shape, broadcastStrides(x.shape, shape));
  return node.define(x.scalar, shape,
                     x.rank() == 0 ? filled(shape, x.text)
                                   : cat("broadcast_to(", x, ", ", braces(shape), ")"));
}

Value concatenate(Node &node, const Values &parts, int64_t axis) {
  require(!parts.empty(), "it has nothing to join");
  requireSameType(parts);
  axis = parts[0].axis(axis);
  // Halving keeps the work at n log n for any number of parts.
  if (parts.size() == 1)
    return parts[0];
  Value a = concatenate(node, slice(parts, 0, parts.size() / 2), axis);
  Value b = concatenate(node, slice(parts, parts.size() / 2), axis);
  require(a.rank() == b.rank() && without(a.shape, axis) == without(b.shape, axis), "the shapes ",
          describe(a.shape), " and ", describe(b.shape), " do not join on axis ", axis);
  if (a.shape[axis] == 0 || b.shape[axis] == 0)
    return a.shape[axis] == 0 ? b : a;
  Sizes shape = with(a.shape, axis, a.shape[axis] + b.shape[axis]);
  if (!canFold({a, b}, shape))
    return node.define(a.scalar, shape, cat("concat(", a, ", ", b, ", axis=", axis, ")"));
  int64_t first = countOf(slice(a.shape, axis)), second = countOf(slice(b.shape, axis));
  return node.constant(tabulate(a.scalar, shape, [&](int64_t at) {
    int64_t row = at / (first + second), column = at % (first + second);
    return column < first ? a.constant->at(row * first + column)
                          : b.constant->at(row * second + column - first);
  }));
}

std::string position(const std::string &index, int64_t size) {
  return cat("onnx.position(", index, ", ", size, ")");
}

Value gather(Node &node, const Value &x, const Value &indices, int64_t axis) {
  axis = x.axis(axis);
  int64_t size = x.shape[axis];
  Sizes shape = slice(x.shape, 0, axis) + indices.shape + slice(x.shape, axis + 1);
  Sizes known = indices.constant ? integersOf(*indices.constant) : Sizes{};
  bool anyNegative = !indices.constant;
  for (int64_t &index : known) {
    require(index >= -size && index < size, "the index ", index, " is outside an axis of size ",
            size);
    anyNegative |= index < 0;
    index += index < 0 ? size : 0;
  }
  if (canFold({x, indices}, shape)) {
    int64_t inner = countOf(slice(x.shape, axis + 1)), count = indices.count();
    return node.constant(tabulate(x.scalar, shape, [&](int64_t at) {
      return x.constant->at((at / inner / count * size + known[at / inner % count]) * inner +
                            at % inner);
    }));
  }
  Loops i("i", shape);
  std::string index = indices.at(slice(i.names, axis, axis + indices.rank()));
  index = known.size() == 1 ? cat(known[0])
          : anyNegative     ? position(index, size)
                            : cat("int(", index, ")");
  return node.define(
      x.scalar, i,
      x.at(slice(i.names, 0, axis) + Words{index} + slice(i.names, axis + indices.rank())));
}

Value pad(Node &node, const Value &x, const Sizes &pads, const std::string &fill) {
  if (llvm::all_of(pads, [](int64_t amount) { return amount == 0; }))
    return x;
  Sizes shape = x.shape;
  for (int64_t axis = 0; axis < x.rank(); ++axis)
    shape[axis] += pads[axis] + pads[x.rank() + axis];
  Loops i("i", shape);
  Words indices, inside;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    indices.push_back(affine(i[axis], 1, -pads[axis]));
    if (pads[axis] > 0)
      inside.push_back(cat(i[axis], " >= ", pads[axis]));
    if (pads[x.rank() + axis] > 0)
      inside.push_back(cat(i[axis], " < ", pads[axis] + x.shape[axis]));
  }
  std::string element = x.count() == 0 ? fill
                        : inside.empty()
                            ? x.at(indices)
                            : cat(x.at(indices), " if ", join(inside, " && "), " else ", fill);
  return node.define(x.scalar, i, element, "padded");
}

Value convert(Node &node, const Value &x, Scalar to) {
  if (x.scalar == to)
    return x;
  require(x.scalar != Scalar::Str && to != Scalar::Str,
          "strings do not convert to or from numbers");
  if (canFold({x}, x.shape))
    return node.constant(tabulate(to, x.shape, [&](int64_t at) {
      return ir::evaluateScalar(ir::Opcode::Convert, to, {elementOf(*x.constant, at)});
    }));
  return node.define(to, x.shape,
                     to == Scalar::Bool ? cat(x, " != 0") : cat(typeName(to), "(", x, ")"));
}

Value alongAxis(Node &node, const Value &vector, int64_t axis, int64_t rank) {
  return reshape(node, vector, with(Sizes(rank - checkAxis(axis, rank), 1), 0, vector.count()));
}

Value lift(Node &node, const Values &operands, const std::string &expression,
           std::string_view wish) {
  requireSameType(operands);
  return node.define(operands[0].scalar, broadcastShapes(operands), expression, wish);
}

std::string reduceIn(Scalar scalar, const Loops &k, const std::string &operation,
                     const std::string &term) {
  if (!ir::isInteger(scalar) || operation == "min" || operation == "max")
    return k.reduce(operation, term);
  if (ir::byteSize(scalar) < 4)
    return cat(typeName(scalar), "(", reduceIn(Scalar::I32, k, operation, term), ")");
  return k.reduce(operation, cat(typeName(scalar), "(", term, ")"));
}

Value reduce(Node &node, const Value &x, const Sizes &axes, bool keepAxes,
             const std::string &operation,
             const std::function<std::string(const std::string &)> &term) {
  Sizes shape, reduced;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    bool isReduced = llvm::is_contained(axes, axis);
    if (isReduced)
      reduced.push_back(x.shape[axis]);
    if (!isReduced || keepAxes)
      shape.push_back(isReduced ? 1 : x.shape[axis]);
  }
  if (axes.size() == 1 && !term && x.count() > 0 && !ir::isInteger(x.scalar))
    return node.define(
        x.scalar, shape,
        cat(operation, "(", x, ", axis=", axes[0], keepAxes ? ", keepdims=true)" : ")"), operation);
  Loops i("i", shape), k("k", reduced);
  Words indices;
  for (size_t axis = 0, outer = 0, inner = 0; axis < x.shape.size(); ++axis) {
    bool isReduced = llvm::is_contained(axes, int64_t(axis));
    indices.push_back(isReduced ? k[inner++] : i[outer]);
    outer += !isReduced || keepAxes;
  }
  return node.define(x.scalar, i,
                     reduceIn(x.scalar, k, operation, term ? term(x.at(indices)) : x.at(indices)),
                     operation);
}

} // namespace dslc::onnx
