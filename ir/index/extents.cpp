#include "ir/index/extents.h"

#include "ir/index/sizes.h"

namespace dslc::ir {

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
  Sizes sizes;
  return sizes.of(const_cast<Value *>(value)) == sizes.of(const_cast<Value *>(array), axis);
}

} // namespace dslc::ir
