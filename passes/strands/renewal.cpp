// A GPU can neither walk the table row by row nor allocate. So running sums give each survivor and
// each birth its place, and a map moves them all to a new table.
#include "passes/strands/lowering.h"

#include "ir/analysis.h"

namespace dslc::passes {

using namespace ir;

namespace {

/// The host adds up the totals of the runs of rows, so they must be few.
constexpr int64_t mostRuns = 2048, shortestRun = 32;

struct Births {
  int64_t places = 0; ///< how many `new`s the program has
  bool mayRepeat = false;

  explicit Births(const Op &strands) {
    walk(strands, [&](const Op &op) {
      if (op.opcode != Opcode::Spawn)
        return;
      ++places;
      for (const Op *around = op.parent->parent; around != &strands;
           around = around->parent->parent)
        mayRepeat |= isLoop(*around) || around->opcode == Opcode::Map;
    });
  }
};

} // namespace

StrandLowering::Starts StrandLowering::startsOf(Value *rows,
                                                llvm::function_ref<Value *(Value *)> amount) {
  Value *length = max(add(div(rows, i32(mostRuns)), i32(1)), i32(shortestRun));
  Value *runs = add(div(rows, length), i32(1));
  Value *sums = allocateBlock(*this, runs, sizeof(int64_t));
  Value *starts = allocateBlock(*this, add(convert(rows, Scalar::I64), i64(1)), sizeof(int32_t));
  auto addUp = [&](Value *run, Value *initial, bool stores) {
    Value *first = mul(run, length);
    return forLoop(min(length, sub(rows, first)), initial, [&](ValueRange carried) {
      Value *row = add(first, carried[0]);
      if (stores)
        store(starts, row, convert(carried[1], Scalar::I32));
      return Values{add(carried[1], convert(amount(row), Scalar::I64))};
    })[0];
  };
  forEachInParallel(runs, [&](Value *run) { store(sums, run, addUp(run, i64(0), false)); });
  Value *total = forLoop(runs, i64(0), [&](ValueRange carried) {
    Value *own = load(Scalar::I64, sums, carried[0]);
    store(sums, carried[0], carried[1]);
    return Values{add(carried[1], own)};
  })[0];
  check(le(total, i64(INT32_MAX)), "too many strands: the limit is " + std::to_string(INT32_MAX));
  forEachInParallel(runs, [&](Value *run) {
    Value *end = addUp(run, load(Scalar::I64, sums, run), true);
    ifThen(eq(add(run, i32(1)), runs), [&] { store(starts, rows, convert(end, Scalar::I32)); });
  });
  freeBlocks(sums);
  return {starts, convert(total, Scalar::I32)};
}

/// The others run on the host, and some could not run twice.
bool StrandLowering::canRenewInMaps() const {
  return onGpu_ && llvm::none_of(table_.leaves(), std::mem_fn(&StateTable::Leaf::ownsBlock)) &&
         !model_.prints({StrandInitialize, StrandStart, StrandUpdate, StrandStabilize});
}

/// Each strand has room for one birth from each `new`. If a loop makes more, they are only counted,
/// and the step is taken again from a copy of the table.
void StrandLowering::runWithNursery(llvm::function_ref<void()> methods) {
  Births births(model_.op);
  Value *count = get(count_);
  auto roomOf = [&](Value *row) {
    Value *cradles = get(cradles_);
    return sub(load(Scalar::I32, cradles, add(row, i32(1))), load(Scalar::I32, cradles, row));
  };
  auto makeRoom = [&](Starts starts) {
    set(cradles_, starts.block);
    nursery_->allocate(starts.total);
    forEachInParallel(count, [&](Value *row) { store(births_, row, i32(0)); });
  };
  auto copy = [&](const StateTable &to, const StateTable &from) {
    forEachInParallel(count, [&](Value *row) { to.moveRow(row, from, row); });
  };
  nursery_.emplace(*this, table_.leaves());
  births_ = allocateBlock(*this, count, sizeof(int32_t));
  cradles_ = variable(integer(Scalar::Ptr, 0));
  Value *total = mul(convert(count, Scalar::I64), i64(births.places));
  check(lt(total, i64(INT32_MAX)), "too many strands: the limit is " + std::to_string(INT32_MAX));
  Value *even = allocateBlock(*this, add(count, i32(1)), sizeof(int32_t));
  forEachInParallel(add(count, i32(1)),
                    [&](Value *row) { store(even, row, mul(row, i32(births.places))); });
  makeRoom({even, convert(total, Scalar::I32)});
  if (!births.mayRepeat)
    return methods();

  StateTable before(*this, table_.leaves());
  before.allocate(count);
  copy(before, table_);
  loop(boolean(true), {}, [&](ValueRange) {
    methods();
    Attributes any = parallelAttributes();
    any.combine = {Combine::Or};
    auto lacksRoom = [&](ValueRange row) {
      return Values{lt(roomOf(row[0]), load(Scalar::I32, births_, row[0]))};
    };
    Value *isShort = map(count, lacksRoom, any)[0];
    ifThen(isShort, [&] {
      Starts wider = startsOf(
          count, [&](Value *row) { return max(roomOf(row), load(Scalar::I32, births_, row)); });
      freeBlocks(get(cradles_));
      nursery_->free();
      makeRoom(wider);
      copy(table_, before);
    });
    return Values{isShort};
  });
  before.free();
}

void StrandLowering::putInNursery(ValueRange state) {
  Value *earlier = load(Scalar::I32, births_, row_), *cradles = get(cradles_);
  store(births_, row_, add(earlier, i32(1)));
  Value *first = load(Scalar::I32, cradles, row_);
  ifThen(lt(earlier, sub(load(Scalar::I32, cradles, add(row_, i32(1))), first)), [&] {
    for (auto [leaf, value] : llvm::enumerate(state))
      nursery_->store(leaf, add(first, earlier), value);
  });
}

/// The survivors keep their order. The newborn follow by parent, and then in the order of their
/// births.
void StrandLowering::renew() {
  Value *count = get(count_), *kept = add(get(active_), get(stable_));
  set(started_, kept);
  if (!model_.dies && !model_.spawns)
    return;
  auto lives = [&](Value *row) { return invert(hasStatus(loadStatus(row), StrandStatus::Dead)); };
  auto birthsOf = [&](Value *row) { return load(Scalar::I32, births_, row); };
  Starts born = model_.spawns ? startsOf(count, birthsOf) : Starts{nullptr, i32(0)};
  ifThen(either(lt(kept, count), lt(i32(0), born.total)), [&] {
    Value *total = add(kept, born.total);
    check(le(i32(0), total), "too many strands: the limit is " + std::to_string(INT32_MAX));
    Value *places = !model_.dies ? nullptr : startsOf(count, [&](Value *row) {
                                               return convert(lives(row), Scalar::I32);
                                             }).block;
    StateTable next(*this, table_.leaves());
    next.allocate(total);
    forEachInParallel(count, [&](Value *row) {
      ifThen(lives(row),
             [&] { next.moveRow(places ? load(Scalar::I32, places, row) : row, table_, row); });
      if (!model_.spawns)
        return;
      Value *to = add(kept, load(Scalar::I32, born.block, row));
      Value *from = load(Scalar::I32, get(cradles_), row);
      forEach(birthsOf(row),
              [&](Value *birth) { next.moveRow(add(to, birth), *nursery_, add(from, birth)); });
    });
    if (places)
      freeBlocks(places);
    table_.replaceWith(next);
    set(count_, total);
    increase(active_, born.total);
  });
  if (!model_.spawns)
    return;
  freeBlocks({born.block, births_, get(cradles_)});
  nursery_->free();
  nursery_.reset();
}

} // namespace dslc::passes
