#include "passes/partition/chains.h"

#include "ir/analysis.h"
#include "ir/index/sizes.h"
#include "passes/nests.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/Sequence.h>
#include <llvm/ADT/SetVector.h>

namespace dslc::passes::partitioning {

using namespace ir;

namespace {

constexpr size_t mostMaps = 8;

/// For a map of loops, the axes that it has but for last ones of one turn. Otherwise 0.
size_t reducedRowAxesOf(const Op &map) {
  bool hasLoop = false;
  walk(map.region(), [&](const Op &op) { hasLoop |= op.opcode == Opcode::Map || isLoop(op); });
  size_t axes = hasLoop ? map.operands.size() : 0;
  while (axes > 1 && map.operands[axes - 1]->integer() == 1)
    --axes;
  return axes;
}

bool isAtOwnRow(const Op &load, const Op &map, size_t rowAxes) {
  ValueRange indices = indicesOf(load);
  return load.opcode == Opcode::Extract && !isView(load) && indices.size() >= rowAxes &&
         llvm::all_of(llvm::seq(rowAxes), [&](size_t axis) {
           return indices[axis] == map.region().arguments[axis] ||
                  (map.operands[axis]->integer() == 1 && indices[axis]->integer() == 0);
         });
}

/// Whether it gives scalars, and loses nothing by running a few rows at a time. A product would
/// lose its tiles, and a transposition its whole lines.
bool takesRowsSingly(const Op &map, size_t rowAxes) {
  size_t reduced = reducedRowAxesOf(map);
  bool takes = map.operands.size() >= rowAxes && (reduced == 0 || reduced == rowAxes) &&
               !(effectsOf(map) & orderedEffects) &&
               llvm::none_of(map.region().yields, [](Value *part) { return part->type.isArray(); });
  if (takes)
    walk(map.region(), [&](const Op &op) {
      if (op.opcode == Opcode::Extract && op.operands[0]->type.rank() > 1)
        takes &= isAtOwnRow(op, map, rowAxes) ||
                 (reduced == 0 && indicesOf(op).back() == map.region().arguments.all().back());
    });
  return takes;
}

class ChainFinder {
public:
  ChainFinder(const Op &last, const llvm::DenseSet<const Op *> &open, fusion::Uses &uses)
      : last_(last), open_(open), uses_(uses) {}

  std::optional<Chain> find(size_t rowAxes) {
    rowAxes_ = rowAxes;
    maps_ = {&last_};
    if (!takesRowsSingly(last_, rowAxes))
      return std::nullopt;
    // A map joins after all its readers, so they are found in reverse order.
    for (size_t next = 0; next < maps_.size(); ++next)
      for (const Value *used : usedValues(*maps_[next]))
        if (used->op && maps_.size() < mostMaps && mayJoin(*used->op))
          maps_.push_back(used->op);
    Value *widest = widestShared();
    if (!widest || llvm::none_of(maps_, [](const Op *map) { return reducedRowAxesOf(*map) > 0; }))
      return std::nullopt;
    return Chain{{maps_.rbegin(), std::prev(maps_.rend())}, &last_, rowAxes, widest, spentArray()};
  }

private:
  bool mayJoin(const Op &map) {
    if (map.parent != last_.parent || !open_.contains(&map) || llvm::is_contained(maps_, &map) ||
        !stacksAll(map) || !takesRowsSingly(map, rowAxes_))
      return false;
    for (size_t axis = 0; axis < rowAxes_; ++axis)
      if (sizes_.of(map.operands[axis]) != sizes_.of(last_.operands[axis]))
        return false;
    Values sources = usedValues(map);
    llvm::erase_if(sources, [](const Value *value) { return !value->type.isArray(); });
    return llvm::all_of(map.results, [&](const Value *result) {
      return isOnlyReadInChain(result) && uses_.mayDelayTo(result, sources, last_);
    });
  }

  bool isOnlyReadInChain(const Value *array) {
    const fusion::Uses::OfArray &reads = uses_.of(array);
    return !reads.isNeededWhole && llvm::all_of(reads.loads, [&](const Op *load) {
      return llvm::any_of(maps_, [&](const Op *reader) {
        return encloses(reader->region(), load->parent) && isAtOwnRow(*load, *reader, rowAxes_);
      });
    });
  }

  Value *spentArray() {
    if (last_.results.size() != 1 || !stacksAll(last_))
      return nullptr;
    auto isReadInTime = [&](const Op *load) {
      return !encloses(last_.region(), load->parent) ||
             indicesOf(*load) == last_.region().arguments.all();
    };
    for (const Op *map : maps_)
      for (Value *array : usedValues(*map))
        if ((array->definedBy(Opcode::Map) || array->definedBy(Opcode::Accumulate)) &&
            array->block() == last_.parent && !llvm::is_contained(maps_, array->op) &&
            array->type == last_.result()->type && sizes_.areEqual(array, last_.result()) &&
            isOnlyReadInChain(array) && llvm::all_of(uses_.of(array).loads, isReadInTime))
          return array;
    return nullptr;
  }

  Value *widestShared() const {
    llvm::MapVector<Value *, llvm::SmallSetVector<const Op *, 4>> users;
    for (const Op *map : maps_) {
      for (Value *result : map->results)
        users[result].insert(map);
      walk(map->region(), [&](const Op &op) {
        if (op.opcode == Opcode::Extract && isAtOwnRow(op, *map, rowAxes_) &&
            !isDefinedWithin(op.operands[0], map->region()))
          users[op.operands[0]].insert(map);
      });
    }
    Value *widest = nullptr;
    double most = 1;
    for (const auto &[array, maps] : users)
      if (maps.size() > 1)
        if (double count = countOf(array->type.element(static_cast<int>(rowAxes_))); count > most)
          std::tie(widest, most) = std::pair(array, count);
    return widest;
  }

  const Op &last_;
  const llvm::DenseSet<const Op *> &open_;
  fusion::Uses &uses_;
  Sizes sizes_;
  size_t rowAxes_ = 0;
  std::vector<const Op *> maps_;
};

} // namespace

std::optional<Chain> chainOf(const Op &last, const llvm::DenseSet<const Op *> &open,
                             fusion::Uses &uses) {
  ChainFinder finder(last, open, uses);
  for (size_t rowAxes = last.operands.size(); rowAxes > 0; --rowAxes)
    if (std::optional<Chain> chain = finder.find(rowAxes))
      return chain;
  return std::nullopt;
}

} // namespace dslc::passes::partitioning
