#include "passes/lift/lifter.h"

#include "ir/analysis.h"
#include "ir/index/sizes.h"
#include "passes/nests.h"
#include "passes/simplify/simplify.h"

#include <llvm/Support/SaveAndRestore.h>

namespace dslc::passes::lifting {

using namespace ir;

namespace {

constexpr double largestTable = 1 << 21;

bool isSteady(const Value *extent, const Op &map) {
  return extent->constant() ? *extent->integer() > 0 : !isDefinedWithin(extent, map.region());
}

bool isWithin(const Op &map, const Linear &index) {
  return llvm::all_of(index.terms, [&](Linear::Term term) {
    return isDefinedWithin(term.counter, map.region()) && isSteady(extentOf(term.counter), map);
  });
}

bool isOutermost(const Op &map) {
  const Op *outer = map.parent->parent;
  return !outer || (outer->opcode != Opcode::Map && isOutermost(*outer));
}

/// The extents of the maps from `map` to `op` that are known only at run time.
Values dynamicExtentsAround(const Op &op, const Op &map) {
  Values extents;
  for (const Op *holder = &op; holder != &map;) {
    holder = holder->parent->parent;
    for (Value *extent : holder->opcode == Opcode::Map ? holder->operands : Values())
      if (!extent->constant())
        extents.push_back(extent);
  }
  return extents;
}

/// Whether a table of unknown size grows no faster than an array that the program has anyway: one
/// that the operation reads, or the map's result. A table of all pairs might not fit the memory.
bool growsLikeAnArray(const Op &map, const Table &table) {
  auto isOwnAxis = [&](const Linear &axis) {
    return axis.terms.size() == 1 && axis.terms[0].counter->argumentOf == &map.region();
  };
  bool does = !map.results.empty() && stacksAll(map) && llvm::all_of(table.axes, isOwnAxis);
  for (const Op *needed : sliceWithin(map, *table.op))
    walk(*needed, [&](const Op &load) {
      does |= load.opcode == Opcode::Extract && llvm::all_of(table.axes, [&](const Linear &axis) {
                return llvm::any_of(indicesOf(load), [&](Value *value) {
                  std::optional<Linear> index = linearOf(value);
                  return index && index->terms == axis.terms;
                });
              });
    });
  return does;
}

/// The index, if it is linear in the counters of `map` and of the maps within it.
std::optional<Linear> indexWithin(const Op &map, Value *value) {
  std::optional<Linear> index = linearOf(value);
  return index && isWithin(map, *index) ? index : std::nullopt;
}

Linear axisFor(Linear index) {
  index.constant -= index.low();
  return index;
}

/// A table along such axes holds no entry that the maps would not have computed.
bool areIndependent(llvm::ArrayRef<Linear> axes) {
  llvm::DenseSet<const Value *> counters;
  return llvm::all_of(axes, [&](const Linear &axis) {
    return axis.isDense() && llvm::all_of(axis.terms, [&](Linear::Term term) {
             return counters.insert(term.counter).second;
           });
  });
}

void addAxis(std::vector<Linear> &axes, const Linear &index) {
  auto isSame = [&](const Linear &axis) { return axis.terms == index.terms; };
  if (!index.terms.empty() && llvm::none_of(axes, isSame))
    axes.push_back(axisFor(index));
}

/// Adds the inner counters last, so that the rest of the sum can leave their loops.
Value *evaluate(Builder &builder, const Linear &index,
                llvm::function_ref<Value *(Value *)> valueOf) {
  Value *sum = builder.i32(index.constant);
  for (auto [counter, factor] : index.terms) {
    Value *term = builder.apply(Opcode::Mul, {valueOf(counter), builder.i32(factor)}, NoWrap);
    sum = builder.apply(Opcode::Add, {sum, term}, NoWrap);
  }
  return sum;
}

Values read(Builder &builder, const Table &table,
            llvm::function_ref<Value *(const Linear &)> indexOf) {
  Values indices, entries;
  for (const Linear &axis : table.axes)
    indices.push_back(indexOf(axis));
  for (Value *array : table.arrays)
    entries.push_back(builder.extract(array, indices));
  return entries;
}

/// Visits what an operation needs within the map, operands first. It goes no further where `stops`.
void walkSlice(const Op &map, const Op &op, llvm::DenseSet<const Op *> &seen,
               llvm::function_ref<bool(Value *)> stops,
               llvm::function_ref<void(const Op &)> visit) {
  for (Value *used : usedValues(op))
    if (isDefinedWithin(used, map.region()) && !stops(used) && used->op &&
        seen.insert(used->op).second)
      walkSlice(map, *used->op, seen, stops, visit);
  visit(op);
}

} // namespace

double Table::size() const {
  double entries = 1, scalars = 0;
  for (const Linear &axis : axes)
    entries *= static_cast<double>(axis.high() + 1);
  for (const Value *result : op->results)
    scalars += countOf(result->type);
  return entries * scalars;
}

double Table::reuseWithin(const Op &map) const {
  double reuse = 1;
  for (const Op *holder = op; holder != &map; reuse *= tripsOf(*holder))
    holder = holder->parent->parent;
  for (const Linear &axis : axes)
    reuse /= static_cast<double>(axis.high() + 1);
  return reuse;
}

std::vector<const Op *> sliceWithin(const Op &map, const Op &op) {
  std::vector<const Op *> slice;
  llvm::DenseSet<const Op *> seen;
  walkSlice(
      map, op, seen, [](Value *) { return false; },
      [&](const Op &needed) { slice.push_back(&needed); });
  return slice;
}

/// Builds one entry of a table.
class Lifter::Filler : public Rewriter {
public:
  Filler(const Lifter &lifter, const Op &map, const Table &table, ValueRange place)
      : Rewriter(lifter.block()), lifter_(lifter), map_(map), table_(table), place_(place) {
    Values outer = usedValues(map);
    bind(outer, lifter.lookup(outer));
  }

  Values fill() {
    auto indexOf = [&](const Linear &index) { return express(index); };
    auto isKnown = [&](Value *value) {
      if (auto index = indexWithin(map_, value))
        bind(value, express(*index));
      else if (auto earlier = lifter_.tables_.find(value->op); earlier != lifter_.tables_.end())
        bind(value->op->results, read(*this, earlier->second, indexOf));
      else
        return false;
      return true;
    };
    llvm::DenseSet<const Op *> seen;
    walkSlice(map_, *table_.op, seen, isKnown, [&](const Op &needed) {
      location = needed.location;
      clone(needed);
    });
    return lookup(table_.op->results);
  }

private:
  /// The index is one of the axes, shifted, or else each of its counters is.
  Value *express(const Linear &index) {
    for (auto [axis, at] : llvm::zip(table_.axes, place_))
      if (axis.terms == index.terms)
        return apply(Opcode::Add, {at, i32(index.constant - axis.constant)}, NoWrap);
    return evaluate(*this, index, [&](Value *counter) { return express({{{counter, 1}}}); });
  }

  const Lifter &lifter_;
  const Op &map_;
  const Table &table_;
  ValueRange place_;
};

/// Those of loads come first and in their order, so that the table is laid out as its sources are.
std::vector<Linear> Lifter::indicesUsedBy(const Op &map, const Op &op) const {
  std::vector<Linear> used, indices;
  auto isKnown = [&](Value *value) {
    if (auto index = indexWithin(map, value))
      addAxis(used, *index);
    else if (auto earlier = tables_.find(value->op); earlier != tables_.end())
      llvm::for_each(earlier->second.axes, [&](const Linear &axis) { addAxis(used, axis); });
    else
      return false;
    return true;
  };
  const Op *widestLoad = nullptr;
  llvm::DenseSet<const Op *> seen;
  walkSlice(map, op, seen, isKnown, [&](const Op &needed) {
    walk(needed, [&](const Op &inner) {
      if (inner.opcode == Opcode::Extract &&
          (!widestLoad || inner.operands.size() > widestLoad->operands.size()))
        widestLoad = &inner;
    });
  });
  for (Value *index : widestLoad ? indicesOf(*widestLoad) : ValueRange())
    for (const Linear &axis : used)
      if (auto linear = linearOf(index); linear && linear->terms == axis.terms)
        addAxis(indices, axis);
  for (const Linear &axis : used)
    addAxis(indices, axis);
  return indices;
}

std::optional<Table> Lifter::planTable(const Op &map, const Op &op) const {
  Table table{.op = &op, .axes = indicesUsedBy(map, op)};
  if (!areIndependent(table.axes))
    for (const Linear &index : std::exchange(table.axes, {}))
      for (Linear::Term term : index.terms)
        addAxis(table.axes, {{{term.counter, 1}}});
  bool isPlain = llvm::all_of(op.results, [&](const Value *result) {
    return (result->type.isStatic() || (hasRoom_ && isSizedOutside(map.region(), result))) &&
           result->type.scalar != Scalar::Str;
  });
  // An earlier table may run along the axes of a map further out.
  bool isOwn = llvm::all_of(table.axes, [&](const Linear &axis) { return isWithin(map, axis); });
  if (isLifted(op) || !isPlain || !isOwn || table.axes.empty())
    return std::nullopt;
  bool isStatic = llvm::all_of(table.axes, std::mem_fn(&Linear::isStatic));
  if (!dynamicExtentsAround(op, map).empty() && !isOutermost(map))
    return std::nullopt;
  return hasRoom_ || (isStatic ? table.size() <= largestTable : growsLikeAnArray(map, table))
             ? std::optional(table)
             : std::nullopt;
}

void Lifter::lift(const Op &map, Table table) {
  // If a map has no elements, the entries might not be valid, so the table has none either.
  Value *runs = nullptr;
  for (Value *extent : dynamicExtentsAround(*table.op, map)) {
    Value *hasElements = lt(i32(0), lookup(extent));
    runs = runs ? both(runs, hasElements) : hasElements;
  }
  bool isStatic = llvm::all_of(table.axes, std::mem_fn(&Linear::isStatic));
  Values extents;
  for (const Linear &axis : table.axes) {
    if (axis.isStatic()) {
      Value *length = i32(axis.high() + 1);
      extents.push_back(runs && isStatic && extents.empty() ? select(runs, length, i32(0))
                                                            : length);
      continue;
    }
    Value *length = axis.length(*this, [&](Value *extent) { return lookup(extent); });
    length = select(runs, length, i64(0));
    check(le(length, i64(INT32_MAX)), "out of memory for an array of size {}", length);
    extents.push_back(max(convert(length, Scalar::I32), i32(0)));
  }
  table.arrays = Builder::map(
      extents, [&](ValueRange place) { return Filler(*this, map, table, place).fill(); });
  const Op *op = table.op;
  tables_[op] = std::move(table);
}

void Lifter::visit(const Op &op) {
  if (auto table = tables_.find(&op); table != tables_.end()) {
    auto indexOf = [&](const Linear &axis) {
      return evaluate(*this, axis, [&](Value *counter) { return lookup(counter); });
    };
    return bind(op.results, read(*this, table->second, indexOf));
  }
  llvm::SaveAndRestore marked(inMarkedMap_, inMarkedMap_ || isMarked(op));
  if (!inMarkedMap_ && looksInto(op))
    chooseWithin(op);
  clone(op);
}

void Lifter::run(Function &function) {
  bool mayLift = false;
  walk(*function.body, [&](const Op &op) { mayLift |= looksInto(op); });
  if (!mayLift)
    return;
  rewrite(function);
  if (!tables_.empty()) {
    removeDeadCode(*function.body);
    simplify(function);
  }
}

bool Lifter::looksInto(const Op &map) const { return isStaticMap(map) && isWorthLiftingFrom(map); }

bool isSteadyMap(const Op &op, const Op &outer) {
  return op.opcode == Opcode::Map &&
         llvm::all_of(op.operands, [&](const Value *extent) { return isSteady(extent, outer); });
}

bool isWorthLiftingFrom(const Op &map) {
  constexpr int64_t mostOps = 1000;
  constexpr double leastWork = 1 << 16;
  return (isStaticMap(map) || (isSteadyMap(map, map) && isOutermost(map))) &&
         sizeOf(map.region()) <= mostOps && workOf(map) >= leastWork &&
         contains(map.region(), Opcode::Map) && (effectsOf(map) & orderedEffects) == 0;
}

} // namespace dslc::passes::lifting
