// The part of the cost model that prices loads and stores.
#include "passes/lanes/lanes.h"
#include "passes/schedule/cost.h"

#include <numeric>

namespace dslc::passes::scheduling {

using namespace ir;

namespace {

/// Addresses this far apart compete for one set of the first cache.
constexpr int64_t pageBytes = 4096;

/// The counters of the loops between an operation and the body of `map`, innermost first.
llvm::SmallVector<const Value *> countersAround(const Op &op, const Op &map) {
  llvm::SmallVector<const Value *> counters;
  for (const Block *block = op.parent; block != &map.region(); block = block->parent->parent)
    for (const Value *counter : llvm::reverse(block->arguments))
      if (extentOf(counter))
        counters.push_back(counter);
  return counters;
}

/// How many scalars further an access is after one step of a counter, if that is known.
std::optional<double> strideOf(const Op &access, const Dependents &along) {
  double stride = 0;
  for (auto [axis, index] : llvm::enumerate(indicesOf(access))) {
    std::optional<int64_t> slope = along.slopeOf(index);
    if (!slope)
      return std::nullopt;
    stride += static_cast<double>(*slope) *
              countOf(access.operands[0]->type.element(static_cast<int>(axis) + 1));
  }
  return std::abs(stride);
}

/// The scalars of an access's array. A loop along an axis of unknown length says how long that is.
double countOfArray(const Op &access) {
  Type type = access.operands[0]->type;
  for (auto [extent, index] : llvm::zip(type.shape, indicesOf(access)))
    if (extent == dynamicExtent && extentOf(index))
      extent = static_cast<int64_t>(tripsOf(extentOf(index)));
  return countOf(type);
}

} // namespace

double CostModel::sizeOf(const Panel &panel) const {
  double scalars = 1;
  for (auto [number, window] : llvm::enumerate(llvm::make_filter_range(
           panel.windows, [](const auto &each) { return each.length > 0; }))) {
    bool isSplit =
        schedule_.terms > 0 &&
        polynomialOf(panel.loads[0].positions[number]).mentions(splittable_->region().arguments[0]);
    scalars *= static_cast<double>(isSplit ? std::min<int64_t>(window.length, schedule_.terms)
                                           : window.length);
  }
  return scalars;
}

double CostModel::lineCycles(double footprint, bool isStream) const {
  // Other data needs room too.
  if (footprint <= 0.75 * static_cast<double>(machine_.firstCacheBytes))
    return 0;
  if (footprint <= 0.75 * static_cast<double>(machine_.secondCacheBytes))
    return machine_.secondCacheLine;
  return isStream ? machine_.outerLine / 2 : machine_.outerLine;
}

Usage CostModel::transferUsage(Access access, Scalar scalar, bool writes) const {
  double lanes = schedule_.lanes, each = writes ? 2 : 1;
  double registers = std::max(1.0, 8 * lanes * byteSize(scalar) / options_.vectorBits);
  switch (access) {
  case Access::Uniform: return {.memory = each};
  case Access::Consecutive: return {.memory = each * registers};
  case Access::Strided:
    // Only AVX-512 has quick stores under a mask.
    if (writes && options_.vectorBits < 512)
      break;
    return {.arithmetic = 2 * registers, .memory = each * 3 * registers};
  case Access::Gathered: break;
  }
  // No target gathers scalars of under 32 bits, so each is inserted into its lane.
  double cycles = lanes * machine_.gatherPerLane * (byteSize(scalar) < 4 ? 2 : 1) * each;
  return {.arithmetic = cycles * machine_.arithmeticPorts / 2,
          .memory = cycles * machine_.loadPorts};
}

Usage CostModel::shortRowUsage(Scalar scalar) const {
  double registers = std::max(1.0, 8.0 * schedule_.lanes * byteSize(scalar) / options_.vectorBits);
  return {.arithmetic = registers * machine_.transposition * machine_.arithmeticPorts,
          .memory = registers * native_ / shortRow};
}

/// How many times the lines of one element of a jam all its elements need.
double CostModel::linesApart(const Op &access, Jam jam) const {
  auto line = static_cast<double>(machine_.lineBytes);
  double apart =
      strideOf(access, *jam.moving).value_or(line) * byteSize(access.operands[0]->type.scalar);
  return accesses_.lookup(&access) == Access::Uniform
             ? std::max(1.0, jam.height * std::min(1.0, apart / line))
             : jam.height;
}

/// The time for which the lines of one run of an access come from further caches.
double CostModel::fetchCycles(const Op &access, Access how) {
  const Value *array = access.operands[0];
  double bytes = byteSize(array->type.scalar), line = static_cast<double>(machine_.lineBytes);
  double rowBytes = how == Access::Uniform ? bytes : schedule_.lanes * bytes,
         whole = countOfArray(access) * bytes;
  if (packet_ && packet_->isPrivate(array))
    return rowBytes / line * lineCycles(whole * schedule_.lanes, true);

  // Going outward, the first loop that does not move the access reads the same lines again.
  auto counters = countersAround(access, map_);
  for (int axis : llvm::reverse(schedule_.inside))
    counters.push_back(map_.region().arguments[axis]);
  if (!packet_)
    counters.push_back(map_.region().arguments.all().back());
  const Value *innermost = nullptr;
  double turns = 1;
  bool isReused = false;
  for (const Value *counter : counters) {
    double advance = strideOf(access, dependentsOf(counter)).value_or(line) * bytes;
    bool staysInLine = advance == 0 || (2 * advance <= line && how == Access::Uniform);
    isReused = staysInLine && innermost && turnsWithin(counter) > 1;
    if (isReused)
      break;
    if (dependentsOf(counter).containsAny(indicesOf(access))) {
      innermost = innermost ? innermost : counter;
      turns *= turnsWithin(counter);
    }
  }
  if (packed_.contains(&access))
    return rowBytes / line * lineCycles(sizeOf(*packed_[&access]) * rowBytes, true);

  std::optional<double> stride =
      innermost ? strideOf(access, dependentsOf(innermost)) : rowBytes / bytes;
  if (!stride) // The place comes from data, and no schedule changes which lines that needs.
    return 0;
  double step = *stride * bytes;
  if (how == Access::Gathered) {
    std::optional<double> apart = strideOf(access, packet_->varying());
    if (!apart)
      return 0;
    double lines = std::min(1.0, *apart * bytes / line) * schedule_.lanes,
           share = innermost ? std::min(1.0, step / line) : 1;
    return lines * share * lineCycles(isReused ? turns * lines * share * line : whole, share < 1);
  }
  // A constant is laid out for the loop that reads it.
  if (step <= std::max(rowBytes, line) || array->constant())
    return std::min(step, rowBytes) / line * lineCycles(isReused ? turns * rowBytes : whole, true);
  // Rows that start anywhere straddle one more line, and rows a power of two apart crowd few sets.
  // Rows of unknown length may do either.
  bool isKnown = array->type.element().isStatic();
  auto alignment =
      static_cast<double>(isKnown ? std::gcd(static_cast<int64_t>(step), pageBytes) : pageBytes);
  double lines =
      std::ceil(rowBytes / line) + (!isKnown || alignment < std::min(line, rowBytes) ? 1 : 0);
  double footprint = turns * std::max(lines * line, alignment);
  footprint = isReused ? footprint : std::max(whole, footprint);
  // Only the first line of a row comes as a surprise to the prefetchers.
  return lineCycles(footprint, false) + (lines - 1) * lineCycles(footprint, true);
}

Usage CostModel::accessUsage(const Op &op) {
  AccessView access(op);
  auto [known, isNew] = accesses_.try_emplace(&op, Access::Uniform);
  if (isNew && packet_)
    known->second = packet_->accessOf(op);
  if (isNew && known->second == Access::Gathered && packet_->isInShortRow(op))
    inShortRows_.insert(&op);
  Access how = llvm::is_contained(transposed_, access.array) ? Access::Consecutive : known->second;
  bool adds = op.opcode == Opcode::AddAt,
       collides = access.part && how == Access::Uniform && varies(access.part);
  bool isPrivate =
      adds && llvm::is_contained(schedule_.privatized,
                                 llvm::find(accumulators_, access.array) - accumulators_.begin());
  if (packed_.contains(&op) || (how == Access::Uniform && (isPrivate || (collides && !adds))))
    how = Access::Consecutive;

  Scalar scalar = access.array->type.scalar;
  bool isInRow = how == Access::Gathered && inShortRows_.contains(&op);
  Usage usage =
      isInRow ? shortRowUsage(scalar) : transferUsage(how, scalar, access.part != nullptr);
  if (adds) {
    usage += transferUsage(how, scalar, false);
    usage.arithmetic += collides && !isPrivate ? widthOf(access.part) + 2 * llvm::Log2_32(native_)
                                               : widthOf(access.part);
  }
  usage.fetch = isPrivate ? 0 : fetchCycles(op, how) / (isInRow ? shortRow : 1);
  return usage * (access.part ? countOf(access.part->type) : 1);
}

/// One copy must serve all the inside rows. If it is read only once, it must at least spare
/// gathers.
bool CostModel::isWorthACopy(const Panel &panel) {
  const Op &load = *panel.loads[0].op;
  auto moves = [&](const Value *counter) { return dependentsOf(counter).contains(load.result()); };
  if (!schedule_.inside.empty())
    return llvm::none_of(schedule_.inside,
                         [&](int axis) { return moves(map_.region().arguments[axis]); });
  return packet_->accessOf(load) != Access::Consecutive || panel.loads.size() > 1 ||
         !llvm::all_of(countersAround(load, map_), moves);
}

double CostModel::packCycles() {
  double cycles = 0;
  for (const Panel &panel : panels_) {
    const Op &load = *panel.loads[0].op;
    if (!packed_.contains(&load))
      continue;
    Scalar scalar = panel.array->type.scalar;
    Access how = packet_->accessOf(load);
    Usage copy =
        packet_->copiesByRows(panel) ? shortRowUsage(scalar) : transferUsage(how, scalar, false);
    copy += transferUsage(Access::Consecutive, scalar, true);
    double rowBytes = schedule_.lanes * byteSize(scalar),
           line = static_cast<double>(machine_.lineBytes);
    copy.fetch =
        std::ceil(rowBytes / line) *
        (lineCycles(countOf(panel.array->type) * byteSize(scalar), how == Access::Gathered) +
         lineCycles(sizeOf(panel) * rowBytes, true));
    double scalars = 1;
    for (auto [number, window] : llvm::enumerate(llvm::make_filter_range(
             panel.windows, [](const auto &each) { return each.length > 0; })))
      scalars *= window.extent ? turnsWithin(panel.loads[0].positions[number]) /
                                     static_cast<double>(window.length)
                               : 1;
    cycles += std::min(sizeOf(panel), scalars * panel.size()) * copy.cycles(machine_);
  }
  return cycles;
}

} // namespace dslc::passes::scheduling
