#include "passes/schedule/packet.h"

#include "ir/analysis.h"

#include <map>

namespace dslc::passes::scheduling {

using namespace ir;

namespace {

constexpr double largestSlab = 1 << 14;
constexpr double largestCopiedAccumulator = 1 << 16; // for all lanes together

constexpr int widestCloseStride = 4;

/// Whether the index goes up in small steps, or in steps of one until it is clamped or wrapped.
bool isNearlyInStep(const Value *index, const Dependents &varying, int depth = 4) {
  if (auto slope = varying.slopeOf(index))
    return *slope >= 0 && *slope <= widestCloseStride;
  const Op *op = index->op;
  if (op && depth > 0 && op->opcode == Opcode::If)
    return isNearlyInStep(op->region().yields[index->position], varying, depth - 1);
  if (!op || depth == 0 ||
      !llvm::is_contained({Opcode::Min, Opcode::Max, Opcode::Select, Opcode::Abs, Opcode::Rem},
                          op->opcode))
    return false;
  return llvm::any_of(op->operands, [&](const Value *operand) {
    return varying.contains(operand) && isNearlyInStep(operand, varying, depth - 1);
  });
}

bool alwaysFits(const Value *index, const Value *array, size_t axis) {
  int64_t extent = array->type.shape[axis];
  if (auto known = index->integer())
    return *known >= 0 && *known < extent;
  const Op *loop = index->argumentOf ? index->argumentOf->parent : nullptr;
  if (!loop || loop->opcode != Opcode::Map)
    return false;
  const Value *count = loop->operands[index->position];
  if (const Op *size = count->definedBy(Opcode::Extent))
    return size->operands[0] == array && size->attributes.index == static_cast<int>(axis);
  return boundOf(count) <= extent;
}

/// An inner loop's counter plus a start from outside the loops, or else the whole axis.
Slab::Window windowAt(const Value *index, int64_t extent, const Block &body) {
  const Op *sum = index->definedBy(Opcode::Add);
  for (int side = 0; sum && side < 2; ++side) {
    Value *start = sum->operands[side], *counter = sum->operands[1 - side];
    const Op *loop = counter->argumentOf ? counter->argumentOf->parent : nullptr;
    if (!loop || loop->opcode != Opcode::Map || counter->block() == &body ||
        !isDefinedWithin(counter, body) || start->constant() ||
        (start->block() != &body && isDefinedWithin(start, body)))
      continue;
    if (int64_t length = loop->operands[counter->position]->integer().value_or(0); length > 0)
      return {start, length};
  }
  return {nullptr, extent == 0 ? dynamicExtent : extent};
}

} // namespace

Value *counterOf(const Value *index, const Slab::Window &window) {
  return index->op->operands[index->op->operands[0] == window.start ? 1 : 0];
}

bool Slab::isWorthStaging(double repeats) const {
  // Consecutive lanes gain only from a panel that is dense in the cache.
  double reuse = access == Access::Scattered ? 1.5 : access == Access::Close ? 4 : 48;
  return size > 1 && size <= largestSlab && reads * repeats >= reuse * size;
}

Packet::Packet(const Op &map, int axis)
    : map_(map), varying_(map.region(), map.region().arguments[axis]) {}

bool Packet::isPrivate(const Value *array) const {
  while (array->op && isView(*array->op) && array->op->opcode != Opcode::Load) {
    if (varying_.containsAny(array->op->operandsFrom(1)))
      return false;
    array = array->op->operands[0];
  }
  return varying_.contains(array) && !array->definedBy(Opcode::Load);
}

std::optional<size_t> Packet::steppingIndex(const Op &access) const {
  std::optional<size_t> found;
  for (auto [position, index] : llvm::enumerate(indicesOf(access))) {
    if (!varying_.contains(index))
      continue;
    if (found || varying_.slopeOf(index) != 1)
      return std::nullopt;
    found = position;
  }
  return found;
}

Access Packet::accessOf(const Op &access) const {
  const Value *array = access.operands[0];
  bool moves = varying_.containsAny(indicesOf(access));
  if (varying_.contains(array))
    return isPrivate(array) && !moves ? Access::Consecutive : Access::Scattered;
  if (!moves)
    return Access::Uniform;
  auto stepping = steppingIndex(access);
  if (!stepping) {
    ValueRange indices = indicesOf(access);
    bool isClose = access.opcode == Opcode::Extract && !varying_.containsAny(indices.drop_back()) &&
                   isNearlyInStep(indices.back(), varying_);
    return isClose ? Access::Close : Access::Scattered;
  }
  double stride = countOf(array->type.element(static_cast<int>(*stepping) + 1));
  // `layOutConstants` sees to a constant.
  if (stride == 1 || array->constant())
    return Access::Consecutive;
  return stride <= widestCloseStride && access.opcode == Opcode::Extract ? Access::Close
                                                                         : Access::Scattered;
}

std::optional<Slab> Packet::slabOf(const Op &load) const {
  const Block &body = map_.region();
  auto isInner = [&](const Value *value) {
    return value->block() != &body && isDefinedWithin(value, body);
  };
  Value *array = load.operands[0];
  Access access = accessOf(load);
  if (load.parent == &body || load.result()->type.isArray() || access == Access::Uniform ||
      isInner(array) || isPrivate(array))
    return std::nullopt;

  // The copy is made before the loops, where no branch or check within them guards its indices.
  const Op *outermost = &load;
  bool surelyRuns = true;
  while (outermost->parent != &body) {
    outermost = outermost->parent->parent;
    surelyRuns &= outermost->opcode == Opcode::Map &&
                  llvm::all_of(outermost->operands, [](const Value *extent) {
                    return extent->integer().value_or(0) > 0 || extent->definedBy(Opcode::Min);
                  });
  }
  Slab slab{.array = array, .access = access};
  bool needsGuard = false;
  for (auto [axis, index] : llvm::enumerate(indicesOf(load))) {
    int64_t extent = array->type.shape[axis];
    Slab::Window window{.start = index};
    if (isInner(index) || (index->constant() && extent > 0))
      window = windowAt(index, extent, body);
    if (window.length == dynamicExtent ||
        (window.length > 0 && varying_.contains(window.start ? counterOf(index, window) : index)))
      return std::nullopt;
    slab.windows.push_back(window);
    slab.size *= static_cast<double>(std::max<int64_t>(window.length, 1));
    needsGuard |= window.start && (window.length > 0 || !alwaysFits(index, array, axis));
  }
  if (needsGuard && (!surelyRuns || (effectsOf(*outermost) & Faults)))
    return std::nullopt;
  return slab;
}

std::vector<Slab> Packet::slabs() const {
  std::vector<Slab> slabs;
  std::map<std::pair<const Value *, std::vector<Slab::Window>>, size_t> numbers;
  walkWithTrips(map_.region(), [&](const Op &op, double trips) {
    auto slab = op.opcode == Opcode::Extract ? slabOf(op) : std::nullopt;
    if (!slab)
      return;
    auto [entry, isNew] = numbers.try_emplace({slab->array, slab->windows}, slabs.size());
    if (isNew)
      slabs.push_back(*slab);
    slabs[entry->second].reads += trips;
    slabs[entry->second].loads.push_back(&op);
  });
  return slabs;
}

Values Packet::accumulatorsToCopy(int lanes) const {
  Values found;
  for (Value *accumulator : sharedAccumulators(map_)) {
    double collisions = 0;
    bool onlyAdds = true;
    walkWithTrips(map_.region(), [&](const Op &op, double trips) {
      if (!op.is(Accumulates) || op.operands[0] != accumulator)
        return;
      onlyAdds &= op.opcode == Opcode::AddAt;
      if (onlyAdds && accessOf(op) == Access::Uniform)
        collisions += trips * countOf(op.operands.back()->type);
    });
    double size = countOf(accumulator->type) * lanes;
    if (onlyAdds && accumulator->type.isStatic() && size <= largestCopiedAccumulator &&
        collisions * tripsOf(map_) >= 4 * size)
      found.push_back(accumulator);
  }
  return found;
}

void walkWithTrips(const Block &block, llvm::function_ref<void(const Op &, double)> visit,
                   double trips) {
  for (const auto &op : block.ops) {
    visit(*op, trips);
    for (const auto &region : op->regions)
      walkWithTrips(*region, visit, trips * tripsOf(*op));
  }
}

bool canJam(const Op &map) {
  constexpr int64_t mostOps = 400;
  if (map.opcode != Opcode::Map || tripsOf(map) < 2 || sizeOf(map.region()) > mostOps ||
      tightSums(map.region()).empty())
    return false;
  // A sum of sums is one sum, which the map around it may jam.
  for (auto [element, how] : llvm::zip(map.region().yields, map.attributes.combine))
    if (how != Combine::Stack &&
        (element->type.isArray() || (how == Combine::Add && element->definedBy(Opcode::Map))))
      return false;
  return llvm::all_of(map.region().ops, [](const auto &op) {
    return op->opcode == Opcode::AddAt || (effectsOf(*op) & orderedEffects) == 0;
  });
}

} // namespace dslc::passes::scheduling
