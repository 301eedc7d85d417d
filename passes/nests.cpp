#include "passes/nests.h"

#include <llvm/ADT/MapVector.h>

#include <cmath>

namespace dslc::passes {

using namespace ir;

int64_t boundOf(const Value *extent) {
  if (auto known = extent->integer())
    return std::max<int64_t>(*known, 0);
  const Op *op = extent->op;
  if (op && op->opcode == Opcode::Min)
    return std::min(boundOf(op->operands[0]), boundOf(op->operands[1]));
  if (op && op->opcode == Opcode::Max && op->operands[1]->integer())
    return std::max(boundOf(op->operands[0]), boundOf(op->operands[1]));
  return INT32_MAX;
}

double tripsOf(const Value *extent) {
  int64_t bound = boundOf(extent);
  return bound == INT32_MAX ? unknownTrips : static_cast<double>(bound);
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
  case Opcode::Accumulate: return 0;
  case Opcode::Div:
  case Opcode::Rem:
  case Opcode::Sqrt: return 4;
  case Opcode::Array: return countOf(op.result()->type);
  case Opcode::Update:
  case Opcode::AddAt: return 2 * countOf(op.operands.back()->type);
  case Opcode::Probe:
  case Opcode::Splat: return 4 * std::pow(3, op.attributes.orders.size());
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

std::vector<const Op *> tightSums(const Block &block) {
  constexpr int64_t mostOps = 120;
  constexpr double leastWork = 32;
  std::vector<const Op *> sums;
  for (const auto &op : block.ops) {
    if (!isReduction(*op) || sizeOf(op->region()) > mostOps || workOf(*op) < leastWork ||
        llvm::any_of(op->results, [](const Value *total) { return total->type.isArray(); }))
      continue;
    bool isCheap = (effectsOf(*op) & orderedEffects) == 0;
    walk(op->region(), [&](const Op &inner) {
      isCheap &= !inner.is(Costly) && (inner.opcode != Opcode::Map || isReduction(inner));
    });
    if (isCheap)
      sums.push_back(op.get());
  }
  return sums;
}

int sharingAxesOf(const Op &map, const Op &sum) {
  constexpr double shortestSide = 8;
  return static_cast<int>(llvm::count_if(map.region().arguments, [&](const Value *counter) {
    Dependents along(map.region(), counter);
    bool shares = false, differs = false;
    walk(sum, [&](const Op &op) {
      if (op.opcode == Opcode::Extract)
        (along.contains(op.result()) ? differs : shares) = true;
    });
    return shares && differs && tripsOf(map.operands[counter->position]) >= shortestSide;
  }));
}

Values sharedAccumulators(const Op &map) {
  // For each accumulator, the counters that all its additions have at each position.
  llvm::MapVector<Value *, Values> common;
  walk(map, [&](const Op &op) {
    if (!op.is(Accumulates) || op.has(Plain) || isDefinedWithin(op.operands[0], map.region()))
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

std::optional<int64_t> Dependents::slopeOf(const Value *value, int depth) const {
  constexpr int deepest = 8;
  if (value == source_ || !contains(value))
    return value == source_ ? 1 : 0;
  const Op *op = value->op;
  if (!op || !op->is(Elementwise) || !isInteger(value->type.scalar) || depth > deepest)
    return std::nullopt;
  auto a = slopeOf(op->operands.front(), depth + 1);
  auto b = op->operands.size() == 2 ? slopeOf(op->operands[1], depth + 1) : a;
  if (!a || !b || std::abs(*a) > INT32_MAX || std::abs(*b) > INT32_MAX)
    return std::nullopt;
  switch (op->opcode) {
  case Opcode::Convert: return a;
  case Opcode::Add: return *a + *b;
  case Opcode::Sub: return *a - *b;
  case Opcode::Mul:
    if (auto factor = op->operands[1]->integer(); factor && std::abs(*factor) <= INT32_MAX)
      return *a * *factor;
    return std::nullopt;
  default: return std::nullopt;
  }
}

} // namespace dslc::passes
