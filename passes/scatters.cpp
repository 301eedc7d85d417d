#include "passes/scatters.h"

#include "ir/index/polynomial.h"
#include "ir/rewriter.h"
#include "passes/nests.h"

#include <llvm/Support/SaveAndRestore.h>

namespace dslc::passes {

using namespace ir;

namespace {

struct Traffic {
  double perElement = 0; ///< the most additions that one element can get
  double surely = 0;     ///< additions in all, not counting loops of unknown length
};

void countAddition(const Op &addition, const Op &accumulate, Traffic &traffic) {
  // An index that is a counter's multiple, but for the counters of shorter loops, moves on with it.
  Values moving;
  for (Value *index : addition.opcode == Opcode::AddAt ? indicesOf(addition) : ValueRange()) {
    Value *longest = nullptr;
    bool isAffine = true;
    Polynomial place = polynomialOf(index);
    for (Value *variable : place.variables()) {
      if (!isDefinedWithin(variable, accumulate.region()))
        continue;
      // A stride that is known only at run time may be zero.
      std::optional<Polynomial> stride = place.slope(variable);
      isAffine &= extentOf(variable) != nullptr && stride && stride->integer();
      if (isAffine && (!longest || boundOf(extentOf(variable)) > boundOf(extentOf(longest))))
        longest = variable;
    }
    if (isAffine && longest)
      moving.push_back(longest);
  }
  double repeats = 1, runs = countOf(addition.operands.back()->type);
  for (const Block *block = addition.parent; block->parent != &accumulate;
       block = block->parent->parent) {
    repeats *= block->parent->opcode == Opcode::Loop ? INT32_MAX : 1;
    for (const Value *counter : block->arguments)
      if (const Value *extent = extentOf(counter)) {
        repeats *= llvm::is_contained(moving, counter) ? 1 : static_cast<double>(boundOf(extent));
        runs *= static_cast<double>(extent->integer().value_or(1));
      }
  }
  traffic.perElement += repeats;
  traffic.surely += runs;
}

class ScatterWidener : public Rewriter {
  void visit(const Op &op) override {
    if (op.opcode == Opcode::AddAt && lookup(op.operands[0])->type != op.operands[0]->type) {
      AccessView access(op);
      return addAt(lookup(access.array), lookup(access.indices),
                   converted(lookup(access.part), Scalar::F64));
    }
    llvm::SaveAndRestore repeats(repeats_, repeats_ || isLoop(op) || op.opcode == Opcode::Map);
    if (op.opcode != Opcode::Accumulate) {
      clone(op);
      return;
    }
    Values initial = lookup(op.operands);
    for (const Value *accumulator : op.region().arguments)
      if (Value *&array = initial[accumulator->position]; needsWidth(op, accumulator))
        array = converted(array, Scalar::F64);
    Values results = accumulate(
        initial, [&](ValueRange accumulators) { return inlineBlock(op.region(), accumulators); });
    for (auto [old, result] : llvm::zip(op.results, results))
      bind(old, converted(result, old->type.scalar));
  }

  bool needsWidth(const Op &accumulate, const Value *accumulator) const {
    if (accumulator->type.scalar != Scalar::F32)
      return false;
    Traffic traffic;
    walk(accumulate.region(), [&](const Op &op) {
      if (op.is(Accumulates) && op.operands[0] == accumulator)
        countAddition(op, accumulate, traffic);
    });
    // Converting the whole array in each turn of a loop must not outweigh that turn's own work.
    const Value *initial = accumulate.operands[accumulator->position];
    bool isAffordable = !repeats_ || isZeroFill(initial) ||
                        (initial->type.isStatic() && countOf(initial->type) <= traffic.surely);
    return traffic.perElement > longestRunningSum && isAffordable;
  }

  Value *converted(Value *value, Scalar to) {
    if (value->type.scalar == to)
      return value;
    Value *all = map(extents(value), [&](ValueRange place) {
      return Values{convert(extract(value, place), to)};
    })[0];
    return cast(all, value->type.withScalar(to));
  }

  bool repeats_ = false;
};

} // namespace

void widenScatters(Module &module, const Options &) {
  for (Function &function : module.functions)
    if (contains(*function.body, Opcode::Accumulate))
      ScatterWidener().rewrite(function);
}

} // namespace dslc::passes
