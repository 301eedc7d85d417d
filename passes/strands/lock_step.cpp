// Strands that move in super-steps. Each reads the others through a copy made when the step starts,
// and changes only its own row, so no result depends on the order in which they run.
#include "passes/strands/lowering.h"

#include <llvm/ADT/Sequence.h>

namespace dslc::passes {

using namespace ir;

namespace {

/// A newborn strand waits in a node: the address of the next node, then a table of one row.
constexpr int64_t linkBytes = 8;

/// Far enough to cover most of a strand's neighbours that lie later on the curve, and near enough
/// for all between to stay in the second cache.
constexpr int64_t slotsAhead = 1024;
constexpr int64_t slotsAheadOfCopy = 256;

Value *rowOfNode(Builder &builder, Value *node) {
  return builder.create(Opcode::Address, {node, builder.i32(linkBytes)}, {Scalar::Ptr},
                        {.type = Scalar::U8})[0];
}

} // namespace

void StrandLowering::runInLockStep(Value *steps) {
  loop(boolean(true), steps, [&](ValueRange left) {
    superStep();
    Value *remaining = sub(left[0], i32(1));
    return Values{both(lt(i32(0), remaining), lt(i32(0), get(active_))), remaining};
  });
}

void StrandLowering::superStep() {
  Value *count = get(count_);
  if (model_.queries)
    shareState();
  auto methods = [&] {
    if (model_.has(StrandStart))
      forEachStrand(get(started_), true, [&](Value *row) { runMethod(StrandStart, row); });
    divideStrands();
    forEachActive(model_.prints({StrandInitialize, StrandUpdate, StrandStabilize}),
                  [&](Value *row) { ifThen(isOurs(row), [&] { runMethod(StrandUpdate, row); }); });
    gatherStrands(model_.changedBy(StrandUpdate));
  };
  bool inMaps = canRenewInMaps();
  if (model_.spawns && !inMaps) {
    newborn_ = allocateBlock(*this, count, linkBytes);
    forEach(count, [&](Value *row) { store(newborn_, row, integer(Scalar::Ptr, 0)); });
  }
  model_.spawns &&inMaps ? runWithNursery(methods) : methods();
  if (model_.queries)
    unshareState();

  recount();
  if (inMaps) {
    renew();
  } else {
    if (model_.dies)
      ifThen(lt(add(get(active_), get(stable_)), count), [&] { removeDead(); });
    set(started_, get(count_));
    if (model_.spawns)
      addNewborn(count);
  }
  increase(steps_, i32(1));
  inlineBlock(model_.region(GlobalUpdate));
}

void StrandLowering::forEachStrand(Value *first, bool inOrder, RowBody body) {
  forEachInParallel(sub(get(count_), first), [&](Value *number) {
    bool bySlot = shared_ && !inOrder;
    row_ = bySlot ? load(Scalar::I32, rowOfSlot_, number) : add(first, number);
    slot_ = bySlot ? number : shared_ ? shared_->load(model_.shared.size(), row_) : row_;
    if (bySlot && prefetches())
      prefetchForPacket();
    body(row_);
  });
  row_ = slot_ = nullptr;
}

void StrandLowering::prefetchForPacket() {
  Value *first = create(Opcode::OneLane, slot_, slot_->type)[0];
  Value *later = add(convert(first, Scalar::I64), i64(slotsAhead));
  prefetchCells(*this, rowOfSlot_, Scalar::I32, later, lanes_);
  prefetchCells(*this, get(index_), model_.state[model_.op.attributes.leaf], later, lanes_);
  for (auto [column, leaf] : llvm::enumerate(model_.shared))
    shared_->prefetch(column, later, lanes_);
  forEach(min(sub(get(count_), first), i32(lanes_)), [&](Value *lane) {
    Value *row = load(Scalar::I32, rowOfSlot_, add(first, lane));
    for (size_t leaf : model_.changedBy(StrandUpdate))
      table_.prefetch(leaf, row);
  });
}

void StrandLowering::forEachActive(bool inOrder, RowBody body) {
  if (!worklist_)
    return forEachStrand(i32(0), inOrder, body);
  auto element = [&](ValueRange place) {
    row_ = slot_ = apply(Opcode::Add, {worklist_->firstRowOf(place[0]), place[1]}, NoWrap);
    ifThen(lt(row_, get(count_)), [&] { body(row_); });
    return Values();
  };
  map({worklist_->length(), i32(Worklist::runLength)}, element, parallelAttributes());
  row_ = slot_ = nullptr;
}

void StrandLowering::shareState() {
  Value *count = get(count_);
  size_t position = model_.op.attributes.leaf;
  const Type &point = model_.state[position];
  rowOfSlot_ = allocateBlock(*this, count, sizeof(int32_t));
  Value *index = call("dsl_index_build",
                      {i32(point.count()), boolean(point.scalar == Scalar::F64), count,
                       table_.column(position), rowOfSlot_, get(index_)},
                      {Scalar::Ptr})[0];
  check(ne(index, integer(Scalar::Ptr, 0)), "out of memory: cannot index {} strands", count);
  set(index_, index);

  std::vector<StateTable::Leaf> columns;
  for (size_t leaf : model_.shared)
    columns.push_back(table_.leaves()[leaf]);
  columns.push_back({Scalar::I32});
  shared_.emplace(*this, columns).allocate(count);
  auto copyRow = [&](ValueRange slot) {
    Value *row = load(Scalar::I32, rowOfSlot_, slot[0]);
    if (prefetches()) {
      Value *later = add(slot[0], min(i32(slotsAheadOfCopy), sub(sub(count, i32(1)), slot[0])));
      for (size_t leaf : model_.shared)
        table_.prefetch(leaf, load(Scalar::I32, rowOfSlot_, later));
    }
    for (auto [column, leaf] : llvm::enumerate(model_.shared))
      shared_->store(column, slot[0], table_.load(leaf, row, View));
    if (model_.has(StrandStart) || model_.prints({StrandInitialize, StrandUpdate, StrandStabilize}))
      shared_->store(model_.shared.size(), row, slot[0]);
    return Values();
  };
  // Gathers and scatters gain nothing over scalar moves.
  map(count, copyRow, {.flags = Threads, .lanes = 1});
}

void StrandLowering::unshareState() {
  auto columns = llvm::to_vector(llvm::seq<size_t>(0, model_.shared.size()));
  forEach(get(count_), [&](Value *slot) { freeBlocks(shared_->blocksOf(columns, slot)); });
  shared_->free();
  shared_.reset();
  freeBlocks(rowOfSlot_);
}

Value *StrandLowering::nearby(Value *centre, Value *radius) {
  Values operands{get(index_)};
  for (int64_t axis = 0; axis < centre->type.count(); ++axis)
    operands.push_back(centre->type.isArray() ? extract(centre, i32(axis)) : centre);
  operands.push_back(radius);
  Value *found = create(Opcode::Candidates, operands, {Scalar::Ptr})[0];
  return load(Type(Scalar::I32, {dynamicExtent}), found, i32(1), load(Scalar::I32, found, i32(0)),
              View);
}

Value *StrandLowering::stateOfOther(size_t leaf, Value *handle) {
  if (shared_)
    return shared_->load(llvm::find(model_.shared, leaf) - model_.shared.begin(), handle, View);
  // A global block may stabilise the strands, and so change their rows, while this is in use.
  return table_.load(leaf, handle);
}

void StrandLowering::spawn(ValueRange arguments) {
  Values state = inlineBlock(model_.region(StrandInitialize), arguments);
  state.push_back(integer(Scalar::U8, static_cast<int>(StrandStatus::Active)));
  if (nursery_)
    return putInNursery(state);
  StateTable child(*this, table_.leaves());
  Value *node = allocateBytes(*this, add(i64(linkBytes), child.rowBytes()));
  child.placeAt(rowOfNode(*this, node));
  for (auto [leaf, value] : llvm::enumerate(state))
    child.store(leaf, i32(0), value);
  store(node, i32(0), load(Scalar::Ptr, newborn_, row_));
  store(newborn_, row_, node);
}

void StrandLowering::removeDead() {
  Value *kept = variable(i32(0));
  forEach(get(count_), [&](Value *row) {
    Value *isDead = hasStatus(loadStatus(row), StrandStatus::Dead);
    ifThen(isDead, [&] { freeBlocks(table_.blocksOf(model_.all, row)); });
    ifThen(invert(isDead), [&] {
      table_.moveRow(get(kept), table_, row);
      increase(kept, i32(1));
    });
  });
  set(count_, get(kept));
  if (worklist_)
    worklist_->reset(get(count_));
}

/// Appends them by parent, and then in the order of their births.
void StrandLowering::addNewborn(Value *parents) {
  auto exists = [&](Value *node) { return ne(node, integer(Scalar::Ptr, 0)); };
  forEach(parents, [&](Value *parent) {
    Value *youngest = load(Scalar::Ptr, newborn_, parent);
    ifThen(exists(youngest), [&] {
      Value *births = loop(boolean(true), {youngest, i32(0)}, [&](ValueRange carried) {
        Value *next = load(Scalar::Ptr, carried[0], i32(0));
        return Values{exists(next), next, add(carried[1], i32(1))};
      })[1];
      Value *count = add(get(count_), births);
      check(lt(i32(0), count), "too many strands: the limit is " + std::to_string(INT32_MAX));
      table_.grow(get(count_), count);
      set(count_, count);
      increase(active_, births);
      forLoop(births, youngest, [&](ValueRange carried) {
        Value *node = carried[1], *next = load(Scalar::Ptr, node, i32(0));
        StateTable child(*this, table_.leaves());
        child.placeAt(rowOfNode(*this, node));
        table_.moveRow(sub(sub(count, i32(1)), carried[0]), child, i32(0));
        freeBlocks(node);
        return Values{next};
      });
    });
  });
  freeBlocks(newborn_);
}

} // namespace dslc::passes
