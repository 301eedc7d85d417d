// The arrays that an independent loop carries become accumulators, which its map reads and stores
// into. A nest that writes each element of them once becomes an ordinary stacking map.
#include "ir/index/extents.h"
#include "passes/kernels/drafts.h"
#include "passes/kernels/fission.h"
#include "passes/kernels/steps.h"
#include "passes/nests.h"

#include <llvm/Support/SaveAndRestore.h>

namespace dslc::passes::kernels {

using namespace ir;

namespace {

/// Copies a nest for the case that a branch in it is taken.
class Unguarder : public Rewriter {
public:
  Unguarder(Block &into, const Op &guard) : Rewriter(into), guard_(guard) {}

private:
  void visit(const Op &op) override {
    if (&op == &guard_)
      bind(op.results, inlineBlock(op.region(0)));
    else
      clone(op);
  }

  const Op &guard_;
};

class Parallelizer : public Drafter {
public:
  explicit Parallelizer(const Options &options) : options_(options) {}

private:
  /// Independent loops, each the whole body of the one before, with extents from outside.
  using Nest = llvm::SmallVector<const Op *>;

  /// Where all the versions of an array are.
  struct Memory {
    Value *accumulator = nullptr;
    Value *untouched = nullptr;
    const Turns *turns = nullptr;
  };

  void visit(const Op &op) override {
    if (isAccess(op) && memory_.contains(op.operands[0]))
      return lowerAccess(op);
    if (dependences_.isParallel(op))
      return parallelize(op);
    if (const Turns *turns = inMap_ || isSplit_ ? nullptr : dependences_.turnsOf(op))
      if (Fission fission(op, *turns); fission.pays()) {
        llvm::SaveAndRestore isSplit(isSplit_, true);
        return adopt(op, draft([&](Rewriter &writer) { return fission.build(writer, options_); }));
      }
    if (options_.explain && op.opcode == Opcode::For && !inMap_)
      explainOrder(op);
    llvm::SaveAndRestore inMap(inMap_, inMap_ || op.opcode == Opcode::Map);
    if (stored(op.results).size() == op.results.size())
      clone(op);
    else
      op.opcode == Opcode::If ? lowerBranch(op) : lowerLoop(op);
  }

  void explainOrder(const Op &loop) {
    constexpr double leastWork = 2000;
    if (workOf(loop) < leastWork && boundOf(LoopView(loop).control) < INT32_MAX)
      return;
    const Turns *turns = dependences_.turnsOf(loop);
    const Value *cause = turns ? loop.results[turns->recurrences[0]] : nullptr;
    for (const Value *result : loop.results)
      cause = !cause && result->type.isArray() ? result : cause;
    if (effectsOf(loop) & Prints)
      options_.explain(location, "the loop runs in order, as it prints");
    else if (cause && !(effectsOf(loop) & Writes))
      options_.explain(location,
                       "the loop runs in order, as a turn may need what an earlier one left in " +
                           (cause->name ? "'" + *cause->name + "'"
                                        : "a variable of type " + cause->type.text()));
  }

  /// Those of `values` that stay values, going by the old values at the same places.
  Values stored(ValueRange values, ValueRange old) const {
    Values kept;
    for (auto [value, like] : llvm::zip(values, old))
      if (!memory_.contains(like))
        kept.push_back(value);
    return kept;
  }
  Values stored(ValueRange old) const { return stored(old, old); }

  void lowerAccess(const Op &op) {
    AccessView access(op);
    Memory memory = memory_.lookup(access.array);
    Values place = lookup(access.indices);
    if (access.part && memory.accumulator)
      storeAt(memory.accumulator, place, lookup(access.part));
    else if (!access.part && (!memory.accumulator || memory.turns->untouched.contains(&op)))
      bind(op.result(), extract(memory.untouched, place));
    else if (!access.part)
      bind(op.result(), readAt(memory.accumulator, place));
  }

  Values inlineArm(const Block &arm, const Op &branch) {
    return stored(inlineBlock(arm), branch.results);
  }

  void lowerBranch(const Op &op) {
    bind(stored(op.results),
         ifElse(
             lookup(op.operands[0]), [&] { return inlineArm(op.region(0), op); },
             [&] { return inlineArm(op.region(1), op); }));
    block().ops.back()->attributes = op.attributes;
  }

  void lowerLoop(const Op &op) {
    LoopView view(op);
    auto turn = [&](ValueRange arguments) {
      if (view.counter)
        bind(view.counter, arguments[0]);
      bind(stored(view.carried), arguments.drop_front(view.counter ? 1 : 0));
      Values yields = inlineBlock(op.region(), lookup(op.region().arguments));
      return join(
          {ValueRange(yields).drop_back(view.next.size()), stored(lookup(view.next), op.results)});
    };
    Values initial = stored(lookup(view.initial), op.results);
    Value *control = lookup(view.control);
    bind(stored(op.results),
         view.counter ? forLoop(control, initial, turn) : loop(control, initial, turn));
  }

  Nest nestFrom(const Op &outer) {
    Nest nest{&outer};
    while (const Op *inner = perfectlyNestedIn(*nest.back())) {
      if (!dependences_.isParallel(*inner) ||
          isDefinedWithin(LoopView(*inner).control, outer.region()))
        break;
      nest.push_back(inner);
    }
    return nest;
  }

  /// A branch around all the work of the nest, on a test from outside it.
  static const Op *guardOf(const Nest &nest) {
    const Block &body = nest.back()->region();
    const Op *last = body.ops.empty() ? nullptr : body.ops.back().get();
    LoopView view(*nest.back());
    bool guards = last && last->opcode == Opcode::If && last->results.all() == view.next &&
                  last->region(1).ops.empty() &&
                  ValueRange(last->region(1).yields) == view.carried &&
                  !isDefinedWithin(last->operands[0], nest[0]->region()) &&
                  llvm::none_of(llvm::drop_end(body.ops),
                                [](const auto &op) { return effectsOf(*op) & Faults; });
    return guards ? last : nullptr;
  }

  void parallelize(const Op &loop) {
    changed = true;
    Nest nest = nestFrom(loop);
    // The test moves out, so that the loops under it can join the nest.
    if (const Op *guard = memory_.empty() ? guardOf(nest) : nullptr)
      return adopt(loop, draft([&](Rewriter &writer) {
                     auto run = [&] {
                       Unguarder copier(writer.block(), *guard);
                       copier.location = location;
                       return copier.clone(loop);
                     };
                     return writer.ifElse(guard->operands[0], run,
                                          [&] { return Values(LoopView(loop).initial); });
                   }));
    llvm::SaveAndRestore inMap(inMap_, true);
    Values results = stored(buildMap(nest), loop.results);
    bind(stored(loop.results), results);
  }

  /// Whether the nest writes each element of the array once, at its own counters.
  static bool covers(const Nest &nest, const InPlaceArray &array) {
    const Op *write = array.writes.size() == 1 ? array.writes[0] : nullptr;
    if (!write || write->parent != &nest.back()->region() ||
        indicesOf(*write).size() != nest.size() || !AccessView(*write).part->type.isStatic() ||
        llvm::any_of(array.reads,
                     [&](const Op *read) { return read->operands[0] == write->result(); }))
      return false;
    const Value *whole = LoopView(*nest[0]).initial[array.slot];
    for (auto [axis, loop, index] : llvm::enumerate(nest, indicesOf(*write)))
      if (index != LoopView(*loop).counter ||
          !isExtentOf(LoopView(*loop).control, whole, static_cast<int>(axis)))
        return false;
    return true;
  }

  /// Gives the loop's results, with null for the arrays that are in memory already.
  Values buildMap(const Nest &nest) {
    const Turns &turns = *dependences_.turnsOf(*nest[0]);
    Values results = lookup(LoopView(*nest[0]).initial), initial, stacked;
    std::vector<const InPlaceArray *> own, entered, whole;
    for (const InPlaceArray &array : turns.arrays)
      if (!memory_.contains(nest[0]->results[array.slot])) {
        own.push_back(&array);
        (covers(nest, array) ? whole : entered).push_back(&array);
      }
    for (const InPlaceArray *array : entered)
      initial.push_back(results[array->slot]);
    for (const InPlaceArray *array : whole) {
      place(*array, {.untouched = results[array->slot]});
      stacked.push_back(AccessView(*array->writes[0]).part);
    }
    auto run = [&](ValueRange accumulators) {
      for (auto [array, accumulator] : llvm::zip(entered, accumulators))
        place(*array, {accumulator, untouched(accumulator), &turns});
      return mapOver(nest, turns, stacked);
    };
    Values built = initial.empty() ? run({}) : accumulate(initial, run);
    const auto *next = built.begin();
    for (const InPlaceArray *array : llvm::concat<const InPlaceArray *>(entered, whole))
      results[array->slot] = cast(*next++, results[array->slot]->type);
    for (auto [slot, how] : turns.reductions)
      results[slot] = apply(opcodeOf(how), {results[slot], *next++});
    for (const InPlaceArray *array : own)
      for (const Value *version : array->versions)
        memory_.erase(version);
    return results;
  }

  void place(const InPlaceArray &array, const Memory &memory) {
    for (const Value *version : array.versions)
      memory_[version] = memory;
  }

  Values mapOver(const Nest &nest, const Turns &turns, ValueRange stacked) {
    Values extents;
    for (const Op *loop : nest)
      extents.push_back(max(lookup(LoopView(*loop).control), i32(0)));
    for (auto [extent, loop] : llvm::zip(extents, nest))
      if (Value *count = LoopView(*loop).control; dependences_.known.rangeOf(count).low >= 0)
        extent = lookup(count);
    Attributes attributes;
    attributes.combine.assign(stacked.size(), Combine::Stack);
    llvm::append_range(attributes.combine, llvm::make_second_range(turns.reductions));
    auto element = [&](ValueRange counters) {
      for (auto [loop, counter] : llvm::zip(nest, counters)) {
        bind(LoopView(*loop).counter, counter);
        for (const auto &op : llvm::drop_end(loop->region().ops,
                                             loop == nest.back() ? loop->region().ops.size() : 1))
          visit(*op);
      }
      const Op &innermost = *nest.back();
      for (auto [slot, how] : turns.reductions) {
        const Value *total = LoopView(innermost).carried[slot];
        bind(total, constant(identityOf(how, total->type.scalar)));
      }
      Values next = inlineBlock(innermost.region(), lookup(innermost.region().arguments));
      Values yields = lookup(stacked);
      for (size_t slot : llvm::make_first_range(turns.reductions))
        yields.push_back(next[slot]);
      return yields;
    };
    return map(extents, element, attributes);
  }

  const Options &options_;
  Dependences dependences_;
  llvm::DenseMap<const Value *, Memory> memory_;
  bool inMap_ = false, isSplit_ = false;
};

} // namespace

bool parallelizeLoops(Function &function, const Options &options) {
  Parallelizer parallelizer(options);
  parallelizer.rewrite(function);
  return parallelizer.changed;
}

} // namespace dslc::passes::kernels
