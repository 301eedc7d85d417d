#include "passes/outlines.h"

#include <llvm/ADT/Hashing.h>

namespace dslc::passes {

using namespace ir;

namespace {

enum Kind : uint8_t { Inner, Input, ConstantArray, Offset, EndOfBlock, Literal };

} // namespace

bool isOffset(const Op &user, const Value *operand) {
  if (user.opcode == Opcode::Extract)
    return user.operands.size() > 2 && operand == user.operands[1] && operand->integer();
  constexpr int64_t leastOffset = 64;
  bool addresses = user.opcode == Opcode::Add || user.opcode == Opcode::Address ||
                   user.opcode == Opcode::Load || user.opcode == Opcode::Copy;
  return addresses && operand->type.scalar != Scalar::Ptr &&
         std::abs(operand->integer().value_or(0) / 2) >= leastOffset / 2;
}

size_t Outline::hash() const {
  llvm::hash_code code = llvm::hash_combine_range(uses.begin(), uses.end());
  for (const Op *op : ops)
    code = llvm::hash_combine(code, op->opcode);
  for (const Value *input : inputs)
    code = llvm::hash_combine(code, llvm::ArrayRef(input->type.shape));
  return code;
}

bool Outline::operator==(const Outline &other) const {
  auto haveSameTypes = [](ValueRange a, ValueRange b) {
    return std::ranges::equal(a, b, {}, &Value::type, &Value::type);
  };
  return uses == other.uses && haveSameTypes(inputs, other.inputs) &&
         haveSameTypes(offsets, other.offsets) &&
         std::ranges::equal(ops, other.ops, [&](const Op *a, const Op *b) {
           return a->opcode == b->opcode && a->attributes == b->attributes &&
                  a->operands.size() == b->operands.size() &&
                  haveSameTypes(a->results, b->results) &&
                  (!a->is(Faults) || a->location.text() == b->location.text());
         });
}

void Outline::define(ValueRange values) {
  for (const Value *value : values)
    numbers_.try_emplace(value, Inner, numbers_.size());
}

void Outline::use(Value *value) {
  const Constant *known = value->constant();
  if (known && !value->type.isArray()) {
    uses.emplace_back(Literal + static_cast<int>(value->type.scalar), known->bits());
    return;
  }
  auto [entry, isNew] = numbers_.try_emplace(value, known ? ConstantArray : Input, inputs.size());
  if (isNew)
    inputs.push_back(value);
  uses.push_back(entry->second);
}

void Outline::scan(const Op &op) {
  ops.push_back(&op);
  for (Value *operand : op.operands) {
    if (isOffset(op, operand)) {
      uses.emplace_back(Offset, 0);
      offsets.push_back(operand);
    } else {
      use(operand);
    }
  }
  for (const auto &region : op.regions) {
    define(region->arguments);
    for (const auto &inner : region->ops)
      scan(*inner);
    llvm::for_each(region->yields, [&](Value *value) { use(value); });
    uses.emplace_back(EndOfBlock, ops.size());
  }
  define(op.results);
}

const EqualNests::Group &EqualNests::add(Outline outline) {
  llvm::SmallVector<size_t, 1> &likely = byHash_[outline.hash()];
  auto *same = llvm::find_if(likely, [&](size_t group) { return groups[group][0] == outline; });
  if (same == likely.end()) {
    same = &likely.emplace_back(groups.size());
    groups.emplace_back();
  }
  groups[*same].push_back(std::move(outline));
  return groups[*same];
}

} // namespace dslc::passes
