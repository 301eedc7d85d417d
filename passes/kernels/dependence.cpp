#include "passes/kernels/dependence.h"

#include "passes/nests.h"

namespace dslc::passes::kernels {

using namespace ir;

namespace {

// Each write is compared with each access, for each level of a nest.
constexpr size_t mostPairs = 4096;
constexpr int64_t mostOps = 4000;

class VersionTracker {
public:
  explicit VersionTracker(InPlaceArray &array) : array_(array) {}

  /// Follows the array from `current` to the one yield that hands it on, and gives the position of
  /// that. -1 stands for a block that leaves it alone.
  std::optional<int> through(const Block &block, const Value *current) {
    const Value *first = current;
    array_.versions.insert(current);
    for (const auto &op : block.ops) {
      if (!step(*op, current))
        return std::nullopt;
      array_.versions.insert(current);
    }
    if (versionsAmong(block.yields) == 0 && current == first)
      return -1;
    return onlyPlaceOf(current, block.yields);
  }

private:
  size_t versionsAmong(ValueRange values) const {
    return llvm::count_if(values,
                          [&](const Value *value) { return array_.versions.contains(value); });
  }

  std::optional<int> onlyPlaceOf(const Value *current, ValueRange values) const {
    const auto *found = llvm::find(values, current);
    if (versionsAmong(values) != 1 || found == values.end())
      return std::nullopt;
    return found - values.begin();
  }

  bool step(const Op &op, const Value *&current) {
    if (versionsAmong(op.operands) == 0)
      return stepIntoRegions(op, current);
    std::optional<int> place = onlyPlaceOf(current, op.operands);
    if (place && isLoop(op)) {
      int slot = *place - 1;
      current = op.results[slot];
      return through(op.region(), LoopView(op).carried[slot]) == slot + (op.opcode == Opcode::Loop);
    }
    if (place == 0 && op.opcode == Opcode::Update) {
      array_.writes.push_back(&op);
      current = op.result();
      return true;
    }
    array_.reads.push_back(&op);
    return place == 0 && op.opcode == Opcode::Extract && !isView(op);
  }

  bool stepIntoRegions(const Op &op, const Value *&current) {
    if (op.opcode != Opcode::If)
      return llvm::all_of(op.regions,
                          [&](const auto &region) { return through(*region, current) == -1; });
    std::optional<int> place = through(op.region(0), current);
    if (!place || place != through(op.region(1), current))
      return false;
    current = *place < 0 ? current : op.results[*place];
    return true;
  }

  InPlaceArray &array_;
};

/// Whether a carried scalar only ever has terms combined into it, by an operation whose result does
/// not depend on their order.
class ReductionFinder {
public:
  std::optional<Combine> find(const Op &loop, size_t slot) {
    LoopView view(loop);
    if (!leadsBack(view.next[slot], view.carried[slot]))
      return std::nullopt;
    // Nothing but the chain itself may see a partial total.
    size_t uses = 0;
    auto count = [&](ValueRange values) {
      uses += llvm::count_if(values, [&](const Value *value) { return chain_.contains(value); });
    };
    walk(loop, [&](const Op &op) {
      count(op.operands);
      for (const auto &region : op.regions)
        count(region->yields);
    });
    return uses == links_ ? how_ : std::nullopt;
  }

private:
  /// Follows one use of `value`.
  bool leadsBack(const Value *value, const Value *start) {
    ++links_;
    if (!chain_.insert(value).second || value == start)
      return true;
    const Op *op = value->op;
    if (!op || !isDefinedWithin(value, *start->argumentOf))
      return false;
    size_t position = value->position;
    switch (op->opcode) {
    case Opcode::Select:
      return leadsBack(op->operands[1], start) && leadsBack(op->operands[2], start);
    case Opcode::If:
      return leadsBack(op->region(0).yields[position], start) &&
             leadsBack(op->region(1).yields[position], start);
    case Opcode::For:
    case Opcode::Loop: {
      LoopView inner(*op);
      return leadsBack(inner.next[position], inner.carried[position]) &&
             leadsBack(inner.initial[position], start);
    }
    default: return combines(*op, start);
    }
  }

  bool combines(const Op &op, const Value *start) {
    using enum Combine;
    const auto kinds = {Add, Mul, Min, Max, And, Or};
    const auto *how =
        llvm::find_if(kinds, [&](Combine kind) { return opcodeOf(kind) == op.opcode; });
    if (how == kinds.end() || how_.value_or(*how) != *how || isFloat(op.result()->type.scalar))
      return false;
    how_ = *how;
    Dependents partial(*start->argumentOf, start);
    bool first = partial.contains(op.operands[0]);
    return first != partial.contains(op.operands[1]) &&
           leadsBack(op.operands[first ? 0 : 1], start);
  }

  llvm::DenseSet<const Value *> chain_;
  size_t links_ = 0;
  std::optional<Combine> how_;
};

/// Whether each turn reaches the access, with the same inner extents.
bool runsInEveryTurn(const Op &access, const Op &loop) {
  for (const Op *holder = access.parent->parent; holder != &loop; holder = holder->parent->parent) {
    ValueRange extents =
        ValueRange(holder->operands)
            .take_front(holder->opcode == Opcode::Map ? holder->operands.size() : 1);
    if ((holder->opcode != Opcode::Map && holder->opcode != Opcode::For) ||
        llvm::any_of(extents,
                     [&](const Value *extent) { return isDefinedWithin(extent, loop.region()); }))
      return false;
  }
  return true;
}

/// Whether the step along each counter of the loop's body fits an i32.
bool takesShortSteps(const Polynomial &index, const Block &body) {
  return llvm::all_of(index.variables(), [&](const Value *variable) {
    std::optional<Polynomial> step = index.slope(variable);
    return !isDefinedWithin(variable, body) ||
           (step &&
            (step->asVariable() || std::abs(step->integer().value_or(INT64_MAX)) <= INT32_MAX));
  });
}

} // namespace

std::optional<InPlaceArray> inPlaceArrayOf(const Op &loop, size_t slot) {
  InPlaceArray array{.slot = slot};
  bool isInPlace = VersionTracker(array).through(loop.region(), LoopView(loop).carried[slot]) ==
                   static_cast<int>(slot);
  return isInPlace ? std::optional(std::move(array)) : std::nullopt;
}

const Turns *Dependences::turnsOf(const Op &loop) {
  if (loop.opcode != Opcode::For)
    return nullptr;
  auto [entry, isNew] = turns_.try_emplace(&loop);
  if (isNew)
    entry->second = analyse(loop);
  return entry->second ? &*entry->second : nullptr;
}

bool Dependences::isParallel(const Op &loop) {
  const Turns *turns = turnsOf(loop);
  return turns && turns->recurrences.empty();
}

std::optional<Turns> Dependences::analyse(const Op &loop) {
  if (loop.results.empty() || sizeOf(loop.region()) > mostOps ||
      (effectsOf(loop) & orderedEffects & ~Faults))
    return std::nullopt;
  Turns turns;
  for (const Value *result : loop.results) {
    size_t slot = result->position;
    if (!result->type.isArray()) {
      if (auto how = ReductionFinder().find(loop, slot))
        turns.reductions.emplace_back(slot, *how);
      else
        turns.recurrences.push_back(slot);
      continue;
    }
    std::optional<InPlaceArray> array = inPlaceArrayOf(loop, slot);
    if (!array || array->writes.size() * (array->writes.size() + array->reads.size()) > mostPairs)
      return std::nullopt;
    for (const Op *other : llvm::concat<const Op *>(array->writes, array->reads)) {
      bool isUntouched = true;
      for (const Op *write : array->writes) {
        bool disjoint = areDisjoint(loop, *write, *other);
        if (!disjoint && !meetOnlyWithinTurn(loop, *write, *other))
          return std::nullopt;
        isUntouched &= disjoint;
      }
      if (isUntouched)
        turns.untouched.insert(other);
    }
    turns.arrays.push_back(std::move(*array));
  }
  return turns;
}

/// Whether `a` < `b` for any two choices of the counters within the block.
bool Dependences::staysBelow(const Polynomial &a, const Polynomial &b, const Block &block) {
  auto ofB = known.lowerBounds(b, block), ofMinusA = known.lowerBounds(-a, block);
  return ofB && ofMinusA && llvm::all_of(*ofB, [&](const Polynomial &least) {
           return llvm::all_of(*ofMinusA, [&](const Polynomial &minusGreatest) {
             return known.isNonNegative(least + minusGreatest - 1);
           });
         });
}

bool Dependences::areDisjoint(const Op &loop, const Op &write, const Op &other) {
  return llvm::any_of(llvm::zip(indicesOf(write), indicesOf(other)), [&](auto pair) {
    Polynomial a = known.exactly(std::get<0>(pair)), b = known.exactly(std::get<1>(pair));
    // Wrapping cannot make equal what differs by a constant, or has another parity.
    Polynomial x = polynomialOf(std::get<0>(pair)), y = polynomialOf(std::get<1>(pair));
    auto isEven = [](const Polynomial::Term &term) { return term.coefficient % 2 == 0; };
    bool isInvariant = llvm::none_of(x.variables(), [&](const Value *variable) {
      return isDefinedWithin(variable, loop.region());
    });
    return (isInvariant && static_cast<int32_t>((x - y).integer().value_or(0)) != 0) ||
           (llvm::all_of(x.terms, isEven) && llvm::all_of(y.terms, isEven) &&
            ((x.constant ^ y.constant) & 1)) ||
           staysBelow(a, b, loop.region()) || staysBelow(b, a, loop.region());
  });
}

/// Both indices are `step * turn + rest`, and the rests always lie less than a step apart.
bool Dependences::separatesTurns(const Op &loop, const Polynomial &a, const Polynomial &b) {
  const Value *turn = LoopView(loop).counter;
  std::optional<Polynomial> step = a.slope(turn);
  if (!step || step != b.slope(turn) || llvm::any_of(step->variables(), [&](const Value *variable) {
        return isDefinedWithin(variable, loop.region());
      }))
    return false;
  Polynomial restOfA = a.with(turn, 0), restOfB = b.with(turn, 0);
  return llvm::any_of(std::array{*step, -*step}, [&](const Polynomial &gap) {
    return staysBelow(restOfA, restOfB + gap, loop.region()) &&
           staysBelow(restOfB, restOfA + gap, loop.region());
  });
}

bool Dependences::meetOnlyWithinTurn(const Op &loop, const Op &write, const Op &other) {
  const Block &body = loop.region();
  return llvm::any_of(llvm::zip(indicesOf(write), indicesOf(other)), [&](auto pair) {
    auto [first, second] = pair;
    if (separatesTurns(loop, known.exactly(first), known.exactly(second)))
      return true;
    // Arithmetic that might wrap. An index that is valid in every turn, and moves in short steps,
    // never jumps over the negative numbers; and no loop is long enough to wrap in steps of one.
    auto isInside = [&](const Op &step) { return encloses(body, step.parent); };
    Polynomial a = polynomialOf(first, isInside), b = polynomialOf(second, isInside);
    int64_t step = a.slope(LoopView(loop).counter).value_or(0).integer().value_or(0);
    bool cannotWrap = step == 1 || step == -1 ||
                      (runsInEveryTurn(write, loop) && runsInEveryTurn(other, loop) &&
                       takesShortSteps(a, body) && takesShortSteps(b, body));
    return cannotWrap && separatesTurns(loop, a, b);
  });
}

const Op *perfectlyNestedIn(const Op &loop) {
  const Block &body = loop.region();
  const Op *inner = body.ops.empty() ? nullptr : body.ops.back().get();
  LoopView view(loop);
  if (!inner || inner->opcode != Opcode::For || LoopView(*inner).initial != view.carried ||
      inner->results.all() != view.next)
    return nullptr;
  auto isLight = [&](const auto &op) {
    return ((op->is(Elementwise) && !op->is(Costly)) || op->opcode == Opcode::Extract ||
            op->opcode == Opcode::Const) &&
           llvm::none_of(op->operands,
                         [&](Value *operand) { return llvm::is_contained(view.carried, operand); });
  };
  bool readsCarried = llvm::any_of(freeValues(inner->region()), [&](Value *used) {
    return llvm::is_contained(view.carried, used);
  });
  return !readsCarried && llvm::all_of(llvm::drop_end(body.ops), isLight) ? inner : nullptr;
}

} // namespace dslc::passes::kernels
