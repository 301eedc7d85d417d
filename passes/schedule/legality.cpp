#include "passes/schedule/legality.h"

#include "passes/lanes/lanes.h"
#include "passes/schedule/overlap.h"

#include <llvm/ADT/SetVector.h>

namespace dslc::passes::scheduling {

using namespace ir;

namespace {

/// These bound the code that one step can make.
constexpr int tallestJam = 32;
constexpr int64_t mostJammedOps = 400;

bool stacksOneAxis(const Op &op) {
  return op.opcode == Opcode::Map && op.operands.size() == 1 && op.attributes.lanes == 0 &&
         stacksAll(op);
}

int64_t tableBytesOf(const Op &rows, const Op &parts) {
  llvm::SetVector<const Value *> tables;
  Dependents byRow(rows.region(), rows.region().arguments[0]);
  Dependents byPart(parts.region(), parts.region().arguments[0]);
  walk(parts, [&](const Op &op) {
    if (op.opcode == Opcode::Extract && op.operands[0]->constant() &&
        byRow.containsAny(indicesOf(op)) && byPart.containsAny(indicesOf(op)))
      tables.insert(op.operands[0]);
  });
  int64_t bytes = 0;
  for (const Value *table : tables)
    bytes += table->type.bytes();
  return bytes;
}

Values inputsAt(const Block &row, size_t position) {
  llvm::DenseSet<const Value *> used(row.yields.begin(), row.yields.end());
  for (const auto &op : llvm::drop_begin(row.ops, position))
    for (const Value *value : usedValues(*op))
      used.insert(value);
  Values inputs;
  for (size_t at = 0; at < position; ++at)
    for (Value *result : row.ops[at]->results)
      if (used.contains(result) && !result->constant())
        inputs.push_back(result);
  return inputs;
}

/// Whether copies of the body may run in step.
bool runsInStep(const Op &map) {
  if (map.opcode != Opcode::Map || tripsOf(map) < 2 || sizeOf(map.region()) > mostJammedOps)
    return false;
  // A sum of sums is one sum, which the map around it may jam.
  for (auto [element, how] : llvm::zip(map.region().yields, map.attributes.combine))
    if (how != Combine::Stack &&
        (element->type.isArray() || (how == Combine::Add && element->definedBy(Opcode::Map))))
      return false;
  return llvm::all_of(map.region().ops, [](const auto &op) {
    return isAccess(*op) || (effectsOf(*op) & orderedEffects) == 0;
  });
}

/// How many elements the inside axes hold at a time.
double rowsOf(const Op &map, const Schedule &schedule) {
  double rows = 1;
  for (int axis : schedule.inside)
    rows *= static_cast<double>(std::min<int64_t>(
        boundOf(map.operands[axis]), axis == schedule.inside[0] ? schedule.rows : INT32_MAX));
  return rows;
}

const char *whyNoLanes(const Op &map, const Schedule &schedule, Surroundings around) {
  if (around.inLanes)
    return "a map around it has the lanes";
  if (schedule.lanes < 2 || schedule.lanes > mostLanes ||
      !llvm::has_single_bit<unsigned>(schedule.lanes))
    return "the lanes must be a power of two from 2 to 128";
  if (!mayOverlap(map) || !fitsInLanes(map))
    return "its elements have effects, strings or sequences";
  llvm::SmallDenseSet<int> axes{schedule.laneAxis};
  if (!llvm::all_of(schedule.inside, [&](int axis) { return axes.insert(axis).second; }))
    return "an axis is named twice";
  bool reorders = !schedule.inside.empty() || schedule.laneAxis + 1 != std::ssize(map.operands);
  if (reorders && (effectsOf(map) & Faults))
    return "another order of its axes would change which check fails first";
  if (schedule.terms > 0 && (!splittableSumOf(map) || schedule.inside.empty() ||
                             rowsOf(map, schedule) > mostPrivateScalars))
    return "only the one sum of a contraction can be split, for a bounded number of inside rows";
  if (llvm::any_of(schedule.packed, [&](size_t array) { return array >= arraysOf(map).size(); }))
    return "it reads no such array";
  Values shared = schedule.privatized.empty() ? Values() : sharedAccumulators(map);
  for (size_t number : schedule.privatized)
    if (number >= shared.size() || !canPrivatize(map, shared[number], schedule.lanes))
      return "it has no such accumulator that each lane could copy";
  return nullptr;
}

} // namespace

Surroundings Surroundings::within(const Op &op, const Schedule &schedule) const {
  auto search = schedule.searchRows > 0 ? searchOf(op) : std::nullopt;
  return {inLanes || schedule.lanes > 0 || op.attributes.lanes > 0,
          inThreads || schedule.tasks > 0 || op.has(Threads), inJam || schedule.height > 0,
          search ? search->parts : searched};
}

const char *whyIllegal(const Op &map, const Schedule &schedule, Surroundings around) {
  if (schedule == Schedule())
    return nullptr;
  if (map.opcode != Opcode::Map || isMarked(map))
    return "only a map without lanes or threads takes one";
  if (around.searched == &map)
    return "the search around it takes its elements one at a time";
  auto isAbsent = [&](size_t axis) { return axis >= map.operands.size(); };
  if (isAbsent(schedule.laneAxis) || isAbsent(schedule.jamAxis) ||
      isAbsent(schedule.secondJamAxis) || llvm::any_of(schedule.inside, isAbsent))
    return "it has no such axis";
  if (const char *reason = schedule.lanes > 0 ? whyNoLanes(map, schedule, around) : nullptr)
    return reason;
  if (schedule.lanes == 0 && (!schedule.inside.empty() || schedule.terms > 0 ||
                              !schedule.packed.empty() || !schedule.privatized.empty()))
    return "'inside', 'split', 'pack' and 'private' need lanes";
  if (schedule.sliding && (schedule.lanes == 0 || schedule.apart || schedule.terms > 0 ||
                           !canSlide(map, schedule.jamAxis)))
    return "a sliding jam needs lanes, a whole sum, and rows that read the same elements";
  if (schedule.height > 0 &&
      (around.inJam || schedule.height > tallestJam || (!schedule.sliding && !canJam(map))))
    return "only a contraction that no jam encloses can be jammed, to a height of 32";
  if (schedule.height > 0 && schedule.lanes > 0 &&
      !llvm::is_contained(schedule.inside, schedule.jamAxis))
    return "with lanes, only an inside axis can be jammed";
  if (schedule.tailLanes > 0 && (schedule.tailLanes >= schedule.lanes || schedule.inside.empty() ||
                                 (schedule.height > 0) != (schedule.tailHeight > 0)))
    return "a tail needs inside axes, wider lanes, and a height exactly if there is a jam";
  if (schedule.tailLanes > 0 && llvm::any_of(map.results, [&](const Value *result) {
        return result->type.isArray() && map.attributes.combine[result->position] != Combine::Stack;
      }))
    return "a map that reduces arrays has no tail";
  if (const char *reason =
          schedule.tailLanes > 0 ? whyIllegal(map, schedule.ofTail(), around) : nullptr)
    return reason;
  if (schedule.width > 0 &&
      (schedule.height == 0 || schedule.lanes > 0 || schedule.secondJamAxis == schedule.jamAxis ||
       schedule.height * schedule.width > tallestJam ||
       map.operands[schedule.secondJamAxis]->integer().value_or(1) % schedule.width != 0))
    return "a second jammed axis needs a map without lanes, and an extent that its height divides";
  Values arrays = schedule.transposed.empty() ? Values() : arraysOf(map);
  for (size_t number : schedule.transposed)
    if (schedule.lanes > 0 || around.inLanes || around.inJam || number >= arrays.size() ||
        !summedAxisOf(map, arrays[number]))
      return "only an operand of a contraction without lanes can be transposed, if the sum runs "
             "down it";
  if (schedule.tasks > 0 &&
      (around.inLanes || around.inThreads || around.inJam || !mayOverlap(map)))
    return "threads need a map without effects that no lanes, jam or threads enclose";
  if (schedule.pooled && (schedule.tasks == 0 || !canPool(map)))
    return "pooled tasks need an accumulator that they share, and reductions of static size";
  if (schedule.searchRows > 0 && (schedule.lanes > 0 || schedule.height > 0 || around.inLanes ||
                                  around.inJam || !searchOf(map)))
    return "its rows search no table";
  return nullptr;
}

bool canPool(const Op &map) {
  for (auto [result, how] : llvm::zip(map.results, map.attributes.combine))
    if (how != Combine::Stack && !result->type.isStatic())
      return false;
  return !sharedAccumulators(map).empty();
}

bool mayOverlap(const Op &map) {
  return (effectsOf(map) & (Prints | Writes)) == 0 && !contains(map.region(), Opcode::Input) &&
         !contains(map.region(), Opcode::Candidates);
}

bool fitsInLanes(const Op &map) {
  // A sort has lanes of its own, and the arrays of several lanes are interleaved.
  bool fits = !contains(map.region(), Opcode::Sort) && !contains(map.region(), Opcode::Nth) &&
              !contains(map.region(), Opcode::Regroup);
  walk(map.region(), [&](const Op &op) {
    bool makes = op.opcode != Opcode::Const && op.opcode != Opcode::If &&
                 op.opcode != Opcode::Untouched && !isView(op);
    for (const Value *result : op.results)
      fits &= result->type.scalar != Scalar::Str &&
              (!makes || (result->type.isStatic() && result->type.count() <= mostPrivateScalars));
  });
  return fits;
}

bool canJam(const Op &map) { return runsInStep(map) && Contraction::of(map); }

bool canSlide(const Op &map, int axis) {
  return runsInStep(map) && Overlap(map, axis).shareLeft(tallestJam) < 1;
}

const Op *splittableSumOf(const Op &map) {
  std::optional<Contraction> contraction = canJam(map) ? Contraction::of(map) : std::nullopt;
  const Op *sum =
      contraction && contraction->reductions.size() == 1 ? contraction->reductions[0] : nullptr;
  if (!sum || sum->results.size() != 1 ||
      (sum->opcode == Opcode::Map && sum->attributes.combine[0] != Combine::Add) ||
      llvm::any_of(sum->region().arguments, [&](const Value *counter) {
        return extentOf(counter) && isDefinedWithin(extentOf(counter), map.region());
      }))
    return nullptr;
  // The blocks run before the rest of the element, so they must not read what that has written.
  bool hasWritten = false;
  for (const auto &op : map.region().ops) {
    if (op.get() == sum)
      break;
    if (op->opcode == Opcode::ReadAt && hasWritten)
      return nullptr;
    hasWritten |= op->is(Accumulates);
  }
  return sum;
}

std::optional<size_t> summedAxisOf(const Op &map, const Value *array) {
  std::vector<const Op *> sums = cheapSums(map.region());
  std::optional<size_t> axis;
  bool agree = sums.size() == 1;
  walk(map, [&](const Op &op) {
    agree &= llvm::none_of(
        op.regions, [&](const auto &region) { return llvm::is_contained(region->yields, array); });
    if (!agree || op.opcode == Opcode::Extent || !llvm::is_contained(op.operands, array))
      return;
    ValueRange indices = op.opcode == Opcode::Extract && !isView(op) ? indicesOf(op) : ValueRange();
    size_t own = llvm::find(indices, sums[0]->region().arguments.all().back()) - indices.begin();
    agree = own + 1 < indices.size() && axis.value_or(own) == own;
    axis = own;
  });
  return agree ? axis : std::nullopt;
}

std::optional<Stretch> stretchOf(const Op &map, const Value *array, size_t axis) {
  auto isInside = [&](const Value *value) { return isDefinedWithin(value, map.region()); };
  std::vector<std::optional<Stretch>> stretches;
  walk(map, [&](const Op &op) {
    if (op.opcode != Opcode::Extract || op.operands[0] != array)
      return;
    std::optional<Stretch> &own = stretches.emplace_back();
    Polynomial index =
        polynomialOf(indicesOf(op)[axis], [&](const Op &step) { return isInside(step.result()); });
    for (Value *counter : map.region().arguments)
      if (Polynomial start = index - Polynomial::variable(counter);
          llvm::none_of(start.variables(), isInside))
        own = {start, extentOf(counter)};
  });
  return !stretches.empty() && llvm::all_equal(stretches) ? stretches[0] : std::nullopt;
}

bool canPrivatize(const Op &map, const Value *accumulator, int lanes) {
  bool onlyAdds = true;
  walk(map, [&](const Op &op) {
    if (op.opcode != Opcode::Extent && llvm::is_contained(op.operands, accumulator))
      onlyAdds &= op.opcode == Opcode::AddAt;
  });
  return onlyAdds && accumulator->type.isStatic() &&
         countOf(accumulator->type) * lanes <= mostPrivateScalars;
}

std::optional<Search> searchOf(const Op &rows) {
  std::optional<Search> best;
  if (!stacksOneAxis(rows) || !mayOverlap(rows))
    return best;
  for (auto [position, op] : llvm::enumerate(rows.region().ops)) {
    // The search runs ahead of the earlier rows' ends, which would reorder these.
    if (effectsOf(*op) & orderedEffects)
      break;
    int64_t bytes =
        stacksOneAxis(*op) && isStaticMap(*op) && tripsOf(*op) >= 2 ? tableBytesOf(rows, *op) : 0;
    if (bytes <= (best ? best->tableBytes : 0))
      continue;
    Search search{op.get(), position, inputsAt(rows.region(), position), bytes, 0};
    for (const Value *kept : join({search.inputs, op->results})) {
      if (!kept->type.isStatic() || kept->type.scalar == Scalar::Str ||
          kept->type.scalar == Scalar::Ptr)
        return best;
      search.bytesPerRow += kept->type.bytes();
    }
    best = search;
  }
  return best;
}

} // namespace dslc::passes::scheduling
