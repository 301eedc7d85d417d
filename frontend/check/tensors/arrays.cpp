// Makes tensors and sequences, tests what they may hold, and reads their elements.
#include "frontend/check/operations.h"
#include "frontend/check/tensors/norms.h"

namespace dslc::checker {

bool checkShape(Context &c, llvm::ArrayRef<int64_t> shape, SourceRange range) {
  constexpr int64_t maxElements = int64_t(1) << 56;
  if (shape.size() > maxRank) {
    c.error(range, "a tensor has at most " + std::to_string(maxRank) + " axes");
    return false;
  }
  for (int64_t extent : shape)
    if (extent < 0 || extent > INT32_MAX) {
      c.error(range,
              "a size must be from 0 to 2147483647, but this one is " + std::to_string(extent));
      return false;
    }
  if (countOf(shape) > maxElements) {
    c.error(range, "a tensor of shape " + shapeText(shape) + " is too large for any memory");
    return false;
  }
  return true;
}

bool checkElementType(Context &c, const Type &element, SourceRange range) {
  if (element.is(Kind::Error))
    return false;
  if (element.holdsDynamicSequence())
    c.error(range, "a sequence cannot hold " + c.text(element) +
                       ", since its elements must all have one size");
  else if (!element.hasFixedSize() || element.holds(Kind::Tuple))
    c.error(range, "a sequence cannot hold " + c.text(element));
  else if (llvm::any_of(c.aliases.leavesOf(element),
                        [](auto &leaf) { return leaf.rank() >= maxRank; }))
    c.error(range, "a value has at most " + std::to_string(maxRank) + " axes");
  else
    return true;
  return false;
}

bool checkSampleType(Context &c, const Type &sample, SourceRange range) {
  bool isValid = sample.is(Kind::Tensor) && sample.scalar != Scalar::Str;
  if (!isValid && !sample.is(Kind::Error))
    c.error(range, "an image cannot hold " + c.text(sample));
  return isValid;
}

Value stack(Context &c, Kind kind, const Type &element, Arguments parts) {
  Value result{Type::sequence(element, static_cast<int64_t>(parts.size()))};
  for (auto [number, type] : llvm::enumerate(c.aliases.leavesOf(result.type))) {
    ir::Values leaves;
    for (const Value &part : parts)
      leaves.push_back(part.leaves[number]);
    result.leaves.push_back(parts.empty() ? c.b.zeros(type) : c.b.array(leaves));
  }
  return kind == Kind::Tensor ? Value::of(result.leaf()) : result;
}

Value mapElements(Context &c, ir::ValueRange extents, ElementAt element,
                  ir::Attributes attributes) {
  bool isEmpty = llvm::any_of(extents, [](ir::Value *extent) { return extent->integer() == 0; });
  llvm::SaveAndRestore dead(c.isDead, c.isDead || isEmpty);
  llvm::SaveAndRestore branches(c.frame->branches, c.frame->branches + 1);
  Value result;
  bool stacks = attributes.combine.empty();
  // What else is known of the elements is stacked beside them, and is dead code unless it is used.
  std::optional<Square> square;
  ir::Value *wider = nullptr;
  ir::Values leaves = c.b.map(
      extents,
      [&](ir::ValueRange index) {
        result = element(index);
        ir::Values yields = result.leaves;
        if (!stacks || !result.is(Kind::Tensor) || yields.size() != 1)
          return yields;
        if (c.derivativeOrder > 0 && (square = smoothSquareOf(c, result.leaf())))
          yields.push_back(square->value);
        if (result.type.isFloatTensor() && (wider = result.wider()))
          yields.push_back(wider);
        return yields;
      },
      std::move(attributes));
  Wider wide;
  if (wider)
    wide = {leaves[0], leaves.pop_back_val()};
  if (square) {
    square->value = leaves.pop_back_val();
    c.squares[leaves[0]] = *square;
  }
  return {.type = result.type, .leaves = leaves, .wide = wide};
}

Value tabulate(Context &c, llvm::ArrayRef<int64_t> shape, SourceRange range, ElementAt element) {
  if (!checkShape(c, shape, range))
    return {};
  Value result = mapElements(c, c.b.integers(shape), element);
  if (!result || result.is(Kind::Void))
    return result;
  if (!result.is(Kind::Tensor))
    return c.fail(range, "a tensor cannot hold " + c.text(result));
  result.type = Value::of(result.leaf()).type;
  return checkShape(c, result.type.shape, range) ? result : Value();
}

Value elementOf(Context &c, const Value &whole, ir::Value *index) {
  if (whole.is(Kind::Tensor))
    return Value::of(c.b.extract(whole.leaf(), {index}));
  Value element{whole.type.element()};
  for (ir::Value *leaf : whole.leaves)
    element.leaves.push_back(c.b.extract(leaf, {index}));
  return element;
}

Value indexSequence(Context &c, ir::ValueRange indices) {
  std::vector<Value> parts;
  for (ir::Value *index : indices)
    parts.push_back(c.asInt(index));
  return stack(c, Kind::Sequence, c.intType(), parts);
}

ir::Value *widenedIndex(Context &c, ir::Value *index) {
  return c.b.convert(index, coercesTo(index->type.scalar, Scalar::I32) ? Scalar::I32 : Scalar::I64);
}

ir::Value *lengthOf(Context &c, const Value &whole) {
  if (whole.leaves.empty())
    return c.b.i32(std::max<int64_t>(whole.type.length, 0));
  return c.b.extent(whole.leaf(), 0);
}

Value permuteAxes(Context &c, const Value &tensor, llvm::ArrayRef<int64_t> order) {
  if (llvm::is_sorted(order))
    return settled(tensor);
  ir::Shape shape;
  for (int64_t axis : order)
    shape.push_back(tensor.type.shape[axis]);
  return tabulate(c, shape, tensor.range, [&](ir::ValueRange index) {
    ir::Values source(index.size());
    for (auto [axis, position] : llvm::zip(order, index))
      source[axis] = position;
    return Value::of(c.b.extract(tensor.leaf(), source));
  });
}

} // namespace dslc::checker
