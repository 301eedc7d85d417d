#include "passes/lanes/lanes.h"

#include "ir/analysis.h"
#include "passes/lanes/add_rows.h"
#include "passes/lanes/bodies.h"
#include "passes/lanes/interior.h"
#include "passes/lanes/maths.h"
#include "passes/lanes/serial.h"
#include "passes/lanes/widener.h"
#include "passes/lanes/work.h"
#include "passes/nests.h"

#include <llvm/Support/SaveAndRestore.h>

namespace dslc::passes {

using namespace ir;

namespace {

/// Threads share a map in chunks. Their number comes from the size alone, so that reductions give
/// the same result with any number of threads.
constexpr int64_t mostChunks = 4096;
constexpr int64_t mostReducedChunks = 1024;
/// Operations that make a chunk worth waking a thread for.
constexpr double leastChunkWork = 40000;
constexpr int64_t enoughItems = 64;
constexpr int widestGang = 32; ///< `rank_lanes` has a bit of an i32 for each
/// A longer body is built once, with a mask, and not again without one for full vectors.
constexpr int64_t longestRepeatedBody = 400;
constexpr int64_t longestUnrolledRow = 80;

class LaneLowering : public SerialLowering {
public:
  explicit LaneLowering(const Options &options) : options_(options) {}

  Values inlineBlock(const Block &block, ValueRange arguments = {}) override {
    size_t outerQueries = queries_.size();
    Values yields = Rewriter::inlineBlock(block, arguments);
    while (queries_.size() > outerQueries)
      call("dsl_free", queries_.pop_back_val());
    return yields;
  }

protected:
  void visit(const Op &op) override {
    switch (op.opcode) {
    case Opcode::Map: return bind(op.results, lowerMap(op));
    case Opcode::StoreAdd: {
      Values at = lookup(op.operands);
      return store(at[0], at[1], add(load(at[2]->type, at[0], at[1]), at[2]));
    }
    case Opcode::StoreAddRows: {
      int widest = std::max(options_.lanesFor(op.operands.back()->type.scalar), 2);
      return addRowsOfOneLane(*this, op, lookup(op.operands), widest);
    }
    case Opcode::RankLanes:
      return bind(op.results, {i32(0), convert(lookup(op.operands[0]), Scalar::I32)});
    case Opcode::OneLane: return bind(op.result(), lookup(op.operands[0]));
    case Opcode::Candidates:
      queries_.push_back(queryIndex(*this, lookup(op.operands[0]), lookup(op.operandsFrom(1))));
      return bind(op.result(), queries_.back());
    default: SerialLowering::visit(op);
    }
  }

private:
  /// A map as a nest of loops. With lanes, the last of `counts` counts SIMD vectors.
  struct Plan {
    const Op &map;
    int lanes = 1;
    Values counts;
    Value *lastExtent = nullptr;
    const Block *body = nullptr;
    std::optional<Variance> variance;
    /// If `body` is that of the rows' interior: the elements outside it, which run one by one.
    /// `lastExtent` leaves them out.
    int64_t before = 0, after = 0;
    bool runsBorders = false; ///< rather than the interior

    bool hasBorders() const { return before + after > 0; }
  };

  Values lowerMap(const Op &op) {
    llvm::SaveAndRestore streams(streams_, streams_ || op.has(Streams));
    Plan plan{.map = op, .counts = lookup(op.operands)};
    bool isOrdered = contains(op.region(), Opcode::Print);
    if (op.attributes.lanes > 1 && options_.vectorBits > 0 && !isOrdered &&
        fitsInLanes(op.region())) {
      plan.lanes = op.attributes.lanes;
      if (op.has(Gang) && plan.lanes < widestGang && waitsOnItself(op.region()))
        plan.lanes *= 2;
      plan.body = prepared_.emplace_back(prepareForLanes(op.region(), *this)).get();
      if (!op.has(Gang)) {
        plan.lastExtent = plan.counts.back();
        plan.counts.back() = packetsOf(plan.lastExtent, plan.lanes);
        splitOffBorders(plan);
      }
      plan.variance.emplace(*plan.body, op.has(Gang));
    }
    bool isOnePacket =
        llvm::all_of(plan.counts, [](Value *count) { return count->integer() == 1; });
    if (op.has(Threads) && !isOrdered && !inThreads_ && !isOnePacket)
      return runInThreads(plan);
    return inParts(
        plan, [&] { return reduceLanes(plan, runNest(plan, {}, identitiesOf(op, plan.lanes))); });
  }

  /// The rows' borders get a loop of their own, as their addresses would not fit the registers too.
  Values inParts(Plan &plan, Arm runAll) {
    Values totals = runAll();
    if (plan.hasBorders()) {
      llvm::SaveAndRestore borders(plan.runsBorders, true);
      runAll();
    }
    return totals;
  }

  /// With a static extent the back end finds the packets at the borders, and shuffles their loads.
  /// A scalar `exp` or loop would cost as much as a packet of them.
  void splitOffBorders(Plan &plan) {
    bool isCheap = sizeOf(*plan.body) <= longestRepeatedBody;
    walk(*plan.body, [&](const Op &op) { isCheap &= !op.is(Costly) && !isLoop(op); });
    if (!isCheap || !plan.map.results.empty() || plan.lastExtent->constant())
      return;
    auto interior = interiorOf(*plan.body, plan.lastExtent, options_.lanesFor(Scalar::F32) / 2);
    if (!interior)
      return;
    plan.body = prepared_.emplace_back(std::move(interior->body)).get();
    plan.before = interior->before;
    plan.after = interior->after;
    plan.lastExtent = max(sub(plan.lastExtent, i32(plan.before + plan.after)), i32(0));
    plan.counts.back() = max(packetsOf(plan.lastExtent, plan.lanes), i32(1));
  }

  Value *packetsOf(Value *extent, int lanes) {
    if (auto known = extent->integer())
      return i32(llvm::divideCeil(*known, lanes));
    return convert(div(add(convert(extent, Scalar::U32), integer(Scalar::U32, lanes - 1)),
                       integer(Scalar::U32, lanes)),
                   Scalar::I32);
  }

  /// Runs the axes after those of `outer`.
  Values runNest(const Plan &plan, ValueRange outer, ValueRange initial) {
    ValueRange counts = ValueRange(plan.counts).drop_front(outer.size());
    if (!counts.empty() && hasOwnLastPacket(plan))
      return nest(counts.drop_back(), outer, initial, [&](ValueRange row, ValueRange totals) {
        return runRow(plan, row, i32(0), counts.back(), totals);
      });
    return nest(counts, outer, initial, [&](ValueRange index, ValueRange totals) {
      if (plan.lanes == 1)
        return combine(plan.map, totals, inlineBlock(plan.map.region(), index));
      Value *first = plan.map.has(Gang) ? index.back() : advanced(i32(0), index.back(), plan.lanes);
      return combine(plan.map, totals,
                     widen(plan, index.drop_back(), first, plan.lanes,
                           mayEndShort(plan) ? plan.lastExtent : nullptr));
    });
  }

  bool mayEndShort(const Plan &plan) const {
    return plan.lastExtent && !isMultiple(plan.map.operands.back(), plan.lanes);
  }

  /// Whether the body is built twice, so that whole packets need no mask.
  bool hasOwnLastPacket(const Plan &plan) const {
    return plan.hasBorders() ||
           (mayEndShort(plan) && plan.lastExtent->integer().value_or(plan.lanes) >= plan.lanes &&
            sizeOf(*plan.body) <= longestRepeatedBody);
  }

  /// The index so many packets after `first`.
  Value *advanced(Value *first, Value *packets, int lanes) {
    Value *offset = packets->integer() ? i32(*packets->integer() * lanes)
                                       : apply(Opcode::Mul, {packets, i32(lanes)}, NoWrap);
    return first->integer() == 0 ? offset : apply(Opcode::Add, {first, offset}, NoWrap);
  }

  Values widen(const Plan &plan, ValueRange row, Value *first, int lanes, Value *end) {
    Values idle = identitiesOf(plan.map);
    Widener widener(block(), *plan.body, *plan.variance, lanes, options_.machine);
    widener.location = location;
    widener.prefetchesRows = streams_;
    auto shifted = [&](Value *index) {
      return index && plan.before ? apply(Opcode::Add, {index, i32(plan.before)}, NoWrap) : index;
    };
    return widener.run(join({row, shifted(first)}), shifted(end), idle);
  }

  /// Runs the packets of a row from `begin` to below `stop`, and the borders that they touch.
  Values runRow(const Plan &plan, ValueRange row, Value *begin, Value *stop, ValueRange initial) {
    if (!plan.runsBorders)
      return runPackets(plan, row, begin, stop, initial);
    Value *extent = lookup(plan.map.operands.back());
    Value *starts = eq(begin, i32(0)), *ends = eq(stop, plan.counts.back());
    // Both borders of a whole row share its addresses, if no test stands between them.
    auto runBorders = [&](bool areWhole) {
      auto run = [&](Value *touches, int64_t width, Value *first) {
        if (width == 0)
          return;
        forLoop(i32(width), {}, [&](ValueRange k) {
          Value *index = add(first, k[0]);
          ifThen(areWhole ? boolean(true) : both(touches, inRange(index, extent)),
                 [&] { inlineBlock(plan.map.region(), join({row, index})); });
          return Values();
        });
      };
      run(starts, plan.before, i32(0));
      run(ends, plan.after, add(plan.lastExtent, i32(plan.before)));
      return Values();
    };
    return ifElse(
        both(both(starts, ends), lt(i32(0), plan.lastExtent)), [&] { return runBorders(true); },
        [&] { return runBorders(false); });
  }

  /// Masked stores are slow, and so only the row's last packet has them, if any does.
  Values runPackets(const Plan &plan, ValueRange row, Value *begin, Value *stop,
                    ValueRange initial) {
    Values totals(initial);
    Value *start = advanced(i32(0), begin, plan.lanes), *first = start, *end = plan.lastExtent;
    auto run = [&](Value *at, int lanes, Value *bound, ValueRange before) {
      return combine(plan.map, before, widen(plan, row, at, lanes, bound));
    };
    auto runWhole = [&](Value *count, int lanes) {
      totals = nest(count, {}, totals, [&](ValueRange packet, ValueRange before) {
        return run(advanced(first, packet[0], lanes), lanes, nullptr, before);
      });
      first = advanced(first, count, lanes);
    };
    auto runLastIf = [&](Value *test, int lanes) {
      return ifElse(test, [&] { return run(first, lanes, end, totals); }, [&] { return totals; });
    };
    bool isAll = stop == plan.counts.back();
    if (auto known = end->integer()) {
      int64_t whole = *known / plan.lanes;
      // Each packet of a short row then knows which of its lanes lie beyond a border.
      if (isAll && whole * sizeOf(*plan.body) <= longestUnrolledRow)
        for (int64_t packet = 0; packet < whole; ++packet)
          totals = run(i32(packet * plan.lanes), plan.lanes, nullptr, totals);
      else
        runWhole(isAll ? i32(whole) : sub(min(stop, i32(whole)), begin), plan.lanes);
      first = i32(whole * plan.lanes); // so that the mask is a constant
      return isAll ? run(first, plan.lanes, end, totals)
                   : runLastIf(lt(i32(whole), stop), plan.lanes);
    }

    if (!isAll)
      end = select(lt(stop, plan.counts.back()), mul(stop, i32(plan.lanes)), end);
    auto wholeLeft = [&](int lanes) {
      return apply(Opcode::Shr, {sub(end, first), i32(llvm::Log2_32(lanes))});
    };
    int narrow = lanesOfLastPacket(plan);
    if (plan.lanes > narrow)
      runWhole(wholeLeft(plan.lanes), plan.lanes);
    for (int lanes = plan.lanes / 2; lanes > narrow; lanes /= 2) {
      // Three registers of a long chain, such as `exp`, wait for it once rather than twice.
      if (lanes == 2 * narrow && plan.map.has(Repeatable) && !options_.machine.isPortable &&
          isPlainChain(*plan.body)) {
        Value *left = sub(end, first), *three = i32(3 * narrow);
        Value *fits = both(both(lt(i32(lanes), left), le(left, three)), le(three, sub(end, start)));
        ifThen(fits, [&] { run(sub(end, three), 3 * narrow, nullptr, {}); });
        first = select(fits, end, first);
      }
      Value *count = wholeLeft(lanes); // 0 or 1
      totals = ifElse(
          lt(i32(0), count), [&] { return run(first, lanes, nullptr, totals); },
          [&] { return totals; });
      first = advanced(first, count, lanes);
    }
    if (!plan.map.has(Repeatable)) {
      runWhole(wholeLeft(narrow), narrow);
      return runLastIf(lt(first, end), narrow);
    }
    auto runOverlapping = [&] {
      // A copy is slowed by the clamp, and a stencil by a second set of addresses.
      if (narrow == plan.lanes && hasFewAddresses(*plan.body)) {
        runWhole(sub(packetsOf(sub(end, first), narrow), i32(1)), narrow);
        return run(sub(end, i32(narrow)), narrow, nullptr, {});
      }
      return forLoop(packetsOf(sub(end, first), narrow), {}, [&](ValueRange packet) {
        Value *at = min(advanced(first, packet[0], narrow), sub(end, i32(narrow)));
        return run(at, narrow, nullptr, {});
      });
    };
    Value *rest = first;
    return ifElse(le(i32(narrow), sub(end, start)), runOverlapping, [&] {
      first = rest;
      return runLastIf(lt(first, end), narrow);
    });
  }

  /// A wide packet costs the same however few of its lanes run, so the rest of an unknown
  /// extent goes in halves, down to one register. An inner loop would wait for its totals in each.
  int lanesOfLastPacket(const Plan &plan) const {
    bool hasTotals = !plan.map.results.empty();
    walk(*plan.body, [&](const Op &op) { hasTotals |= isLoop(op) && !op.results.empty(); });
    return hasTotals ? plan.lanes : std::min(plan.lanes, options_.lanesFor(Scalar::F32));
  }

  Values reduceLanes(const Plan &plan, ValueRange totals) {
    Values scalars(totals);
    if (plan.lanes > 1)
      for (auto [how, total] : llvm::zip(plan.map.attributes.combine, scalars))
        total = create(Opcode::ReduceLanes, total, total->type.withLanes(1), {.combine = {how}})[0];
    return scalars;
  }

  /// How many leading axes the threads share out.
  static size_t sharedAxesOf(ValueRange counts) {
    size_t axes = 0;
    for (int64_t items = 1; axes < counts.size() && items < enoughItems; ++axes)
      items *= counts[axes]->integer().value_or(enoughItems / 2);
    while (axes > 1 && counts[axes - 1]->integer() == 1)
      --axes;
    return axes;
  }

  Value *chunkCountOf(const Plan &plan, Value *items) {
    Value *worth = mul(workOfElement(*this, plan.map), real(Scalar::F64, 1 / leastChunkWork));
    for (Value *count : plan.counts)
      worth = mul(worth, convert(count, Scalar::F64));
    auto most = static_cast<double>(plan.map.results.empty() ? mostChunks : mostReducedChunks);
    worth = min(max(worth, real(Scalar::F64, 1)), real(Scalar::F64, most));
    return min(convert(worth, Scalar::I64, NoWrap), items);
  }

  /// Runs `count` rows from number `first`, each from `begin` to below `stop`. A row lies along the
  /// last of the shared axes.
  Values runRows(const Plan &plan, size_t axes, Value *first, Value *count, Value *begin,
                 Value *stop) {
    auto runOne = [&](ValueRange row, ValueRange totals) {
      if (axes == plan.counts.size() && hasOwnLastPacket(plan))
        return runRow(plan, row, begin, stop, totals);
      return forLoop(sub(stop, begin), totals, [&](ValueRange carried) {
        return runNest(plan, join({row, apply(Opcode::Add, {begin, carried[0]}, NoWrap)}),
                       carried.drop_front());
      });
    };
    Values place(axes - 1), totals = identitiesOf(plan.map, plan.lanes);
    if (place.empty())
      return reduceLanes(plan, runOne({}, totals));
    for (size_t axis = place.size(); axis-- > 0;) {
      Value *extent = convert(plan.counts[axis], Scalar::I64);
      place[axis] = convert(axis == 0 ? first : rem(first, extent), Scalar::I32);
      first = div(first, extent);
    }
    totals = loop(lt(i64(0), count), join({count, place, totals}), [&](ValueRange carried) {
      Values at(carried.slice(1, place.size())), after = runOne(at, carried.drop_front(axes));
      Value *carries = boolean(true), *left = sub(carried[0], i64(1));
      for (size_t axis = at.size(); axis-- > 0;) {
        Value *raised = add(at[axis], convert(carries, Scalar::I32));
        carries = eq(raised, plan.counts[axis]);
        at[axis] = axis == 0 ? raised : select(carries, i32(0), raised);
      }
      return join({{lt(i64(0), left), left}, at, after});
    });
    return reduceLanes(plan, ValueRange(totals).drop_front(axes));
  }

  /// A chunk is a band of whole rows, or else a piece of one. All its rows then end alike, and what
  /// their last packets need is worked out once.
  Values runInThreads(Plan &plan) {
    size_t axes = sharedAxesOf(plan.counts);
    Value *rows = i64(1), *length = convert(plan.counts[axes - 1], Scalar::I64);
    for (Value *count : ValueRange(plan.counts).take_front(axes - 1))
      rows = mul(rows, convert(count, Scalar::I64));
    Value *wanted = chunkCountOf(plan, mul(rows, length));
    Value *bands = min(wanted, rows), *pieces = div(wanted, bands), *chunks = mul(bands, pieces);
    Values partials;
    for (const Value *result : plan.map.results)
      partials.push_back(create(Opcode::Local, {}, {Scalar::Ptr},
                                {.type = result->type.stacked({mostReducedChunks})})[0]);

    auto runChunks = [&](ValueRange range) {
      return forLoop(sub(range[1], range[0]), {}, [&](ValueRange counter) {
        Value *chunk = add(range[0], counter[0]), *wide = convert(chunk, Scalar::I64);
        auto shareOf = [&](Value *part, Value *parts, Value *whole) {
          return std::pair(div(mul(part, whole), parts), div(mul(add(part, i64(1)), whole), parts));
        };
        auto share = [&] {
          auto [first, end] = shareOf(div(wide, pieces), bands, rows);
          auto [begin, stop] = shareOf(rem(wide, pieces), pieces, length);
          return Values{first, sub(end, first), begin, stop};
        };
        // A small map would spend much of its time on the divisions.
        auto all = [&] { return Values{i64(0), rows, i64(0), length}; };
        bool isStatic = llvm::all_of(plan.counts, [](Value *count) { return count->constant(); });
        Values own = isStatic ? share() : ifElse(eq(chunks, i64(1)), all, share);
        Values totals = inParts(plan, [&] {
          return runRows(plan, axes, own[0], own[1], convert(own[2], Scalar::I32),
                         convert(own[3], Scalar::I32));
        });
        for (auto [partial, total] : llvm::zip(partials, totals))
          store(partial, chunk, total);
        return Values();
      });
    };
    Value *count = convert(chunks, Scalar::I32);
    inThreads_ = true;
    create(Opcode::Parallel, count, {}, {},
           regionsOf(makeBlock({Scalar::I32, Scalar::I32}, runChunks)));
    inThreads_ = false;

    return forLoop(count, identitiesOf(plan.map), [&](ValueRange carried) {
      Values elements;
      for (auto [partial, total] : llvm::zip(partials, carried.drop_front()))
        elements.push_back(load(total->type, partial, carried[0]));
      return combine(plan.map, carried.drop_front(), elements);
    });
  }

  const Options &options_;
  bool inThreads_ = false, streams_ = false;
  Values queries_; ///< to be freed as their blocks end
  std::vector<std::unique_ptr<Block>> prepared_;
};

} // namespace

void lowerLanes(Module &module, const Options &options) {
  for (Function &function : llvm::concat<Function>(module.kernels, module.functions)) {
    LaneLowering(options).rewrite(function);
    removeDeadCode(*function.body);
    expandMaths(function, options.machine);
  }
}

} // namespace dslc::passes
