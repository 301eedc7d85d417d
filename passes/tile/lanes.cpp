// A matrix product with `lanes 1 16; inside 0 by 384; split 512; pack 1; jam 0 6` comes out as
//
//   map (block of rows, column) lanes=16 {
//     for (block of terms) {
//       panel = map (k) { b[k, column] }
//       map (row) "jam 0 6" {
//         total = (totals[row], or 0 in the first block) + sum over k of a[row, k] * panel[k]
//         (c[row, column] in the last block, or else totals[row]) = total
//       }
//     }
//   }
#include "passes/schedule/cost.h"
#include "passes/tile/nest_builder.h"
#include "passes/tile/steps.h"

#include <llvm/Support/SaveAndRestore.h>

namespace dslc::passes::scheduling {

using namespace ir;

namespace {

class LaneBinder : public NestBuilder {
public:
  explicit LaneBinder(const Options &options) : options_(options) {}

private:
  /// A map, with the loops that go around its lanes.
  struct Nest {
    const Op &map;
    Body element;
    ValueRange packed;
    llvm::SmallVector<int> outer; ///< the axes that are neither inside nor the lanes'
    std::optional<Blocks> blocks; ///< of the first inside axis
    Values counts;                ///< of the outer axes, and then of the blocks
  };

  /// A stretch of the lanes' axis. Its start is null for 0.
  struct Part {
    Schedule schedule;
    Value *start, *length;
  };
  using Parts = std::vector<Part>;

  /// The inside axes for one packet of lanes.
  struct Rows {
    const Op &map;
    const Schedule &schedule;
    Values indices; ///< of every axis of the map
    Values extents; ///< of the inside axes
    Value *first;   ///< where the first of them starts
  };

  void visit(const Op &op) override {
    if (&op == summed_)
      return bind(op.result(), total_);
    Schedule schedule = scheduleOf(op);
    if (schedule.lanes == 0) {
      clone(op);
      return;
    }
    Values arrays = lookup(arraysOf(op)), packed;
    for (int array : schedule.packed)
      packed.push_back(arrays[array]);
    if (schedule.inside.empty() && schedule.terms == 0 &&
        schedule.laneAxis + 1 == std::ssize(op.operands)) {
      clone(op);
      return finish(schedule, packed);
    }
    restructure(op, [&](Body element) {
      Nest nest = nestOf(op, schedule, packed, element);
      Parts parts = partsOf(op, schedule);
      if (parts.size() > 1 && stacksAll(op) && sharedAccumulators(op).empty() &&
          llvm::any_of(nest.counts, [](Value *count) { return count->integer() != 1; }))
        return runTailsInPlace(nest, parts);
      Values totals = run(nest, parts[0]);
      Attributes reductions = reductionsOf(op);
      for (const Part &tail : llvm::drop_begin(parts)) {
        Values rest = run(nest, tail);
        for (auto [total, more, how] : llvm::zip(totals, rest, reductions.combine))
          total = apply(opcodeOf(how), {total, more});
      }
      return totals;
    });
  }

  Nest nestOf(const Op &op, const Schedule &schedule, ValueRange packed, Body element) {
    Nest nest{op, element, packed};
    for (auto [axis, extent] : llvm::enumerate(lookup(op.operands)))
      if (int own = static_cast<int>(axis);
          own != schedule.laneAxis && !llvm::is_contained(schedule.inside, own)) {
        nest.outer.push_back(own);
        nest.counts.push_back(extent);
      }
    if (!schedule.inside.empty() && boundOf(op.operands[schedule.inside[0]]) > schedule.rows) {
      nest.blocks = cut(lookup(op.operands[schedule.inside[0]]), schedule.rows);
      nest.counts.push_back(nest.blocks->count);
    }
    return nest;
  }

  /// The whole packets, and then the tails.
  Parts partsOf(const Op &op, const Schedule &schedule) {
    Value *extent = lookup(op.operands[schedule.laneAxis]), *lanes = i32(schedule.lanes);
    if (schedule.tailLanes == 0)
      return {{schedule, nullptr, extent}};
    std::optional<int64_t> known = extent->integer();
    Value *left = known ? i32(*known % schedule.lanes) : max(rem(extent, lanes), i32(0));
    Value *whole = known ? i32(*known - *left->integer())
                         : apply(Opcode::Mul, {div(extent, lanes), lanes}, NoWrap);
    Parts parts{{schedule, nullptr, whole}, {schedule.ofTail(), whole, left}};
    if (Schedule half = schedule.ofTail(); !known && half.lanes > nativeLanesOf(op, options_)) {
      Value *odd = max(rem(left, i32(half.lanes)), i32(0));
      half.lanes /= 2;
      Value *last = select(le(odd, i32(half.lanes)), odd, i32(0));
      parts[1].length = max(sub(left, last), i32(0));
      parts.push_back({half, add(whole, parts[1].length), last});
    }
    return parts;
  }

  /// The tails of some rows follow their whole packets, while what all of them read is in the
  /// cache.
  Values runTailsInPlace(const Nest &nest, Parts parts) {
    Value *lanes = i32(parts[0].schedule.lanes), *packets = div(parts[0].length, lanes);
    Attributes attributes;
    setSchedule(attributes, {.tasks = parts[0].schedule.tasks, .pooled = parts[0].schedule.pooled});
    for (Part &part : parts) {
      part.schedule.tasks = 0;
      part.schedule.pooled = false;
    }
    auto runOne = [&](ValueRange counters) {
      auto runWhole = [&] {
        Value *start = apply(Opcode::Mul, {counters.back(), lanes}, NoWrap);
        return run(nest, {parts[0].schedule, start, lanes}, counters.drop_back());
      };
      auto runTails = [&] {
        for (const Part &tail : llvm::drop_begin(parts))
          run(nest, tail, counters.drop_back());
        return Values();
      };
      return ifElse(lt(counters.back(), packets), runWhole, runTails);
    };
    return map(join({nest.counts, add(packets, i32(1))}), runOne, attributes);
  }

  /// Runs a part for all the nest's counts, or else at the `given` ones.
  Values run(const Nest &nest, const Part &part, ValueRange given = {}) {
    const Schedule &schedule = part.schedule;
    auto packet = [&](ValueRange own) {
      Values counters = join({given, own});
      Rows rows{nest.map, schedule, Values(nest.map.operands.size())};
      for (auto [axis, counter] : llvm::zip(nest.outer, counters))
        rows.indices[axis] = counter;
      rows.indices[schedule.laneAxis] =
          part.start ? apply(Opcode::Add, {part.start, own.back()}, NoWrap) : own.back();
      for (int axis : schedule.inside)
        rows.extents.push_back(lookup(nest.map.operands[axis]));
      if (nest.blocks) {
        rows.extents[0] = lengthOf(*nest.blocks, counters[nest.outer.size()]);
        rows.first = indexIn(*nest.blocks, counters[nest.outer.size()], i32(0));
      }
      return schedule.terms > 0 ? runInBlocksOfTerms(rows, nest.element)
                                : runRows(rows, nest.element);
    };
    Values totals = map(join({ValueRange(nest.counts).drop_front(given.size()), part.length}),
                        packet, reductionsOf(nest.map));
    finish(schedule, nest.packed);
    return totals;
  }

  Values indicesAt(const Rows &rows, ValueRange counters) {
    Values indices = rows.indices;
    for (auto [axis, counter] : llvm::zip(rows.schedule.inside, counters))
      indices[axis] = rows.first && axis == rows.schedule.inside[0]
                          ? apply(Opcode::Add, {rows.first, counter}, NoWrap)
                          : counter;
    return indices;
  }

  static Attributes withJam(Attributes attributes, const Schedule &schedule) {
    auto axis =
        static_cast<int>(llvm::find(schedule.inside, schedule.jamAxis) - schedule.inside.begin());
    if (schedule.height > 0)
      setSchedule(attributes, {.jamAxis = axis,
                               .height = schedule.height,
                               .apart = schedule.apart,
                               .sliding = schedule.sliding});
    return attributes;
  }

  Values runRows(const Rows &rows, Body element) {
    return map(
        rows.extents, [&](ValueRange counters) { return element(indicesAt(rows, counters)); },
        withJam(reductionsOf(rows.map), rows.schedule));
  }

  /// One block of the terms of a sum.
  struct Terms {
    Value *start, *length, *isFirst;
    Value *totals; ///< of the blocks before it, for each row
  };

  Values runInBlocksOfTerms(const Rows &rows, Body element) {
    const Op &sum = *splittableSumOf(rows.map);
    Shape room;
    for (int axis : rows.schedule.inside)
      room.push_back(std::min<int64_t>(boundOf(rows.map.operands[axis]),
                                       room.empty() ? rows.schedule.rows : INT32_MAX));
    auto finishRow = [&](ValueRange counters, Value *total) {
      llvm::SaveAndRestore summed(summed_, &sum);
      total_ = total;
      return element(indicesAt(rows, counters));
    };
    // The map's own reductions take each row once, so they come after the blocks.
    bool finishesEarly = stacksAll(rows.map);

    // A sum of no terms still has a block.
    Value *extent = lookup(sum.operands[0]);
    bool hasTerms = extent->integer().value_or(0) > 0;
    Blocks blocks = cut(hasTerms ? extent : max(extent, i32(1)), rows.schedule.terms);
    auto runBlock = [&](Value *totals, Value *block) {
      Value *start = indexIn(blocks, block, i32(0));
      Value *length = hasTerms ? lengthOf(blocks, block)
                               : min(max(sub(max(extent, i32(0)), start), i32(0)), blocks.size);
      Terms terms{start, length, eq(block, i32(0)), totals};
      Value *isLast = eq(add(block, i32(1)), blocks.count);
      auto runRow = [&](ValueRange counters) {
        Value *total = totalAfter(terms, sum, rows, counters);
        auto keepTotal = [&] {
          storeAt(totals, counters, total);
          return Values();
        };
        if (!finishesEarly)
          return keepTotal();
        return ifElse(isLast, [&] { return finishRow(counters, total); }, keepTotal);
      };
      return map(rows.extents, runRow, withJam({}, rows.schedule));
    };
    Value *totals =
        accumulate(undefined(Type(sum.result()->type.scalar, room)), [&](ValueRange running) {
          forLoop(blocks.count, {}, [&](ValueRange at) { return runBlock(running[0], at[0]); });
          scope_ = block().ops.back().get();
          return Values();
        })[0];
    if (finishesEarly)
      return {};
    return map(
        rows.extents,
        [&](ValueRange counters) { return finishRow(counters, extract(totals, counters)); },
        reductionsOf(rows.map));
  }

  Value *totalAfter(const Terms &terms, const Op &sum, const Rows &rows, ValueRange counters) {
    const Block &body = *sum.parent;
    bind(body.arguments, indicesAt(rows, counters));
    llvm::DenseSet<const Value *> needed;
    for (const Op *op : sliceOf(body, needed, &sum))
      visit(*op);
    auto earlier = [&](Value *atFirst) {
      return ifElse(
          terms.isFirst, [&] { return Values{atFirst}; },
          [&] { return Values{readAt(terms.totals, counters)}; })[0];
    };
    auto term = [&](ValueRange arguments) {
      Value *index = apply(Opcode::Add, {terms.start, arguments[0]}, NoWrap);
      return inlineBlock(sum.region(), join({index, arguments.drop_front()}));
    };
    // A loop goes on from its total, and so keeps its order.
    if (sum.opcode == Opcode::For)
      return forLoop(terms.length, earlier(lookup(sum.operands[1])), term)[0];
    Value *part = map(join({terms.length, lookup(sum.operandsFrom(1))}), term, sum.attributes)[0];
    return add(part, earlier(constant(identityOf(Combine::Add, part->type.scalar))));
  }

  /// Marks the map that was just built.
  void finish(const Schedule &schedule, ValueRange packed) {
    Op &map = *block().ops.back();
    map.attributes.lanes = schedule.lanes;
    setSchedule(
        map.attributes,
        {.privatized = schedule.privatized, .tasks = schedule.tasks, .pooled = schedule.pooled});
    if (!packed.empty())
      packPanels(map, scope_ ? *scope_ : map, packed);
    scope_ = nullptr;
    layOutConstants(map, options_.machine);
    relaxProducts(map);
    // A dot product within a map is an element of a product of matrices.
    if (openBlocks().size() > 1 && sumsProducts(map) && !contains(map.region(), Opcode::Scale) &&
        tripsOf(map) <= longestBlasSum &&
        llvm::all_of(map.operands, [](Value *extent) { return boundOf(extent) <= longestBlasSum; }))
      map.attributes.flags |= Unsplit;
  }

  const Options &options_;
  Op *scope_ = nullptr; ///< the loop over blocks of terms
  const Op *summed_ = nullptr;
  Value *total_ = nullptr;
};

} // namespace

void bindLanes(Function &function, const Options &options) {
  LaneBinder(options).rewrite(function);
}

} // namespace dslc::passes::scheduling
