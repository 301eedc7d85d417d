#include "passes/strands/model.h"

#include "ir/analysis.h"
#include "ir/index/range.h"

#include <llvm/ADT/DenseSet.h>

namespace dslc::passes {

using namespace ir;

namespace {

/// The values that a block may give to each variable.
using Assignments = llvm::DenseMap<const Value *, Values>;

Assignments assignmentsIn(const Block &block) {
  Assignments assignments;
  walk(block, [&](const Op &op) {
    if (op.opcode == Opcode::Var)
      assignments[op.result()].push_back(op.operands[0]);
    if (op.opcode == Opcode::Set)
      assignments[op.operands[0]].push_back(op.operands[1]);
  });
  return assignments;
}

/// The values that a yield of the block may be, looking through one variable.
Values sourcesOf(Value *yield, const Assignments &assignments) {
  if (const Op *cast = yield->definedBy(Opcode::Reshape); cast && cast->has(Cast))
    return sourcesOf(cast->operands[0], assignments);
  const Op *read = yield->definedBy(Opcode::Get);
  auto found = read ? assignments.find(read->operands[0]) : assignments.end();
  return found == assignments.end() ? Values{yield} : found->second;
}

bool mayDie(const Block &method) {
  return llvm::any_of(sourcesOf(method.yields[0], assignmentsIn(method)), [](const Value *status) {
    constexpr auto dead = static_cast<int64_t>(StrandStatus::Dead);
    return status->integer().value_or(dead) == dead;
  });
}

} // namespace

StrandModel::StrandModel(const Op &strands)
    : op(strands), state(typesOf(region(StrandInitialize).yields)) {
  std::vector<bool> isShared(state.size());
  int64_t doubleLead = 0;
  for (StrandRegion method : {StrandInitialize, StrandStart, StrandUpdate, StrandStabilize})
    walk(region(method), [&](const Op &inner) {
      spawns |= inner.opcode == Opcode::Spawn;
      lockStep |= inner.opcode == Opcode::StrandCount;
      queries |= inner.opcode == Opcode::Nearby;
      if (inner.opcode == Opcode::StrandState)
        isShared[inner.attributes.leaf] = true;
      if (inner.is(Elementwise) && isFloat(inner.result()->type.scalar))
        doubleLead += inner.result()->type.scalar == Scalar::F64 ? 1 : -1;
    });
  real = doubleLead > 0 ? Scalar::F64 : Scalar::F32;
  lockStep |= spawns || queries || has(GlobalUpdate);

  dies = mayDie(region(StrandStart)) || mayDie(region(StrandUpdate));
  walk(op, [&](const Op &inner) {
    dies |= inner.opcode == Opcode::StopStrands &&
            inner.attributes.status == static_cast<int>(StrandStatus::Dead);
  });
  for (size_t leaf = 0; leaf < state.size(); ++leaf) {
    all.push_back(leaf);
    if (op.attributes.ports[leaf] >= 0)
      outputs.push_back(leaf);
    if (isShared[leaf])
      shared.push_back(leaf);
  }
}

bool StrandModel::has(StrandRegion which) const { return sizeOf(region(which)) > 0; }

bool StrandModel::prints(std::initializer_list<StrandRegion> regions) const {
  return llvm::any_of(regions,
                      [&](StrandRegion which) { return contains(region(which), Opcode::Print); });
}

Leaves StrandModel::changedBy(StrandRegion method) const {
  std::vector<bool> changed(state.size());
  for (StrandRegion which : {method, StrandStabilize}) {
    const Block &block = region(which);
    Assignments assignments = assignmentsIn(block);
    ValueRange yields = ValueRange(block.yields).take_back(state.size());
    for (size_t leaf : all)
      if (sourcesOf(yields[leaf], assignments) != Values{block.arguments[leaf]})
        changed[leaf] = true;
  }
  Leaves leaves = all;
  std::erase_if(leaves, [&](size_t leaf) { return !changed[leaf]; });
  return leaves;
}

std::vector<Size> StrandModel::sharedExtentsOf(size_t leaf) const {
  Sizes sizes;
  std::vector<Size> extents;
  for (int axis = 0; axis < state[leaf].rank(); ++axis) {
    if (state[leaf].shape[axis] != dynamicExtent)
      continue;
    Size first = sizes.of(region(StrandInitialize).yields[leaf], axis);
    // The table is made before any strand has checked its size.
    bool mayBeNegative = first.source
                             ? !first.source->type.isArray() && rangeOf(first.source).low < 0
                             : first.number < 0;
    if (mayBeNegative || first.isDefinedWithin(region(StrandInitialize)))
      return {};
    for (StrandRegion method : {StrandStart, StrandUpdate, StrandStabilize}) {
      const Block &block = region(method);
      Size next = sizes.of(ValueRange(block.yields).take_back(state.size())[leaf], axis);
      if (next != first && next != Size{block.arguments[leaf], axis})
        return {};
    }
    extents.push_back(first);
  }
  return extents;
}

} // namespace dslc::passes
