// Forward mode computes each tangent beside its value. All directions share one copy of the values
// and of the slopes, and a tangent that is known to be zero is null and costs nothing.
#include "passes/differentiate/forward.h"

#include "ir/analysis.h"
#include "ir/index/sizes.h"
#include "ir/ops/transposes.h"
#include "passes/differentiate/copier.h"
#include "passes/differentiate/rules.h"

namespace dslc::passes::derivatives {

using namespace ir;

namespace {

class Forward : public Copier {
public:
  Forward(Block &into, const Activity &activity, const Corners &corners, bool plain)
      : Copier(into), activity_(activity), corners_(corners), plain_(plain),
        tangents_(activity.directions()) {}

  Values run(const Block &body, ValueRange operands) {
    size_t count = body.arguments.size();
    for (size_t direction = 0; direction < tangents_.size(); ++direction)
      for (const Value *argument : body.arguments) {
        Value *x = operands[argument->position];
        Value *dx = operands[(direction + 1) * count + argument->position];
        setTangent(argument, direction,
                   x->type.isStatic() ? dx : withExtents(*this, dx, x->type, extents(x)));
      }
    Values results = inlineBlock(body, operands.take_front(count));
    for (size_t direction = 0; direction < tangents_.size(); ++direction)
      for (Value *result : body.yields)
        results.push_back(tangentOrZeros(result, direction));
    return results;
  }

private:
  Value *tangentOf(const Value *old, size_t direction) const {
    return activity_.isActive(old, direction) ? tangents_[direction].lookup(old) : nullptr;
  }

  Value *tangentOrZeros(Value *old, size_t direction) {
    Value *tangent = tangentOf(old, direction);
    return tangent ? tangent : zerosLike(lookup(old));
  }

  void setTangent(const Value *old, size_t direction, Value *tangent) {
    tangents_[direction][old] = tangent && !isZero(tangent) ? tangent : nullptr;
  }

  /// A region carries a tangent for each direction in which one of its `slots` is active.
  void forEachTangent(ValueRange slots, llvm::function_ref<void(size_t, size_t)> visit) const {
    for (size_t direction = 0; direction < tangents_.size(); ++direction)
      for (size_t slot = 0; slot < slots.size(); ++slot)
        if (activity_.isActive(slots[slot], direction))
          visit(slot, direction);
  }

  Values withTangents(ValueRange old, ValueRange slots) {
    Values all = lookup(old);
    old = old.take_back(slots.size());
    forEachTangent(slots, [&](size_t slot, size_t direction) {
      all.push_back(tangentOrZeros(old[slot], direction));
    });
    return all;
  }

  Types typesWithTangents(ValueRange old, ValueRange slots) const {
    Types all = typesOf(old);
    old = old.take_back(slots.size());
    forEachTangent(slots, [&](size_t slot, size_t) { all.push_back(old[slot]->type); });
    return all;
  }

  /// Takes what it binds from the front of `values`.
  void bindWithTangents(ValueRange old, ValueRange slots, ValueRange &values) {
    bind(old, values.take_front(old.size()));
    values = values.drop_front(old.size());
    old = old.take_back(slots.size());
    forEachTangent(slots, [&](size_t slot, size_t direction) {
      setTangent(old[slot], direction, values.front());
      values = values.drop_front();
    });
  }

  /// The last operands of the operation become the last arguments of its regions, and its last
  /// results come from their last yields.
  void visitRegions(const Op &op) {
    ValueRange entering, leaving = op.results, arrays;
    if (isLoop(op))
      entering = leaving = LoopView(op).carried;
    if (op.opcode == Opcode::Accumulate) {
      entering = op.region().arguments;
      arrays = leaving.take_front(entering.size());
      leaving = leaving.drop_front(entering.size());
    }
    Values operands = withTangents(op.operands, entering);
    Regions regions;
    for (const auto &region : op.regions) {
      Types types = typesWithTangents(region->arguments, entering);
      regions.push_back(makeBlock(types, [&](ValueRange arguments) {
        bindWithTangents(region->arguments, entering, arguments);
        inlineBlock(*region, lookup(region->arguments));
        return withTangents(region->yields, leaving);
      }));
    }

    Attributes attributes = op.attributes;
    if (op.opcode == Opcode::Map)
      forEachTangent(leaving, [&](size_t slot, size_t) {
        attributes.combine.push_back(op.attributes.combine[slot]);
      });
    ValueRange others = op.results.all().drop_front(arrays.size());
    Types types = typesWithTangents(arrays, entering.take_front(arrays.size()));
    types.append(typesWithTangents(others, leaving));
    Values results = create(op.opcode, operands, types, attributes, std::move(regions));
    ValueRange rest = results;
    bindWithTangents(arrays, entering.take_front(arrays.size()), rest);
    bindWithTangents(others, leaving, rest);
  }

  /// Looks into literal arrays, so that the zeros of a unit vector stay symbolic.
  Value *element(Value *array, ValueRange indices) {
    for (; !indices.empty(); indices = indices.drop_front()) {
      int64_t index = indices[0]->integer().value_or(-1);
      if (index < 0 || index >= array->type.shape[0])
        break;
      Type row = array->type.element();
      if (const Constant *known = array->constant())
        array = constant(known->view(index * row.count(), row));
      else if (const Op *stack = array->definedBy(Opcode::Array))
        array = stack->operands[index];
      else
        break;
    }
    return extract(array, indices);
  }

  void visitScalar(const Op &op) {
    Values operands = lookup(op.operands), sums(tangents_.size());
    Value *result = lookup(op.result());
    for (auto [position, operand] : llvm::enumerate(op.operands)) {
      std::optional<Slope> slope;
      for (size_t direction = 0; direction < sums.size(); ++direction) {
        Value *tangent = tangentOf(operand, direction), *term = nullptr;
        if (!tangent)
          continue;
        if (operand->type.isArray()) {
          Values linear = operands;
          linear[ProbeView<>::Samples] = tangent;
          linear[ProbeView<>::Scalar] = zero(result);
          term = create(Opcode::Probe, linear, result->type, op.attributes)[0];
        } else if (slope || (slope = corners_.slopeOf(*this, op, operands, result, position))) {
          term = applySlope(*this, *slope, tangent, result->type.scalar, plain_);
        }
        sums[direction] = plus(sums[direction], term);
      }
    }
    for (auto [direction, sum] : llvm::enumerate(sums))
      setTangent(op.result(), direction, sum);
  }

  void visitSplat(const Op &op, size_t direction) {
    Values operands = lookup(op.operands);
    Value *amount = operands[ProbeView<>::Scalar];
    operands[0] = tangentOf(op.operands[0], direction);
    if ((operands[ProbeView<>::Scalar] = tangentOf(op.operands[ProbeView<>::Scalar], direction)))
      create(Opcode::Splat, operands, {}, op.attributes);
    for (size_t axis = 0; axis < op.attributes.orders.size(); ++axis) {
      Value *shift = tangentOf(op.operands[ProbeView<>::Point + axis], direction);
      std::optional<Attributes> next = nextOrder(op, axis);
      if (!shift || !next)
        continue;
      operands[ProbeView<>::Scalar] =
          applySlope(*this, {.factor = amount, .absorbs = true}, shift, amount->type.scalar);
      create(Opcode::Splat, operands, {}, *next);
    }
  }

  /// A rule for one real gives its slope at dx = 1, so that a zero tangent hides a NaN there too.
  void visitRule(const Op &op, size_t direction) {
    bool ofOneReal = op.operands.size() == 1 && !op.operands[0]->type.isArray();
    Values arguments = lookup(op.operands);
    for (Value *operand : op.operands)
      arguments.push_back(ofOneReal ? integer(operand->type.scalar, 1)
                                    : tangentOrZeros(operand, direction));
    for (auto [result, slope] : llvm::zip(op.results, inlineBlock(op.region(1), arguments))) {
      Value *tangent = slope;
      if (ofOneReal && isFloat(result->type.scalar)) {
        Value *dx = convert(tangentOf(op.operands[0], direction), result->type.scalar);
        tangent = map(extents(tangent), [&](ValueRange index) {
          Slope part{.factor = extract(tangent, index)};
          return Values{applySlope(*this, part, dx, dx->type.scalar, plain_)};
        })[0];
      }
      setTangent(result, direction, cast(tangent, result->type));
    }
  }

  void visitDirection(const Op &op, size_t direction) {
    auto varies = [&](const Value *operand) { return tangentOf(operand, direction) != nullptr; };
    if (op.is(Accumulates) ? !varies(op.operands[0]) || llvm::none_of(op.operandsFrom(1), varies)
                           : llvm::none_of(op.operands, varies))
      return;
    if (op.opcode == Opcode::WithDerivative && isLinearMap(op))
      return setTangent(op.result(), direction,
                        create(op.opcode,
                               cast(tangentOf(op.operands[0], direction), op.operands[0]->type),
                               op.result()->type, {},
                               regionsOf(cloneBlock(op.region(0)), cloneBlock(op.region(1))))[0]);
    if (op.opcode == Opcode::WithDerivative)
      return visitRule(op, direction);
    if (op.opcode == Opcode::Splat)
      return visitSplat(op, direction);
    if (op.opcode == Opcode::Extract)
      return setTangent(op.result(), direction,
                        element(tangentOf(op.operands[0], direction), lookup(op.operandsFrom(1))));
    Values operands = lookup(op.operands);
    for (auto [operand, old] : llvm::zip(operands, op.operands))
      if (isFloat(old->type.scalar))
        operand = tangentOrZeros(old, direction);
    // What is left is linear in its float operands, and is its own derivative.
    for (Value *tangent : create(op.opcode, operands, typesOf(op.results), op.attributes))
      setTangent(op.result(), direction, tangent);
  }

  void visit(const Op &op) override {
    if (!activity_.isActive(op))
      return Copier::visit(op);
    if (!op.regions.empty() && op.opcode != Opcode::WithDerivative)
      return visitRegions(op);
    clone(op);
    if (op.is(Elementwise) || op.opcode == Opcode::Probe)
      return visitScalar(op);
    for (size_t direction = 0; direction < tangents_.size(); ++direction)
      visitDirection(op, direction);
  }

  const Activity &activity_;
  const Corners &corners_;
  bool plain_;
  std::vector<llvm::DenseMap<const Value *, Value *>> tangents_; ///< for each direction
};

} // namespace

Values expandForward(Block &into, const Op &jvp, ValueRange operands, const Block &body,
                     const Activity &activity, const Corners &corners) {
  Forward forward(into, activity, corners, jvp.has(Ieee));
  forward.location = jvp.location;
  forward.quiet = jvp.has(Quiet) || corners.repeats();
  return forward.run(body, operands);
}

} // namespace dslc::passes::derivatives
