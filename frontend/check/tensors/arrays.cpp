// Makes tensors and sequences, tests what they may hold, and reads their elements.
#include "frontend/check/operations.h"
#include "frontend/check/tensors/norms.h"

namespace dslc::checker {

namespace {

/// The scalar at `index` of the part that `which` names.
ir::Value *pick(Emitter &b, ir::ValueRange parts, int64_t first, ir::Value *which,
                ir::ValueRange index) {
  if (parts.size() == 1)
    return b.extract(parts[0], index);
  int64_t half = std::ssize(parts) / 2;
  return b.ifElse(
      b.lt(which, b.i32(first + half)),
      [&] { return ir::Values{pick(b, parts.take_front(half), first, which, index)}; },
      [&] { return ir::Values{pick(b, parts.drop_front(half), first + half, which, index)}; })[0];
}

ir::Value *stackArrays(Context &c, ir::ValueRange parts) {
  if (llvm::all_of(parts, [&](auto *part) { return part->type == parts[0]->type; }) &&
      parts[0]->type.isStatic())
    return c.b.array(parts);
  ir::Values extents = c.b.extents(parts[0]);
  for (ir::Value *part : parts.drop_front()) {
    Agreement agreement(c);
    ir::Values own = c.b.extents(part);
    for (auto [extent, other] : llvm::zip(extents, own))
      agreement.require(extent, other);
    agreement.check([&](Message &message) {
      message << "the elements differ in shape: one has " << own << ", but the first " << extents;
    });
  }
  return c.b.map(ir::join({c.b.i32(std::ssize(parts)), extents}), [&](ir::ValueRange index) {
    return ir::Values{pick(c.b, parts, 0, index[0], index.drop_front())};
  })[0];
}

/// Whether the size is computed from one of the counters by arithmetic alone.
bool followsCounters(const ir::Value *size, ir::ValueRange counters, int depth = 8) {
  if (!size->op || !size->op->is(ir::Elementwise) || depth == 0)
    return llvm::is_contained(counters, size);
  return llvm::any_of(size->op->operands,
                      [&](auto *operand) { return followsCounters(operand, counters, depth - 1); });
}

} // namespace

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
    result.leaves.push_back(parts.empty() ? c.b.zeros(type) : stackArrays(c, leaves));
  }
  return kind == Kind::Tensor ? Value::of(result.leaf()) : result;
}

Value mapElements(Context &c, ir::ValueRange extents, ElementAt element,
                  ir::Attributes attributes) {
  bool isEmpty = llvm::any_of(extents, [](ir::Value *extent) { return extent->integer() == 0; });
  llvm::SaveAndRestore dead(c.frame->setting.isDead, c.isDead() || isEmpty);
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
        if (c.derivativeOrder() > 0 && (square = smoothSquareOf(c, result.leaf())))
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
  if (result.is(Kind::Tensor) && !leaves.empty())
    result.type.shape = leaves[0]->type.element(stacks ? std::ssize(extents) : 0).shape;
  return {.type = result.type, .leaves = leaves, .wide = wide};
}

Value tabulate(Context &c, ir::ValueRange extents, SourceRange range, ElementAt element) {
  if (!checkShape(c, shapeOf(extents), range))
    return {};
  Value result = mapElements(c, extents, [&](ir::ValueRange index) {
    Value part = element(index);
    auto varies = [&](const ir::Value *extent) { return followsCounters(extent, index); };
    if (part.is(Kind::Tensor) && !isStatic(part.type.shape) &&
        llvm::any_of(c.b.extents(part.leaf()), varies))
      return c.fail(range, "the elements of a tensor must all have one shape, but here it depends "
                           "on their index");
    return part;
  });
  if (!result || result.is(Kind::Void))
    return result;
  // Tuples of tensors give a tuple of tensors.
  llvm::MutableArrayRef<Type> tensors = result.type;
  if (result.is(Kind::Tuple))
    tensors = result.type.parts;
  if (!llvm::all_of(tensors, [](const Type &type) { return type.is(Kind::Tensor); }))
    return c.fail(range, "a tensor cannot hold " + c.text(result));
  for (auto [type, leaf] : llvm::zip(tensors, result.leaves)) {
    type = Value::of(leaf).type;
    if (!checkShape(c, type.shape, range))
      return {};
  }
  return result;
}

Value elementOf(Context &c, const Value &whole, ir::Value *index) {
  if (whole.is(Kind::Tensor))
    return Value::of(c.b.extract(whole.leaf(), {index}));
  Value element{whole.type.element()};
  for (ir::Value *leaf : whole.leaves)
    element.leaves.push_back(c.b.extract(leaf, {index}));
  return element.is(Kind::Tensor) ? Value::of(element.leaf()) : element;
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

ir::Value *appendRows(Context &c, ir::Value *first, ir::Value *second) {
  Emitter &b = c.b;
  if (first->type.element().isStatic() && first->type.element() == second->type.element())
    return b.append(first, second);
  ir::Values before = b.extents(first), after = b.extents(second);
  Agreement agreement(c);
  ir::Type type = first->type;
  for (int axis = 1; axis < type.rank(); ++axis) {
    agreement.require(before[axis], after[axis]);
    if (type.shape[axis] != second->type.shape[axis])
      type.shape[axis] = ir::dynamicExtent;
  }
  ir::Value *isFirstEmpty = b.eq(before[0], b.i32(0));
  agreement.unless(b.either(isFirstEmpty, b.eq(after[0], b.i32(0))));
  agreement.check([&](Message &message) {
    message << "the elements of a sequence must all have one shape, but these have "
            << ir::ValueRange(before).drop_front() << " and " << ir::ValueRange(after).drop_front();
  });
  first = b.cast(first, type);
  type.shape[0] = second->type.shape[0];
  for (int axis = 1; axis < type.rank(); ++axis)
    after[axis] = b.select(isFirstEmpty, after[axis], before[axis]);
  return b.append(first, b.reshape(second, type.shape, ir::onDynamicAxes(type, after)));
}

Value stretched(Context &c, ir::Value *array, ir::ValueRange extents, SourceRange range) {
  return tabulate(c, extents, range, [&](ir::ValueRange index) {
    return Value::of(c.b.extract(array, broadcastIndex(c, array->type.shape, index)));
  });
}

Value permuteAxes(Context &c, const Value &tensor, llvm::ArrayRef<int64_t> order) {
  if (llvm::is_sorted(order))
    return settled(tensor);
  ir::Values extents;
  for (int64_t axis : order)
    extents.push_back(c.b.extent(tensor.leaf(), static_cast<int>(axis)));
  return tabulate(c, extents, tensor.range, [&](ir::ValueRange index) {
    ir::Values source(index.size());
    for (auto [axis, position] : llvm::zip(order, index))
      source[axis] = position;
    return Value::of(c.b.extract(tensor.leaf(), source));
  });
}

} // namespace dslc::checker
