#include "ir/index/sizes.h"

#include "ir/analysis.h"
#include "ir/index/extents.h"
#include "ir/ops/transposes.h"

#include <llvm/ADT/Sequence.h>

namespace dslc::ir {

bool Size::isDefinedWithin(const Block &block) const {
  return source && ir::isDefinedWithin(source, block);
}

Value *Size::build(Builder &builder) const {
  if (!source)
    return builder.i32(number);
  return source->type.isArray() ? builder.extent(source, static_cast<int>(number)) : source;
}

Size Sizes::trace(Size size) {
  Size start = size;
  while (size.source) {
    if (auto found = known_.find({size.source, size.number}); found != known_.end()) {
      size = found->second;
      break;
    }
    Size earlier = stepBack(size);
    if (earlier == size)
      break;
    size = earlier;
  }
  if (known_.try_emplace({start.source, start.number}, size).second)
    foundAxes_.emplace_back(start.source, start.number);
  return size;
}

/// Gives the size itself if nothing earlier is known to equal it.
Size Sizes::stepBack(Size size) {
  const Value *value = size.source;
  const Op *op = value->op;
  if (!value->type.isArray()) {
    if (auto known = value->integer())
      return {nullptr, *known};
    return value->definedBy(Opcode::Extent) ? Size{op->operands[0], op->attributes.axis} : size;
  }
  int axis = static_cast<int>(size.number);
  if (value->type.shape[axis] != dynamicExtent)
    return {nullptr, value->type.shape[axis]};
  if (Value *given = givenExtent(value, axis))
    return {given, 0};
  if (!op || !op->regions.empty())
    return stepOutOfRegion(size);
  switch (op->opcode) {
  case Opcode::Undefined: return {nullptr, 0};
  case Opcode::Update:
  case Opcode::Sort:
  case Opcode::Untouched:
  case Opcode::StopGradient: return {op->operands[0], axis};
  case Opcode::Extract: return {op->operands[0], axis + std::ssize(op->operands) - 1};
  case Opcode::Append: {
    Size first = of(op->operands[0], axis);
    if (axis > 0)
      return first == of(op->operands[1], axis) ? first : size;
    Size second = first.source ? first : of(op->operands[1], 0);
    bool isKnown = !second.source && first.number + second.number <= INT32_MAX;
    return isKnown ? Size{nullptr, first.number + second.number} : size;
  }
  default: return size;
  }
}

/// For an argument of a region, or a result of an operation that has one.
Size Sizes::stepOutOfRegion(Size size) {
  const Value *array = size.source;
  const Op *op = array->op ? array->op : array->argumentOf->parent;
  if (!op)
    return size;
  int axis = static_cast<int>(size.number);
  size_t position = array->position;
  auto ofYield = [&](size_t number, int region = 0) {
    Size inner = of(op->region(region).yields[number], axis);
    return inner.isDefinedWithin(op->region(region)) ? size : inner;
  };
  size_t inputs = op->region().arguments.size(), outputs = op->region().yields.size();
  switch (op->opcode) {
  case Opcode::If: {
    Size first = ofYield(position);
    return first == ofYield(position, 1) ? first : size;
  }
  case Opcode::For:
  case Opcode::Loop:
    position -= !array->op && op->opcode == Opcode::For;
    return isKept(*op, position, axis) ? Size{op->operands[1 + position], axis} : size;
  case Opcode::Accumulate:
    return position < inputs ? Size{op->operands[position], axis} : ofYield(position - inputs);
  case Opcode::Jvp:
  case Opcode::Vjp:
  case Opcode::WithDerivative:
    if (!array->op && isTranspose(*array->argumentOf))
      return ofYield(0);
    if (!array->op)
      return {op->operands[position % inputs], axis};
    if (op->opcode == Opcode::Vjp && position >= outputs)
      return {op->operands[position - outputs], axis};
    return ofYield(position % outputs);
  default: return size;
  }
}

/// Supposes that the loop keeps every extent, and gives up those for which a turn then does not.
void Sizes::analyse(const Op &loop) {
  if (!analysed_.insert(&loop).second)
    return;
  foundLoops_.push_back(&loop);
  size_t axes = foundAxes_.size(), loops = foundLoops_.size();
  LoopView view(loop);
  for (bool isSettled = false; !std::exchange(isSettled, true);) {
    for (auto [initial, carried, next] : llvm::zip(view.initial, view.carried, view.next))
      for (int axis = 0; axis < carried->type.rank(); ++axis)
        if (carried->type.shape[axis] == dynamicExtent && !changing_.contains({carried, axis}) &&
            !agree(of(next, axis), of(initial, axis), loop)) {
          changing_.insert({carried, axis});
          isSettled = false;
        }
    for (; !isSettled && foundAxes_.size() > axes; foundAxes_.pop_back())
      known_.erase(foundAxes_.back());
    for (; !isSettled && foundLoops_.size() > loops; foundLoops_.pop_back())
      analysed_.erase(foundLoops_.back());
  }
}

bool Sizes::isKept(const Op &loop, size_t slot, int axis) {
  analyse(loop);
  return !changing_.contains({LoopView(loop).carried[slot], axis});
}

bool Sizes::areKept(const Op &loop, size_t slot) {
  return llvm::all_of(llvm::seq(loop.results[slot]->type.rank()),
                      [&](int axis) { return isKept(loop, slot, axis); });
}

bool Sizes::areEqual(Value *array, Value *other) {
  return array->type.rank() == other->type.rank() &&
         llvm::all_of(llvm::seq(array->type.rank()),
                      [&](int axis) { return of(array, axis) == of(other, axis); });
}

void addEqualities(const Value *test, std::vector<const Op *> &equalities) {
  if (const Op *both = test->definedBy(Opcode::And))
    for (const Value *part : both->operands)
      addEqualities(part, equalities);
  else if (test->definedBy(Opcode::Eq) && test->op->operands[0]->type == Scalar::I32)
    equalities.push_back(test->op);
}

llvm::ArrayRef<const Op *> Sizes::comparisonsBefore(const Op &op) {
  auto [entry, isNew] = comparisons_.try_emplace(op.parent);
  std::vector<const Op *> &all = entry->second;
  if (isNew)
    for (const auto &each : op.parent->ops) {
      if (!all.empty())
        comparedBefore_[each.get()] = all.size();
      if (each->opcode == Opcode::Check)
        addEqualities(each->operands[0], all);
    }
  return llvm::ArrayRef(all).take_front(comparedBefore_.lookup(&op));
}

bool Sizes::agree(Size a, Size b, const Op &place) {
  if (a == b)
    return true;
  std::vector<const Op *> comparisons;
  for (const Op *op = &place; op && op->parent; op = op->parent->parent)
    llvm::append_range(comparisons, comparisonsBefore(*op));
  llvm::SmallVector<Size> equal{a};
  for (size_t next = 0; next < equal.size(); ++next)
    for (const Op *comparison : comparisons)
      for (int side : {0, 1})
        if (of(comparison->operands[side]) == equal[next])
          if (Size other = of(comparison->operands[1 - side]); !llvm::is_contained(equal, other))
            equal.push_back(other);
  return llvm::is_contained(equal, b);
}

bool Sizes::haveOneCount(Value *array, Value *other) {
  auto factorsOf = [&](Value *whole) {
    Type constants;
    llvm::SmallVector<Size> pending, unknown;
    for (int axis = 0; axis < whole->type.rank(); ++axis)
      pending.push_back(of(whole, axis));
    while (!pending.empty()) {
      Size size = pending.pop_back_val();
      const Op *product = size.source ? size.source->definedBy(Opcode::Mul) : nullptr;
      if (product && product->has(NoWrap))
        pending.append({of(product->operands[0]), of(product->operands[1])});
      else if (size.source)
        unknown.push_back(size);
      else
        constants.shape.push_back(size.number);
    }
    return std::pair(constants.count(), unknown);
  };
  auto a = factorsOf(array), b = factorsOf(other);
  return a.first == b.first && std::ranges::is_permutation(a.second, b.second);
}

// It does not ask about the result, since the operation may be one that is about to be dropped.
Size Sizes::given(const Op &reshape, int axis) {
  int64_t extent = reshape.result()->type.shape[axis];
  return extent == dynamicExtent ? of(givenExtent(reshape.result(), axis)) : Size{nullptr, extent};
}

bool Sizes::keepsIndices(const Op &reshape) {
  Value *from = reshape.operands[0];
  auto isInDoubt = [&](int axis) { return of(from, axis) != given(reshape, axis); };
  // With as many scalars, a last extent that is in doubt must be equal too.
  return reshape.has(Cast) || (from->type.rank() == reshape.result()->type.rank() &&
                               llvm::count_if(llvm::seq(from->type.rank()), isInDoubt) <= 1);
}

bool Sizes::isCast(const Op &reshape) {
  if (reshape.has(Cast) || !keepsIndices(reshape))
    return reshape.has(Cast);
  bool isInDoubt = false, mayBeEmpty = false;
  for (int axis = 0; axis < reshape.result()->type.rank(); ++axis) {
    Size size = given(reshape, axis);
    if (size != of(reshape.operands[0], axis))
      isInDoubt = true;
    else
      mayBeEmpty |= size.inType() <= 0;
  }
  return !isInDoubt || !mayBeEmpty;
}

Value *withExtents(Builder &builder, Value *array, const Type &type, ValueRange extents) {
  if (type.isStatic() && array->type.isStatic())
    return builder.cast(array, type);
  return builder.create(Opcode::Reshape, join({array, onDynamicAxes(type, extents)}), type,
                        {.flags = Cast})[0];
}

Values elementExtents(const Value *element) {
  Values extents;
  for (auto [axis, extent] : llvm::enumerate(element->type.shape))
    if (extent == dynamicExtent)
      extents.push_back(givenExtent(element, static_cast<int>(axis)));
  return extents;
}

bool isSizedOutside(const Block &body, const Value *element) {
  return llvm::all_of(elementExtents(element), [&](const Value *extent) {
    return extent && !isDefinedWithin(extent, body);
  });
}

void sizeElement(Block &body, size_t position, ValueRange dynamicExtents) {
  Value *&element = body.yields[position];
  if (ValueRange(elementExtents(element)) == dynamicExtents)
    return;
  Builder inside(body);
  inside.location = element->op ? element->op->location : Location();
  element = inside.create(Opcode::Reshape, join({element, dynamicExtents}), element->type,
                          {.flags = Cast})[0];
}

/// Null if the size may differ between the elements.
static Value *computeOutside(Builder &outside, const Block &body, Sizes &sizes, Size size) {
  if (!size.isDefinedWithin(body) && (size.source || size.number >= 0))
    return size.build(outside);
  const Op *op = size.source ? size.source->op : nullptr;
  if (op && op->opcode == Opcode::Get && !isDefinedWithin(op->operands[0], body))
    return Size{outside.get(op->operands[0]), size.number}.build(outside);
  if (!op || !op->is(Elementwise))
    return nullptr;
  Values operands;
  for (Value *operand : op->operands)
    operands.push_back(operand->constant()
                           ? outside.constant(*operand->constant())
                           : computeOutside(outside, body, sizes, sizes.of(operand)));
  if (llvm::is_contained(operands, nullptr))
    return nullptr;
  return outside.create(op->opcode, operands, op->result()->type)[0];
}

void sizeElements(Builder &outside, Block &body) {
  for (auto [position, element] : llvm::enumerate(body.yields)) {
    if (isSizedOutside(body, element))
      continue;
    Sizes sizes;
    Values extents;
    for (auto [axis, extent] : llvm::enumerate(element->type.shape)) {
      if (extent != dynamicExtent)
        continue;
      Size size = sizes.of(element, static_cast<int>(axis));
      Value *found = computeOutside(outside, body, sizes, size);
      // Whatever kept it from being negative does not run if the map is empty.
      bool isComputed = found && size.isDefinedWithin(body);
      extents.push_back(isComputed ? outside.max(found, outside.i32(0)) : found);
    }
    if (!llvm::is_contained(extents, nullptr))
      sizeElement(body, position, extents);
  }
}

} // namespace dslc::ir
