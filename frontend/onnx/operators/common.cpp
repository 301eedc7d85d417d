#include "frontend/onnx/operators/common.h"

#include "frontend/onnx/operators/columns.h"

namespace dslc::onnx {
namespace {

/// An operand's number, and the row-major number of one of its elements.
using Source = std::pair<size_t, int64_t>;

/// A tensor of the operands' elements. `write` is not called if they are small constants.
Value rearranged(Node &node, const Values &operands, const Shape &shape,
                 llvm::function_ref<Source(int64_t)> source, llvm::function_ref<Value()> write) {
  if (canFold(operands, shape))
    return node.constant(tabulate(operands[0].scalar, sizesOf(shape), [&](int64_t at) {
      auto [operand, index] = source(at);
      return elementOf(*operands[operand].constant, index);
    }));
  if (!areShort(operands, shape) ||
      llvm::none_of(operands, [](const Value &x) { return x.constant || hasParts(x); }))
    return write();
  return withParts(node, write(), [&](int64_t at) {
    auto [operand, index] = source(at);
    return partOf(node, operands[operand], index);
  });
}

Value viewAs(Node &node, const Value &x, const Shape &shape, const std::vector<Stride> &strides,
             llvm::function_ref<Value()> write) {
  if (llvm::any_of(strides, [](const Stride &s) { return !isStatic({s.start, s.step}); }))
    return write();
  auto source = [&](int64_t flatIndex) {
    llvm::SmallVector<int64_t, 8> index(shape.size());
    for (size_t axis = shape.size(); axis-- > 0; flatIndex /= shape[axis].value())
      index[axis] = flatIndex % shape[axis].value();
    int64_t at = 0;
    for (auto [size, stride] : llvm::zip(x.shape, strides))
      at = at * size.value() + stride.start.value() + stride.step.value() * index[stride.axis];
    return Source(0, at);
  };
  return rearranged(node, {x}, shape, source, write);
}

} // namespace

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

Size plainerOf(const Size &a, const Size &b) { return b.age() < a.age() ? b : a; }

Value requireShape(Node &node, const Value &x, const Shape &shape) {
  Condition fits = Condition::of(x.shape.size() == shape.size());
  Shape plainer;
  for (auto [own, wanted] : llvm::zip(x.shape, shape)) {
    fits = both(fits, equal(own, wanted));
    plainer.push_back(plainerOf(own, wanted));
  }
  node.expect(fits, "an operand has the shape ", x.shape, ", not ", shape);
  return plainer == x.shape ? x : node.define(x.scalar, plainer, x.text, "checked");
}

Sizes checkAxes(const Sizes &axes, int64_t rank) {
  Sizes checked;
  for (int64_t axis : axes) {
    require(!llvm::is_contained(checked, checkAxis(axis, rank)), "it names axis ", axis, " twice");
    checked.push_back(checkAxis(axis, rank));
  }
  return checked;
}

Value view(Node &node, const Value &x, const Shape &shape, const std::vector<Stride> &strides) {
  return viewAs(node, x, shape, strides, [&] {
    Loops i("i", shape);
    Words indices;
    for (const Stride &stride : strides)
      indices.push_back(affine(i[stride.axis], stride.step, stride.start));
    return shape == x.shape && indices == i.names ? x : node.define(x.scalar, i, x.at(indices));
  });
}

Value sliceAxis(Node &node, const Value &x, int64_t axis, const Size &start, const Size &length) {
  node.expect(both(both(0 <= start, 0 <= length), length <= x.size(axis) - start),
              "a part of length ", length, " at ", start, " leaves axis ", axis, " of the shape ",
              x.shape);
  std::vector<Stride> strides;
  for (size_t each = 0; each < x.shape.size(); ++each)
    strides.push_back({each, int64_t(each) == axis ? start : 0});
  return view(node, x, with(x.shape, axis, length), strides);
}

Value reshape(Node &node, const Value &x, const Shape &shape) {
  if (shape == x.shape)
    return x;
  node.expect(equal(countOf(shape), x.count()), "the shape ", x.shape, " cannot become ", shape);
  if (x.constant && isStatic(shape))
    return node.constant(reshaped(*x.constant, sizesOf(shape)), node.writer.wishOf(x.text));
  auto source = [](int64_t at) { return Source(0, at); };
  return rearranged(node, {x}, shape, source, [&] {
    if (shape.empty() || x.shape.empty())
      return node.define(x.scalar, shape, filled(shape, x.at(Words(x.rank(), "0"))));
    return keepingColumns(
        node.define(x.scalar, shape, cat("reshape(", x, ", ", braces(shape), ")")), x);
  });
}

Value transpose(Node &node, const Value &x, const Sizes &order) {
  Sizes axes = checkAxes(order, x.rank());
  require(axes.size() == x.shape.size(), describe(order), " does not order ", x.rank(), " axes");
  if (axes == sequence(0, x.rank()))
    return x;
  Shape shape;
  std::vector<Stride> strides(axes.size());
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    shape.push_back(x.shape[axes[axis]]);
    strides[axes[axis]] = {axis};
  }
  return viewAs(node, x, shape, strides, [&] {
    return node.define(x.scalar, shape, cat("transpose(", x, ", ", braces(axes), ")"));
  });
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

Value expand(Node &node, const Value &given, const Shape &shape) {
  Condition fits = Condition::of(given.shape.size() <= shape.size());
  for (auto [own, wanted] : llvm::zip(llvm::reverse(given.shape), llvm::reverse(shape)))
    fits = both(fits, either(equal(own, wanted), equal(own, 1)));
  node.expect(fits, "the shape ", given.shape, " does not broadcast to ", shape);
  Value x = stretch(node, given, shape);
  if (shape == x.shape)
    return x;
  auto source = [&](int64_t at) { return Source(0, broadcastIndex(x.shape, shape, at)); };
  return rearranged(node, {x}, shape, source, [&] {
    return node.define(x.scalar, shape,
                       x.rank() == 0 ? filled(shape, x.text)
                                     : cat("broadcast_to(", x, ", ", braces(shape), ")"));
  });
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
  Condition fits = Condition::of(a.rank() == b.rank());
  Shape shape;
  for (auto [each, p, q] : llvm::zip(sequence(0, a.rank()), a.shape, b.shape)) {
    fits = each == axis ? fits : both(fits, equal(p, q));
    shape.push_back(each == axis ? p + q : plainerOf(p, q));
  }
  node.expect(fits, "the shapes ", a.shape, " and ", b.shape, " do not join on axis ", axis);
  if (a.shape[axis] == 0 || b.shape[axis] == 0)
    return a.shape[axis] == 0 ? b : a;
  auto source = [&](int64_t at) {
    int64_t first = countOf(slice(a.shape, axis)).value();
    int64_t second = countOf(slice(b.shape, axis)).value();
    int64_t row = at / (first + second), column = at % (first + second);
    return column < first ? Source(0, row * first + column)
                          : Source(1, row * second + column - first);
  };
  return rearranged(node, {a, b}, shape, source, [&] {
    Value joined = node.define(a.scalar, shape, cat("concat(", a, ", ", b, ", axis=", axis, ")"));
    return axis == 1 ? withColumnsOf(node, joined, a, b) : joined;
  });
}

std::string position(const std::string &index, const Size &size) {
  return cat("onnx.position(", index, ", ", size.text(), ")");
}

Value gather(Node &node, const Value &x, const Value &indices, int64_t axis) {
  axis = x.axis(axis);
  const Size &size = x.shape[axis];
  Shape shape = slice(x.shape, 0, axis) + indices.shape + slice(x.shape, axis + 1);
  Sizes known = indices.constant ? integersOf(*indices.constant) : Sizes{};
  if (!known.empty()) {
    auto [least, greatest] = std::ranges::minmax(known);
    for (int64_t index : {least, greatest})
      node.expect(index < 0 ? -1 - index < size : index < size, "the index ", index,
                  " is outside an axis of size ", size);
  }
  auto counted = [&](int64_t index) { return index < 0 ? size + index : index; };
  auto write = [&] {
    Loops i("i", shape);
    std::string index = indices.at(slice(i.names, axis, axis + indices.rank()));
    bool anyNegative = !indices.constant || llvm::any_of(known, [](int64_t at) { return at < 0; });
    index = known.size() == 1 ? counted(known[0]).text()
            : anyNegative     ? position(index, size)
                              : cat("int(", index, ")");
    return node.define(
        x.scalar, i,
        x.at(slice(i.names, 0, axis) + Words{index} + slice(i.names, axis + indices.rank())));
  };
  auto source = [&](int64_t at) {
    int64_t inner = countOf(slice(x.shape, axis + 1)).value(), count = int64_t(known.size());
    Size row = at / inner / count * size + counted(known[at / inner % count]);
    return Source(0, row.value() * inner + at % inner);
  };
  return indices.constant ? rearranged(node, {x}, shape, source, write) : write();
}

Value take(Node &node, const Value &x, const Value &indices, int64_t axis) {
  Loops i("i", with(x.shape, axis, indices.shape[0]));
  return node.define(x.scalar, i,
                     x.at(with(i.names, axis, cat("int(", indices.at({i[axis]}), ")"))));
}

Value pad(Node &node, const Value &x, const Shape &pads, const std::string &fill) {
  if (pads == Shape(pads.size(), 0))
    return x;
  Shape shape = x.shape;
  for (int64_t axis = 0; axis < x.rank(); ++axis)
    shape[axis] = asExtent(node, shape[axis] + pads[axis] + pads[x.rank() + axis]);
  Loops i("i", shape);
  Words indices, inside;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    indices.push_back(affine(i[axis], 1, -pads[axis]));
    if (!(pads[axis] <= 0).holds())
      inside.push_back(cat(i[axis], " >= ", pads[axis]));
    if (!(pads[x.rank() + axis] <= 0).holds())
      inside.push_back(cat(i[axis], " < ", pads[axis] + x.shape[axis]));
  }
  std::string element = x.count() == 0 ? fill
                        : inside.empty()
                            ? x.at(indices)
                            : cat(x.at(indices), " if ", join(inside, " && "), " else ", fill);
  return node.define(x.scalar, i, element, "padded");
}

Value alongAxis(Node &node, const Value &vector, int64_t axis, int64_t rank) {
  return reshape(node, vector, with(Shape(rank - checkAxis(axis, rank), 1), 0, vector.count()));
}

std::string reduceIn(Scalar scalar, const Loops &k, const std::string &operation,
                     const std::string &term) {
  if (!ir::isInteger(scalar) || operation == "min" || operation == "max")
    return k.reduce(operation, term);
  if (ir::byteSize(scalar) < 4)
    return cat(typeName(scalar), "(", reduceIn(Scalar::I32, k, operation, term), ")");
  std::string total = cat(typeName(scalar), "(", term, ")");
  for (auto [name, size] : llvm::zip(llvm::reverse(k.names), llvm::reverse(k.sizes)))
    total = cat("onnx.wrapping_", operation, "(", size.text(), ", function(int ", name,
                ") = ", total, ")");
  return total;
}

Value reduce(Node &node, const Value &x, const Sizes &axes, bool keepAxes,
             const std::string &operation,
             const std::function<std::string(const std::string &)> &term) {
  Shape shape, reduced;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    bool isReduced = llvm::is_contained(axes, axis);
    if (isReduced)
      reduced.push_back(x.shape[axis]);
    if (!isReduced || keepAxes)
      shape.push_back(isReduced ? 1 : x.shape[axis]);
  }
  if (axes.size() == 1 && !term && x.count() != 0 && !ir::isInteger(x.scalar))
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
