#include "passes/buffers/lifetimes.h"

#include "ir/analysis.h"
#include "ir/builder.h"
#include "passes/nests.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/SetVector.h>

namespace dslc::passes::buffers {

using namespace ir;

Values Captures::of(const Op &op) {
  if (op.regions.empty())
    return {};
  if (auto known = known_.find(&op); known != known_.end())
    return known->second;
  llvm::SmallSetVector<Value *, 4> arrays;
  auto use = [&](ValueRange values) {
    for (Value *value : values)
      if (isBuffered(value) && value->block()->parent != &op)
        arrays.insert(value);
  };
  for (const auto &region : op.regions)
    use(region->yields);
  for (const auto &region : op.regions)
    for (const auto &inner : region->ops) {
      if (inner->opcode != Opcode::Extent)
        use(inner->operands);
      use(of(*inner));
    }
  return known_[&op] = Values(arrays.getArrayRef());
}

static Values arraysNeededBy(const Op &op, Captures &captures) {
  Values arrays;
  if (op.opcode == Opcode::Extent) // extents are values of their own, and outlive the memory
    return arrays;
  llvm::copy_if(op.operands, std::back_inserter(arrays), isBuffered);
  if (op.opcode != Opcode::Accumulate)
    arrays.append(captures.of(op));
  return arrays;
}

Lifetimes::Lifetimes(const Block &block, Captures &captures) {
  addSteps(block, captures);
  for (int position = 0; position < end(); ++position) {
    const Step &step = steps_[position];
    for (const Value *array : step.arrays)
      use(array, position);
    bool opens = step.op->opcode == Opcode::Accumulate && !step.closes;
    for (const Value *value : opens ? step.op->region().arguments : step.op->results)
      if (isBuffered(value))
        births_[value] = position;
  }
  for (const Value *value : block.yields)
    if (isBuffered(value))
      use(value, end());
  for (const Step &step : llvm::reverse(steps_)) {
    if (!isView(*step.op) || step.op->opcode == Opcode::Load)
      continue;
    int last = uses_.lookup(step.op->result()).lastOfViews;
    int &ofBase = uses_[step.op->operands[0]].lastOfViews;
    ofBase = std::max(ofBase, last);
  }
}

void Lifetimes::addSteps(const Block &block, Captures &captures) {
  for (const auto &op : block.ops) {
    steps_.push_back({.op = op.get(), .arrays = arraysNeededBy(*op, captures)});
    if (op->opcode != Opcode::Accumulate)
      continue;
    addSteps(op->region(), captures);
    Step closing{.op = op.get(), .closes = true};
    llvm::copy_if(join({op->region().arguments, op->region().yields}),
                  std::back_inserter(closing.arrays), isBuffered);
    steps_.push_back(std::move(closing));
  }
}

void Lifetimes::use(const Value *array, int position) {
  Uses &uses = uses_[array];
  ++uses.count;
  uses.last = uses.lastOfViews = position;
}

bool Lifetimes::mayFault(int first, int end) const {
  for (int position = first; position < end; ++position) {
    const Op &op = *steps_[position].op;
    if (op.opcode != Opcode::Accumulate && (effectsOf(op) & Faults))
      return true;
  }
  return false;
}

bool Lifetimes::isOnlyCopied(const Value *array) const {
  Uses uses = uses_.lookup(array);
  if (uses.count != 1)
    return false;
  if (uses.last == end())
    return true;
  const Op &user = *steps_[uses.last].op;
  bool takesPart = (isAccess(user) && AccessView(user).part) || user.opcode == Opcode::Store ||
                   user.opcode == Opcode::Append;
  return user.opcode == Opcode::Array || (takesPart && user.operands.back() == array);
}

bool Lifetimes::wouldPin(const Value *view, const Value *array) const {
  int change = lastUse(array);
  int needed = uses_.lookup(view).lastOfViews;
  if (change == end() || needed < change)
    return false;
  const Op &user = *steps_[change].op;
  switch (user.opcode) {
  case Opcode::Update: return user.operands[0] == array && needed > change;
  case Opcode::Append: return user.operands[0] == array;
  case Opcode::For:
  case Opcode::Loop:
  case Opcode::Accumulate: return llvm::is_contained(user.operands, array);
  case Opcode::If: return llvm::is_contained(typesOf(user.results), array->type);
  default: return false;
  }
}

Values Origins::of(Value *array) {
  const Op *op = array->op ? array->op : array->argumentOf->parent;
  if (!op || (!array->op && op->opcode != Opcode::Accumulate))
    return {};
  size_t position = array->position;
  switch (op->opcode) {
  case Opcode::Update:
  case Opcode::Sort:
  case Opcode::Reshape: return {op->operands[0]};
  case Opcode::For:
  case Opcode::Loop: return {op->operands[1 + position]};
  case Opcode::Accumulate:
    if (!array->op)
      return {op->operands[position]};
    if (position < op->operands.size())
      return {op->region().arguments[position]};
    return {op->region().yields[position - op->operands.size()]};
  case Opcode::If: break;
  default: return {};
  }
  if (auto known = ofBranches_.find(array); known != ofBranches_.end())
    return known->second;
  Values found;
  for (const auto &arm : op->regions)
    collectOutside(*arm, arm->yields[position], found);
  return ofBranches_[array] = found;
}

void Origins::collectOutside(const Block &arm, Value *array, Values &found) {
  Values pending{array};
  llvm::DenseSet<const Value *> seen;
  while (!pending.empty()) {
    Value *next = pending.pop_back_val();
    if (!seen.insert(next).second)
      continue;
    if (isDefinedWithin(next, arm))
      pending.append(of(next));
    else if (!llvm::is_contained(found, next))
      found.push_back(next);
  }
}

bool readsOnlyOwnElement(const Op &map, const Value *array) {
  bool only = true;
  walk(map, [&](const Op &op) {
    if (op.opcode != Opcode::Extent && llvm::is_contained(op.operands, array))
      only &= op.opcode == Opcode::Extract && op.operandsFrom(1) == map.region().arguments.all();
    for (const auto &region : op.regions)
      only &= !llvm::is_contained(region->yields, array);
  });
  return only;
}

} // namespace dslc::passes::buffers
