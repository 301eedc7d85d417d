#include "passes/nests.h"
#include "ir/index/range.h"

#include <llvm/ADT/MapVector.h>

#include <cmath>

namespace dslc::passes {

using namespace ir;

bool isBlockLength(const Value *extent) {
  const Op *least = extent->definedBy(Opcode::Min);
  return least && least->operands[1]->constant();
}

int64_t boundOf(const Value *extent) {
  // What is derived from an unknown size, as half of it is, has a bound that says nothing.
  constexpr int64_t largestUseful = 1 << 20;
  int64_t high = rangeOf(extent).high;
  bool isGiven = extent->constant() || isBlockLength(extent);
  return high > largestUseful && !isGiven ? INT32_MAX : std::max<int64_t>(high, 0);
}

double tripsOf(const Value *extent) {
  int64_t bound = boundOf(extent);
  if (bound == INT32_MAX)
    return unknownTrips;
  // Other extents vary, as a triangle's rows do.
  bool isSteady = extent->constant() || isBlockLength(extent);
  return static_cast<double>(isSteady ? bound : (bound + 1) / 2);
}

double tripsOf(const Op &op) {
  constexpr double turnsOfWhile = 16;
  double trips = 1;
  switch (op.opcode) {
  case Opcode::Map:
    for (const Value *extent : op.operands)
      trips *= tripsOf(extent);
    return trips;
  case Opcode::For: return tripsOf(op.operands[0]);
  case Opcode::Loop: return turnsOfWhile;
  default: return trips;
  }
}

double countOf(const Type &type) {
  double count = 1;
  for (int64_t extent : type.shape)
    count *= extent == dynamicExtent ? unknownTrips : static_cast<double>(extent);
  return count;
}

double weightOf(const Op &op) {
  switch (op.opcode) {
  case Opcode::Const:
  case Opcode::Undefined:
  case Opcode::Extent:
  case Opcode::Reshape:
  case Opcode::Untouched:
  case Opcode::Accumulate: return 0;
  case Opcode::Div:
  case Opcode::Rem:
  case Opcode::Sqrt: return 4;
  case Opcode::Array: return countOf(op.result()->type);
  case Opcode::Update:
  case Opcode::StoreAt:
  case Opcode::AddAt: return 2 * countOf(op.operands.back()->type);
  case Opcode::Probe:
  case Opcode::Splat: return 4 * std::pow(3, op.attributes.orders.size());
  case Opcode::Sort: return 100 + 20 * countOf(op.operands[0]->type);
  case Opcode::Nth: return 100 + 4 * countOf(op.operands[0]->type);
  case Opcode::PowInt:
  case Opcode::Append:
  case Opcode::Call: return 20;
  default: return op.is(Costly) ? 20 : 1;
  }
}

double workOf(const Op &op) {
  double inner = 0;
  for (const auto &region : op.regions)
    inner = std::max(inner, workOf(*region));
  if (op.opcode == Opcode::Map)
    for (const Value *element : op.region().yields)
      inner += countOf(element->type);
  return weightOf(op) + tripsOf(op) * inner;
}

double workOf(const Block &block) {
  double work = 0;
  for (const auto &op : block.ops)
    work += workOf(*op);
  return work;
}

std::vector<const Op *> sliceOf(const Block &block, llvm::DenseSet<const Value *> &needed,
                                const Op *opened) {
  std::vector<const Op *> slice;
  for (const auto &op : llvm::reverse(block.ops)) {
    bool isNeeded = llvm::any_of(op->results, [&](Value *value) { return needed.contains(value); });
    if (isNeeded)
      slice.push_back(op.get());
    if (isNeeded || op.get() == opened)
      for (const Value *used : usedValues(*op))
        needed.insert(used);
  }
  std::ranges::reverse(slice);
  return slice;
}

double workOfChecks(const Block &block) {
  llvm::DenseSet<const Value *> needed;
  double work = 0;
  for (const auto &op : block.ops) {
    if (!(effectsOf(*op) & Faults))
      continue;
    bool isMap = op->opcode == Opcode::Map;
    work += isMap ? tripsOf(*op) * workOfChecks(op->region()) : workOf(*op);
    for (const Value *used : usedValues(*op))
      needed.insert(used);
  }
  for (const Op *op : sliceOf(block, needed))
    work += workOf(*op);
  return work;
}

bool isStaticMap(const Op &op) {
  return op.opcode == Opcode::Map && llvm::all_of(op.operands, [](const Value *extent) {
           return extent->integer().value_or(0) > 0;
         });
}

bool isMarked(const Op &op) { return op.has(Threads) || op.attributes.lanes > 0; }

bool isReduction(const Op &op) { return op.opcode == Opcode::Map && !stacksAll(op); }

bool stacksAll(const Op &map) {
  return llvm::all_of(map.attributes.combine, [](Combine how) { return how == Combine::Stack; });
}

bool isView(const Op &op) {
  bool mayBe = op.opcode == Opcode::Extract || op.opcode == Opcode::Reshape ||
               (op.opcode == Opcode::Load && op.has(View));
  return mayBe && op.result()->type.isArray();
}

Value *fillOf(const Value *array) {
  const Op *map = array->definedBy(Opcode::Map);
  if (!map || map->results.size() != 1 || !stacksAll(*map) || !map->region().ops.empty())
    return nullptr;
  Value *element = map->region().yields[0];
  return element->block() == &map->region() ? nullptr : element;
}

/// The load of the first scalar of `element`, if that is a whole element of a sequence, perhaps
/// taken apart and put together again. `within` is the place in the element so far.
static const Op *wholeElementOf(const Value *element, Shape within = {}) {
  if (const Op *load = element->definedBy(Opcode::Extract)) {
    auto isAt = [](const Value *index, int64_t place) { return index->integer() == place; };
    return !indicesOf(*load).empty() &&
                   std::ranges::equal(indicesOf(*load).drop_front(), within, isAt)
               ? load
               : nullptr;
  }
  const Op *stack = element->definedBy(Opcode::Array), *first = nullptr;
  for (auto [place, part] : llvm::enumerate(stack ? ValueRange(stack->operands) : ValueRange())) {
    within.push_back(static_cast<int64_t>(place));
    const Op *load = wholeElementOf(part, within);
    within.pop_back();
    first = first ? first : load;
    if (!load || load->operands[0] != first->operands[0] || load->operands[1] != first->operands[1])
      return nullptr;
  }
  return first;
}

std::optional<Slices> slicesOf(const Op &map) {
  if (map.opcode != Opcode::Map || map.operands.size() != 1 || map.results.empty() ||
      !stacksAll(map) || map.result()->type.isStatic() || (effectsOf(map) & orderedEffects))
    return std::nullopt;
  const Block &body = map.region();
  Slices slices;
  for (auto [result, element] : llvm::zip(map.results, body.yields)) {
    const Op *load = wholeElementOf(element);
    if (!load || load->operands[0]->type != result->type ||
        isDefinedWithin(load->operands[0], body))
      return std::nullopt;
    Polynomial start = polynomialOf(load->operands[1]) - Polynomial::variable(body.arguments[0]);
    if ((!slices.arrays.empty() && start != slices.start) ||
        llvm::any_of(start.variables(),
                     [&](const Value *term) { return isDefinedWithin(term, body); }))
      return std::nullopt;
    slices.start = start;
    slices.arrays.push_back(load->operands[0]);
  }
  return slices;
}

bool isZeroFill(const Value *array) {
  if (const Op *cast = array->definedBy(Opcode::Reshape))
    return isZeroFill(cast->operands[0]);
  if (const Op *map = array->definedBy(Opcode::Map))
    return map->attributes.combine[array->position] == Combine::Stack &&
           isZeroFill(map->region().yields[array->position]);
  const Constant *known = array->constant();
  if (!known || !isFloat(array->type.scalar))
    return false;
  if (!array->type.isArray())
    return known->asReal() == 0;
  return std::all_of(known->data(), known->data() + known->byteCount(),
                     [](std::byte byte) { return byte == std::byte{}; });
}

bool isIrregular(const Value *extent) {
  const Op *outer = extent->block()->parent;
  while (outer && outer->opcode != Opcode::Map)
    outer = outer->parent->parent;
  return outer && boundOf(extent) == INT32_MAX && !extent->definedBy(Opcode::Extent);
}

Value *asTermOfSum(Builder &builder, Value *term) {
  const Op *product = term->definedBy(Opcode::Mul);
  if (!product || product->has(Fusable) || !isFloat(term->type.scalar))
    return term;
  return builder.apply(Opcode::Mul, product->operands, product->attributes.flags | Fusable);
}

Values sharedAccumulators(const Op &map) {
  // For each accumulator, the counters that all its additions have at each position.
  llvm::MapVector<Value *, Values> common;
  walk(map, [&](const Op &op) {
    if (!op.is(Accumulates) || op.opcode == Opcode::StoreAt ||
        isDefinedWithin(op.operands[0], map.region()))
      return;
    ValueRange indices = op.opcode == Opcode::AddAt ? indicesOf(op) : ValueRange();
    Values &kept = common.insert({op.operands[0], Values(indices)}).first->second;
    for (size_t position = 0; position < kept.size(); ++position)
      if (position >= indices.size() || kept[position] != indices[position])
        kept[position] = nullptr;
  });
  Values shared;
  for (const auto &entry : common)
    if (!llvm::all_of(map.region().arguments, [&](Value *counter) {
          return boundOf(map.operands[counter->position]) <= 1 ||
                 llvm::is_contained(entry.second, counter);
        }))
      shared.push_back(entry.first);
  return shared;
}

Dependents::Dependents(const Block &block, const Value *source) : source_(source) {
  values_.insert(source);
  spread(block);
}

bool Dependents::containsAny(ValueRange values) const {
  return llvm::any_of(values, [&](const Value *value) { return contains(value); });
}

void Dependents::spread(const Block &block) {
  for (const auto &op : block.ops) {
    bool separate = op->opcode == Opcode::Map || op->opcode == Opcode::If;
    if (containsAny(separate || op->regions.empty() ? op->operands : usedValues(*op))) {
      add(op->results);
      if (!separate && !op->regions.empty())
        add(op->region().arguments.all().drop_front(op->opcode == Opcode::For ? 1 : 0));
    }
    for (const auto &region : op->regions) {
      spread(*region);
      for (auto [result, yielded] : llvm::zip(op->results, region->yields))
        if (separate && contains(yielded))
          values_.insert(result);
    }
  }
}

std::optional<int64_t> Dependents::slopeOf(Value *value) const {
  if (!contains(value))
    return 0;
  Polynomial index = polynomialOf(value, [&](const Op &op) { return contains(op.result()); });
  bool isAffine = llvm::none_of(index.variables(), [&](const Value *variable) {
    return variable != source_ && contains(variable);
  });
  std::optional<Polynomial> slope = isAffine ? index.slope(source_) : std::nullopt;
  return slope ? slope->integer() : std::nullopt;
}

} // namespace dslc::passes
