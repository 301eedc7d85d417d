#include "ir/evaluator/plan.h"

#include "ir/analysis.h"
#include "ir/index/sizes.h"

namespace dslc::ir::eval {
namespace {

int64_t stepsOf(const Op &op) {
  constexpr int64_t slowSteps = 8;
  bool givesArray = llvm::any_of(op.results, [](Value *result) { return result->type.isArray(); });
  if (op.is(Costly) || givesArray || op.opcode == Opcode::PowInt || op.opcode == Opcode::Rem)
    return slowSteps;
  return op.is(Elementwise) ? 1 : 2;
}

/// For each operation of a block, and then for its yields, the owned arrays that it is last to use.
std::vector<Values> dyingArrays(const Block &block, ValueRange inherited,
                                llvm::ArrayRef<Values> uses) {
  llvm::DenseMap<Value *, size_t> lastUse;
  auto own = [&](ValueRange values, size_t position) {
    for (Value *value : values)
      if (value->type.isArray() && value->type.role != Role::Accumulator && !value->constant())
        lastUse[value] = position;
  };
  auto use = [&](ValueRange values, size_t position) {
    for (Value *value : values)
      if (auto found = lastUse.find(value); found != lastUse.end())
        found->second = position;
  };
  own(inherited, 0);
  own(block.arguments, 0);
  for (size_t position = 0; position < block.ops.size(); ++position) {
    use(uses[position], position);
    own(block.ops[position]->results, position);
  }
  use(block.yields, block.ops.size());
  std::vector<Values> dying(block.ops.size() + 1);
  for (auto [value, position] : lastUse)
    dying[position].push_back(value);
  return dying;
}

} // namespace

Slot Planner::slotOf(const Value *value) {
  auto [entry, isNew] = slots_.try_emplace(value);
  if (isNew) {
    bool isArray = value->type.isArray();
    entry->second = {isArray ? arraySlots++ : scalarSlots++, isArray};
  }
  return entry->second;
}

Slots Planner::slotsOf(ValueRange values) {
  Slots slots;
  for (const Value *value : values)
    slots.push_back(slotOf(value));
  return slots;
}

Instruction Planner::planOperation(const Op &op, ValueRange dying) {
  Instruction instruction{.op = &op,
                          .opcode = op.opcode,
                          .isElementwise = op.is(Elementwise) && op.result()->type.lanes == 1,
                          .operands = slotsOf(op.operands),
                          .results = slotsOf(op.results),
                          .dropped = slotsOf(dying)};
  if (instruction.isElementwise) {
    instruction.scalar = {op.opcode, op.result()->type.scalar, op.operands.front()->type.scalar,
                          op.operands.back()->type.scalar};
    instruction.operands.resize(3, instruction.operands[0]);
    return instruction;
  }
  if (op.opcode == Opcode::Map)
    for (const Value *element : op.region().yields)
      instruction.operands.append(slotsOf(elementExtents(element)));
  for (Value *value : dying) {
    auto readsIt = [&](const auto &region) {
      return llvm::is_contained(freeValues(*region), value);
    };
    if (llvm::count(op.operands, value) == 1 && llvm::none_of(op.regions, readsIt))
      instruction.operands[llvm::find(op.operands, value) - op.operands.begin()].isLastUse = true;
  }
  bool runsOnce = op.opcode == Opcode::If || op.opcode == Opcode::Scope;
  for (const auto &region : op.regions)
    instruction.regions.push_back(plan(*region, runsOnce ? dying : ValueRange()));
  return instruction;
}

Routine Planner::plan(const Block &block, ValueRange inherited) {
  std::vector<Values> uses;
  uses.reserve(block.ops.size());
  for (const auto &op : block.ops)
    uses.push_back(op->regions.empty() ? op->operands : usedValues(*op));
  std::vector<Values> dying = dyingArrays(block, inherited, uses);

  Routine routine{.arguments = slotsOf(block.arguments), .yields = slotsOf(block.yields)};
  // A variable that will be set is emptied after its last read, so that its old value is unshared.
  // These count the instructions up to that read, and up to the last one that may jump.
  llvm::DenseMap<const Value *, size_t> lastRead;
  size_t lastJump = 0;
  for (auto [position, op] : llvm::enumerate(block.ops)) {
    if (op->opcode == Opcode::Const) {
      constants.emplace_back(slotOf(op->result()), &*op->attributes.constant);
      continue;
    }
    if (op->opcode == Opcode::Set && op->operands[0]->type.isArray()) {
      size_t after = std::max(lastRead.lookup(op->operands[0]), lastJump);
      Slots &dropped = after == 0 ? routine.dropped : routine.instructions[after - 1].dropped;
      dropped.push_back(slotOf(op->operands[0]));
    }
    routine.instructions.push_back(planOperation(*op, dying[position]));
    routine.steps += stepsOf(*op);
    for (const Value *value : llvm::concat<Value *const>(uses[position], op->results))
      if (value->type.role == Role::Variable)
        lastRead[value] = routine.instructions.size();
    if (op->opcode == Opcode::Leave || llvm::any_of(routine.instructions.back().regions,
                                                    [](Routine &inner) { return inner.mayLeave; }))
      lastJump = routine.instructions.size();
  }
  routine.mayLeave = lastJump > 0;
  for (size_t i = 0; i < block.yields.size(); ++i) {
    Value *value = block.yields[i];
    routine.steps += value->type.isArray() ? 8 : 1;
    routine.yields[i].isLastUse =
        llvm::is_contained(dying.back(), value) &&
        !llvm::is_contained(ValueRange(block.yields).drop_front(i + 1), value);
  }
  return routine;
}

Routine Planner::plan(const Op &op, ValueRange arguments) {
  Routine routine{
      .arguments = slotsOf(arguments), .yields = slotsOf(op.results), .steps = stepsOf(op)};
  routine.instructions.push_back(planOperation(op, {}));
  return routine;
}

} // namespace dslc::ir::eval
