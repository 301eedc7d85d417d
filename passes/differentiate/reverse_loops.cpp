// A loop stores what it carries at the start of each turn, and the reverse sweep recomputes one
// turn at a time from that, but for its costliest arrays. Tapes are made at their full length, so a
// loop whose turns or sizes are not known beforehand runs twice: first to count, and then to store.
#include "ir/analysis.h"
#include "passes/differentiate/reverse.h"
#include "passes/differentiate/reverser.h"
#include "passes/nests.h"

#include <llvm/Support/SaveAndRestore.h>

namespace dslc::passes::derivatives {

using namespace ir;

/// The place of a loop's argument among the values that the loop carries.
static size_t slotOf(const Value *argument) {
  return argument->position - (argument->argumentOf->parent->opcode == Opcode::For ? 1 : 0);
}

Value *markTapeLength(Builder &builder, Value *count) {
  return builder.convert(count, Scalar::I32, TapeLength);
}

bool isTapeLength(const Op &op) { return op.opcode == Opcode::Convert && op.has(TapeLength); }

Value *checkTapeLength(Builder &builder, Value *count) {
  builder.check(builder.le(count, builder.i64(INT32_MAX)),
                "the gradient of this loop must store {} values, and the limit is 2147483647",
                count);
  return builder.convert(count, Scalar::I32);
}

Values Reverser::emptyTapes(Value *turns, ValueRange like) {
  Values tapes;
  for (Value *value : like) {
    const Type &type = value->type;
    Type whole = type.stacked({turns->integer().value_or(dynamicExtent)});
    tapes.push_back(whole.isStatic() ? undefined(whole)
                                     : cast(filled(join({turns, extentsOf(value)}),
                                                   constant(Constant::zeros(type.scalar))),
                                            whole));
  }
  return tapes;
}

Values Reverser::record(ValueRange tapes, Value *turn, ValueRange values) {
  Values written;
  for (auto [tape, value] : llvm::zip(tapes, values))
    written.push_back(update(tape, turn, value));
  return written;
}

Value *Reverser::scalarCount(Value *array, Scalar type) {
  Value *count = integer(type, 1);
  for (Value *extent : extents(array))
    count = mul(count, convert(extent, type));
  return count;
}

/// Appends an array of dynamic shape to its tape. `state` is the elements, the shapes and the
/// offset.
Values Reverser::recordDynamic(Value *array, Value *turn, ValueRange state) {
  Value *count = scalarCount(array, Scalar::I32), *offset = state[2];
  Value *flat = reshape(array, {dynamicExtent}, count);
  Value *elements = forLoop(count, state[0], [&](ValueRange values) {
    return Values{update(values[1], add(offset, values[0]), extract(flat, values[0]))};
  })[0];
  Value *shapes = update(state[1], turn, this->array(join({offset, dynamicExtents(array)})));
  return {elements, shapes, add(offset, count)};
}

Value *Reverser::readTape(const Tape &tape, Value *turn, const Type &type) {
  if (!tape.shapes)
    return extract(tape.elements, turn);
  int field = 0;
  auto nextField = [&] { return extract(tape.shapes, {turn, i32(field++)}); };
  Value *offset = nextField();
  Values sizes;
  for (int64_t extent : type.shape)
    sizes.push_back(extent == dynamicExtent ? nextField() : i32(extent));
  return map(sizes, [&](ValueRange index) {
    Value *flat = i32(0);
    for (auto [size, i] : llvm::zip(sizes, index))
      flat = add(mul(flat, size), i);
    return Values{extract(tape.elements, add(offset, flat))};
  })[0];
}

/// The array itself, or else the sum of it and others into which it only goes. The derivative of
/// that sum needs none of its terms.
static Value *sumThatTakes(Value *array) {
  const Op *taker = nullptr;
  for (const auto &op : array->block()->ops)
    if (llvm::is_contained(usedValues(*op), array) && std::exchange(taker, op.get()))
      return array;
  bool onlyAdds =
      taker && taker->opcode == Opcode::Map && taker->results.size() == 1 && stacksAll(*taker) &&
      taker->result()->type == array->type && llvm::all_of(taker->region().ops, [](const auto &op) {
        return llvm::is_contained({Opcode::Extract, Opcode::Add, Opcode::Sub}, op->opcode);
      });
  return onlyAdds ? sumThatTakes(taker->result()) : array;
}

/// The arrays of a turn, such as products of matrices, that take much longer to compute than to
/// store and read. They may take only a few times the room of what the loop carries.
static Values costlyArraysOf(const Op &loop, ValueRange carried) {
  constexpr double leastWorkPerScalar = 128, mostRoom = 4;
  double room = 0;
  for (const Value *value : carried)
    room += value->type.isStatic() ? mostRoom * static_cast<double>(value->type.bytes()) : 0;
  Values costly;
  for (const auto &op : loop.region().ops) {
    if (op->opcode != Opcode::Map || op->results.size() != 1 || !stacksAll(*op) ||
        !op->result()->type.isStatic() || (effectsOf(*op) & orderedEffects & ~Faults))
      continue;
    auto bytes = static_cast<double>(op->result()->type.bytes());
    if (bytes > room || workOf(*op) < leastWorkPerScalar * countOf(op->result()->type))
      continue;
    if (Value *array = sumThatTakes(op->result()); !llvm::is_contained(costly, array)) {
      room -= bytes;
      costly.push_back(array);
    }
  }
  return costly;
}

void Reverser::sweepLoop(const Op &op) {
  bool inherits = isLogged(op), counted = op.opcode == Opcode::For;
  Log outerLog = log;
  if (!inherits)
    startCounting(std::make_shared<LoggedReads>(op));
  Values fixed, dynamic;
  for (auto [argument, next] : llvm::zip(LoopView(op).carried, LoopView(op).next))
    if (argument != next)
      (argument->type.isStatic() || sizes_.areKept(op, slotOf(argument)) ? fixed : dynamic)
          .push_back(argument);
  LoopRecord result{.tapes = std::vector<Tape>(op.results.size())};
  auto tapeOf = [&](const Value *argument) -> Tape & { return result.tapes[slotOf(argument)]; };
  if (counted) {
    Value *count = lookup(op.operands[0]);
    result.turns =
        count->integer() ? i32(std::max<int64_t>(*count->integer(), 0)) : max(count, i32(0));
  }

  // The first run has the effects. It counts, and a `for` also stores its values of fixed size.
  Values counts(dynamic.size() + 1, i64(0));
  // What a loop changes in parts has no tape of its whole, and so gives no room.
  if (counted && log.plan->ops.empty())
    result.costly = costlyArraysOf(op, fixed);
  Values tapes = counted ? emptyTapes(result.turns, join({fixed, result.costly})) : Values();
  size_t costly = result.costly.size();
  auto startTurn = [&](Value *turn, ValueRange extra) {
    Values next{add(extra[0], i64(1))};
    for (auto [array, total] : llvm::zip(dynamic, extra.drop_front()))
      next.push_back(add(total, scalarCount(lookup(array), Scalar::I64)));
    return join({next, record(extra.drop_front(next.size()), turn, lookup(fixed)),
                 extra.take_back(costly)});
  };
  auto finishTurn = [&](Value *turn, ValueRange extra) {
    return join(
        {extra.drop_back(costly), record(extra.take_back(costly), turn, lookup(result.costly))});
  };
  Values first = copyLoop(op, result.turns, join({counts, tapes}), startTurn, finishTurn);
  counts = Values(ValueRange(first).slice(op.results.size(), counts.size()));
  tapes = Values(ValueRange(first).take_back(tapes.size()));
  result.costlyTapes = Values(ValueRange(tapes).take_back(costly));
  if (!counted)
    result.turns = markTapeLength(*this, counts[0]);

  // The second run stores the rest. It is dead code unless the reverse sweep reads some of that.
  Log afterLoop = log;
  if (inherits)
    log = outerLog;
  else
    startRecording();
  Values later = counted ? Values() : fixed;
  Values state = emptyTapes(result.turns, join({later, log.cursors}));
  size_t plainTapes = state.size();
  for (auto [array, total] : llvm::zip(dynamic, ValueRange(counts).drop_front())) {
    Type shape(Scalar::I32, {1 + llvm::count(array->type.shape, dynamicExtent)});
    state.append({emptyTapes(markTapeLength(*this, total), undefined(array->type.scalar))[0],
                  emptyTapes(result.turns, undefined(shape))[0], i32(0)});
  }
  Values second = withoutEffects(op.region(), [&] {
    return copyLoop(op, result.turns, state, [&](Value *turn, ValueRange extra) {
      Values next = record(extra, turn, join({lookup(later), log.cursors}));
      for (Value *array : dynamic)
        next.append(recordDynamic(lookup(array), turn, extra.slice(next.size(), 3)));
      return next;
    });
  });

  ValueRange stored = ValueRange(second).drop_front(op.results.size());
  for (auto [argument, tape] : llvm::zip(fixed, counted ? ValueRange(tapes) : stored))
    tapeOf(argument).elements = tape;
  result.cursorTapes = Values(stored.slice(later.size(), log.cursors.size()));
  for (auto [number, argument] : llvm::enumerate(dynamic))
    tapeOf(argument) = {stored[plainTapes + 3 * number], stored[plainTapes + 3 * number + 1]};
  startReplaying();
  result.log = log;
  log = inherits ? afterLoop : outerLog;
  bind(op.results, ValueRange(first).take_front(op.results.size()));
  loops_[&op] = std::move(result);
}

/// Whether each turn reads other elements of the array than the turn before.
static bool isReadOncePerElement(const Op &loop, const Value *array) {
  const Value *turn = LoopView(loop).counter;
  auto movesOn = [&](Value *index) {
    Polynomial place = polynomialOf(index);
    std::optional<Polynomial> stride = place.slope(turn);
    return stride && stride->integer().value_or(0) != 0 &&
           llvm::all_of(place.variables(), [&](const Value *term) {
             return extentOf(term) || !isDefinedWithin(term, loop.region());
           });
  };
  bool is = turn != nullptr;
  walk(loop.region(), [&](const Op &op) {
    if (is && llvm::is_contained(op.operands, array))
      is = op.opcode == Opcode::Extract && llvm::any_of(indicesOf(op), movesOn);
  });
  return is;
}

std::vector<Reverser::WideTotal> Reverser::wideTotalsFor(const Op &loop, ValueRange outer,
                                                         Value *turns) {
  // Moving an array to its total must stay a small part of the turns in between, and of the loop.
  constexpr double turnsPerSweep = 16;
  constexpr int64_t largestInInnerLoop = 256;
  std::vector<WideTotal> totals;
  for (Value *value : outer) {
    const Type &type = value->type;
    if (type.scalar != Scalar::F32 ||
        (inLoop_ && (!type.isStatic() || type.count() > largestInInnerLoop)))
      continue;
    if (type.isArray() && isReadOncePerElement(loop, value))
      continue;
    if (!type.isStatic()) {
      if (growing_.contains(value) || boundOf(turns) <= longestRunningSum)
        continue;
      Value *period = div(real(Scalar::F64, turnsPerSweep), workWithin(loop, loop.region()));
      for (Value *extent : extentsOf(value))
        period = mul(period, convert(extent, Scalar::F64));
      totals.push_back({value, filled(extents(lookup(value)), real(Scalar::F64, 0)),
                        max(convert(period, Scalar::I32), i32(longestRunningSum))});
      continue;
    }
    double period = std::max<double>(longestRunningSum,
                                     turnsPerSweep * countOf(type) / (workOf(loop.region()) + 1));
    if (static_cast<double>(boundOf(turns)) > period)
      totals.push_back(
          {value, filled(extents(lookup(value)), real(Scalar::F64, 0)),
           i32(type.isArray() ? static_cast<int64_t>(llvm::bit_floor(static_cast<uint64_t>(period)))
                              : 1)});
  }
  return totals;
}

Value *Reverser::workWithin(const Op &loop, const Block &block) {
  Value *work = real(Scalar::F64, static_cast<double>(block.ops.size() + 1));
  for (const auto &op : block.ops) {
    if (op->regions.empty() || op->opcode == Opcode::If)
      continue;
    Value *inner = workWithin(loop, op->region());
    for (const Value *counter : op->region().arguments)
      if (Value *extent = extentOf(counter))
        if (Size size = sizes_.of(extent); !size.isDefinedWithin(loop.region()))
          inner =
              mul(inner, convert(max(Size{lookup(size.source), size.number}.build(*this), i32(0)),
                                 Scalar::F64));
    work = add(work, inner);
  }
  return work;
}

Value *Reverser::addWide(Value *sum, Value *part, Scalar result) {
  return map(extents(sum), [&](ValueRange place) {
    return Values{
        convert(add(extract(sum, place), convert(extract(part, place), Scalar::F64)), result)};
  })[0];
}

Value *Reverser::flush(const WideTotal &total, Value *sum, Value *turn) {
  Value *adjoint = adjointOrZeros(total.value);
  auto move = [&] { return Values{addWide(sum, adjoint, Scalar::F64), zerosLike(adjoint)}; };
  Values next = total.period->integer() == 1
                    ? move()
                    : ifElse(eq(rem(turn, total.period), sub(total.period, i32(1))), move,
                             [&] { return Values{sum, adjoint}; });
  adjoints_[total.value] = next[1];
  return next[0];
}

void Reverser::reverseLoop(const Op &op) {
  LoopRecord stored = loops_.lookup(&op);
  llvm::SaveAndRestore ownLog(log, stored.log);
  Values outer = outerValues(op), carried, initial;
  for (auto [argument, result] : llvm::zip(LoopView(op).carried, op.results))
    if (activity_.isActive(argument)) {
      carried.push_back(argument);
      initial.push_back(adjointOrZeros(result));
    }

  std::vector<WideTotal> totals = wideTotalsFor(op, outer, stored.turns);
  for (const WideTotal &total : totals)
    initial.push_back(total.zeros);
  initial.append(adjointsOrZeros(outer));
  llvm::SaveAndRestore inLoop(inLoop_, true);
  Values results = forLoop(stored.turns, initial, [&](ValueRange values) {
    Value *last = apply(Opcode::Sub, {stored.turns, i32(1)}, NoWrap);
    Value *turn = apply(Opcode::Sub, {last, values[0]}, NoWrap);
    Values arguments(op.opcode == Opcode::For ? 1 : 0, turn);
    for (auto [tape, start] : llvm::zip(stored.tapes, op.operandsFrom(1)))
      arguments.push_back(tape.elements ? readTape(tape, turn, start->type) : lookup(start));
    for (auto [cursor, tape] : llvm::zip(log.cursors, stored.cursorTapes))
      cursor = extract(tape, turn);
    for (auto [array, tape] : llvm::zip(stored.costly, stored.costlyTapes))
      taped_[array->op] = extract(tape, turn);
    sweepAgain(op.region(), arguments);
    setAdjoints(outer, values.take_back(outer.size()));
    for (auto [argument, adjoint] : llvm::zip(carried, values.drop_front()))
      passAdjoint(argument, LoopView(op).next[slotOf(argument)], adjoint);
    walkBack(op.region());
    Values wide(values.slice(1 + carried.size(), totals.size()));
    for (auto [total, sum] : llvm::zip(totals, wide))
      sum = flush(total, sum, values[0]);
    return join({adjointsOrZeros(carried), wide, adjointsOrZeros(outer)});
  });
  setAdjoints(outer, ValueRange(results).take_back(outer.size()));
  for (auto [total, sum] : llvm::zip(totals, ValueRange(results).drop_front(carried.size())))
    adjoints_[total.value] = addWide(sum, adjointOf(total.value), Scalar::F32);
  for (auto [argument, adjoint] : llvm::zip(carried, results))
    passAdjoint(argument, op.operands[1 + slotOf(argument)], adjoint);
}

} // namespace dslc::passes::derivatives
