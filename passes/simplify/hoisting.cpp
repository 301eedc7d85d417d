// Loop-invariant code motion: how far out an operation may go.
#include "ir/analysis.h"
#include "passes/nests.h"
#include "passes/simplify/simplifier.h"

namespace dslc::passes {

using namespace ir;

/// Whether only the input bounds the time and the memory that it takes.
static bool isOpenEnded(const Op &op) {
  // A fill is made again where it is changed, and elsewhere its readers mostly need only its
  // scalar.
  if (op.opcode == Opcode::Map && !op.results.empty() && fillOf(op.result()))
    return false;
  bool is = false;
  walk(op, [&](const Op &inner) {
    for (const auto &region : inner.regions)
      for (const Value *counter : region->arguments)
        is |= extentOf(counter) && !extentOf(counter)->constant();
  });
  return is;
}

/// Just outside the outermost loop that the operation may leave.
Simplifier::Destination Simplifier::destinationOf(const Op &op, ValueRange used, unsigned effects) {
  if (op.opcode == Opcode::Const)
    return {0};
  // Room for an array costs nothing where it is, and from further out it would be copied.
  if (const Value *fill =
          op.opcode == Opcode::Map && op.results.size() == 1 ? fillOf(op.result()) : nullptr;
      fill && fill->definedBy(Opcode::Undefined))
    return {levels_.size() - 1};
  auto depthOf = [&](ValueRange values) {
    size_t depth = 0;
    for (const Value *value : values)
      depth = std::max(depth, depths_.lookup(value->block()));
    return depth;
  };
  size_t floor = depthOf(used);
  Destination best{levels_.size() - 1};
  if (floor == best.level)
    return best;

  size_t validFrom = floor;
  bool speculative = !(effects & Faults) && isValidAnywhere(op, validFrom);
  floor = speculative ? validFrom : floor;
  bool givesScalars = !op.results.empty() && llvm::none_of(op.results, [](const Value *result) {
    return result->type.isArray();
  });
  bool cheap = op.regions.empty() && !op.is(Costly) && givesScalars;
  bool loops = op.opcode == Opcode::Map || isLoop(op) || op.opcode == Opcode::Accumulate;
  unsigned barriers = effects & Faults ? lastingEffects : Faults;
  Values guards;
  std::optional<Destination> underBranch;
  size_t testDepth = SIZE_MAX;
  for (size_t depth = best.level; depth > floor; --depth) {
    const Level &level = levels_[depth];
    if (level.kind == Level::Branch && !(speculative && cheap)) {
      if (!speculative || !loops || !givesScalars)
        break;
      underBranch = underBranch.value_or(best);
      testDepth = std::min(testDepth, depthOf(level.control));
    }
    // A derivative's region may never run, as the rule of a function that is not differentiated.
    if (!speculative && ((level.effects & barriers) || level.kind == Level::Derivative))
      break;
    if (level.kind != Level::Loop)
      continue;
    if (!level.surelyRuns && (!speculative || (loops && isOpenEnded(op)))) {
      if (!loops)
        break;
      guards.append(level.control);
      floor = std::max(floor, depthOf(level.control));
    }
    best = {depth - 1, guards};
  }
  // A loop leaves a branch only to run once at most, and if the test changes from turn to turn.
  bool runsOnce =
      llvm::none_of(llvm::ArrayRef(levels_).take_front(underBranch ? best.level + 1 : 0),
                    [](const Level &level) { return level.kind == Level::Loop; });
  return underBranch && !(runsOnce && testDepth > best.level) ? *underBranch : best;
}

/// Wraps the operation in a branch on whether the loops that it leaves run at all.
std::unique_ptr<Op> Simplifier::guarded(std::unique_ptr<Op> op, const Destination &destination) {
  Builder outside(*openBlocks()[destination.level]);
  outside.location = op->location;
  Value *runs = outside.boolean(true);
  for (Value *control : destination.guards)
    runs = outside.both(runs, control->type == Scalar::Bool ? control
                                                            : outside.lt(outside.i32(0), control));
  Types types = typesOf(op->results);
  auto nothing = [&] {
    Values results;
    for (const Type &type : types)
      results.push_back(outside.undefined(type));
    return results;
  };
  outside.ifElse(
      runs, [&] { return Values(outside.block().append(std::move(op))->results.all()); }, nothing);
  std::unique_ptr<Op> branch = std::move(outside.block().ops.back());
  outside.block().ops.pop_back();
  unfinished = true;
  return branch;
}

bool Simplifier::indicesAlwaysFit(Value *array, ValueRange indices, int firstAxis, size_t &level) {
  for (auto [position, index] : llvm::enumerate(indices)) {
    Size size = sizes_.of(array, firstAxis + static_cast<int>(position));
    if (known_.rangeOf(index).within(0, size.inType() - 1))
      continue;
    Value *extent = valueOf(size);
    for (; extent && !known_.isBelow(index, extent, Knowledge::Anywhere);
         extent = known_.standIn(extent))
      level = std::max(level, equalSince_.lookup(extent));
    if (!extent)
      return false;
  }
  return true;
}

/// Whether the operation ends, and stays within its arrays, whatever guards it has now.
bool Simplifier::isValidAnywhere(const Op &op, size_t &level) {
  bool valid = true;
  walk(op, [&](const Op &inner) {
    switch (inner.opcode) {
    case Opcode::Extract:
    case Opcode::Update:
    case Opcode::StoreAt:
    case Opcode::AddAt: {
      AccessView access(inner);
      valid &= indicesAlwaysFit(access.array, access.indices, 0, level);
      for (int axis = 0; access.part && axis < access.part->type.rank(); ++axis)
        valid &= sizes_.of(access.part, axis) ==
                 sizes_.of(access.array, axis + static_cast<int>(access.indices.size()));
      break;
    }
    case Opcode::Append: valid &= inner.result()->type.element().isStatic(); break;
    case Opcode::Probe: {
      int dimension = static_cast<int>(inner.attributes.orders.size());
      ProbeView probe(inner);
      valid &= indicesAlwaysFit(probe.samples, probe.component, dimension, level);
      break;
    }
    case Opcode::Reshape: valid &= sizes_.haveOneCount(inner.operands[0], inner.result()); break;
    case Opcode::Map:
    case Opcode::For:
      for (Value *count :
           inner.opcode == Opcode::Map ? ValueRange(inner.operands) : ValueRange(inner.operands[0]))
        valid &= known_.isNonNegative(known_.exactly(count));
      break;
    case Opcode::Loop:
    case Opcode::Splat:
    case Opcode::Call: valid = false; break;
    default: valid &= !inner.is(Partial);
    }
  });
  return valid;
}

} // namespace dslc::passes
