// Unroll-and-jam, which makes register tiles. Each copy of an element does all its own work;
// `simplify` shares what is equal.
#include "ir/analysis.h"
#include "passes/tile/nest_builder.h"
#include "passes/tile/register_tile.h"
#include "passes/tile/steps.h"

namespace dslc::passes::scheduling {

using namespace ir;

namespace {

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
    if (schedule.sliding)
      return withStacks(op, [&](ValueRange stacks) { return slide(op, schedule, stacks); });
    // The second axis goes first. It needs no guards, so its tiles can be jammed like elements.
    Schedule rest{.tasks = schedule.tasks, .pooled = schedule.pooled};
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

  /// Only rows that follow each other share loads, so those after the last whole tile run alone.
  Values slide(const Op &op, const Schedule &schedule, ValueRange stacks) {
    Values extents = lookup(op.operands);
    Value *rows = extents[schedule.jamAxis], *height = i32(schedule.height);
    Blocks tiles{rows, height, div(rows, height)};
    extents[schedule.jamAxis] = tiles.count;
    auto tile = [&](ValueRange counters) { return runTile(op, schedule, tiles, counters, stacks); };
    Attributes attributes = reductionsOf(op);
    Values totals = map(extents, tile, attributes);

    extents[schedule.jamAxis] = max(rem(rows, height), i32(0));
    // They add their terms in the order of the tiles.
    Schedule single = schedule;
    single.height = 1;
    auto alone = [&](ValueRange counters) {
      Values indices(counters);
      indices[schedule.jamAxis] = indexIn(tiles, tiles.count, counters[schedule.jamAxis]);
      return runTile(op, single, {rows, i32(1), rows}, indices, stacks);
    };
    Values others = map(extents, alone, attributes);
    for (auto [total, rest, how] : llvm::zip(totals, others, attributes.combine))
      total = apply(opcodeOf(how), {total, rest});
    return totals;
  }

  Value *minus(Value *x, Value *y) { return apply(Opcode::Sub, {x, y}, NoWrap); }

  /// The last tile moves back to fit, so that all have their elements equally far apart. Those
  /// that it repeats count for nothing. Gives the tile's shares of the map's reductions.
  Values runTile(const Op &op, const Schedule &schedule, const Blocks &tiles, ValueRange counters,
                 ValueRange stacks) {
    const Block &body = op.region();
    RegisterTile tile(*this, op, schedule);
    int height = schedule.height;
    Value *first = indexIn(tiles, counters[schedule.jamAxis], i32(0)), *repeats = i32(0);
    int64_t mostRepeats =
        schedule.sliding ? 0 : height - 1 - (tiles.extent->integer().value_or(1) - 1) % height;
    Value *lacking = i32(0);
    if (mostRepeats > 0) {
      Value *start = min(first, minus(tiles.extent, i32(height)));
      repeats = minus(first, start);
      lacking = max(minus(i32(height), tiles.extent), i32(0));
      first = apply(Opcode::Add, {start, lacking}, NoWrap);
    }
    for (int number = 0; number < height; ++number) {
      Values indices(counters);
      Value *offset = mostRepeats > 0 ? max(minus(i32(number), lacking), i32(0)) : i32(number);
      indices[schedule.jamAxis] = apply(Opcode::Add, {first, offset}, NoWrap);
      tile.guards.push_back(number < mostRepeats ? le(repeats, i32(number)) : nullptr);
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

bool jamSpilledSums(Block &block, int registers, bool inLanes) {
  constexpr int height = 4;
  constexpr size_t longestBody = 1000;
  auto isPlain = [](const auto &op) {
    return op->regions.empty() && !(effectsOf(*op) & orderedEffects);
  };
  auto isScalar = [](const Value *total) { return !total->type.isArray(); };
  bool found = false;
  for (auto &op : block.ops) {
    if (scheduleOf(*op).height > 0)
      continue;
    if (inLanes && isReduction(*op) && op->operands.size() == 1 && !op->attributes.schedule &&
        std::ssize(op->results) > registers && llvm::all_of(op->results, isScalar) &&
        op->region().ops.size() <= longestBody && llvm::all_of(op->region().ops, isPlain)) {
      setSchedule(op->attributes, {.jamAxis = 0, .height = height});
      found = true;
    }
    for (auto &region : op->regions)
      found |= jamSpilledSums(*region, registers, inLanes || op->attributes.lanes > 0);
  }
  return found;
}

void jamReductions(Function &function) {
  Jammer first;
  first.rewrite(function);
  if (first.unfinished)
    Jammer().rewrite(function);
}

} // namespace dslc::passes::scheduling
