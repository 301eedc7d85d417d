#include "passes/schedule/packet.h"

#include "ir/index/extents.h"
#include "ir/index/range.h"
#include "passes/lanes/lanes.h"

#include <llvm/ADT/Sequence.h>

namespace dslc::passes::scheduling {

using namespace ir;

namespace {

/// In floats, on any target.
constexpr int widestRegister = 16;

/// Whether the index goes up in small steps, or in steps of one until it is clamped or wrapped.
bool isNearlyInStep(Value *index, const Dependents &varying, int depth = 4) {
  if (auto slope = varying.slopeOf(index))
    return *slope >= 0 && *slope <= widestStride;
  const Op *op = index->op;
  if (op && depth > 0 && op->opcode == Opcode::If)
    return isNearlyInStep(op->region().yields[index->position], varying, depth - 1);
  if (!op || depth == 0 ||
      !llvm::is_contained({Opcode::Min, Opcode::Max, Opcode::Select, Opcode::Abs, Opcode::Rem},
                          op->opcode))
    return false;
  return llvm::any_of(op->operands, [&](Value *operand) {
    return varying.contains(operand) && isNearlyInStep(operand, varying, depth - 1);
  });
}

/// Whether the lanes' scalars lie a small distance apart, forwards or backwards.
bool takesShortSteps(const Op &access, const Dependents &varying) {
  double stride = 0;
  for (auto [axis, index] : llvm::enumerate(indicesOf(access)))
    stride += static_cast<double>(varying.slopeOf(index).value_or(INT32_MAX)) *
              countOf(access.operands[0]->type.element(static_cast<int>(axis) + 1));
  return stride != 0 && std::abs(stride) <= widestStride;
}

bool alwaysFits(const Value *index, const Value *array, size_t axis) {
  const Value *count = extentOf(index);
  return rangeOf(index).within(0, array->type.shape[axis] - 1) ||
         (count && isExtentOf(count, array, static_cast<int>(axis)));
}

} // namespace

double Panel::size() const {
  double scalars = 1;
  for (const Window &window : windows)
    scalars *= static_cast<double>(std::max<int64_t>(window.length, 1));
  return scalars;
}

int64_t Panel::rowLength() const {
  int64_t scalars = 1;
  for (const Window &window : llvm::reverse(windows)) {
    scalars *= window.isWholeAxis() || window.runsOn() ? window.length : 1;
    if (!window.isWholeAxis())
      break;
  }
  return scalars;
}

size_t Panel::rowAxes() const {
  size_t axes = 0;
  for (const Window &window : llvm::reverse(windows)) {
    axes += window.isWholeAxis() || window.runsOn();
    if (!window.isWholeAxis())
      break;
  }
  return axes;
}

Packet::Packet(const Op &map, int axis)
    : map_(map), counter_(map.region().arguments[axis]), varying_(map.region(), counter_) {}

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

/// Where two short axes share the lanes, as their high and low bits, a load is one short row and a
/// shuffle. If it only repeats the row, it costs what a uniform one does.
std::optional<Access> Packet::foldedAccessOf(const Op &load) const {
  double span = 0;
  bool repeats = true;
  for (auto [axis, index] : llvm::enumerate(indicesOf(load))) {
    if (!varying_.contains(index))
      continue;
    for (const Polynomial::Term &term : polynomialOf(index).terms) {
      if (!varying_.containsAny(term.factors))
        continue;
      const Op *bits = term.factors.size() == 1 ? term.factors[0]->op : nullptr;
      if (!bits || (bits->opcode != Opcode::And && bits->opcode != Opcode::Shr) ||
          bits->operands[0] != counter_ || !bits->operands[1]->constant())
        return std::nullopt;
      double step = static_cast<double>(term.coefficient) *
                    countOf(load.operands[0]->type.element(static_cast<int>(axis) + 1));
      span += std::abs(step) * static_cast<double>(rangeOf(bits->result()).high);
      repeats &= bits->opcode == Opcode::And && step == 1;
    }
  }
  int64_t lanes = extentOf(counter_)->integer().value_or(INT32_MAX);
  if (lanes > widestRegister || span >= static_cast<double>(std::bit_ceil<uint64_t>(lanes)))
    return std::nullopt;
  return repeats ? Access::Uniform : Access::Strided;
}

Access Packet::accessOf(const Op &access) const {
  const Value *array = access.operands[0];
  ValueRange indices = indicesOf(access);
  bool moves = varying_.containsAny(indices), reads = !AccessView(access).part;
  if (varying_.contains(array))
    return isPrivate(array) && !moves ? Access::Consecutive : Access::Gathered;
  if (!moves)
    return Access::Uniform;
  auto stepping = steppingIndex(access);
  if (!stepping) {
    if (auto folded = reads ? foldedAccessOf(access) : std::nullopt)
      return *folded;
    if (takesShortSteps(access, varying_))
      return Access::Strided;
    bool isClose = reads && !varying_.containsAny(indices.drop_back()) &&
                   isNearlyInStep(indices.back(), varying_);
    return isClose ? Access::Strided : Access::Gathered;
  }
  double stride = countOf(array->type.element(static_cast<int>(*stepping) + 1));
  // A constant is transposed while compiling.
  if (stride == 1 || array->constant())
    return Access::Consecutive;
  return stride <= widestStride ? Access::Strided : Access::Gathered;
}

bool Packet::isInShortRow(const Op &load) const {
  auto isScalarLoad = [](const Op &op) {
    return (op.opcode == Opcode::Extract || op.opcode == Opcode::ReadAt) && !isView(op);
  };
  if (!isScalarLoad(load) || !isFloat(load.result()->type.scalar) ||
      varying_.contains(load.operands[0]))
    return false;
  Polynomial own = polynomialOf(indicesOf(load).back());
  llvm::SmallDenseSet<int64_t> neighbours;
  for (const auto &other : load.parent->ops)
    if (isScalarLoad(*other) &&
        ValueRange(other->operands).drop_back() == ValueRange(load.operands).drop_back())
      neighbours.insert((polynomialOf(indicesOf(*other).back()) - own).integer().value_or(0));
  int64_t first = 0;
  while (neighbours.contains(first - 1))
    --first;
  return llvm::all_of(llvm::seq<int64_t>(0, first % shortRow + shortRow),
                      [&](int64_t place) { return neighbours.contains(place); });
}

std::optional<Panel> Packet::panelOf(const Op &load, const Block &scope) const {
  auto isInner = [&](const Value *value) {
    return value->block() != &scope && isDefinedWithin(value, scope);
  };
  Value *array = load.operands[0];
  if (load.parent == &scope || isView(load) || accessOf(load) == Access::Uniform ||
      isDefinedWithin(array, map_.region()))
    return std::nullopt;

  Panel panel{.array = array, .loads = {{&load}}};
  Values &positions = panel.loads[0].positions;
  bool needsGuard = false;
  for (auto [axis, index] : llvm::enumerate(indicesOf(load))) {
    int64_t extent = array->type.shape[axis];
    Polynomial place = polynomialOf(index, [&](const Op &step) { return isInner(step.result()); });
    Values inner = place.variables();
    llvm::erase_if(inner, std::not_fn(isInner));
    Value *counter =
        inner.size() == 1 && !llvm::is_contained(positions, inner[0]) ? inner[0] : nullptr;
    Value *turns = counter && place.slope(counter) && !varying_.contains(counter)
                       ? extentOf(counter)
                       : nullptr;
    // A window of no length would be taken for a fixed index.
    if (turns && boundOf(turns) == 0)
      return std::nullopt;
    bool coversAxis = turns && extent > 0 && place.terms.size() == 1 &&
                      2 * boundOf(turns) > extent && turns->constant();
    if (inner.empty() && !(index->constant() && extent > 0)) {
      panel.windows.push_back({.start = place});
      needsGuard |= !alwaysFits(index, array, axis);
    } else if (turns && !coversAxis && !isInner(turns) && !varying_.contains(turns)) {
      panel.windows.push_back(
          {place.with(counter, 0), *place.slope(counter), turns, boundOf(turns)});
      positions.push_back(counter);
      needsGuard |= !alwaysFits(index, array, axis);
    } else if (extent > 0 && !varying_.contains(index)) {
      panel.windows.push_back({.step = 1, .length = extent});
      positions.push_back(index);
    } else {
      return std::nullopt;
    }
  }
  // The copy is made before the loops, where no branch or check within them guards its indices.
  for (const Op *holder = &load; needsGuard && holder->parent != &scope;) {
    holder = holder->parent->parent;
    bool surelyRuns =
        (holder->opcode == Opcode::Map || holder->opcode == Opcode::For ||
         holder->opcode == Opcode::Accumulate) &&
        llvm::all_of(holder->region().arguments, [&](Value *counter) {
          const Value *turns = extentOf(counter);
          return !turns || llvm::is_contained(positions, counter) || rangeOf(turns).low > 0;
        });
    if (!surelyRuns || (effectsOf(*holder) & Faults))
      return std::nullopt;
  }
  return panel;
}

std::vector<Panel> Packet::panels(const Block &scope) const {
  std::vector<Panel> found;
  walk(scope, [&](const Op &op) {
    auto panel = op.opcode == Opcode::Extract ? panelOf(op, scope) : std::nullopt;
    if (!panel)
      return;
    auto same = llvm::find_if(found, [&](const Panel &other) {
      return other.array == panel->array && other.windows == panel->windows;
    });
    if (same == found.end())
      found.push_back(std::move(*panel));
    else
      same->loads.push_back(panel->loads[0]);
  });
  return found;
}

bool Packet::copiesByRows(const Panel &panel) const {
  const Type &type = panel.array->type;
  int axes = static_cast<int>(panel.rowAxes());
  return accessOf(*panel.loads[0].op) == Access::Gathered && isFloat(type.scalar) &&
         panel.rowLength() >= shortRow && type.rank() > 1 && !panel.windows[0].runsOn() &&
         (axes == 1 || type.element(type.rank() - axes).isStatic());
}

void walkWithTrips(const Block &block, llvm::function_ref<void(const Op &, double)> visit,
                   double trips) {
  for (const auto &op : block.ops) {
    visit(*op, trips);
    for (const auto &region : op->regions)
      walkWithTrips(*region, visit, trips * tripsOf(*op));
  }
}

} // namespace dslc::passes::scheduling
