// The emitter's knowledge of run-time extents. Asking an array for one gives the value that it was
// made with, so that equal extents are one value and a size needs none of the array's elements.
#include "ir/index/extents.h"
#include "frontend/check/sizes/sizes.h"
#include "ir/analysis.h"
#include "ir/rewriter.h"

namespace dslc::checker {

using ir::Block;
using ir::Op;
using ir::Opcode;
using ir::ValueRange;
using ir::Values;

namespace {

class QuietCopier : public ir::Rewriter {
public:
  using Rewriter::Rewriter;

protected:
  void visit(const Op &op) override {
    if (op.opcode != Opcode::Print)
      clone(op);
  }
};

/// Whether it gives the same before the block in which it stands. No expression assigns a variable
/// that is declared outside it.
bool canRunEarlier(const Op &op) {
  if (op.opcode != Opcode::Extract)
    return op.is(ir::Elementwise) ||
           llvm::is_contained({Opcode::Const, Opcode::Array, Opcode::Extent, Opcode::Get},
                              op.opcode);
  for (auto [index, extent] : llvm::zip(op.operandsFrom(1), op.operands[0]->type.shape))
    if (index->integer().value_or(-1) < 0 || *index->integer() >= extent)
      return false;
  return true;
}

/// The array of which a result is a changed copy, or null. The checker's loops carry only such.
ir::Value *changedArray(const Op &op, size_t result) {
  if (op.opcode == Opcode::For)
    return ir::LoopView(op).initial[result];
  bool changes = llvm::is_contained({Opcode::Update, Opcode::Sort, Opcode::Accumulate}, op.opcode);
  return changes && result < op.operands.size() ? op.operands[result] : nullptr;
}

} // namespace

void Emitter::knowExtents(const ir::Value *array, ValueRange last) {
  if (array->type.isStatic())
    return;
  Values &known = extents_[array];
  known.resize(array->type.rank());
  for (auto [slot, extent] : llvm::zip(llvm::reverse(known), llvm::reverse(last)))
    slot = extent ? extent : slot;
}

Emitter::Origin Emitter::originOf(ir::Value *array, int axis) const {
  while (true) {
    if (auto known = extents_.find(array); known != extents_.end() && known->second[axis])
      return {known->second[axis]};
    const Op *op = array->op;
    if (op && (op->opcode == Opcode::Reshape || op->opcode == Opcode::Map))
      return {ir::givenExtent(array, axis)};
    if (op && (op->opcode == Opcode::Extract || op->opcode == Opcode::StopGradient)) {
      axis += static_cast<int>(op->operands.size()) - 1;
      array = op->operands[0];
    } else if (ir::Value *earlier = op ? changedArray(*op, array->position) : nullptr) {
      array = earlier;
    } else {
      return {nullptr, array, axis};
    }
  }
}

ir::Value *Emitter::foldExtent(const Op &op) {
  Origin origin = originOf(op.operands[0], op.attributes.axis);
  // A constant would make the axis static again in whatever is computed from the array.
  if (origin.extent)
    return origin.extent->constant() ? nullptr : origin.extent;
  return origin.array == op.operands[0] ? nullptr : extent(origin.array, origin.axis);
}

ir::Value *Emitter::outside(ir::Value *value, const Block &block, Copies &copies) {
  if (!ir::isDefinedWithin(value, block))
    return value;
  if (auto copy = copies.find(value); copy != copies.end())
    return copy->second;
  const Op *op = value->op;
  if (!op || !canRunEarlier(*op))
    return nullptr;
  if (op->opcode == Opcode::Extent) {
    Origin origin = originOf(op->operands[0], op->attributes.axis);
    if (origin.extent)
      return outside(origin.extent, block, copies);
  }
  Values operands;
  for (ir::Value *operand : op->operands)
    if (!operands.emplace_back(outside(operand, block, copies)))
      return copies[value] = nullptr;
  ir::Value *copy = create(op->opcode, operands, {value->type}, op->attributes)[0];
  return copies[value] = copy;
}

Values Emitter::extentsOutside(ir::Value *array, const Block &block) {
  Values all;
  Copies copies;
  for (auto [axis, fixed] : llvm::enumerate(array->type.shape)) {
    if (fixed != ir::dynamicExtent) {
      all.push_back(i32(fixed));
      continue;
    }
    Origin origin = originOf(array, static_cast<int>(axis));
    ir::Value *source = outside(origin.extent ? origin.extent : origin.array, block, copies);
    all.push_back(origin.extent || !source ? source : extent(source, origin.axis));
  }
  return all;
}

void Emitter::knowSharedExtents(const ir::Value *array, llvm::ArrayRef<Alternative> alternatives) {
  if (array->type.isStatic())
    return;
  Values shared;
  for (auto [alternative, block] : alternatives) {
    Values own = extentsOutside(alternative, *block);
    for (auto [extent, other] : llvm::zip(own, shared))
      if (extent && !(other && areSameSize(extent, other)))
        extent = nullptr;
    shared = own;
  }
  knowExtents(array, shared);
}

ir::Value *Emitter::withExtents(ir::Value *array, ValueRange extents) {
  ir::Type type(array->type.scalar, shapeOf(extents));
  if (type.isStatic() && type == array->type)
    return array;
  return reshape(array, type.shape, ir::onDynamicAxes(type, extents));
}

/// Those that depend on the element's work are found by computing the first element once more.
Values Emitter::extentsOfElements(ir::Value *element, Block &outer, ValueRange counts) {
  Block &body = block();
  Values all;
  within(outer, [&] { all = extentsOutside(element, body); });
  if (!llvm::is_contained(all, nullptr))
    return all;
  Values own = extents(element), first;
  QuietCopier copier(outer);
  copier.location = location;
  ir::Value *zero = copier.i32(0), *hasFirst = copier.boolean(true);
  for (ir::Value *count : counts)
    hasFirst = copier.both(hasFirst, copier.lt(zero, count));
  auto ofFirst = [&] {
    copier.inlineBlock(body, Values(counts.size(), zero));
    return copier.lookup(own);
  };
  first = copier.ifElse(hasFirst, ofFirst, [&] { return Values(own.size(), zero); });
  operationCount_ += ir::sizeOf(body);
  for (auto [extent, ofThis, wanted] : llvm::zip(all, own, first))
    if (!extent) {
      within(outer, [&, &extent = extent, wanted = wanted] { extent = max(wanted, zero); });
      check(eq(ofThis, extent),
            "the elements differ in size: one has an axis of length {} where the first has {}",
            {ofThis, extent});
    }
  return all;
}

Values Emitter::map(ValueRange extents, Body body, ir::Attributes attributes) {
  if (extents.empty())
    return body({});
  Block &outer = block();
  std::vector<Values> inner;
  auto sized = [&](ValueRange index) {
    Values elements = body(index);
    for (ir::Value *&element : elements) {
      inner.push_back(element->type.isStatic() ? Values()
                                               : extentsOfElements(element, outer, extents));
      if (!inner.back().empty())
        element = withExtents(element, inner.back());
    }
    return elements;
  };
  Values results = Builder::map(extents, sized, std::move(attributes));
  for (auto [result, last] : llvm::zip(results, inner))
    if (!last.empty())
      knowExtents(result, ir::join({extents, last}));
  return results;
}

} // namespace dslc::checker
