#include "passes/differentiate/copier.h"

#include "ir/analysis.h"

#include <llvm/Support/SaveAndRestore.h>

namespace dslc::passes::derivatives {

using namespace ir;

Values Copier::withoutEffects(const Block &block, Arm emit) {
  llvm::SaveAndRestore again(recomputed_, &block);
  return emit();
}

Values Copier::recompute(const Block &block, ValueRange arguments) {
  return withoutEffects(block, [&] { return inlineBlock(block, arguments); });
}

bool Copier::isDropped(const Op &op) const {
  if (op.opcode == Opcode::Print)
    return quiet || recomputed_;
  if (!recomputed_)
    return false;
  if (op.is(Accumulates))
    return op.operands[0]->argumentOf == recomputed_ ||
           !isDefinedWithin(op.operands[0], *recomputed_);
  return op.opcode == Opcode::Check;
}

void Copier::visit(const Op &op) {
  if (!isDropped(op))
    clone(op);
}

Value *Copier::plus(Value *a, Value *b) {
  if (!a || !b)
    return a ? a : b;
  if (!a->type.isArray())
    return add(a, b);
  Value *sum = map(extents(a), [&](ValueRange index) {
    return Values{add(extract(a, index), extract(b, index))};
  })[0];
  return cast(sum, a->type);
}

} // namespace dslc::passes::derivatives
