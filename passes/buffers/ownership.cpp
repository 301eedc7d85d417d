// Who may overwrite which memory, and when it is freed.
#include "passes/buffers/lowering.h"

#include "passes/heap.h"

namespace dslc::passes::buffers {

using namespace ir;

Values Lowering::lowerBlock(const Block &block, Claims claims, const Places &places,
                            llvm::function_ref<Values()> finish) {
  Frame frame{.lifetimes = Lifetimes(block, captures_), .claims = std::move(claims)};
  Frame *outer = std::exchange(frame_, &frame);
  Location outerLocation = location;
  for (const Value *array : frame.lifetimes.arrays())
    if (buffers_.contains(array))
      define(array, bufferOf(array));
  spreadHints(block, places);
  for (const Step &step : frame.lifetimes.steps()) {
    freeDeadStorage();
    ++frame.position;
    location = step.op->location.file ? step.op->location : outerLocation;
    lowerStep(step);
  }
  location = outerLocation;
  ++frame.position;
  Values yields = finish();
  // A local ends with its block anyway.
  frame.claims.remove_if([](auto &claim) { return claim.first->kind != Storage::Kind::Heap; });
  freeDeadStorage();
  frame_ = outer;
  return yields;
}

void Lowering::spreadHints(const Block &block, const Places &places) {
  for (auto [yielded, place] : llvm::zip(block.yields, places))
    if (place)
      spreadHint(yielded, *place, 0);
  for (const auto &op : block.ops) {
    if (op->opcode != Opcode::Store || !op->has(Exclusive) || !isBuffered(op->operands[2]) ||
        op->operands[0]->op || op->operands[1]->integer() != 0 || options_.gpu)
      continue;
    Buffer place{.pointer = lookup(op->operands[0]), .offset = i64(0)};
    auto steps = frame_->lifetimes.steps();
    auto position = llvm::find_if(steps, [&](const Step &step) { return step.op == op.get(); });
    spreadHint(op->operands[2], withStorage(place, Storage::Kind::Lent),
               op->operands[2]->type.isStatic() ? 0 : static_cast<int>(position - steps.begin()));
  }
}

void Lowering::spreadHint(Value *last, const Buffer &place, int sizeKnown) {
  const Lifetimes &lifetimes = frame_->lifetimes;
  llvm::SmallVector<std::pair<Value *, int>> pending{{last, sizeKnown}};
  while (!pending.empty()) {
    auto [array, known] = pending.pop_back_val();
    int birth = lifetimes.birthOf(array);
    // An array that is made before its size is checked might not fit the place.
    bool isMap = array->definedBy(Opcode::Map) != nullptr;
    if (buffers_.contains(array) || lifetimes.mayFault(birth + isMap, known) ||
        !frame_->hints.try_emplace(array, place).second)
      continue;
    for (Value *origin : origins_.of(array)) {
      bool fits = sizes_.haveOneCount(origin, array);
      if (lifetimes.lastUse(origin) <= birth && (fits || array->definedBy(Opcode::Reshape)))
        pending.emplace_back(origin, fits ? known : std::max(known, birth));
    }
  }
}

void Lowering::freeDeadStorage() {
  frame_->claims.remove_if([&](auto &entry) {
    auto [storage, claim] = entry;
    if (!claim.frees || claim.busyUntil > frame_->position)
      return false;
    if (storage->pointer->definedBy(Opcode::Local))
      create(Opcode::Release, {storage->pointer}, {});
    else
      call("dsl_free", {storage->pointer});
    return true;
  });
}

Values Lowering::deliver(ValueRange yields, const Places &places, const char *purpose) {
  Values delivered;
  llvm::SmallVector<std::pair<const Buffer *, Buffer>, 2> moves;
  for (auto [value, place] : llvm::zip(yields, places)) {
    if (!isBuffered(value)) {
      delivered.push_back(lookup(value));
    } else if (!place) {
      delivered.append(handOn(value, true));
    } else if (bufferOf(value).storage() != place->storage()) {
      moves.emplace_back(&*place, bufferOf(value));
      if (purpose)
        noteCopy(value, std::string("it could not be made in the place of ") + purpose);
    }
  }
  // The moves happen at once, so one that reads what an earlier one writes is set aside first.
  for (size_t later = 0; later < moves.size(); ++later) {
    Buffer &source = moves[later].second;
    auto overwrites = [&](auto &move) {
      return llvm::is_contained(source.bases, move.first->storage());
    };
    if (llvm::none_of(llvm::ArrayRef(moves).take_front(later), overwrites))
      continue;
    Buffer aside = allocate(source.type, source.dynamicExtents());
    copy(aside, source);
    source = aside;
  }
  for (auto &[place, source] : moves)
    copy(*place, source);
  return delivered;
}

void Lowering::define(const Value *array, Buffer buffer) {
  for (const Storage *base : buffer.bases)
    if (auto *claim = frame_->claims.find(base); claim != frame_->claims.end())
      claim->second.busyUntil = std::max(claim->second.busyUntil, frame_->lifetimes.lastUse(array));
  if (buffer.whole && !buffer.pointer->name)
    buffer.pointer->name = array->name;
  buffers_[array] = std::move(buffer);
}

Buffer Lowering::sourceOf(Value *value) {
  if (isBuffered(value))
    return bufferOf(value);
  return {.type = value->type, .scalars = {lookup(value)}};
}

Buffer Lowering::withStorage(Buffer buffer, Storage::Kind kind) {
  buffer.bases = {&storages_.emplace_back(kind, buffer.pointer)};
  buffer.whole = true;
  return buffer;
}

Buffer Lowering::own(Buffer buffer, Storage::Kind kind) {
  buffer = withStorage(std::move(buffer), kind);
  frame_->claims[buffer.storage()] = {.frees = true, .busyUntil = frame_->position};
  return buffer;
}

Buffer Lowering::allocate(const Type &type, ValueRange dynamicExtents) {
  return own(bufferAt(type, makeLocal(type, dynamicExtents), dynamicExtents),
             type.isStatic() ? Storage::Kind::Local : Storage::Kind::Heap);
}

std::optional<Values> Lowering::extentsBefore(Value *result) {
  Values extents;
  for (auto [axis, extent] : llvm::enumerate(result->type.shape)) {
    if (extent != dynamicExtent)
      continue;
    Size size = sizes_.of(result, static_cast<int>(axis));
    if (size.source == result)
      return std::nullopt;
    extents.push_back(!size.source              ? i32(size.number)
                      : isBuffered(size.source) ? bufferOf(size.source).extents[size.number]
                                                : lookup(size.source));
  }
  return extents;
}

Buffer Lowering::placeFor(const Value *result, ValueRange dynamicExtents) {
  if (auto hint = frame_->hints.find(result); hint != frame_->hints.end()) {
    Claim &claim = frame_->claims[hint->second.storage()];
    if (claim.busyUntil < frame_->position) {
      claim.busyUntil = frame_->position;
      return reshaped(hint->second, result->type, dynamicExtents);
    }
  }
  return allocate(result->type, dynamicExtents);
}

bool Lowering::endsHere(const Storage *storage) const {
  const auto *claim = frame_->claims.find(storage);
  return claim != frame_->claims.end() && claim->second.busyUntil <= frame_->position;
}

bool Lowering::canTake(const Value *array, const Value *reader) const {
  const Storage *storage = bufferOf(array).storage();
  auto shares = [&](const Value *other) {
    return other != reader && llvm::is_contained(bufferOf(other).bases, storage);
  };
  return endsHere(storage) &&
         llvm::count_if(frame_->lifetimes.steps()[frame_->position].arrays, shares) == 1;
}

bool Lowering::isMovableBlock(const Buffer &buffer) const {
  const Storage *storage = buffer.storage();
  return storage && storage->kind == Storage::Kind::Heap && frame_->claims.lookup(storage).frees;
}

Buffer Lowering::takeOrCopy(const Value *array, const Value *result, const Value *reader) {
  const Buffer &source = bufferOf(array);
  if (canTake(array, reader))
    return source;
  noteCopy(array, whyKept(array));
  Buffer place = placeFor(result, source.dynamicExtents());
  copy(place, source);
  return place;
}

Buffer Lowering::giveAway(const Value *array, bool mayMove) {
  const Buffer &buffer = bufferOf(array);
  if (mayMove && isMovableBlock(buffer)) {
    moveToHeap(buffer.pointer);
    frame_->claims.erase(buffer.storage());
    return buffer;
  }
  noteCopy(array, whyKept(array));
  Buffer block = bufferAt(buffer.type, allocateArray(*this, buffer.type.scalar, buffer.extents),
                          buffer.dynamicExtents());
  copy(block, buffer);
  return block;
}

Values Lowering::handOn(const Value *array, bool mayMove) {
  Buffer block = giveAway(array, mayMove);
  return join({block.pointer, convert(block.offset, Scalar::I64), block.dynamicExtents()});
}

Value *Lowering::surrender(const Value *array, bool mayMove) {
  Buffer block = giveAway(array, mayMove);
  if (block.offset->integer() != 0)
    movedToFrontIf(ne(block.offset, i64(0)), block);
  return block.pointer;
}

Value *Lowering::movedToFrontIf(Value *test, const Buffer &buffer) {
  ifThen(test,
         [&] { copy(bufferAt(buffer.type, buffer.pointer, buffer.dynamicExtents()), buffer); });
  return select(test, i64(0), buffer.offset);
}

const char *Lowering::whyKept(const Value *array) const {
  const Buffer &buffer = bufferOf(array);
  if (buffer.bases.empty())
    return "it is a constant, an input or a parameter";
  if (!buffer.whole)
    return "it is part of another array";
  if (!frame_->claims.contains(buffer.storage()))
    return "it was made outside this loop or branch, which needs it again";
  return "its old value is still needed";
}

void Lowering::note(const std::string &remark) const {
  if (options_.explain)
    options_.explain(location, remark);
}

void Lowering::noteCopy(const Value *array, const std::string &reason) const {
  constexpr int64_t fewestNoted = 64;
  if (!array->type.isStatic() || array->type.count() >= fewestNoted)
    note("copies " + (array->name ? "'" + *array->name + "' " : "") + array->type.text() + ": " +
         reason);
}

} // namespace dslc::passes::buffers
