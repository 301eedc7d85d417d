// Costs are in simple instructions, scalar or vector.
#include "passes/schedule/planner.h"

#include "ir/analysis.h"
#include "passes/schedule/nest_builder.h"
#include "passes/schedule/packet.h"

#include <llvm/Support/SaveAndRestore.h>

#include <bit>
#include <cmath>

namespace dslc::passes::scheduling {

using namespace ir;

namespace {

constexpr double acrossLanes = 8;     // a reduction of one vector to a scalar
constexpr double gatherPerLane = 1.5; // and twice that for a scatter
constexpr double jammedShare = 0.4;   // what is left of a tight sum's cost once it is jammed
constexpr int cacheLine = 16;         // in floats
constexpr double mostPrivateScalars = 1 << 19;

int nativeLanes(const Op &map, const Options &options) {
  double balance = 0;
  walkWithTrips(map.region(), [&](const Op &op, double trips) {
    for (const Value *result : op.results)
      if (isFloat(result->type.scalar))
        balance += result->type.scalar == Scalar::F64 ? trips : -trips;
  });
  return options.lanesFor(balance > 0 ? Scalar::F64 : Scalar::F32);
}

/// The share of the runs of its operation that a region is taken to get.
double shareOf(const Block &region) {
  const Op &op = *region.parent;
  bool isBorder = op.opcode == Opcode::If && op.operands[0]->definedBy(Opcode::InRange) &&
                  &region == &op.region(1);
  if (op.opcode == Opcode::If && op.attributes.index != 0)
    return &region == &op.region(op.attributes.index > 0 ? 0 : 1) ? 1 : 0.01;
  return isBorder ? 0.1 : 1;
}

/// A range that is computed within another map, such as a filter's, is usually short.
bool isLikelyShort(const Op &map, const Value *extent) {
  const Op *outer = map.parent->parent;
  while (outer && outer->opcode != Opcode::Map)
    outer = outer->parent->parent;
  return outer && boundOf(extent) == INT32_MAX && !extent->definedBy(Opcode::Extent);
}

/// Whether the body is little more than an inline function, each step of which waits for the last.
bool isLongChain(const Block &body) {
  constexpr int64_t mostOps = 64;
  int functions = 0, others = 0;
  walk(body, [&](const Op &op) {
    bool isInline =
        op.opcode == Opcode::Exp || op.opcode == Opcode::Log || op.opcode == Opcode::Tanh;
    functions += isInline;
    others += !isInline && (op.is(Costly) || op.opcode == Opcode::Splat || !op.regions.empty());
  });
  return functions > 0 && functions <= 2 && others == 0 && sizeOf(body) <= mostOps;
}

/// The estimate for one axis of one map.
class Estimate {
public:
  Estimate(const Op &map, int axis, const Options &options)
      : map_(map), axis_(axis), packet_(map, axis), options_(options),
        native_(nativeLanes(map, options)) {}

  std::optional<Plan> plan() {
    Plan plan{.axis = axis_, .rows = rowAxes()};
    double rows = 1;
    for (int row : plan.rows)
      rows *= tripsOf(map_.operands[row]);
    double cost = 0;
    for (const Slab &slab : packet_.slabs()) {
      if (!slab.isWorthStaging(rows))
        continue;
      staged_.insert(slab.loads.begin(), slab.loads.end());
      cost += slab.size * (1 + costOf(slab.access)) / rows;
      privateScalars_ += slab.size;
    }
    if (plan.rows.empty())
      plan.rows = overlappedAxis();
    copied_ = packet_.accumulatorsToCopy(native_);
    jams_ = !plan.rows.empty();
    cost += 1 + costOf(map_.region(), jams_);

    double extent = tripsOf(map_.operands[axis_]), perRun = 0;
    bool isLast = axis_ + 1 == static_cast<int>(map_.operands.size());
    for (auto [element, how] : llvm::zip(map_.region().yields, map_.attributes.combine)) {
      bool inOrder = how != Combine::Stack || (isLast && !element->type.isArray());
      cost += countOf(element->type) * (inOrder ? 1 : 2 * costOf(Access::Scattered));
      if (how != Combine::Stack)
        (element->type.isArray() ? cost : perRun) += countOf(element->type) * acrossLanes;
    }
    if (!possible_ || privateScalars_ * native_ > mostPrivateScalars || extent < 2)
      return std::nullopt;
    plan.lanes = lanesFor(extent);
    if (auto across = jams_ ? std::nullopt : transposedAxis()) {
      plan.rows = {*across};
      plan.rowsPerBlock = cacheLine;
      plan.lanes = std::max(plan.lanes, cacheLine);
    }
    plan.cost = tripsOf(map_) / extent * (std::ceil(extent / native_) * cost + perRun);
    if (isLikelyShort(map_, map_.operands[axis_])) {
      plan.cost *= 3;
      plan.lanes = native_;
    }
    return plan;
  }

private:
  llvm::SmallVector<int, 2> rowAxes() const {
    llvm::SmallVector<int, 2> rows;
    if (!canJam(map_))
      return rows;
    std::vector<const Op *> loads;
    for (const Op *sum : tightSums(map_.region()))
      walk(*sum, [&](const Op &op) {
        if (op.opcode == Opcode::Extract && packet_.varying().contains(op.result()))
          loads.push_back(&op);
      });
    for (Value *counter : map_.region().arguments) {
      Dependents along(map_.region(), counter);
      if (!loads.empty() && tripsOf(map_.operands[counter->position]) > 1 &&
          llvm::none_of(loads, [&](const Op *load) { return along.contains(load->result()); }))
        rows.push_back(counter->position);
    }
    return rows;
  }

  /// With too few lanes to hide the latency of a long sum, elements along another axis overlap.
  llvm::SmallVector<int, 2> overlappedAxis() const {
    constexpr double fewestTerms = 256;
    auto isLong = [](const Op *sum) { return tripsOf(*sum) >= fewestTerms; };
    if (tripsOf(map_.operands[axis_]) > 2 * native_ || !canJam(map_) ||
        llvm::none_of(tightSums(map_.region()), isLong))
      return {};
    for (int axis = static_cast<int>(map_.operands.size()); axis-- > 0;)
      if (axis != axis_ && tripsOf(map_.operands[axis]) > 1)
        return {axis};
    return {};
  }

  /// An axis along which a large gather would have been in order. A square of the two then reads
  /// and writes whole cache lines.
  std::optional<int> transposedAxis() const {
    constexpr double fewestElements = 1 << 16;
    if (tripsOf(map_) < fewestElements || tripsOf(map_.operands[axis_]) < 2 * cacheLine ||
        (effectsOf(map_) & Faults) || !stacksAll(map_))
      return std::nullopt;
    for (const auto &op : map_.region().ops) {
      if (op->opcode != Opcode::Extract || packet_.accessOf(*op) != Access::Scattered)
        continue;
      const Value *last = indicesOf(*op).back();
      if (last->argumentOf == &map_.region() && last->position != axis_ &&
          tripsOf(map_.operands[last->position]) >= 2 * cacheLine)
        return last->position;
    }
    return std::nullopt;
  }

  /// Several registers per value hide the latency of a chain of additions.
  int lanesFor(double extent) const {
    int64_t size = sizeOf(map_.region());
    bool hasChain = isReduction(map_) || llvm::any_of(map_.region().ops, [](const auto &op) {
                      return isReduction(*op);
                    });
    int registers = 1;
    if (jams_)
      registers = options_.vectorRegisters >= 32 && size < 40 ? 4 : 2;
    else if (isLongChain(map_.region()) && map_.results.size() <= 2 && copied_.empty())
      registers = size <= 32 ? 4 : 2;
    else if (hasChain && !isReduction(map_) && vectorOps_ <= 3 && !gathers_)
      registers = 8; // a vector times a matrix, which reads longer runs of each row this way
    else if (hasChain && map_.results.size() <= 2 && copied_.empty() && !gathers_)
      registers = vectorOps_ <= 12 && size <= 120 ? 4 : vectorOps_ <= 32 && size <= 240 ? 2 : 1;
    auto padded = [&](int lanes) { return std::ceil(extent / lanes) * lanes; };
    while (registers > 1 && (padded(registers * native_) > 1.15 * padded(native_) ||
                             privateScalars_ * registers * native_ > mostPrivateScalars))
      registers /= 2;
    if (extent < native_)
      return static_cast<int>(std::bit_ceil(static_cast<unsigned>(extent)));
    return registers * native_;
  }

  double costOf(Access access) const {
    return access == Access::Scattered ? gatherPerLane * native_ : access == Access::Close ? 4 : 1;
  }

  double costOf(const Block &block, bool jammed) {
    llvm::SaveAndRestore inBorder(inBorder_, inBorder_ || shareOf(block) < 1);
    auto sums = jammed ? tightSums(block) : std::vector<const Op *>();
    double cost = 0;
    for (const auto &op : block.ops) {
      noteArrays(*op);
      if (!inBorder_ && packet_.varying().containsAny(op->operands))
        vectorOps_ += op->is(Costly) ? weightOf(*op) : 1;
      double inner = 0;
      bool isJammedSum = llvm::is_contained(sums, op.get()), jams = !isJammedSum && canJam(*op);
      jams_ |= jams;
      for (const auto &region : op->regions)
        inner += shareOf(*region) * costOf(*region, jams);
      if (op->opcode == Opcode::Map)
        inner += static_cast<double>(op->results.size());
      if (isJammedSum)
        inner *= jammedShare;
      cost += ownCostOf(*op) + tripsOf(*op) * inner;
    }
    return cost;
  }

  void noteArrays(const Op &op) {
    bool makes = op.opcode != Opcode::Const && op.opcode != Opcode::If && !isView(op);
    for (const Value *result : op.results) {
      possible_ &= result->type.scalar != Scalar::Str;
      if (!makes || !result->type.isArray())
        continue;
      possible_ &= result->type.isStatic();
      privateScalars_ += op.opcode == Opcode::Update ? 0 : countOf(result->type);
    }
  }

  double ownCostOf(const Op &op) {
    if (!packet_.varying().containsAny(op.operands))
      return weightOf(op);
    switch (op.opcode) {
    case Opcode::Extract: {
      Access access = isView(op) || staged_.contains(&op) ? Access::Uniform : packet_.accessOf(op);
      gathers_ |= access == Access::Scattered && !inBorder_;
      // No target gathers scalars of under 32 bits.
      bool isNarrow = access == Access::Scattered && byteSize(op.result()->type.scalar) < 4;
      return costOf(access) * (isNarrow ? 3 : 1);
    }
    case Opcode::Update:
    case Opcode::AddAt: {
      Access access = packet_.accessOf(op);
      bool collides = access == Access::Uniform && !llvm::is_contained(copied_, op.operands[0]);
      return weightOf(op) * (collides ? acrossLanes / 2 : costOf(access));
    }
    case Opcode::Load:
      if (isView(op))
        return 1;
      return countOf(op.result()->type) * costOf(packet_.varying().slopeOf(op.operands[1]) == 1
                                                     ? Access::Consecutive
                                                     : Access::Scattered);
    case Opcode::Div:
    case Opcode::Rem:
      if (isFloat(op.result()->type.scalar) || op.operands[1]->constant())
        return weightOf(op);
      [[fallthrough]];
    case Opcode::Call: return weightOf(op) * native_;
    case Opcode::Probe: return weightOf(op) * native_ / 4;
    case Opcode::Splat: return weightOf(op) * native_ * 3 / 4;
    default: return weightOf(op);
    }
  }

  const Op &map_;
  int axis_;
  Packet packet_;
  const Options &options_;
  int native_;
  llvm::DenseSet<const Op *> staged_;
  Values copied_;
  double privateScalars_ = 0;
  double vectorOps_ = 0;
  bool inBorder_ = false;
  bool possible_ = true;
  bool jams_ = false;
  bool gathers_ = false;
};

} // namespace

double Planner::costOf(const Block &block) {
  double cost = 0;
  for (const auto &op : block.ops) {
    if (op->opcode == Opcode::Map) {
      cost += planFor(*op).cost;
      continue;
    }
    double inner = 0;
    for (const auto &region : op->regions)
      inner = std::max(inner, shareOf(*region) * costOf(*region));
    cost += weightOf(*op) + tripsOf(*op) * inner;
  }
  return cost;
}

const Plan &Planner::planFor(const Op &map) {
  if (auto known = plans_.find(&map); known != plans_.end())
    return known->second;
  Plan best{.cost = tripsOf(map) * (1 + costOf(map.region()) + map.results.size())};
  int last = static_cast<int>(map.operands.size()) - 1;
  // Another order of the axes would change which fault comes first.
  int first = effectsOf(map) & Faults ? last : 0;
  for (int axis = mayOverlap(map) ? last : -1; axis >= first; --axis)
    if (auto plan = Estimate(map, axis, options_).plan(); plan && plan->cost < 0.95 * best.cost)
      best = *plan;
  return plans_[&map] = best;
}

int registersPerValue(const Op &map, int lanes, const Options &options) {
  return std::max(lanes / nativeLanes(map, options), 1);
}

} // namespace dslc::passes::scheduling
