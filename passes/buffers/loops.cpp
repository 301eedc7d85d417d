// Loops. A carried array that is updated in place stays where it is. Large static ones that a turn
// makes anew, or hands to another variable, lie in a pool, and the loop carries their offsets: two
// buffers trade places, and nothing is copied.
#include "passes/buffers/lowering.h"
#include "passes/nests.h"
#include <llvm/ADT/Sequence.h>

namespace dslc::passes::buffers {

using namespace ir;

namespace {

/// Copying fewer scalars takes no longer than the turn's own overhead.
constexpr int64_t fewestPooledScalars = 256;

} // namespace

Lowering::Fate Lowering::fateOf(const Op &loop, const Lifetimes &lifetimes, size_t slot) {
  LoopView view(loop);
  const Value *own = view.carried[slot];
  Fate fate = Fate::InPlace;
  llvm::DenseSet<const Value *> seen;
  for (Values pending{view.next[slot]}; !pending.empty();) {
    Value *array = pending.pop_back_val();
    if (array == own || !isDefinedWithin(array, loop.region()))
      return Fate::InPlace;
    Values origins = seen.insert(array).second ? origins_.of(array) : Values();
    pending.append(origins);
    if (llvm::is_contained(view.carried, array))
      return Fate::HandedOver;
    int birth = lifetimes.birthOf(array), lastRead = lifetimes.lastUse(own);
    const Op *map = array->definedBy(Opcode::Map);
    bool replacesOwn = lastRead == birth && map && readsOnlyOwnElement(*map, own);
    // What is left undefined is made just before the operation that fills it.
    if (origins.empty() && lastRead >= birth && !replacesOwn)
      fate = Fate::Fresh;
  }
  return fate;
}

llvm::DenseSet<size_t> Lowering::settledArraysOf(const Op &loop) {
  llvm::DenseSet<size_t> settled;
  std::optional<Lifetimes> lifetimes;
  for (const Value *result : loop.results) {
    if (result->type.isStatic())
      continue;
    if (!lifetimes)
      lifetimes.emplace(loop.region(), captures_);
    // Blocks change hands without a copy, but in lanes each lane would have to get its own.
    Fate fate = inLanes_ ? Fate::InPlace : fateOf(loop, *lifetimes, result->position);
    if (fate == Fate::HandedOver)
      return {};
    if (fate == Fate::InPlace && sizes_.areKept(loop, result->position))
      settled.insert(result->position);
  }
  return settled;
}

std::vector<Lowering::Pool> Lowering::poolsFor(const Op &loop) {
  LoopView view(loop);
  std::vector<Pool> pools;
  auto isLarge = [](const Value *value) {
    return isStaticArray(value) && value->type.count() >= fewestPooledScalars;
  };
  // Filling the pool and emptying it are a copy each.
  if (llvm::none_of(view.carried, isLarge) || (view.counter && boundOf(view.control) <= 2))
    return pools;
  Lifetimes lifetimes(loop.region(), captures_);
  std::vector<Fate> fates(view.carried.size(), Fate::InPlace);
  for (auto [slot, array] : llvm::enumerate(view.carried))
    if (isLarge(array))
      fates[slot] = fateOf(loop, lifetimes, slot);
  for (auto [slot, array] : llvm::enumerate(view.carried)) {
    auto isAlike = [&](size_t other) { return view.carried[other]->type == array->type; };
    auto alike = llvm::make_filter_range(llvm::seq(fates.size()), isAlike);
    bool trades =
        llvm::any_of(alike, [&](size_t other) { return fates[other] == Fate::HandedOver; });
    if (fates[slot] == Fate::InPlace && !trades)
      continue;
    auto pool = llvm::find_if(pools, [&](const Pool &other) { return other.type == array->type; });
    Pool &own = pool == pools.end() ? pools.emplace_back(Pool{.type = array->type}) : *pool;
    own.slots.push_back(slot);
    if (fates[slot] == Fate::Fresh)
      own.fresh.push_back(slot);
  }
  for (Pool &pool : pools)
    pool.memory = allocate(pool.type.stacked({static_cast<int64_t>(pool.size())}));
  return pools;
}

Buffer Lowering::roomIn(const Pool &pool, Value *offset) {
  Buffer room = bufferAt(pool.type, pool.memory.pointer);
  room.offset = offset;
  return withStorage(room, Storage::Kind::Pooled);
}

/// Each array stays in the room where it is, if it is in one. Gives the rooms' offsets in their new
/// order.
Values Lowering::chooseRooms(const Pool &pool, std::vector<Buffer> rooms, ValueRange next,
                             Places &places) {
  auto take = [&](size_t slot, std::vector<Buffer>::iterator room) {
    places[slot] = *room;
    rooms.erase(room);
  };
  for (size_t slot : pool.slots) {
    places[slot].reset();
    auto holdsIt = [&](const Buffer &room) {
      return room.storage() == bufferOf(next[slot]).storage();
    };
    if (auto room = llvm::find_if(rooms, holdsIt); room != rooms.end())
      take(slot, room);
  }
  Values offsets;
  for (size_t slot : pool.slots) {
    if (!places[slot])
      take(slot, rooms.end() - 1);
    offsets.push_back(places[slot]->offset);
  }
  for (const Buffer &room : rooms)
    offsets.push_back(room.offset);
  return offsets;
}

Values Lowering::lowerTurn(const Op &loop, llvm::ArrayRef<Pool> pools, Places places,
                           ValueRange arguments) {
  LoopView view(loop);
  if (view.counter)
    bind(view.counter, arguments[0]);
  arguments = arguments.drop_front(view.counter ? 1 : 0);
  Claims claims;
  for (const auto &place : places)
    if (place)
      claims[place->storage()] = {};
  Places wanted = places;
  std::vector<std::vector<Buffer>> rooms;
  for (const Pool &pool : pools) {
    std::vector<Buffer> &own = rooms.emplace_back();
    for (Value *offset : arguments.take_front(pool.size()))
      claims[own.emplace_back(roomIn(pool, offset)).storage()] = {};
    arguments = arguments.drop_front(pool.size());
    for (auto [slot, room] : llvm::zip(pool.slots, own))
      places[slot] = wanted[slot] = room;
    for (auto [slot, spare] : llvm::zip(pool.fresh, llvm::drop_begin(own, pool.slots.size())))
      wanted[slot] = spare;
  }
  receive(view.carried, arguments, places, [&](Buffer block) {
    block = withStorage(std::move(block), Storage::Kind::Heap);
    claims[block.storage()] = {.frees = true};
    return block;
  });
  if (!view.counter)
    wanted.emplace(wanted.begin());
  return lowerBlock(loop.region(), claims, wanted, [&] {
    Values yields = lookup(ValueRange(loop.region().yields).drop_back(view.next.size()));
    for (auto [pool, own] : llvm::zip(pools, rooms))
      yields.append(chooseRooms(pool, own, view.next, places));
    return join({yields, deliver(view.next, places, "the loop's next turn")});
  });
}

void Lowering::lowerLoop(const Op &op) {
  LoopView view(op);
  std::vector<Pool> pools = poolsFor(op);
  Values initial;
  llvm::DenseSet<size_t> pooled;
  for (const Pool &pool : pools) {
    for (size_t number = 0; number < pool.size(); ++number) {
      Buffer room = partOf(pool.memory, i32(static_cast<int64_t>(number)));
      initial.push_back(room.offset);
      if (number < pool.slots.size())
        copy(room, bufferOf(view.initial[pool.slots[number]]));
    }
    pooled.insert(pool.slots.begin(), pool.slots.end());
    note("keeps " + pool.type.text() + " in " + std::to_string(pool.size()) +
         " buffers that trade places");
  }
  llvm::DenseSet<size_t> settled = settledArraysOf(op);
  Places places(op.results.size());
  for (auto [slot, value] : llvm::enumerate(view.initial)) {
    if (!isBuffered(value))
      initial.push_back(lookup(value));
    else if (!value->type.isStatic() && !settled.contains(slot))
      initial.append(handOn(value, canTake(value)));
    else if (!pooled.contains(slot))
      places[slot] = takeOrCopy(value, op.results[slot]);
  }

  auto turn = [&](ValueRange arguments) { return lowerTurn(op, pools, places, arguments); };
  Value *control = lookup(view.control);
  Values results = view.counter ? forLoop(control, initial, turn) : loop(control, initial, turn);
  ValueRange rest = results;
  for (const Pool &pool : pools) {
    for (auto [slot, offset] : llvm::zip(pool.slots, rest)) {
      places[slot] = placeFor(op.results[slot]);
      copy(*places[slot], roomIn(pool, offset));
    }
    rest = rest.drop_front(pool.size());
  }
  receive(op.results, rest, places,
          [&](Buffer block) { return own(std::move(block), Storage::Kind::Heap); });
  for (const Value *result : llvm::make_filter_range(op.results, isBuffered))
    define(result, bufferOf(result));
}

} // namespace dslc::passes::buffers
