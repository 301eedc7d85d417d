// Unroll-and-jam, which makes register tiles. Each copy of an element does all its own work;
// `simplify` shares what is equal.
#include "ir/analysis.h"
#include "passes/tile/nest_builder.h"
#include "passes/tile/steps.h"

#include <cmath>
#include <deque>

namespace dslc::passes::scheduling {

using namespace ir;

namespace {

/// The elements of one tile, which run in step.
class Tile {
public:
  /// With `oneAtATime`, each total of a sum that has several gets a loop of its own.
  Tile(Builder &builder, const Block &body, const Value *counter, int height, bool oneAtATime)
      : builder_(builder), body_(body), moving_(body, counter), copies_(height),
        oneAtATime_(oneAtATime) {}

  /// For each element, whether it lies within the map; null if it surely does.
  Values guards;
  Rewriter &copy(size_t number) { return copies_[number]; }

  void guarded(size_t number, llvm::function_ref<void()> write) {
    guards[number] ? builder_.ifThen(guards[number], write) : write();
  }

  Value *reduce(Value *element, Combine how) {
    Value *nothing = builder_.constant(identityOf(how, element->type.scalar)), *total = nothing;
    for (auto [copy, guard] : llvm::zip(copies_, guards)) {
      Value *share = copy.lookup(element);
      total = builder_.apply(opcodeOf(how),
                             {total, guard ? builder_.select(guard, share, nothing) : share});
    }
    return total;
  }

  void run(const Block &block) {
    for (const auto &op : block.ops) {
      if (op->is(Accumulates)) {
        for (size_t number = 0; number < copies_.size(); ++number)
          guarded(number, [&] { cloneFor(copies_[number], *op); });
      } else if (!moving_.containsAny(op->results)) {
        Values shared = cloneFor(copies_[0], *op);
        for (Rewriter &copy : copies_)
          copy.bind(op->results, shared);
      } else if (isReduction(*op) && !moving_.containsAny(op->operands)) {
        ValueRange totals = op->results;
        size_t each = oneAtATime_ && op->parent == &body_ ? 1 : totals.size();
        for (size_t first = 0; first < totals.size(); first += each)
          runTogether(*op, totals.slice(first, each));
      } else if (op->opcode == Opcode::For && !moving_.contains(op->operands[0]) &&
                 (effectsOf(*op) & orderedEffects) == 0 &&
                 llvm::none_of(op->results,
                               [](const Value *result) { return result->type.isArray(); })) {
        loopTogether(*op);
      } else {
        for (Rewriter &copy : copies_)
          cloneFor(copy, *op);
      }
    }
  }

private:
  Values cloneFor(Rewriter &copy, const Op &op) {
    copy.location = op.location;
    copy.open(builder_.block());
    Values results = copy.clone(op);
    copy.close();
    return results;
  }

  void runTogether(const Op &sum, ValueRange wanted) {
    Attributes attributes = sum.attributes;
    attributes.combine.clear();
    Types types;
    Values extents = copies_[0].lookup(sum.operands);
    auto body = builder_.makeBlock(typesOf(extents), [&](ValueRange counters) {
      for (Rewriter &copy : copies_)
        copy.bind(sum.region().arguments, counters);
      run(sum.region());
      Values terms;
      for (Rewriter &copy : copies_)
        for (const Value *total : wanted) {
          terms.push_back(copy.lookup(sum.region().yields[total->position]));
          attributes.combine.push_back(sum.attributes.combine[total->position]);
          types.push_back(total->type);
        }
      return terms;
    });
    Values totals =
        builder_.create(Opcode::Map, extents, types, attributes, regionsOf(std::move(body)));
    for (auto [number, copy] : llvm::enumerate(copies_))
      copy.bind(wanted, ValueRange(totals).slice(number * wanted.size(), wanted.size()));
  }

  void loopTogether(const Op &loop) {
    LoopView view(loop);
    auto ofAll = [&](ValueRange old) {
      Values all;
      for (Rewriter &copy : copies_)
        all.append(copy.lookup(old));
      return all;
    };
    auto bindAll = [&](ValueRange old, ValueRange all) {
      for (auto [number, copy] : llvm::enumerate(copies_))
        copy.bind(old, all.slice(number * old.size(), old.size()));
    };
    bindAll(loop.results, builder_.forLoop(copies_[0].lookup(view.control), ofAll(view.initial),
                                           [&](ValueRange arguments) {
                                             for (Rewriter &copy : copies_)
                                               copy.bind(view.counter, arguments[0]);
                                             bindAll(view.carried, arguments.drop_front());
                                             run(loop.region());
                                             return ofAll(view.next);
                                           }));
  }

  Builder &builder_;
  const Block &body_;
  Dependents moving_;
  std::deque<Rewriter> copies_;
  bool oneAtATime_;
};

class Jammer : public NestBuilder {
public:
  bool unfinished = false;

private:
  void visit(const Op &op) override {
    Schedule schedule = scheduleOf(op);
    if (schedule.height == 0) {
      clone(op);
      return;
    }
    // The second axis goes first. It needs no guards, so its tiles can be jammed like elements.
    Schedule rest{.tasks = schedule.tasks};
    if (schedule.width > 0) {
      rest.jamAxis = std::exchange(schedule.jamAxis, schedule.secondJamAxis);
      rest.height = std::exchange(schedule.height, schedule.width);
      unfinished = true;
    }
    Values extents = lookup(op.operands);
    Blocks tiles = cut(extents[schedule.jamAxis], schedule.height);
    extents[schedule.jamAxis] = tiles.count;
    Attributes attributes = reductionsOf(op);
    setSchedule(attributes, rest);
    withStacks(op, [&](ValueRange stacks) {
      auto tile = [&](ValueRange counters) {
        return runTile(op, schedule, tiles, counters, stacks);
      };
      return map(extents, tile, attributes);
    });
  }

  /// Elements past the end repeat the last one, and count for nothing. Gives the tile's shares of
  /// the map's reductions.
  Values runTile(const Op &op, const Schedule &schedule, const Blocks &tiles, ValueRange counters,
                 ValueRange stacks) {
    const Block &body = op.region();
    Tile tile(*this, body, body.arguments[schedule.jamAxis], schedule.height, schedule.apart);
    int64_t surelyInside = (tiles.extent->integer().value_or(1) - 1) % schedule.height + 1;
    for (int number = 0; number < schedule.height; ++number) {
      Values indices(counters);
      Value *&index = indices[schedule.jamAxis];
      index = indexIn(tiles, index, i32(number));
      tile.guards.push_back(number < surelyInside ? nullptr : lt(index, tiles.extent));
      if (tile.guards.back())
        index = min(index, sub(tiles.extent, i32(1)));
      for (Value *used : freeValues(body))
        tile.copy(number).bind(used, lookup(used));
      tile.copy(number).bind(body.arguments, indices);
    }
    tile.run(body);
    Values shares;
    for (auto [element, how] : llvm::zip(body.yields, op.attributes.combine))
      if (how != Combine::Stack)
        shares.push_back(tile.reduce(element, how));
    for (int number = 0; number < schedule.height && !stacks.empty(); ++number)
      tile.guarded(number, [&] {
        Rewriter &copy = tile.copy(number);
        placeElement(op, stacks, copy.lookup(body.arguments), copy.lookup(body.yields));
      });
    return shares;
  }
};

} // namespace

void jamReductions(Function &function) {
  Jammer first;
  first.rewrite(function);
  if (first.unfinished)
    Jammer().rewrite(function);
}

} // namespace dslc::passes::scheduling
