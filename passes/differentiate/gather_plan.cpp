#include "passes/differentiate/gather_plan.h"

#include "ir/analysis.h"
#include "ir/builder.h"
#include "passes/differentiate/rules.h"
#include <llvm/ADT/Sequence.h>

#include <llvm/ADT/DenseSet.h>

namespace dslc::passes::derivatives {

using namespace ir;

namespace {

/// So many scalars may be stored for each step of one dynamic axis.
constexpr int64_t mostStoredPerRow = 1 << 12;
/// The most arithmetic that is repeated in a loop further in than the one that it came from.
constexpr int mostRepeatedOps = 4;
constexpr int64_t largestLiteralElement = 256;

using ValueSet = llvm::SmallSetVector<Value *, 4>;

class Planner {
public:
  explicit Planner(const Op &accumulate) : accumulate_(accumulate), body_(accumulate.region()) {}

  std::vector<Gather> plan() {
    std::vector<Gather> groups;
    walk(body_, [&](const Op &op) {
      if (op.opcode != Opcode::AddAt || op.operands[0]->argumentOf != &body_)
        return;
      std::optional<Gather> own = describe(op);
      if (!own)
        return;
      auto same = llvm::find_if(groups, [&](const Gather &other) {
        return other.additions[0]->parent == op.parent && other.axes == own->axes &&
               other.dense == own->dense && sameCover(*other.additions[0], op, *own);
      });
      if (same == groups.end())
        groups.push_back(std::move(*own));
      else
        same->additions.push_back(&op);
    });
    std::erase_if(groups, [&](Gather &group) { return !complete(group); });
    return groups;
  }

private:
  bool isOuter(const Value *value) const { return !isDefinedWithin(value, body_); }
  Value *targetOf(const Op &addition) const {
    return accumulate_.operands[addition.operands[0]->position];
  }

  bool sameCover(const Op &a, const Op &b, const Gather &group) const {
    if (!group.dense || a.operands[0] == b.operands[0])
      return true;
    return llvm::all_of(llvm::seq(static_cast<int>(group.axes.size())), [&](int axis) {
      return sizes_.agree(sizes_.of(targetOf(a), axis), sizes_.of(targetOf(b), axis), accumulate_);
    });
  }

  /// Adds the counters that an index reads. False if it reads the result of a region.
  bool addCounters(Value *index, ValueSet &counters, llvm::DenseSet<Value *> &seen) const {
    if (isOuter(index) || !seen.insert(index).second)
      return true;
    if (!index->op) {
      counters.insert(index);
      return true;
    }
    return isCheap(*index->op) && llvm::all_of(usedValues(*index->op), [&](Value *operand) {
             return addCounters(operand, counters, seen);
           });
  }

  std::optional<ValueSet> countersOf(ValueRange indices) const {
    ValueSet counters;
    llvm::DenseSet<Value *> seen;
    for (Value *index : indices)
      if (!addCounters(index, counters, seen))
        return std::nullopt;
    return counters;
  }

  /// Whether the value can be computed outside the branches that guard it.
  bool isArithmetic(const Value *term) const {
    return isOuter(term) || !term->op ||
           (term->op->is(Elementwise) && !isFloat(term->type.scalar) &&
            llvm::all_of(term->op->operands, [&](const Value *x) { return isOuter(x) || !x->op; }));
  }

  /// Solves an index for its longest counter, unless the target's axis is far longer than that.
  std::optional<GatherAxis> solve(const Op &addition, size_t axis) const {
    Polynomial index = polynomialOf(indicesOf(addition)[axis],
                                    [&](const Op &step) { return !isOuter(step.result()); });
    auto lengthOf = [&](const Value *term) -> int64_t {
      bool counts = !isOuter(term) && !term->op && index.slope(term) == Polynomial(1);
      return counts ? extentOf(term)->integer().value_or(INT32_MAX) : -1;
    };
    Values variables = index.variables();
    auto longest = llvm::max_element(
        variables, [&](const Value *a, const Value *b) { return lengthOf(a) < lengthOf(b); });
    if (longest == variables.end() || lengthOf(*longest) < 0)
      return std::nullopt;
    GatherAxis solved{.counter = *longest, .covers = true, .shift = index.with(*longest, 0)};
    Values rest = solved.shift.variables();
    if (!llvm::all_of(rest, [&](const Value *term) { return isArithmetic(term); }))
      return std::nullopt;
    int64_t length = addition.operands[0]->type.shape[axis];
    std::optional<int64_t> count = extentOf(solved.counter)->integer();
    bool fresh = isZeroFill(targetOf(addition));
    bool similar = length != dynamicExtent && count ? length <= 2 * *count + 8 : fresh && !count;
    similar |= sizes_.of(extentOf(solved.counter)) ==
               sizes_.of(targetOf(addition), static_cast<int>(axis));
    bool shifted = llvm::all_of(rest, [&](const Value *term) { return isOuter(term); });
    return similar || (fresh && shifted) ? std::optional(solved) : std::nullopt;
  }

  /// The axes for an addition whose indices are solved for a counter each, and then constant.
  std::optional<std::vector<GatherAxis>> denseAxes(const Op &addition) const {
    ValueRange indices = indicesOf(addition);
    std::vector<GatherAxis> axes;
    while (axes.size() < indices.size() && !indices[axes.size()]->integer()) {
      std::optional<GatherAxis> axis = solve(addition, axes.size());
      if (!axis)
        return std::nullopt;
      axes.push_back(*axis);
    }
    Type element = addition.operands[0]->type.element(static_cast<int>(axes.size()));
    if (!element.isStatic() || element.count() > largestLiteralElement)
      return std::nullopt;
    for (auto [index, extent] : llvm::zip(indices.drop_front(axes.size()), element.shape))
      if (int64_t at = index->integer().value_or(-1); at < 0 || at >= extent)
        return std::nullopt;
    ValueSet solved, others;
    for (const GatherAxis &axis : axes) {
      others.set_union(*countersOf(axis.shift.variables()));
      if (!solved.insert(axis.counter))
        return std::nullopt;
    }
    bool apart = llvm::none_of(solved, [&](Value *counter) { return others.contains(counter); });
    return apart ? std::optional(axes) : std::nullopt;
  }

  std::optional<Gather> describe(const Op &addition) const {
    Gather group{.additions = {&addition}};
    for (const Block *block = addition.parent; block != &body_; block = block->parent->parent) {
      const Op &holder = *block->parent;
      if (holder.opcode == Opcode::If)
        group.guards.insert(group.guards.begin(), block);
      else if (holder.opcode != Opcode::Map && holder.opcode != Opcode::Accumulate)
        return std::nullopt;
    }
    Values counters = countersAround(*addition.parent, accumulate_);
    std::optional<ValueSet> used = countersOf(indicesOf(addition));
    if (counters.empty() || !used || addition.operands.back()->type.isArray() ||
        !llvm::all_of(counters, [&](const Value *counter) { return isOuter(extentOf(counter)); }))
      return std::nullopt;

    if (auto axes = denseAxes(addition)) {
      group.axes = std::move(*axes);
      group.dense = true;
    } else {
      for (Value *counter : *used)
        group.axes.push_back({counter});
    }
    for (Value *counter : counters)
      if (llvm::none_of(group.axes, [&](const GatherAxis &a) { return a.counter == counter; }))
        group.summed.push_back(counter);
    if (group.dense)
      return group;
    // An index is valid only where the addition ran.
    return group.guards.empty() && !group.summed.empty() ? std::optional(group) : std::nullopt;
  }

  static bool isCheap(const Op &op) {
    bool cheap = true;
    walk(op, [&](const Op &inner) {
      switch (inner.opcode) {
      case Opcode::Const:
      case Opcode::Undefined:
      case Opcode::If:
      case Opcode::Array:
      case Opcode::Extract: break;
      case Opcode::Extent: cheap &= inner.operands[0]->type.role == Role::Data; break;
      default: cheap &= inner.is(Elementwise) && !inner.is(Costly);
      }
    });
    return cheap;
  }

  /// Whether it takes more than `budget` operations on floats to compute the value again.
  bool exceeds(const Value *value, int &budget, llvm::DenseSet<const Value *> &seen) const {
    if (isOuter(value) || !value->op || !seen.insert(value).second)
      return false;
    const Op &op = *value->op;
    if (!isCheap(op))
      return false; // it is stored
    if (op.is(Elementwise) && isFloat(value->type.scalar))
      budget -= op.opcode == Opcode::Div || op.opcode == Opcode::Sqrt ? mostRepeatedOps + 1 : 1;
    return budget < 0 || llvm::any_of(
                             usedValues(op),
                             [&](const Value *operand) { return exceeds(operand, budget, seen); });
  }

  /// Fills `stored` with what the amounts and the guards need, and gives the weight of the rest.
  int findStored(Gather &group) const {
    size_t depth = countersAround(*group.additions[0]->parent, accumulate_).size();
    Values pending;
    for (const Op *addition : group.additions)
      pending.push_back(addition->operands.back());
    for (const Block *arm : group.guards)
      pending.push_back(arm->parent->operands[0]);
    llvm::DenseSet<const Value *> seen;
    int weight = 0;
    while (!pending.empty()) {
      Value *value = pending.pop_back_val();
      if (isOuter(value) || !value->op || !seen.insert(value).second)
        continue;
      const Op &op = *value->op;
      bool repeats = false;
      if (countersAround(*op.parent, accumulate_).size() == depth) {
        repeats = isCheap(op) || op.is(Elementwise) || op.opcode == Opcode::Probe;
      } else if (isCheap(op)) {
        int budget = mostRepeatedOps;
        llvm::DenseSet<const Value *> counted;
        repeats = !isFloat(value->type.scalar) || !exceeds(value, budget, counted);
      }
      if (!repeats) {
        group.stored.insert(value);
        continue;
      }
      weight += op.is(Costly) ? 100 : op.is(Elementwise) && isFloat(value->type.scalar);
      pending.append(usedValues(op));
    }
    return weight;
  }

  /// Whether some array from outside has all these extents, so that one more like it does no harm.
  bool areExtentsOfOneArray(llvm::ArrayRef<Size> wanted) const {
    return llvm::any_of(usedValues(accumulate_), [&](Value *array) {
      std::vector<Size> left(wanted);
      for (int axis = 0; axis < array->type.rank(); ++axis)
        if (auto found = llvm::find(left, sizes_.of(array, axis)); found != left.end())
          left.erase(found);
      return left.empty();
    });
  }

  bool canStore(Value *value, Gather &group) const {
    std::vector<Size> shape, dynamic;
    for (const Value *counter : countersAround(*value->block(), accumulate_))
      shape.push_back(sizes_.of(extentOf(counter)));
    bool isStacked = !shape.empty();
    for (int axis = 0; axis < value->type.rank(); ++axis)
      shape.push_back(sizes_.of(value, axis));
    Type fixed;
    for (Size size : shape) {
      if (size.isDefinedWithin(body_))
        return false;
      size.source ? dynamic.push_back(size) : fixed.shape.push_back(size.number);
    }
    if (isStacked && fixed.count() > (dynamic.empty() ? mostStored : mostStoredPerRow))
      return false;
    if (isStacked && dynamic.size() > 1 && !areExtentsOfOneArray(dynamic))
      group.unboundedShapes.push_back(shape);
    return true;
  }

  /// Keeps the amounts in place if the summed maps are the inner ones already.
  bool keepInPlace(Gather &group) const {
    Values counters = countersAround(*group.additions[0]->parent, accumulate_);
    ValueRange stacked = ValueRange(counters).take_front(group.axes.size());
    if (!group.dense || stacked.empty() ||
        ValueRange(counters).drop_front(stacked.size()) != ValueRange(group.summed) ||
        (!group.summed.empty() && group.summed[0]->argumentOf == stacked.back()->argumentOf))
      return false;
    for (const GatherAxis &axis : group.axes)
      if (!countersOf(axis.shift.variables())->empty())
        return false;
    group.lastStacked = stacked.back()->argumentOf->parent;
    group.summed.clear();
    group.guards.clear();
    group.stored.clear();
    return true;
  }

  bool complete(Gather &group) const {
    constexpr int cheapWeight = 8;
    // Writing whole elements must not cost much more than the additions did.
    for (const Op *addition : group.additions)
      if (group.dense && !isZeroFill(targetOf(*addition)) &&
          addition->operands[0]->type.element(static_cast<int>(group.axes.size())).count() >
              4 * std::ssize(group.additions))
        return false;
    int weight = findStored(group);
    if (weight <= cheapWeight && group.stored.empty())
      return true;
    return keepInPlace(group) ||
           llvm::all_of(group.stored, [&](Value *value) { return canStore(value, group); });
  }

  const Op &accumulate_;
  const Block &body_;
  mutable Sizes sizes_;
};

} // namespace

Values countersAround(const Block &block, const Op &accumulate) {
  Values counters;
  for (const Block *at = &block; at->parent != &accumulate; at = at->parent->parent)
    if (at->parent->opcode == Opcode::Map)
      counters.insert(counters.begin(), at->arguments.begin(), at->arguments.end());
  return counters;
}

std::vector<Gather> planGathers(const Op &accumulate) { return Planner(accumulate).plan(); }

} // namespace dslc::passes::derivatives
