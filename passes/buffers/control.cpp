// Branches and maps. An array that leaves a region is left in a place chosen beforehand, or else,
// if its shape is dynamic, it is a heap block that changes hands.
#include "passes/buffers/lowering.h"

#include "passes/nests.h"
#include <llvm/ADT/Sequence.h>
#include <llvm/Support/SaveAndRestore.h>

namespace dslc::passes::buffers {

using namespace ir;

namespace {

/// A branch between arrays that already exist picks a pointer, unless they are this small.
constexpr int64_t mostCopiedByBranch = 16;

bool isPooled(const Buffer &buffer) {
  return buffer.whole && buffer.storage()->kind == Storage::Kind::Pooled;
}

Value *startOf(Value *pointer) {
  while (const Op *address = pointer->definedBy(Opcode::Address))
    pointer = address->operands[0];
  return pointer;
}

bool pointsIntoStaticLocal(Value *pointer) {
  const Op *local = startOf(pointer)->definedBy(Opcode::Local);
  return local && local->operands.empty();
}

/// Whether the map reduces nothing, and neither reads nor adds to an accumulator from outside.
bool onlyStores(const Op &map) {
  bool only = stacksAll(map) && (effectsOf(map) & (Prints | Writes)) == 0;
  walk(map.region(), [&](const Op &op) {
    if (op.opcode == Opcode::ReadAt || (op.is(Accumulates) && op.opcode != Opcode::StoreAt))
      only &= isDefinedWithin(op.operands[0], map.region());
    else
      only &= !op.is(Reads);
  });
  return only;
}

} // namespace

void Lowering::receive(ValueRange old, ValueRange values, const Places &places,
                       llvm::function_ref<Buffer(Buffer)> ownBlock) {
  for (auto [value, place] : llvm::zip(old, places)) {
    if (place) {
      buffers_[value] = *place;
    } else if (isBuffered(value)) {
      Buffer block = bufferAt(value->type, values[0], values.drop_front(2));
      block.offset = values[1];
      values = values.drop_front(2 + block.dynamicExtents().size());
      buffers_[value] = ownBlock(block);
    } else {
      bind(value, values[0]);
      values = values.drop_front();
    }
  }
}

/// Whether an array that a branch yields is a view of one that outlives it. Adds that one's bases.
bool Lowering::isBorrowed(Value *array, llvm::SmallVectorImpl<const Storage *> &bases) const {
  if (buffers_.contains(array)) {
    const Buffer &buffer = bufferOf(array);
    llvm::append_range(bases, buffer.bases);
    return !pointsIntoStaticLocal(buffer.pointer) &&
           llvm::none_of(buffer.bases, [&](const Storage *base) { return endsHere(base); });
  }
  switch (array->op->opcode) {
  case Opcode::Const:
  case Opcode::Input: return true;
  case Opcode::Extract:
  case Opcode::Reshape: return isBorrowed(array->op->operands[0], bases);
  case Opcode::If:
    if (array->type.isStatic() && array->type.count() <= mostCopiedByBranch)
      return false;
    return llvm::all_of(array->op->regions, [&](const auto &arm) {
      return isBorrowed(arm->yields[array->position], bases);
    });
  default: return false;
  }
}

/// Prefers the memory that an arm would update in place.
std::optional<Buffer> Lowering::placeForBranch(Value *result, const Places &taken) {
  std::optional<Values> extents = extentsBefore(result);
  if (!extents)
    return std::nullopt;
  auto isAvailable = [&](const Buffer &buffer) {
    return endsHere(buffer.storage()) && llvm::none_of(taken, [&](const auto &place) {
             return place && place->storage() == buffer.storage();
           });
  };
  auto hint = frame_->hints.find(result);
  bool hasHint = hint != frame_->hints.end();
  std::vector<Buffer> candidates;
  for (Value *origin : origins_.of(result)) {
    if (!sizes_.haveOneCount(origin, result))
      continue;
    bool isHinted = hasHint && bufferOf(origin).storage() == hint->second.storage();
    candidates.insert(isHinted ? candidates.begin() : candidates.end(), bufferOf(origin));
  }
  if (hasHint)
    candidates.push_back(hint->second);
  auto found = llvm::find_if(candidates, isAvailable);
  if (found != candidates.end())
    return reshaped(*found, result->type, *extents);
  if (!extents->empty() && !inLanes_)
    return std::nullopt;
  for (Value *&extent : *extents) // the arms may be the first to check it
    extent = max(extent, i32(0));
  return allocate(result->type, *extents);
}

void Lowering::lowerIf(const Op &op) {
  size_t count = op.results.size();
  Places places(count);
  std::vector<std::optional<Buffer>> borrowed(count);
  for (Value *result : op.results) {
    if (Buffer view; isBuffered(result) && isBorrowed(result, view.bases))
      borrowed[result->position] = view;
    else if (isBuffered(result))
      places[result->position] = placeForBranch(result, places);
  }
  bool handsOn = llvm::any_of(op.results, [&](const Value *result) {
    return isBuffered(result) && !borrowed[result->position] && !places[result->position];
  });

  // The arms inherit whatever dies here, and each frees the heap blocks that it does not hand on.
  Claims inherited;
  for (const auto &place : places)
    if (place)
      inherited[place->storage()] = {};
  for (auto [storage, claim] : frame_->claims)
    if (claim.busyUntil == frame_->position) {
      bool frees = claim.frees && storage->kind == Storage::Kind::Heap &&
                   (handsOn || !storage->pointer->definedBy(Opcode::Local));
      if (inherited.insert({storage, {.frees = frees}}).second && frees)
        moveToHeap(storage->pointer);
    }
  frame_->claims.remove_if([&](auto &entry) { return inherited.lookup(entry.first).frees; });

  auto ownedOf = [&](const auto &all) {
    std::remove_cvref_t<decltype(all)> owned;
    for (size_t i = 0; i < count; ++i)
      if (!borrowed[i])
        owned.push_back(all[i]);
    return owned;
  };
  auto lowerArm = [&](const Block &arm) {
    return lowerBlock(arm, inherited, places, [&] {
      Values yields;
      for (auto [value, view] : llvm::zip(arm.yields, borrowed))
        if (view) {
          moveToHeap(startOf(bufferOf(value).pointer));
          yields.append(join({addressOf(bufferOf(value)), bufferOf(value).dynamicExtents()}));
        }
      yields.append(deliver(ownedOf(arm.yields), ownedOf(places), "the branch's result"));
      return yields;
    });
  };
  Values results = ifElse(
      lookup(op.operands[0]), [&] { return lowerArm(op.region(0)); },
      [&] { return lowerArm(op.region(1)); });
  block().ops.back()->attributes = op.attributes;

  ValueRange rest = results;
  for (auto [result, view] : llvm::zip(op.results, borrowed)) {
    if (!view)
      continue;
    Buffer buffer = bufferAt(result->type, rest[0], rest.drop_front());
    buffer.bases = view->bases;
    rest = rest.drop_front(1 + buffer.dynamicExtents().size());
    buffers_[result] = buffer;
  }
  receive(ownedOf(Values(op.results.all())), rest, ownedOf(places),
          [&](Buffer block) { return own(std::move(block), Storage::Kind::Heap); });
  for (const Value *result : llvm::make_filter_range(op.results, isBuffered))
    define(result, bufferOf(result));
}

/// A map of scalars overwrites an array that dies with it, if each element reads only its own.
Buffer Lowering::placeForMap(const Op &op, Value *result) {
  Values dynamicExtents = lookup(elementExtents(result));
  if (isBuffered(op.region().yields[result->position]))
    return placeFor(result, dynamicExtents);

  auto hint = frame_->hints.find(result);
  auto hasSameShape = [&](Value *array) {
    return array->type == result->type &&
           llvm::all_of(llvm::seq(array->type.rank()), [&](int axis) {
             return sizes_.agree(sizes_.of(array, axis), sizes_.of(result, axis), op);
           });
  };
  for (Value *array : frame_->lifetimes.steps()[frame_->position].arrays) {
    const Buffer &buffer = bufferOf(array);
    bool isWanted = hint == frame_->hints.end() || hint->second.storage() == buffer.storage() ||
                    (isPooled(hint->second) && isPooled(buffer));
    if (isWanted && canTake(array) && hasSameShape(array) && readsOnlyOwnElement(op, array) &&
        frame_->lifetimes.lastUse(result) >= 0)
      return buffer;
  }
  return placeFor(result, dynamicExtents);
}

/// Lowers one element of a map, and gives its share of the scalar reductions.
Values Lowering::lowerElement(const Op &op, const Places &results, ValueRange indices) {
  const Block &body = op.region();
  const auto &combine = op.attributes.combine;
  bind(body.arguments, indices);
  Places places(results.size());
  Claims claims;
  for (size_t i = 0; i < results.size(); ++i) {
    if (combine[i] != Combine::Stack || !isBuffered(body.yields[i]))
      continue;
    places[i] = withStorage(partOf(*results[i], indices), Storage::Kind::Lent);
    claims[places[i]->storage()] = {};
  }
  return lowerBlock(body, claims, places, [&] {
    Values shares;
    Values arrays;
    Places arrayPlaces;
    for (auto [value, how, result, place] : llvm::zip(body.yields, combine, results, places)) {
      if (place) {
        arrays.push_back(value);
        arrayPlaces.push_back(place);
      } else if (!result) {
        shares.push_back(lookup(value));
      } else if (how != Combine::Stack) {
        combineInto(*result, bufferOf(value), how);
      } else if (!value->definedBy(Opcode::Undefined)) {
        copy(partOf(*result, indices), sourceOf(value));
      }
    }
    deliver(arrays, arrayPlaces, nullptr);
    return shares;
  });
}

Values Lowering::runInOrder(ValueRange extents, llvm::ArrayRef<Combine> combine, ValueRange totals,
                            ValueRange indices, Body element) {
  if (!extents.empty())
    return forLoop(extents[0], totals, [&](ValueRange arguments) {
      return runInOrder(extents.drop_front(), combine, arguments.drop_front(),
                        join({indices, arguments[0]}), element);
    });
  Values shares = element(indices);
  for (auto [share, how, total] : llvm::zip(shares, combine, totals))
    share = apply(opcodeOf(how), {total, share});
  return shares;
}

/// A slice of a sequence that is not needed afterwards takes over its block. Once more of the block
/// lies before the slice than within it, the slice moves to the front.
bool Lowering::sliceInPlace(const Op &op) {
  auto slices = slicesOf(op);
  if (!slices || !llvm::all_of(slices->arrays, [&](const Value *array) {
        return canTake(array) && isMovableBlock(bufferOf(array)) &&
               llvm::count(slices->arrays, array) == 1;
      }))
    return false;
  Value *length = lookup(op.operands[0]);
  Value *start = slices->start.build(*this, Scalar::I32, [&](Value *term) { return lookup(term); });
  for (auto [result, array] : llvm::zip(op.results, slices->arrays)) {
    Buffer slice = bufferOf(array);
    slice.extents[0] = length;
    slice.offset = convert(slice.offset, Scalar::I64);
    if (slices->start != 0) {
      slice.offset = partOf(slice, select(lt(i32(0), length), start, i32(0))).offset;
      Value *size = mul(convert(length, Scalar::I64), i64(slice.type.element().count()));
      slice.offset = movedToFrontIf(lt(size, slice.offset), slice);
    }
    define(result, slice);
  }
  return true;
}

void Lowering::lowerMap(const Op &op) {
  if (sliceInPlace(op))
    return;
  Attributes attributes = op.attributes;
  attributes.combine.clear();
  Places results(op.results.size());
  Values reductions;
  if (options_.gpu && sharedAccumulators(op).empty())
    attributes.flags |= Exclusive;
  bool inOrder = false, isRepeatable = onlyStores(op);
  for (auto [result, how, place] : llvm::zip(op.results, op.attributes.combine, results)) {
    if (!isBuffered(result)) {
      reductions.push_back(result);
      attributes.combine.push_back(how);
      continue;
    }
    place = how == Combine::Stack ? placeForMap(op, result)
                                  : placeFor(result, lookup(elementExtents(result)));
    for (const Value *array : frame_->lifetimes.steps()[frame_->position].arrays)
      isRepeatable &= !llvm::is_contained(bufferOf(array).bases, place->storage());
    define(result, *place);
    if (how != Combine::Stack) {
      fill(*place, constant(identityOf(how, result->type.scalar)));
      attributes.flags &= ~(Threads | Exclusive);
      inOrder |= how != Combine::Add;
    }
  }

  if (op.has(Threads) && !sharedAccumulators(op).empty())
    attributes.flags &= ~Threads;

  if (isRepeatable && attributes.lanes > 1 && !op.operands.back()->constant())
    attributes.flags |= Repeatable;

  llvm::SaveAndRestore inLanes(inLanes_, inLanes_ || attributes.lanes > 1);
  Values extents = lookup(op.operands);
  auto element = [&](ValueRange indices) { return lowerElement(op, results, indices); };
  if (!inOrder)
    return bind(reductions, map(extents, element, attributes));
  Values identities;
  for (auto [result, how] : llvm::zip(reductions, attributes.combine))
    identities.push_back(constant(identityOf(how, result->type.scalar)));
  bind(reductions, runInOrder(extents, attributes.combine, identities, {}, element));
}

} // namespace dslc::passes::buffers
