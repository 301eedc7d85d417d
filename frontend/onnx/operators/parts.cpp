#include "frontend/onnx/operators/parts.h"

namespace dslc::onnx {
namespace {

constexpr int64_t maxFoldedElements = 1024;
/// Enough for two amounts of padding on each axis.
constexpr int64_t maxFollowedElements = 32;
constexpr int64_t maxSizesInList = 10'000;

bool hasAtMost(const Shape &shape, int64_t count) {
  return isStatic(shape) && countOf(shape).value() <= count;
}

} // namespace

bool canFold(const Values &operands, const Shape &shape) {
  return hasAtMost(shape, maxFoldedElements) &&
         llvm::all_of(operands, [](const Value &operand) { return operand.constant.has_value(); });
}

bool areShort(const Values &operands, const Shape &shape) {
  return hasAtMost(shape, maxFollowedElements) && llvm::all_of(operands, [](const Value &x) {
           return hasAtMost(x.shape, maxFollowedElements);
         });
}

Value partOf(Node &node, const Value &x, int64_t flatIndex) {
  if (x.rank() == 0 || x.parts)
    return x.parts ? (*x.parts)[flatIndex] : x;
  if (x.constant)
    return node.constant(x.constant->at(flatIndex));
  Words indices(x.rank());
  for (size_t axis = x.rank(); axis-- > 0; flatIndex /= x.shape[axis].value())
    indices[axis] = cat(flatIndex % x.shape[axis].value());
  Value part = node.define(x.scalar, Shape{}, x.at(indices), "element");
  part.inputs = x.inputs;
  return part;
}

Value withParts(Node &node, Value whole, llvm::function_ref<Value(int64_t)> part) {
  if (whole.rank() == 0)
    return part(0);
  Values parts;
  for (int64_t at = 0, count = whole.count().value(); at < count; ++at)
    parts.push_back(part(at));
  if (canFold(parts, whole.shape))
    return node.constant(tabulate(whole.scalar, sizesOf(whole.shape),
                                  [&](int64_t at) { return *parts[at].constant; }));
  if (llvm::any_of(parts, [](const Value &each) { return each.constant || each.asSize; }))
    whole.parts = std::make_shared<const Values>(std::move(parts));
  return whole;
}

Value valueOf(Node &node, const Size &size) {
  if (size.isStatic())
    return node.constant(ir::Constant::integer(Scalar::I64, size.value()));
  Value value = node.define(Scalar::I64, Shape{}, cat("int64(", size.text(), ")"), "extent");
  value.asSize = size;
  return value;
}

std::optional<Size> knownSize(const Value &x) {
  if (x.rank() == 0 && x.constant && ir::isInteger(x.scalar))
    return x.constant->asInteger();
  return x.asSize;
}

Shape sizesIn(Node &node, const Value &x) {
  if (x.constant)
    return shapeOf(integersOf(*x.constant));
  require(ir::isInteger(x.scalar), "it has ", typeName(x.scalar), " where it needs integers");
  require(isStatic(x.shape), "the number of axes must be known while compiling");
  require(hasAtMost(x.shape, maxSizesInList), "it has too many sizes");
  Shape sizes;
  for (int64_t at = 0, count = x.count().value(); at < count; ++at) {
    Value part = x.parts || x.rank() != 1 ? partOf(node, x, at) : Value{.text = x.at({cat(at)})};
    std::optional<Size> size = knownSize(part);
    if (!size)
      node.preferKnown(x);
    sizes.push_back(size ? *size : node.writer.size(cat("onnx.as_size(", part, ")"), false));
  }
  return sizes;
}

Size sizeIn(Node &node, const Value &x) {
  node.expect(equal(x.count(), 1), "it needs one integer, but has the shape ", x.shape);
  if (isStatic(x.shape))
    return sizesIn(node, x)[0];
  return sizeIn(node, node.define(x.scalar, Shape{}, x.at(Words(x.rank(), "0"))));
}

std::optional<Shape> sizeList(Node &node, std::string_view attribute, size_t input) {
  if (node.has(attribute))
    return shapeOf(node.integers(attribute));
  return node.has(input) ? std::optional(sizesIn(node, node.input(input))) : std::nullopt;
}

Size asExtent(Node &node, const Size &size) {
  node.expect(0 <= size, "the size ", size, " is negative");
  return size.natural();
}

Shape extentsIn(Node &node, const Value &x) {
  Shape shape = sizesIn(node, x);
  for (Size &size : shape)
    size = asExtent(node, size);
  checkShape(shape);
  return shape;
}

} // namespace dslc::onnx
