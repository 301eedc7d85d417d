#include "passes/differentiate/read_log.h"

#include "ir/analysis.h"
#include "passes/differentiate/reverse.h"

namespace dslc::passes::derivatives {

using namespace ir;

namespace {

using ValueSet = llvm::DenseSet<const Value *>;

/// An array of at most this many scalars is stored whole.
constexpr int64_t largestStoredWhole = 64;

/// Adds the values of the block that are one of `versions`, changed in place.
void addVersions(const Block &block, ValueSet &versions) {
  auto follow = [&](ValueRange from, ValueRange to) {
    for (auto [source, target] : llvm::zip(from, to))
      if (versions.contains(source))
        versions.insert(target);
  };
  for (const auto &op : block.ops) {
    switch (op->opcode) {
    case Opcode::Update:
    case Opcode::Reshape: follow(op->operands[0], op->results); break;
    case Opcode::Append:
      for (Value *part : op->operands)
        follow(part, op->results);
      break;
    case Opcode::Accumulate: follow(op->operands, op->results); break;
    case Opcode::If:
      for (const auto &arm : op->regions) {
        addVersions(*arm, versions);
        follow(arm->yields, op->results);
      }
      break;
    case Opcode::For:
    case Opcode::Loop:
      follow(op->operandsFrom(1), LoopView(*op).carried);
      follow(op->operandsFrom(1), op->results);
      addVersions(op->region(), versions);
      break;
    default: break;
    }
  }
}

/// Adds every version of each large array that this loop, or one within it, changes in place.
void addChangedArrays(const Op &op, ValueSet &changed) {
  if (isLoop(op))
    for (auto [argument, next] : llvm::zip(LoopView(op).carried, LoopView(op).next)) {
      const Type &type = argument->type;
      if (argument == next || (type.isStatic() && type.count() <= largestStoredWhole))
        continue;
      ValueSet versions{argument};
      addVersions(op.region(), versions);
      if (versions.contains(next))
        changed.insert(versions.begin(), versions.end());
    }
  if (isLoop(op) || op.opcode == Opcode::If)
    for (const auto &region : op.regions)
      for (const auto &inner : region->ops)
        addChangedArrays(*inner, changed);
}

/// The maps between a read and the loop, if each run of the read can have a slot of its own, and
/// those are unlikely to outnumber the array's elements.
std::optional<llvm::SmallVector<const Op *>> mapsAround(const Op &read, const Op &loop) {
  llvm::SmallVector<const Op *> maps;
  bool inInnerLoop = false;
  for (const Op *op = read.parent->parent; op != &loop; op = op->parent->parent) {
    if (op->opcode == Opcode::Map && !inInnerLoop)
      maps.insert(maps.begin(), op);
    else if (isLoop(*op))
      inInnerLoop = true;
    else if (op->opcode != Opcode::If)
      return std::nullopt;
  }
  int axes = 0;
  for (const Op *map : maps)
    for (const Value *extent : map->operands) {
      ++axes;
      if (!extent->constant() && isDefinedWithin(extent, maps[0]->region()))
        return std::nullopt;
    }
  Scalar scalar = read.result()->type.scalar;
  bool fits = read.opcode == Opcode::Extract && axes <= read.operands[0]->type.rank() &&
              (isFloat(scalar) || isInteger(scalar));
  return maps.empty() || fits ? std::optional(maps) : std::nullopt;
}

Scalar loggedType(const Op &read) {
  return read.opcode == Opcode::Extract ? read.result()->type.scalar : Scalar::I32;
}

} // namespace

LoggedReads::LoggedReads(const Op &loop) {
  ValueSet changed;
  addChangedArrays(loop, changed);
  llvm::DenseMap<const Block *, size_t> cursorOf;
  walk(loop.region(), [&](const Op &op) {
    bool isRead =
        op.opcode == Opcode::Extract || op.opcode == Opcode::Extent || op.opcode == Opcode::Append;
    if (!isRead || !changed.contains(op.operands[0]))
      return;
    if (op.opcode == Opcode::Extract && op.result()->type.isArray()) {
      changed.insert(op.result());
      return;
    }
    auto maps = mapsAround(op, loop);
    if (!maps)
      return;
    auto [cursor, isNew] = cursorOf.try_emplace(op.parent, cursors.size());
    if (isNew)
      cursors.push_back({.maps = *maps});
    cursors[cursor->second].last = maps->empty() ? &op : maps->front();
    reads[&op] = {.log = ops.size(), .cursor = cursor->second};
    ops.push_back(&op);
    const Op *holder = maps->empty() ? op.parent->parent : maps->front();
    while (holders.insert(holder).second && holder != &loop)
      holder = holder->parent->parent;
  });
}

void LoggingCopier::startCounting(std::shared_ptr<const LoggedReads> plan) {
  log = {.plan = std::move(plan)};
  log.cursors.assign(log.plan->cursors.size(), i64(0));
}

void LoggingCopier::startRecording() {
  log.mode = Log::Record;
  for (const Op *read : log.plan->ops) {
    Value *length = markTapeLength(*this, log.cursors[log.plan->reads.lookup(read).cursor]);
    log.arrays.push_back(filled(length, constant(Constant::zeros(loggedType(*read)))));
  }
  log.cursors.assign(log.cursors.size(), i32(0));
}

void LoggingCopier::startReplaying() { log.mode = Log::Replay; }

/// What loops and branches must carry.
Values LoggingCopier::threaded() const {
  return log.mode == Log::Record ? join({log.cursors, log.arrays}) : log.cursors;
}

/// Takes what `threaded` gave from the end of `values`, and gives the rest.
ValueRange LoggingCopier::takeThreaded(ValueRange values) {
  if (log.mode == Log::Record) {
    log.arrays = Values(values.take_back(log.arrays.size()));
    values = values.drop_back(log.arrays.size());
  }
  log.cursors = Values(values.take_back(log.cursors.size()));
  return values.drop_back(log.cursors.size());
}

Value *LoggingCopier::logRead(const Op &op, Value *value) {
  if (log.mode == Log::Count || !log.plan->reads.contains(&op))
    return value;
  LoggedReads::Read read = log.plan->reads.lookup(&op);
  Value *offset = i32(0);
  for (const Op *map : log.plan->cursors[read.cursor].maps)
    for (auto [extent, index] : llvm::zip(map->operands, map->region().arguments))
      offset = add(mul(offset, lookup(extent)), lookup(index));
  Value *slot = add(log.cursors[read.cursor], offset), *&array = log.arrays[read.log];
  if (log.mode == Log::Replay)
    return extract(array, slot);
  if (array->type.role == Role::Accumulator)
    addAt(array, slot, value);
  else
    array = update(array, slot, value);
  return value;
}

void LoggingCopier::advanceCursors(const Op &op) {
  for (auto [cursor, position] : llvm::zip(log.plan->cursors, log.cursors)) {
    if (cursor.last != &op)
      continue;
    Scalar type = position->type.scalar;
    Value *slots = integer(type, 1);
    for (const Op *map : cursor.maps)
      for (Value *extent : map->operands) {
        Value *size = extent->constant() ? constant(*extent->constant()) : lookup(extent);
        slots = mul(slots, convert(max(size, i32(0)), type));
      }
    position = add(position, slots);
  }
}

void LoggingCopier::copyBranch(const Op &op) {
  Values before = threaded();
  auto arm = [&](int number) {
    (void)takeThreaded(before);
    Values yields = inlineBlock(op.region(number));
    return join({yields, threaded()});
  };
  Values results = ifElse(lookup(op.operands[0]), [&] { return arm(0); }, [&] { return arm(1); });
  bind(op.results, takeThreaded(results));
}

void LoggingCopier::copyMap(const Op &op) {
  if (log.mode != Log::Record) {
    clone(op);
    return;
  }
  llvm::SmallVector<size_t> written;
  for (auto [number, read] : llvm::enumerate(log.plan->ops))
    if (log.plan->cursors[log.plan->reads.lookup(read).cursor].last == &op)
      written.push_back(number);
  Values initial;
  for (size_t number : written)
    initial.push_back(log.arrays[number]);
  auto use = [&](ValueRange arrays) {
    for (auto [number, array] : llvm::zip(written, arrays))
      log.arrays[number] = array;
  };
  Values results = accumulate(initial, [&](ValueRange accumulators) {
    use(accumulators);
    return clone(op);
  });
  use(results);
  bind(op.results, ValueRange(results).drop_front(written.size()));
}

Values LoggingCopier::copyLoop(const Op &op, Value *turns, ValueRange initial, Extra extra,
                               Extra finish) {
  bool logged = isLogged(op), wasCounted = op.opcode == Opcode::For;
  Values start = join({lookup(op.operandsFrom(1)), initial, logged ? threaded() : Values()});
  auto body = [&](ValueRange values) {
    Value *turn = turns ? values[0] : nullptr;
    values = values.drop_front(turns ? 1 : 0);
    values = logged ? takeThreaded(values) : values;
    ValueRange own = values.take_front(op.results.size());
    bind(LoopView(op).carried, own);
    Values extras = extra(turn, values.drop_front(own.size()));
    Values yields = inlineBlock(op.region(), wasCounted ? join({turn, own}) : Values(own));
    if (finish)
      extras = finish(turn, extras);
    return join({ValueRange(yields).drop_front(turns && !wasCounted ? 1 : 0), extras,
                 logged ? threaded() : Values()});
  };
  Values results = turns ? forLoop(turns, start, body) : loop(lookup(op.operands[0]), start, body);
  return logged ? Values(takeThreaded(results)) : results;
}

void LoggingCopier::visit(const Op &op) {
  if (!isLogged(op)) {
    Copier::visit(op);
  } else if (op.opcode == Opcode::If) {
    copyBranch(op);
  } else if (op.opcode == Opcode::Map) {
    copyMap(op);
  } else {
    Value *turns = op.opcode == Opcode::For ? lookup(op.operands[0]) : nullptr;
    bind(op.results, copyLoop(op, turns, {}, [](Value *, ValueRange) { return Values(); }));
  }
  if (op.opcode == Opcode::Append)
    lengths_[&op] = logRead(op, extent(lookup(op.operands[0]), 0));
  else if (op.opcode == Opcode::Extract || op.opcode == Opcode::Extent)
    bind(op.result(), logRead(op, lookup(op.result())));
  if (log.plan)
    advanceCursors(op);
}

} // namespace dslc::passes::derivatives
