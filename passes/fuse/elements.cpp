#include "passes/fuse/elements.h"

#include "ir/analysis.h"
#include "ir/index/sizes.h"
#include "ir/rewriter.h"
#include "passes/heap.h"
#include "passes/nests.h"

namespace dslc::passes::fusion {

using namespace ir;

namespace {

constexpr double packetLanes = 16;

/// What one element takes from a map's body.
struct Opening {
  const Op &map;
  bool stacks;
  Value *yielded;
  size_t indicesLeft;
  bool opensInner; ///< it is part of an array that an inner map gives, and that is not built either
  std::vector<const Op *> slice;

  Opening(const Value *array, size_t indices)
      : map(*array->op), stacks(map.attributes.combine[array->position] == Combine::Stack),
        yielded(uncastElementOf(array)), indicesLeft(indices - (stacks ? map.operands.size() : 0)),
        opensInner(yielded->block() == &map.region() && canOpen(yielded, indicesLeft)) {
    llvm::DenseSet<const Value *> needed;
    if (!opensInner)
      needed.insert(yielded);
    slice = sliceOf(map.region(), needed, opensInner ? yielded->op : nullptr);
  }
};

/// Such arithmetic is free: it folds into the addressing mode.
bool isIndexArithmetic(const Op &op) {
  return (op.opcode == Opcode::Add || op.opcode == Opcode::Sub || op.opcode == Opcode::Mul) &&
         op.result()->type == Scalar::I32;
}

class Recomputer : public Rewriter {
public:
  using Rewriter::Rewriter;

  Value *element(const Value *array, ValueRange indices) {
    Opening opening(array, indices.size());
    auto compute = [&](ValueRange counters) {
      bind(opening.map.region().arguments, counters);
      for (const Op *op : opening.slice) {
        location = op->location;
        clone(*op);
      }
      ValueRange rest = indices.take_back(opening.indicesLeft);
      Value *part = opening.opensInner ? element(opening.yielded, rest)
                                       : extract(lookup(opening.yielded), rest);
      if (opening.stacks || part->type.isStatic())
        return Values{part};
      Values extents = allExtents(*this, array->type, lookup(elementExtents(array)));
      return Values{
          withExtents(*this, part, part->type, ValueRange(extents).drop_front(indices.size()))};
    };
    if (opening.stacks)
      return compute(indices.drop_back(opening.indicesLeft))[0];
    const Attributes &old = opening.map.attributes;
    return map(lookup(opening.map.operands), compute,
               {.flags = old.flags, .combine = {old.combine[array->position]}})[0];
  }

private:
  void visit(const Op &op) override {
    if (op.opcode != Opcode::Check)
      clone(op);
  }
};

} // namespace

Value *uncastElementOf(const Value *array) {
  Value *element = array->op->region().yields[array->position];
  const Op *view = element->definedBy(Opcode::Reshape);
  return view && view->has(Cast) && view->operands[0]->type == element->type ? view->operands[0]
                                                                             : element;
}

bool canOpen(const Value *array, size_t indices) {
  const Op *map = array->definedBy(Opcode::Map);
  if (!map || indices == 0 || isMarked(*map) || map->has(Layout))
    return false;
  return map->attributes.combine[array->position] != Combine::Stack ||
         indices >= map->operands.size();
}

ElementCost costOfElement(const Value *array, size_t indices) {
  Opening opening(array, indices);
  ElementCost cost;
  if (opening.opensInner)
    cost = costOfElement(opening.yielded, opening.indicesLeft);
  else if (opening.indicesLeft > 0)
    cost.alone = cost.amortized = 1;
  double siblings = std::max(
      countOf(opening.yielded->type) / std::max(countOf(array->type.element(indices)), 1.0), 1.0);
  for (const Op *op : opening.slice) {
    double work = isIndexArithmetic(*op) ? 0 : workOf(*op);
    bool loops = false;
    walk(*op, [&](const Op &inner) { loops |= tripsOf(inner) > 1; });
    // Where a sum of arrays becomes an array of sums, the SIMD lanes share such work.
    bool isShared = !opening.stacks && opening.opensInner && !loops;
    cost.alone += isShared ? work / std::min(siblings, packetLanes) : work;
    cost.amortized += work / siblings;
    cost.hasLoops |= loops;
  }
  cost.checks = workOfChecks(opening.map.region()) / siblings;
  if (!opening.stacks) {
    double terms = tripsOf(opening.map);
    return {(cost.alone + 1) * terms, (cost.amortized + 1) * terms, cost.checks * terms, true};
  }
  return cost;
}

Value *computeElement(Builder &builder, Value *array, ValueRange indices) {
  Recomputer recomputer(builder.block());
  recomputer.location = builder.location;
  return recomputer.element(array, indices);
}

} // namespace dslc::passes::fusion
