// How reverse mode holds adjoints. An array's adjoint is made once and then changed in place: by
// `update` in sequential code, and through an accumulator within a map.
#include "ir/analysis.h"
#include "passes/differentiate/reverser.h"

#include <llvm/ADT/SetVector.h>

namespace dslc::passes::derivatives {

using namespace ir;

namespace {

/// Each pair is an old value, and one that takes its adjoint over as it is.
void forEachHandOver(const Op &op, llvm::function_ref<void(Value *, Value *)> visit) {
  auto each = [&](ValueRange from, ValueRange to) {
    for (auto [a, b] : llvm::zip(from, to))
      visit(a, b);
  };
  if (op.opcode == Opcode::Update || op.opcode == Opcode::Append)
    visit(op.operands[0], op.result());
  if (op.opcode == Opcode::If)
    for (const auto &arm : op.regions)
      each(arm->yields, op.results);
  if (isLoop(op)) {
    each(op.operandsFrom(1), LoopView(op).carried);
    each(LoopView(op).carried, op.results);
  }
}

} // namespace

void Reverser::findViewsAndGrowth() {
  llvm::DenseSet<const Value *> changed, probed;
  walk(body_, [&](const Op &op) {
    if (op.opcode == Opcode::Probe)
      probed.insert(op.operands[0]);
    else if (op.opcode == Opcode::Accumulate)
      changed.insert(op.operands.begin(), op.operands.end());
    else
      forEachHandOver(op, [&](Value *array, Value *) { changed.insert(array); });
    if (isLoop(op))
      for (Value *argument : LoopView(op).carried)
        if (argument->type.isArray() && argument->type.shape[0] == dynamicExtent &&
            contains(op.region(), Opcode::Append))
          growing_.insert(argument);
  });
  // A loop's result hands its adjoint to the yields, and an arm's yields precede its result.
  for (size_t known = 0; known != growing_.size();) {
    known = growing_.size();
    walk(body_, [&](const Op &op) {
      forEachHandOver(op, [&](Value *before, Value *after) {
        if (growing_.contains(before))
          growing_.insert(after);
      });
      if (op.opcode == Opcode::Reshape && growing_.contains(op.operands[0]) &&
          sizes_.keepsIndices(op))
        growing_.insert(op.result());
    });
  }
  // The adjoint of an array that is changed in place arrives late, so a part of it keeps its own.
  walk(body_, [&](const Op &op) {
    bool isPart = op.opcode == Opcode::Extract && op.result()->type.isArray();
    if (!isPart && !(op.opcode == Opcode::Reshape && sizes_.isCast(op)))
      return;
    bool isWhole = !isPart && placeOf(op.operands[0]).indices.empty();
    if (!changed.contains(op.operands[0]) && !changed.contains(op.result()) &&
        !growing_.contains(op.operands[0]) && (isWhole || !probed.contains(op.result())))
      views_.insert(op.result());
  });
}

Reverser::Place Reverser::placeOf(Value *old) const {
  if (!views_.contains(old))
    return {old, {}};
  Place place = placeOf(old->op->operands[0]);
  if (old->op->opcode == Opcode::Extract)
    llvm::append_range(place.indices, old->op->operandsFrom(1));
  return place;
}

Value *Reverser::adjointOrZeros(Value *old) {
  Value *adjoint = adjointOf(old);
  if (adjoint)
    return adjoint;
  Value *zeros = filled(extentsOf(old), constant(Constant::zeros(old->type.scalar)));
  return cast(zeros, old->type.withRole(Role::Data));
}

Values Reverser::extentsOf(Value *old) {
  Values all;
  for (int axis = 0; axis < old->type.rank(); ++axis) {
    Size size = sizes_.of(old, axis);
    all.push_back(Size{lookup(size.source), size.number}.build(*this));
  }
  return all;
}

Values Reverser::adjointsOrZeros(ValueRange old) {
  Values adjoints;
  for (Value *value : old)
    adjoints.push_back(adjointOrZeros(value));
  return adjoints;
}

void Reverser::setAdjoints(ValueRange old, ValueRange adjoints) {
  for (auto [value, adjoint] : llvm::zip(old, adjoints))
    adjoints_[value] = adjoint;
}

void Reverser::scatter(Value *accumulator, ValueRange indices, Value *part) {
  map(extents(part), [&](ValueRange inner) {
    addAt(accumulator, join({indices, inner}), extract(part, inner));
    return Values();
  });
}

void Reverser::addAdjoint(Value *old, Value *part, ValueRange indices) {
  if (!part || !activity_.isActive(old))
    return;
  Place place = placeOf(old);
  Values at = join({lookup(place.indices), indices});
  Value *sum = adjointOf(place.array);
  if (sum && sum->type.role == Role::Accumulator)
    return scatter(sum, at, part);
  if (at.empty() && !sum) {
    sum = cast(part, place.array->type);
  } else if (at.empty() && growing_.contains(place.array)) {
    Values common = extents(sum);
    for (auto [own, other] : llvm::zip(common, extents(part)))
      own = own->constant() ? own : min(own, other);
    sum = plus(slice(sum, i32(0), common), part);
  } else if (at.empty()) {
    sum = plus(sum, part);
  } else if (part->type.isArray()) {
    withAccumulators(place.array, [&] {
      scatter(adjointOf(place.array), at, part);
      return Values();
    });
    return;
  } else {
    Value *whole = adjointOrZeros(place.array);
    sum = update(whole, at, sum ? add(extract(whole, at), part) : part);
  }
  adjoints_[place.array] = sum;
}

Value *Reverser::slice(Value *array, Value *start, ValueRange sizes) {
  Value *part = map(sizes, [&](ValueRange index) {
    return Values{extract(array, join({add(start, index[0]), index.drop_front()}))};
  })[0];
  return cast(part, array->type);
}

/// The adjoint of `old` without its unused tail, given an array of the right length.
Value *Reverser::trimmed(const Value *old, Value *adjoint, Value *like) {
  return adjoint && growing_.contains(old) ? slice(adjoint, i32(0), extents(like)) : adjoint;
}

/// Adds the adjoint of `from` to that of `to`, which has the same shape.
void Reverser::passAdjoint(const Value *from, Value *to, Value *adjoint) {
  Value *sofar = adjointOf(to);
  bool toleratesExcess = growing_.contains(to) && (!sofar || sofar->type.role == Role::Data);
  addAdjoint(to, toleratesExcess ? adjoint : trimmed(from, adjoint, lookup(to)));
}

Values Reverser::withAccumulators(ValueRange arrays, Arm emit) {
  Values closed;
  for (Value *array : arrays)
    if (Value *adjoint = adjointOf(array); !adjoint || adjoint->type.role == Role::Data)
      closed.push_back(array);
  if (closed.empty())
    return emit();
  Values results = accumulate(adjointsOrZeros(closed), [&](ValueRange accumulators) {
    setAdjoints(closed, accumulators);
    return emit();
  });
  setAdjoints(closed, results);
  return Values(ValueRange(results).drop_front(closed.size()));
}

Values Reverser::outerValues(const Op &op) const {
  llvm::SmallSetVector<Value *, 8> found;
  for (const auto &region : op.regions) {
    auto use = [&](ValueRange values) {
      for (Value *value : values) {
        Value *whole = placeOf(value).array, *adjoint = adjointOf(whole);
        if (activity_.isActive(value) && value->type.role == Role::Data &&
            !isDefinedWithin(whole, *region) && (!adjoint || adjoint->type.role == Role::Data))
          found.insert(whole);
      }
    };
    use(region->yields);
    walk(*region, [&](const Op &inner) {
      if (!activity_.isActive(inner))
        return;
      use(inner.operands);
      for (const auto &nested : inner.regions)
        use(nested->yields);
    });
  }
  return Values(found.getArrayRef());
}

Values Reverser::inRegion(ValueRange values, Arm emit) {
  Values before;
  for (const Value *value : values)
    before.push_back(adjointOf(value));
  Values results = emit();
  setAdjoints(values, before);
  return results;
}

} // namespace dslc::passes::derivatives
