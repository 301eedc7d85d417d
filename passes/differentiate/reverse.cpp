#include "passes/differentiate/reverse.h"

#include "ir/analysis.h"
#include "ir/ops/transposes.h"
#include "passes/differentiate/reductions.h"
#include "passes/differentiate/reverser.h"
#include "passes/differentiate/rules.h"

namespace dslc::passes::derivatives {

using namespace ir;

Reverser::Reverser(Block &into, const Block &body, const Activity &activity, const Corners &corners)
    : LoggingCopier(into), body_(body), activity_(activity), corners_(corners) {
  findViewsAndGrowth();
}

Values Reverser::run(ValueRange arguments, ValueRange cotangents) {
  for (auto [argument, value] : llvm::zip(body_.arguments, arguments))
    for (int axis = 0; axis < argument->type.rank(); ++axis)
      sizes_.assume(argument, axis, sizes_.of(value, axis));
  Values results = sweep(body_, arguments);
  for (auto [result, cotangent] : llvm::zip(body_.yields, cotangents))
    addAdjoint(result, cotangent);
  walkBack(body_);
  return join({results, adjointsOrZeros(body_.arguments)});
}

/// Like `inlineBlock`, but it keeps what the reverse sweep needs.
Values Reverser::sweep(const Block &block, ValueRange arguments) {
  bind(block.arguments, arguments);
  Location outer = location;
  for (const auto &op : block.ops) {
    location = op->location.file ? op->location : outer;
    if (isLogged(*op))
      cursorsBefore_[op.get()] = log.cursors;
    if (Value *stored = taped_.lookup(op.get())) {
      bind(op->result(), stored);
      taped_.erase(op.get());
    } else if (isLoop(*op) && activity_.isActive(*op)) {
      sweepLoop(*op);
    } else {
      visit(*op);
    }
  }
  location = outer;
  return lookup(block.yields);
}

void Reverser::sweepAgain(const Block &block, ValueRange arguments) {
  withoutEffects(block, [&] { return sweep(block, arguments); });
}

void Reverser::walkBack(const Block &block) {
  Location outer = location;
  for (const auto &op : llvm::reverse(block.ops)) {
    if (!activity_.isActive(*op))
      continue;
    location = op->location.file ? op->location : outer;
    if (isLogged(*op))
      log.cursors = cursorsBefore_.lookup(op.get());
    reverse(*op);
  }
  location = outer;
}

void Reverser::reverse(const Op &op) {
  if (!(effectsOf(op) & Accumulates) &&
      llvm::none_of(op.results, [&](const Value *result) { return adjointOf(result); }))
    return;
  switch (op.opcode) {
  case Opcode::If: return reverseBranch(op);
  case Opcode::For:
  case Opcode::Loop: return reverseLoop(op);
  case Opcode::Map: return reverseMap(op);
  case Opcode::Accumulate: return reverseAccumulate(op);
  case Opcode::WithDerivative: return reverseRule(op);
  case Opcode::Splat: return reverseSplat(op);
  case Opcode::AddAt:
    if (Value *sum = adjointOf(op.operands[0]))
      addAdjoint(op.operands.back(), extract(sum, lookup(indicesOf(op))));
    return;
  case Opcode::Probe: return reverseScalar(op);
  default: return op.is(Elementwise) ? reverseScalar(op) : reverseArray(op, adjointOf(op.result()));
  }
}

void Reverser::reverseScalar(const Op &op) {
  Values operands = lookup(op.operands);
  Value *adjoint = adjointOf(op.result());
  for (auto [position, operand] : llvm::enumerate(op.operands)) {
    if (!activity_.isActive(operand))
      continue;
    if (operand->type.isArray()) {
      Value *samples = placeOf(operand).array;
      adjoints_[samples] = trimmed(samples, adjointOf(samples), lookup(samples));
      withAccumulators(samples, [&] {
        Values transposed = operands;
        transposed[ProbeView<>::Samples] = adjointOf(samples);
        transposed[ProbeView<>::Scalar] = adjoint;
        return create(Opcode::Splat, transposed, {}, op.attributes);
      });
    } else if (auto slope = corners_.slopeOf(*this, op, operands, lookup(op.result()), position)) {
      addAdjoint(operand, applySlope(*this, *slope, adjoint, operand->type.scalar));
    }
  }
}

/// Within its `accumulate`, the adjoint of an accumulator is an array that is only read.
void Reverser::reverseSplat(const Op &op) {
  Values operands = lookup(op.operands);
  Value *amount = operands[ProbeView<>::Scalar];
  operands[ProbeView<>::Samples] = adjointOf(op.operands[0]);
  operands[ProbeView<>::Scalar] = zero(amount);
  if (!operands[ProbeView<>::Samples])
    return;
  addAdjoint(op.operands[ProbeView<>::Scalar],
             create(Opcode::Probe, operands, amount->type, op.attributes)[0]);
  for (size_t axis = 0; axis < op.attributes.orders.size(); ++axis)
    if (std::optional<Attributes> next = nextOrder(op, axis)) {
      Value *slope = create(Opcode::Probe, operands, amount->type, *next)[0];
      addAdjoint(op.operands[ProbeView<>::Point + axis], apply(Opcode::Scale, {amount, slope}));
    }
}

void Reverser::reverseArray(const Op &op, Value *adjoint) {
  Value *first = op.operands.front(), *last = op.operands.back();
  switch (op.opcode) {
  case Opcode::Array:
    for (auto [position, part] : llvm::enumerate(op.operands))
      addAdjoint(part, extract(adjoint, i32(static_cast<int64_t>(position))));
    return;
  case Opcode::Extract: return addAdjoint(first, adjoint, lookup(op.operandsFrom(1)));
  case Opcode::Update: {
    Values indices = lookup(indicesOf(op));
    Value *part = extract(adjoint, indices);
    // The part is used up first, so that the update can be made in place.
    addAdjoint(last, part);
    return passAdjoint(op.result(), first, update(adjoint, indices, zerosLike(part)));
  }
  case Opcode::Reshape:
    if (growing_.contains(op.result()))
      return passAdjoint(op.result(), first, adjoint);
    return addAdjoint(first, create(Opcode::Reshape,
                                    join({adjoint, onDynamicAxes(first->type, extentsOf(first))}),
                                    first->type, op.attributes)[0]);
  default: {
    assert(op.opcode == Opcode::Append);
    Value *length = lengthBefore(op);
    addAdjoint(last, slice(adjoint, length, extents(lookup(last))));
    Value *sofar = adjointOf(first);
    bool keepsExcess = growing_.contains(first) && (!sofar || sofar->type.role == Role::Data);
    if (keepsExcess)
      return addAdjoint(first, adjoint);
    Values sizes = extentsOf(first);
    sizes[0] = length;
    return addAdjoint(first, slice(adjoint, i32(0), sizes));
  }
  }
}

/// Asks the rule for each column of the Jacobian, which needs no look inside it.
Value *Reverser::ruleByUnitVectors(const Op &op, size_t operand) {
  Values x = lookup(op.operands);
  Scalar scalar = x[operand]->type.scalar;
  return map(extents(x[operand]), [&](ValueRange column) {
    Values dx;
    for (Value *value : x)
      dx.push_back(zerosLike(value));
    dx[operand] = update(dx[operand], column, integer(scalar, 1));
    Value *sum = integer(scalar, 0);
    for (auto [result, dy] : llvm::zip(op.results, inlineBlock(op.region(1), join({x, dx})))) {
      Value *adjoint = adjointOf(result), *slopes = dy;
      if (!adjoint)
        continue;
      Values term = reduce(Combine::Add, extents(slopes), [&](ValueRange row) {
        Slope slope{.factor = extract(slopes, row)};
        return Values{applySlope(*this, slope, extract(adjoint, row), scalar)};
      });
      sum = add(sum, term[0]);
    }
    return Values{sum};
  })[0];
}

/// The rule is linear in dx, so its gradient there, at any dx, is its transpose.
void Reverser::reverseRule(const Op &op) {
  if (isLinearMap(op))
    return addAdjoint(op.operands[0],
                      create(op.opcode, cast(adjointOf(op.result()), op.result()->type),
                             op.operands[0]->type, {},
                             regionsOf(cloneBlock(op.region(1)), cloneBlock(op.region(0))))[0]);
  Activity original = activityOfRule(op);
  bool ofOneReal = op.operands.size() == 1 && !op.operands[0]->type.isArray();
  if (ofOneReal || original.findRefusal()) {
    for (auto [position, operand] : llvm::enumerate(op.operands))
      if (activity_.isActive(operand))
        addAdjoint(operand, ruleByUnitVectors(op, position));
    return;
  }
  size_t count = op.operands.size();
  auto activityOf = [&](const Block &rule) {
    return Activity(rule, Values(rule.arguments.all().drop_front(count)));
  };
  std::unique_ptr<Block> rule = cloneBlock(op.region(1));
  rule = withSumsOnly(*rule, activityOf(*rule));
  Activity activity = activityOf(*rule);
  Values arguments = lookup(op.operands), cotangents;
  for (Value *operand : op.operands)
    arguments.push_back(zerosLike(lookup(operand)));
  for (const Value *result : op.results)
    cotangents.push_back(adjointOf(result));
  Reverser transposer(block(), *rule, activity, corners_);
  transposer.location = location;
  Values results = transposer.run(arguments, cotangents);
  for (auto [operand, adjoint] : llvm::zip(op.operands, ValueRange(results).take_back(count)))
    addAdjoint(operand, adjoint);
}

void Reverser::reverseBranch(const Op &op) {
  Values outer = outerValues(op), cursors = log.cursors;
  auto arm = [&](const Block &block) {
    return inRegion(outer, [&] {
      log.cursors = cursors;
      sweepAgain(block, {});
      for (auto [result, yielded] : llvm::zip(op.results, block.yields))
        passAdjoint(result, yielded, adjointOf(result));
      walkBack(block);
      return adjointsOrZeros(outer);
    });
  };
  setAdjoints(outer, ifElse(
                         lookup(op.operands[0]), [&] { return arm(op.region(0)); },
                         [&] { return arm(op.region(1)); }));
}

void Reverser::reverseMap(const Op &op) {
  Values scalars, arrays;
  for (Value *value : outerValues(op))
    (value->type.isArray() ? arrays : scalars).push_back(value);
  const Block &body = op.region();
  auto element = [&](ValueRange index) {
    setAdjoints(scalars, Values(scalars.size()));
    sweepAgain(body, index);
    for (auto [how, result, yielded] : llvm::zip(op.attributes.combine, op.results, body.yields)) {
      bool stacked = how == Combine::Stack;
      // Reading the result is cheaper than computing it again.
      const Op *source = yielded->op;
      if (stacked && source && source->parent == &body && !yielded->type.isArray() &&
          (source->is(Costly) || !source->regions.empty()))
        bind(yielded, extract(lookup(result), index));
      if (Value *adjoint = adjointOf(result))
        addAdjoint(yielded, stacked ? extract(adjoint, index) : adjoint);
    }
    walkBack(body);
    return adjointsOrZeros(scalars);
  };
  Values sums = withAccumulators(arrays, [&] {
    return inRegion(scalars, [&] {
      return map(lookup(op.operands), element,
                 {.flags = op.attributes.flags & Unsplit, .combine = {Combine::Add}});
    });
  });
  for (auto [scalar, sum] : llvm::zip(scalars, sums))
    addAdjoint(scalar, sum);
}

void Reverser::reverseAccumulate(const Op &op) {
  const Block &body = op.region();
  // The arrays stand in for the accumulators, of which only the extents are read.
  sweepAgain(body, lookup(op.operands));
  for (auto [accumulator, result] : llvm::zip(body.arguments, op.results))
    adjoints_[accumulator] = adjointOf(result);
  for (auto [yielded, result] :
       llvm::zip(body.yields, op.results.all().take_back(body.yields.size())))
    addAdjoint(yielded, adjointOf(result));
  walkBack(body);
  for (auto [initial, result] : llvm::zip(op.operands, op.results))
    addAdjoint(initial, adjointOf(result));
}

Values expandReverse(Block &into, const Op &vjp, ValueRange operands, const Block &body,
                     const Activity &activity, const Corners &corners) {
  Reverser reverser(into, body, activity, corners);
  reverser.location = vjp.location;
  reverser.quiet = vjp.has(Quiet) || corners.repeats();
  size_t count = body.arguments.size();
  return reverser.run(operands.take_front(count), operands.drop_front(count));
}

} // namespace dslc::passes::derivatives
