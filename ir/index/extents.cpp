#include "ir/index/extents.h"

#include "ir/analysis.h"

namespace dslc::ir {

namespace {

/// Goes back to an argument of the block or to a value from outside, if it can.
Value *firstSizedLike(Value *array, const Block &block) {
  while (array && array->op && isDefinedWithin(array, block))
    array = sizedLike(array);
  return array;
}

} // namespace

Value *sizedLike(const Value *array) {
  const Op *op = array->op;
  size_t position = array->position;
  switch (op ? op->opcode : Opcode::Const) {
  case Opcode::Update:
  case Opcode::Untouched: return op->operands[0];
  case Opcode::Accumulate: return position < op->operands.size() ? op->operands[position] : nullptr;
  case Opcode::For:
  case Opcode::Loop: return keepsExtents(*op, position) ? LoopView(*op).initial[position] : nullptr;
  case Opcode::If: {
    auto ofArm = [&](int arm) {
      return firstSizedLike(op->region(arm).yields[position], op->region(arm));
    };
    Value *source = ofArm(0);
    return source == ofArm(1) ? source : nullptr;
  }
  default: return nullptr;
  }
}

bool keepsExtents(const Op &loop, size_t slot) {
  LoopView view(loop);
  return firstSizedLike(view.next[slot], loop.region()) == view.carried[slot];
}

Value *givenExtent(const Value *array, int axis) {
  const Op *op = array->op;
  auto dynamicBefore =
      llvm::count(llvm::ArrayRef(array->type.shape).take_front(axis), dynamicExtent);
  switch (op ? op->opcode : Opcode::Const) {
  case Opcode::Map: {
    bool stacks = op->attributes.combine[array->position] == Combine::Stack;
    int own = stacks ? static_cast<int>(op->operands.size()) : 0;
    return axis < own ? op->operands[axis]
                      : givenExtent(op->region().yields[array->position], axis - own);
  }
  case Opcode::Adopt:
  case Opcode::Reshape: return op->operands[1 + dynamicBefore];
  case Opcode::Load: return op->operands[2 + dynamicBefore];
  default: return nullptr;
  }
}

bool isExtentOf(const Value *value, const Value *array, int axis) {
  if (array->type.shape[axis] != dynamicExtent)
    return value->integer() == array->type.shape[axis];
  const Op *extent = value->definedBy(Opcode::Extent);
  for (; array; array = sizedLike(array))
    if (value == givenExtent(array, axis) ||
        (extent && extent->operands[0] == array && extent->attributes.axis == axis))
      return true;
  return false;
}

} // namespace dslc::ir
