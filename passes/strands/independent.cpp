// Strands that never see each other. A gang of SIMD lanes works through a block of them. Each lane
// runs its strand in registers to its end, or to the next pause, and idle lanes take the next ones.
#include "passes/strands/lowering.h"

#include "passes/heap.h"

namespace dslc::passes {

using namespace ir;

namespace {

/// What a lane carries. While it has no strand, its status is Dead and its row is -1.
enum Lane { Status, Taken, Row, State };

/// Strands that start together tend to do the same work at the same time, as rays do. So idle lanes
/// wait for the others, but only for the time that all were busy, divided by this.
constexpr int impatience = 2;
/// A work group takes a square or a cube of so many strands.
constexpr int neighboursOnGpu = 64;

} // namespace

Values StrandLowering::takeStrand(ValueRange lane, ValueRange coordinates) {
  Value *row = i32(0), *isNew = get(uncreated_);
  for (auto [coordinate, extent] : llvm::zip(coordinates, extents_))
    row = add(mul(row, extent), coordinate);
  auto holding = [&](ValueRange state) {
    return join({{statusValue(StrandStatus::Active), i32(0), row}, state});
  };
  auto resume = [&] {
    return ifElse(
        hasStatus(loadStatus(row), StrandStatus::Active), [&] { return holding(loadState(row)); },
        [&] { return Values(lane); });
  };
  auto take = [&] {
    if (!createsLazily_)
      return resume();
    return ifElse(isNew, [&] { return holding(initialState(coordinates)); }, resume);
  };
  return ownership_ ? ifElse(isOurs(row), take, [&] { return Values(lane); }) : take();
}

Values StrandLowering::advance(ValueRange lane, Value *steps, Value *fewestLanes) {
  auto goesOn = [&](ValueRange now) {
    return both(hasStatus(now[Status], StrandStatus::Active), lt(now[Taken], steps));
  };
  Values last = loop(goesOn(lane), join({i32(0), lane}), [&](ValueRange carried) {
    ValueRange before = carried.drop_front();
    Values results = inlineBlock(model_.region(StrandUpdate), before.drop_front(State));
    Values after = join(
        {{results[0], add(before[Taken], i32(1)), before[Row]}, ValueRange(results).drop_front()});
    Value *go = goesOn(after);
    Value *going = create(Opcode::RankLanes, go, {Scalar::I32, Scalar::I32})[1];
    Value *patience = add(carried[0], select(le(fewestLanes, going), i32(1), i32(-impatience)));
    return join({{both(go, le(i32(0), patience)), patience}, after});
  });
  return Values(ValueRange(last).drop_front());
}

Values StrandLowering::retire(ValueRange lane, Value *steps) {
  Value *status = lane[Status], *row = lane[Row];
  Value *isActive = hasStatus(status, StrandStatus::Active);
  Value *isDone = both(le(i32(0), row), either(invert(isActive), le(steps, lane[Taken])));
  ifThen(isDone, [&] {
    Values state = stabilizeIfStable(status, lane.drop_front(State));
    auto keep = [&](const Leaves &leaves) {
      storeState(row, state, leaves, invert(get(uncreated_)));
      return Values();
    };
    ifElse(isActive, [&] { return keep(model_.all); }, [&] { return keep(model_.outputs); });
    storeStatus(row, status);
  });
  Values after(lane);
  after[Status] = select(isDone, statusValue(StrandStatus::Dead), status);
  after[Row] = select(isDone, i32(-1), row);
  return after;
}

Values StrandLowering::emptyLane() {
  Values empty{statusValue(StrandStatus::Dead), i32(0), i32(-1)};
  for (const auto &[type, extents] : llvm::drop_end(table_.leaves()))
    empty.push_back(
        extents.empty()
            ? undefined(type)
            : cast(filled(allExtents(*this, type, extents), undefined(type.scalar)), type));
  return empty;
}

Value *StrandLowering::runAlone(const Blocks &blocks, Value *number, Value *place, Value *steps) {
  Values found = blocks.strandAt(number, place);
  auto run = [&] {
    Values lane = advance(takeStrand(emptyLane(), ValueRange(found).drop_front()), steps, i32(1));
    retire(lane, steps);
    return Values{lane[Taken]};
  };
  return ifElse(found[0], run, [&] { return Values{i32(0)}; })[0];
}

Value *StrandLowering::runBlock(const Blocks &blocks, Value *number, Value *steps) {
  Values empty = emptyLane();
  auto rankIdle = [&](ValueRange lane) {
    return create(Opcode::RankLanes, lt(lane[Row], i32(0)), {Scalar::I32, Scalar::I32});
  };
  auto round = [&](ValueRange carried) {
    Value *next = carried[0], *longest = carried[1];
    Values lane(carried.drop_front(2)), idle = rankIdle(lane);
    Value *place = add(next, idle[0]);
    next = add(next, idle[1]);
    auto keep = [&] { return lane; };
    auto take = [&] {
      Values found = blocks.strandAt(number, place);
      return ifElse(
          found[0], [&] { return takeStrand(lane, ValueRange(found).drop_front()); }, keep);
    };
    lane = ifElse(both(lt(lane[Row], i32(0)), lt(place, blocks.size())), take, keep);

    Value *hasMore = lt(next, blocks.size());
    Value *all = create(Opcode::RankLanes, boolean(true), {Scalar::I32, Scalar::I32})[1];
    lane = advance(lane, steps, select(hasMore, all, i32(1)));
    longest = max(longest, lane[Taken]);
    lane = retire(lane, steps);
    Value *busy = create(Opcode::RankLanes, le(i32(0), lane[Row]), {Scalar::I32, Scalar::I32})[1];
    return join({{either(hasMore, lt(i32(0), busy)), next, longest}, lane});
  };
  return loop(boolean(true), join({{i32(0), i32(0)}, empty}), round)[1];
}

void StrandLowering::runIndependently(Value *steps) {
  Value *count = get(count_);
  if (model_.has(StrandStart)) {
    forEachStrand(get(started_), true, [&](Value *row) { runMethod(StrandStart, row); });
    set(started_, count);
  }
  int lanes = model_.prints({StrandUpdate, StrandStabilize}) ? 1
              : onGpu_                                       ? neighboursOnGpu
                                                             : lanes_;
  divideStrands();
  Blocks blocks(*this, extents_, count, lanes, onGpu_);
  auto element = [&](ValueRange at) {
    return Values{onGpu_ ? runAlone(blocks, at[0], at[1], steps) : runBlock(blocks, at[0], steps)};
  };
  Value *longest =
      map(onGpu_ ? Values{blocks.count(), i32(lanes)} : Values{blocks.count()}, element,
          {.flags = Threads | Gang, .lanes = onGpu_ ? 1 : lanes, .combine = {Combine::Max}})[0];
  gatherStrands(model_.outputs); // only a strand's owner ever reads the rest of its state
  if (ownership_)
    longest = ownership_->greatest(longest);
  // A step in which every strand stops in its `start` method still counts.
  increase(steps_, max(longest, min(steps, min(get(active_), i32(1)))));
  set(uncreated_, boolean(false));
  recount();
}

} // namespace dslc::passes
