#include "passes/differentiate/gather.h"

#include "ir/analysis.h"
#include "ir/index/sizes.h"
#include "passes/differentiate/copier.h"
#include "passes/differentiate/gather_plan.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/MapVector.h>

#include <map>

namespace dslc::passes::derivatives {

using namespace ir;

namespace {

/// A value that the old maps hand out. It is stacked by the maps down to `lastStacked`, or by all.
struct Export {
  Value *value;
  const Block *block;
  const Op *lastStacked = nullptr;

  auto operator<=>(const Export &) const = default;
};
using Exports = std::map<Export, Value *>;

Export exportOf(const Gather &group, const Op &addition) {
  return {addition.operands.back(), addition.parent, group.lastStacked};
}

/// Copies an `accumulate` without the additions that have moved, and with the exports.
class Remainder : public Copier {
public:
  Remainder(Block &into, llvm::ArrayRef<Gather> groups) : Copier(into) {
    for (const Gather &group : groups) {
      moved_.insert(group.additions.begin(), group.additions.end());
      for (Value *value : group.stored)
        want({value, value->block()});
      if (group.lastStacked)
        for (const Op *addition : group.additions)
          want(exportOf(group, *addition));
    }
  }

  Exports exports;

  Values run(const Op &op) {
    llvm::SmallSetVector<Value *, 4> kept;
    walk(op, [&](const Op &inner) {
      if (inner.is(Accumulates) && inner.operands[0]->argumentOf == &op.region() &&
          !moved_.contains(&inner))
        kept.insert(inner.operands[0]);
    });
    Values arrays = op.operands, initial;
    for (const Value *accumulator : kept)
      initial.push_back(arrays[accumulator->position]);
    auto use = [&](ValueRange values) {
      for (auto [accumulator, value] : llvm::zip(kept, values))
        arrays[accumulator->position] = value;
    };
    auto body = [&](ValueRange accumulators) {
      use(accumulators);
      return copyWithExports(op.region(), arrays, wanted_);
    };
    Values results = kept.empty() ? body({}) : accumulate(initial, body);
    use(results);
    return join({arrays, takeExports(results, wanted_).drop_front(kept.size())});
  }

private:
  void want(Export wanted) {
    if (!llvm::is_contained(wanted_, wanted))
      wanted_.push_back(wanted);
  }

  Values copyWithExports(const Block &block, ValueRange arguments, llvm::ArrayRef<Export> list) {
    Values yields = inlineBlock(block, arguments);
    for (const Export &item : list)
      yields.push_back(item.block == &block          ? lookup(item.value)
                       : encloses(block, item.block) ? exports[item]
                                                     : nullptr);
    return yields;
  }

  ValueRange takeExports(ValueRange results, llvm::ArrayRef<Export> list) {
    for (auto [item, value] : llvm::zip(list, results.take_back(list.size())))
      exports[item] = value;
    return results.drop_back(list.size());
  }

  void visit(const Op &op) override {
    if (moved_.contains(&op))
      return;
    std::vector<Export> list;
    for (const auto &region : op.regions)
      llvm::copy_if(wanted_, std::back_inserter(list),
                    [&](const Export &item) { return encloses(*region, item.block); });
    if (list.empty())
      return Copier::visit(op);

    Regions regions;
    for (const auto &region : op.regions)
      regions.push_back(makeBlock(typesOf(region->arguments), [&](ValueRange arguments) {
        return copyWithExports(*region, arguments, list);
      }));
    Types types = typesOf(op.results);
    Attributes attributes = op.attributes;
    size_t slot = op.region().yields.size();
    for (const Export &item : list) {
      types.push_back(op.opcode == Opcode::If ? fillOtherArm(regions, slot)
                                              : regions[0]->yields[slot]->type);
      ++slot;
      if (op.opcode != Opcode::Map)
        continue;
      bool stacks = !item.lastStacked || encloses(op.region(), &item.lastStacked->region());
      attributes.combine.push_back(stacks ? Combine::Stack : Combine::Add);
      Shape axes;
      for (const Value *extent : op.operands)
        axes.push_back(extent->integer().value_or(dynamicExtent));
      types.back() = stacks ? types.back().stacked(axes) : types.back();
    }
    Values results = create(op.opcode, lookup(op.operands), types, attributes, std::move(regions));
    bind(op.results, takeExports(results, list));
  }

  /// The arm that lacks an export yields zeros for it.
  Type fillOtherArm(Regions &arms, size_t slot) {
    int lacking = arms[0]->yields[slot] ? 1 : 0;
    Value *other = arms[1 - lacking]->yields[slot];
    Type type = other->type;
    open(*arms[lacking]);
    Values sizes;
    for (int axis = 0; axis < type.rank(); ++axis)
      sizes.push_back(Sizes().of(other, axis).build(*this));
    arms[lacking]->yields[slot] = cast(filled(sizes, constant(Constant::zeros(type.scalar))), type);
    close();
    return type;
  }

  llvm::DenseSet<const Op *> moved_;
  std::vector<Export> wanted_;
};

/// Builds the map of one group, copying what it needs of the old maps on demand.
class GatherBuilder : public Copier {
public:
  GatherBuilder(Block &into, const Op &accumulate, const Gather &group, const Exports &exports)
      : Copier(into), accumulate_(accumulate), group_(group), exports_(exports) {
    location = group.additions[0]->location;
    for (const Op *addition : group.additions)
      byTarget_[addition->operands[0]->position].push_back(addition);
  }

  /// Adds the group's amounts to the arrays.
  void addTo(Values &arrays) {
    Values targets, sizes;
    for (const auto &entry : byTarget_)
      targets.push_back(arrays[entry.first]);
    for (auto [number, axis] : llvm::enumerate(group_.axes))
      sizes.push_back(axis.covers ? lengthOf(static_cast<int>(number)) : extentOf(axis.counter));
    Values results = group_.dense ? gatherDense(sizes) : gatherSparse(sizes, targets);
    for (auto [entry, result] : llvm::zip(byTarget_, results)) {
      Value *&array = arrays[entry.first];
      Value *own = cast(result, array->type);
      array = !group_.dense || isZeroFill(array) ? own : plus(array, own);
    }
  }

private:
  Value *lengthOf(int axis) {
    Value *target = accumulate_.operands[byTarget_.front().first];
    // Asking the map spares making a fill of zeros only for its size.
    const Op *fill = target->definedBy(Opcode::Map);
    bool stacksAxis = fill && fill->attributes.combine[target->position] == Combine::Stack &&
                      axis < std::ssize(fill->operands);
    return stacksAxis ? fill->operands[axis] : extent(target, axis);
  }

  Value *fetch(const Export &item) {
    Values counters =
        countersAround(item.lastStacked ? item.lastStacked->region() : *item.block, accumulate_);
    return extract(exports_.at(item), lookup(counters));
  }

  Value *compute(Value *old) {
    if (lookup(old) != old || !isDefinedWithin(old, accumulate_.region()))
      return lookup(old);
    if (group_.stored.contains(old)) {
      bind(old, fetch({old, old->block()}));
    } else {
      for (Value *used : usedValues(*old->op))
        compute(used);
      clone(*old->op);
    }
    return lookup(old);
  }

  Values guarded(Value *test, Arm emit) {
    if (!test)
      return emit();
    return ifElse(test, emit, [&] {
      Values zeros;
      for (const Op *addition : group_.additions)
        zeros.push_back(zero(addition->operands.back()));
      return zeros;
    });
  }

  Values amounts(llvm::ArrayRef<const Block *> guards) {
    if (!guards.empty()) {
      const Op &branch = *guards[0]->parent;
      Value *test = compute(branch.operands[0]);
      return guarded(guards[0] == &branch.region(0) ? test : invert(test),
                     [&] { return amounts(guards.drop_front()); });
    }
    Values all;
    for (const Op *addition : group_.additions)
      all.push_back(group_.lastStacked ? fetch(exportOf(group_, *addition))
                                       : compute(addition->operands.back()));
    return all;
  }

  /// Binds the counters that depend on no summed one, or else the others. Gives whether they all
  /// lie in range; null if they surely do.
  Value *solveCounters(ValueRange index, ValueRange sizes, bool withinSum) {
    Value *inside = nullptr;
    for (auto [axis, at, size] : llvm::zip(group_.axes, index, sizes)) {
      Values terms = axis.shift.variables();
      auto varies = [&](const Value *term) { return isDefinedWithin(term, accumulate_.region()); };
      if (llvm::any_of(terms, varies) != withinSum)
        continue;
      Value *counter = at, *count = extentOf(axis.counter);
      if (axis.shift != 0)
        counter = sub(
            at, axis.shift.build(*this, Scalar::I32, [&](Value *term) { return compute(term); }));
      bind(axis.counter, counter);
      if (axis.shift != 0 ||
          (size != count && !(size->integer() && size->integer() == count->integer())))
        inside = inside ? both(inside, inRange(counter, count)) : inRange(counter, count);
    }
    return inside;
  }

  /// The total of each addition for one element of the new map.
  Values sums(ValueRange index, ValueRange sizes) {
    Values counts;
    for (const Value *counter : group_.summed)
      counts.push_back(extentOf(counter));
    bool ofProducts = llvm::all_of(group_.additions, [](const Op *addition) {
      const Op *product = addition->operands.back()->definedBy(Opcode::Mul);
      return product && product->has(Bilinear);
    });
    auto term = [&](ValueRange counters) {
      bind(group_.summed, counters);
      return guarded(solveCounters(index, sizes, true), [&] { return amounts(group_.guards); });
    };
    return guarded(solveCounters(index, sizes, false), [&] {
      return map(counts, term, {.flags = ofProducts ? Unsplit : 0U, .combine = {Combine::Add}});
    });
  }

  Values gatherDense(ValueRange sizes) {
    return map(sizes, [&](ValueRange index) {
      Values totals = sums(index, sizes), elements;
      for (const auto &[target, additions] : byTarget_) {
        Type type = accumulate_.operands[target]->type.element(static_cast<int>(sizes.size()));
        Values scalars(type.count());
        for (const Op *addition : additions) {
          int64_t flat = 0;
          for (auto [extent, at] : llvm::zip(type.shape, addition->operandsFrom(1 + sizes.size())))
            flat = flat * extent + *at->integer();
          scalars[flat] = plus(scalars[flat], totals[numberOf(addition)]);
        }
        std::replace(scalars.begin(), scalars.end(), static_cast<Value *>(nullptr),
                     integer(type.scalar, 0));
        elements.push_back(assemble(scalars, type.shape));
      }
      return elements;
    });
  }

  Values gatherSparse(ValueRange sizes, ValueRange targets) {
    auto addAll = [&](ValueRange accumulators) {
      map(sizes, [&](ValueRange index) {
        solveCounters(index, sizes, false);
        for (const Op *addition : group_.additions)
          for (Value *at : indicesOf(*addition))
            compute(at);
        Values totals = sums(index, sizes);
        for (auto [entry, accumulator] : llvm::zip(byTarget_, accumulators))
          for (const Op *addition : entry.second)
            addAt(accumulator, lookup(indicesOf(*addition)), totals[numberOf(addition)]);
        return Values();
      });
    };
    // With no terms no addition ran, and its indices may be invalid.
    Value *hasTerms = boolean(true);
    for (const Value *counter : group_.summed)
      hasTerms = both(hasTerms, lt(i32(0), extentOf(counter)));
    return accumulate(targets, [&](ValueRange accumulators) {
      ifThen(hasTerms, [&] { addAll(accumulators); });
      return Values();
    });
  }

  size_t numberOf(const Op *addition) const {
    return llvm::find(group_.additions, addition) - group_.additions.begin();
  }

  const Op &accumulate_;
  const Gather &group_;
  const Exports &exports_;
  llvm::MapVector<int, std::vector<const Op *>> byTarget_;
};

class ScatterRewriter : public Rewriter {
  void visit(const Op &op) override {
    if (op.opcode != Opcode::Accumulate) {
      clone(op);
      return;
    }
    // Inner ones go first. What precedes the first use of an accumulator moves out.
    const Block &old = op.region();
    auto rest = llvm::find_if(old.ops, [&](const auto &inner) {
      return llvm::any_of(usedValues(*inner),
                          [&](const Value *x) { return x->argumentOf == &old; });
    });
    for (const auto &inner : llvm::make_range(old.ops.begin(), rest))
      visit(*inner);
    std::unique_ptr<Block> draft = makeBlock({}, [&](ValueRange) {
      return accumulate(lookup(op.operands), [&](ValueRange accumulators) {
        bind(old.arguments, accumulators);
        for (const auto &inner : llvm::make_range(rest, old.ops.end())) {
          location = inner->location;
          visit(*inner);
        }
        return lookup(old.yields);
      });
    });

    const Op &scatter = *draft->ops.back();
    std::vector<Gather> groups = planGathers(scatter);
    if (groups.empty())
      return bind(op.results, block().append(std::move(draft->ops.back()))->results);
    auto gather = [&] {
      Remainder remainder(block(), groups);
      remainder.location = location;
      Values results = remainder.run(scatter);
      for (const Gather &group : groups)
        GatherBuilder(block(), scatter, group, remainder.exports).addTo(results);
      return results;
    };
    Value *fits = storedValuesFit(groups);
    bind(op.results,
         fits ? ifElse(fits, gather, [&] { return Rewriter(block()).clone(scatter); }) : gather());
  }

  /// Null if they surely do.
  Value *storedValuesFit(llvm::ArrayRef<Gather> groups) {
    Value *fits = nullptr;
    for (const Gather &group : groups)
      for (llvm::ArrayRef<Size> shape : group.unboundedShapes) {
        Value *count = real(Scalar::F64, 1);
        for (Size size : shape)
          count = mul(count, convert(size.build(*this), Scalar::F64));
        Value *own = le(count, real(Scalar::F64, mostStored));
        fits = fits ? both(fits, own) : own;
      }
    return fits;
  }
};

} // namespace

void turnScattersIntoGathers(Function &function) {
  ScatterRewriter().rewrite(function);
  removeDeadCode(*function.body);
}

} // namespace dslc::passes::derivatives
