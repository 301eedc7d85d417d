// Maps are judged in order, each with the work of those that have been fused into it.
#include "ir/analysis.h"
#include "ir/index/polynomial.h"
#include "ir/index/sizes.h"
#include "ir/rewriter.h"
#include "passes/fuse/elements.h"
#include "passes/fuse/steps.h"
#include "passes/fuse/uses.h"
#include "passes/heap.h"
#include "passes/nests.h"

#include <llvm/ADT/SetVector.h>

namespace dslc::passes::fusion {

using namespace ir;

namespace {

/// What it costs to store a scalar and load it again.
constexpr double roundTrip = 4;
/// The share of extra work that is worth the saving in memory.
constexpr double slack = 0.25;
constexpr double unboundedReuse = 1e6;

bool isCheapEnough(const ElementCost &cost, double reuse) {
  return reuse * (cost.alone - 1) + cost.checks <= (1 + slack) * cost.amortized + roundTrip - 1;
}

/// Whether an index differs for each value of the counter, the others being fixed.
bool follows(Value *index, const Value *counter) { return polynomialOf(index).mentions(counter); }

/// How often the load reads each element of its array, on average.
double reuseOf(const Op &load) {
  const Value *array = load.operands[0];
  llvm::SmallVector<std::pair<const Value *, const Value *>> loops; // counters and their extents
  for (const Block *block = load.parent; block != array->block(); block = block->parent->parent) {
    const Op &op = *block->parent;
    if (op.opcode == Opcode::Loop)
      return unboundedReuse;
    size_t axes = op.opcode == Opcode::Map ? op.operands.size() : op.opcode == Opcode::For;
    for (size_t axis = 0; axis < axes; ++axis)
      loops.emplace_back(block->arguments[axis], op.operands[axis]);
  }
  double reuse = 1;
  for (auto [axis, index] : llvm::enumerate(indicesOf(load))) {
    if (array->type.shape[axis] != dynamicExtent) {
      reuse /= static_cast<double>(std::max<int64_t>(array->type.shape[axis], 1));
      if (index->constant() || !llvm::any_of(loops, [&](auto loop) {
            return boundOf(loop.second) == INT32_MAX && follows(index, loop.first);
          }))
        continue;
      reuse *= static_cast<double>(array->type.shape[axis]);
    }
    // A dynamic axis cancels the longest loop that walks along it.
    auto *longest = loops.end();
    for (auto *loop = loops.begin(); loop != loops.end(); ++loop)
      if (follows(index, loop->first) &&
          (longest == loops.end() || boundOf(loop->second) > boundOf(longest->second)))
        longest = loop;
    if (longest != loops.end())
      loops.erase(longest);
  }
  for (auto [counter, extent] : loops)
    reuse *= boundOf(extent) == INT32_MAX ? unboundedReuse : tripsOf(extent);
  return reuse;
}

/// Whether the load's map has the same elements as the array, so that it can still be tiled. A
/// scatter would keep the array's loops from precomputed operands, and often from threads.
bool isEpilogue(const Op &load) {
  const Op *map = load.parent->parent;
  auto isShiftedCounter = [&](Value *index) {
    Polynomial place = polynomialOf(index);
    const Value *counter = (place - place.constant).asVariable();
    return place.integer() || (counter && counter->argumentOf == load.parent);
  };
  return map && map->opcode == Opcode::Map && stacksAll(*map) &&
         llvm::all_of(indicesOf(load), isShiftedCounter) && !contains(map->region(), Opcode::AddAt);
}

class Indexer : public Rewriter {
public:
  explicit Indexer(const Block &body) : uses_(body) {}
  bool changed = false;

private:
  void visit(const Op &op) override {
    if (op.opcode == Opcode::Extract) {
      Value *array = op.operands[0];
      Value *element = fused_.contains(array)
                           ? computeElement(*this, lookup(array), lookup(indicesOf(op)))
                           : throughReshape(lookup(array), lookup(indicesOf(op)));
      changed |= element != nullptr;
      if (element)
        return bind(op.result(), element);
    }
    Values results = clone(op);
    if (op.opcode != Opcode::Map || (effectsOf(*block().ops.back()) & orderedEffects & ~Faults))
      return;
    for (auto [old, result] : llvm::zip(op.results, results)) {
      if (shouldFuse(op, old, result))
        fused_[old] = arraysReadBy(op);
      else if (results.size() == 1 && shouldCollapse(result))
        bind(old, collapse(result));
    }
  }

  /// Looks through the arrays that have been fused into the map.
  Values arraysReadBy(const Op &map) const {
    llvm::SetVector<Value *, Values> arrays;
    for (Value *used : usedValues(map)) {
      if (auto found = fused_.find(used); found != fused_.end())
        arrays.insert(found->second.begin(), found->second.end());
      else if (used->type.isArray())
        arrays.insert(used);
    }
    return arrays.takeVector();
  }

  bool shouldFuse(const Op &map, const Value *old, const Value *array) {
    const Uses::OfArray &uses = uses_.of(old);
    if (uses.isNeededWhole || uses.loads.empty() || !uses_.mayDelay(old, arraysReadBy(map)))
      return false;
    size_t indices = indicesOf(*uses.loads[0]).size();
    double reuse = 0;
    for (const Op *load : uses.loads) {
      if (indicesOf(*load).size() != indices || !canOpen(array, indices))
        return false;
      reuse += reuseOf(*load);
    }
    ElementCost cost = costOfElement(array, indices);
    constexpr size_t mostCopies = 4;
    if (cost.hasLoops && (uses.loads.size() > 1 || (indices > 1 && !isEpilogue(*uses.loads[0]))))
      return false;
    if (uses.loads.size() > mostCopies && cost.alone > 2 * roundTrip)
      return false;
    // The other results may share its work, which would then be done twice.
    return isCheapEnough(cost, reuse + (map.results.size() > 1 ? 1 : 0));
  }

  /// Whether the map's elements are the results of an inner map, with little work in between.
  static bool shouldCollapse(const Value *array) {
    const Block &body = array->op->region();
    const Value *element = uncastElementOf(array);
    return element->block() == &body && canOpen(element, element->type.rank()) &&
           canOpen(array, array->type.rank()) &&
           isCheapEnough(costOfElement(array, array->type.rank()), 1);
  }

  Value *collapse(Value *array) {
    changed = true;
    Values sizes = allExtents(*this, array->type, elementExtents(array));
    auto element = [&](ValueRange indices) {
      return Values{computeElement(*this, array, indices)};
    };
    return cast(map(sizes, element)[0], array->type);
  }

  /// Reads the map under a reshape, where that takes no division.
  Value *throughReshape(Value *array, ValueRange indices) {
    const Op *view = array->definedBy(Opcode::Reshape);
    Value *source = view ? view->operands[0] : nullptr;
    if (!source || !source->definedBy(Opcode::Map) ||
        static_cast<int>(indices.size()) != array->type.rank())
      return nullptr;
    if (sizes_.keepsIndices(*view))
      return extract(source, indices);
    if (array->type.count() == 0)
      return nullptr;
    llvm::SmallVector<size_t> ends; // of the run of axes into which each of the source's is split
    size_t axis = 0;
    int inDoubt = 0; // with as many scalars, a last one must be equal too
    const Shape &shape = array->type.shape;
    for (auto [own, extent] : llvm::enumerate(source->type.shape)) {
      int64_t covered = 1;
      while (axis < indices.size() && shape[axis] > 0 &&
             (extent == dynamicExtent ? shape[axis] == 1 : covered < extent))
        covered *= shape[axis++];
      if (extent == dynamicExtent && axis < indices.size() && shape[axis] == dynamicExtent)
        inDoubt +=
            sizes_.of(source, static_cast<int>(own)) != sizes_.of(array, static_cast<int>(axis++));
      else if (covered != extent)
        return nullptr;
      ends.push_back(axis);
    }
    if (inDoubt > 1 ||
        llvm::any_of(llvm::drop_begin(shape, axis), [](int64_t n) { return n != 1; }))
      return nullptr;
    Values joined;
    axis = 0;
    for (size_t end : ends) {
      Value *index = i32(0);
      for (; axis < end; ++axis)
        index = apply(Opcode::Add,
                      {apply(Opcode::Mul, {index, extent(array, static_cast<int>(axis))}, NoWrap),
                       indices[axis]},
                      NoWrap);
      joined.push_back(index);
    }
    return extract(source, joined);
  }

  Uses uses_;
  Sizes sizes_;
  llvm::DenseMap<const Value *, Values> fused_; ///< with the arrays that each reads
};

} // namespace

bool moveIndexing(Function &function) {
  if (!contains(*function.body, Opcode::Map))
    return false;
  Indexer indexer(*function.body);
  indexer.rewrite(function);
  return indexer.changed;
}

} // namespace dslc::passes::fusion
