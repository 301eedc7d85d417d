// `sum` and its kin, over comprehensions and over whole values.
#include "frontend/check/syntax.h"
#include "frontend/check/tensors/reduced_axes.h"
#include "frontend/check/tensors/reducer.h"
#include "frontend/check/values/wider.h"

namespace dslc::checker {

using ir::Combine;

namespace {

constexpr Reduction reductions[] = {{"sum", Combine::Add},
                                    {"mean", Combine::Add},
                                    {"product", Combine::Mul},
                                    {"min", Combine::Min},
                                    {"max", Combine::Max},
                                    {"all", Combine::And},
                                    {"exists", Combine::Or},
                                    {"nanmean", Combine::Add, Nans::Skipped},
                                    {"nanmin", Combine::Min, Nans::Skipped},
                                    {"nanmax", Combine::Max, Nans::Skipped},
                                    {"_max_of_numbers", Combine::Max, Nans::Ignored}};

Reduction inDialect(const Context &c, Reduction reduction) {
  reduction.wraps = c.frame->program->dialect != ast::Dialect::Full;
  if (reduction.wraps && reduction.nans == Nans::Spread)
    reduction.nans = Nans::Ignored;
  return reduction;
}

const Reduction *findReduction(std::string_view name) {
  auto found = llvm::find_if(reductions, [&](const Reduction &each) { return each.name == name; });
  return found == std::end(reductions) ? nullptr : found;
}

Value wrongElements(Context &c, Reduction reduction, SourceRange range, const Value &value) {
  return c.fail(range,
                quoted(reduction.name) + " takes " + (reduction.isLogical() ? "bools" : "numbers") +
                    ", not " + c.text(value),
                {value});
}

/// The number of elements, if it is static.
std::optional<int64_t> staticCount(ir::ValueRange leaves) {
  int64_t count = 0;
  for (const ir::Value *leaf : leaves) {
    if (!leaf->type.isStatic())
      return std::nullopt;
    count += leaf->type.count();
  }
  return count;
}

/// One element of a comprehension, if it can be combined.
Value prepareElement(Context &c, Reduction reduction, SourceRange range, const Value &value) {
  if (value.is(Kind::Tensor) && (value.type.isScalar() || reduction.combine == Combine::Add)) {
    bool fits = workingScalar(c, reduction, value.type.scalar).has_value();
    return fits ? value : wrongElements(c, reduction, range, value);
  }
  auto staysItself = [&](const ir::Value *leaf) {
    return workingScalar(c, reduction, leaf->type.scalar) == leaf->type.scalar;
  };
  if (reduction.combine == Combine::Add && reduction.nans != Nans::Skipped &&
      value.type.isValueType() && value.type.hasFixedSize() &&
      llvm::all_of(value.leaves, staysItself))
    return value;
  return c.fail(range, quoted(reduction.name) + " cannot combine elements of type " + c.text(value),
                {value});
}

Value dividedBy(Context &c, Value total, ir::Value *count) {
  for (ir::Value *&leaf : total.leaves) {
    ir::Value *divisor = c.b.convert(count, leaf->type.scalar);
    leaf = c.b.map(c.b.extents(leaf), [&](ir::ValueRange index) {
      return ir::Values{c.b.div(c.b.extract(leaf, index), divisor)};
    })[0];
  }
  return total;
}

/// The leaves that hold a value's own numbers, which an image's geometry does not.
void addElementLeaves(const Value &value, ir::Values &leaves) {
  if (value.is(Kind::Struct))
    for (size_t number = 0; number < value.type.members().size(); ++number)
      addElementLeaves(value.member(number), leaves);
  else
    llvm::append_range(
        leaves, ir::ValueRange(value.leaves).take_front(value.is(Kind::Image) ? 1 : SIZE_MAX));
}

Value reduceWhole(Context &c, Reduction reduction, const Call &call, const Value &whole) {
  ir::Values leaves;
  addElementLeaves(whole, leaves);
  if (whole.is(Kind::Sequence) && leaves.empty())
    leaves.push_back(c.b.zeros({reduction.isLogical() ? Scalar::Bool : c.aliases.integer, {0}}));
  std::optional<Scalar> scalar;
  for (const ir::Value *leaf : leaves) {
    auto own = workingScalar(c, reduction, leaf->type.scalar);
    scalar = scalar && own ? commonScalar(c, *scalar, *own) : own;
    if (!scalar)
      break;
  }
  if (!scalar || whole.type.holds(Kind::Handle) || whole.is(Kind::Tuple))
    return wrongElements(c, reduction, call.range, whole);
  Reducer reducer(c, reduction, leaves.size() == 1 ? leaves[0]->type.scalar : *scalar,
                  staticCount(leaves));
  ir::Values totals;
  ir::Value *count = c.b.i64(0);
  for (ir::Value *leaf : leaves) {
    ir::Values extents = c.b.extents(leaf);
    ir::Values parts =
        reducer.over(extents, [&](ir::ValueRange index) { return c.b.extract(leaf, index); });
    for (auto [part, total, how] : llvm::zip(parts, totals, Reducer::combineOf(reduction)))
      part = c.b.apply(ir::opcodeOf(how), {total, part});
    totals = parts;
    count = c.b.add(count, c.b.elementCount(extents));
  }
  return reducer.valueOf(reducer.finish(totals, count));
}

Value reduceAlongAxes(Context &c, Reduction reduction, const ReducedAxes &request) {
  Value result;
  for (ir::Value *leaf : request.whole.leaves) {
    ir::Values extents = reducedExtents(c, request, leaf);
    ir::Value *count = extents.size() == 1 ? extents[0] : c.b.elementCount(extents);
    Reducer reducer(c, reduction, leaf->type.scalar, count->integer());
    ir::Value *totals = alongAxes(c, request, leaf, [&](Slab slab) {
      return reducer.finish(reducer.over(extents, slab), count);
    });
    if (request.whole.type.holds(Kind::Struct))
      result.leaves.push_back(totals->type.scalar == leaf->type.scalar
                                  ? totals
                                  : totalOf(c, totals, leaf->type.scalar).leaf());
    else
      result = reducer.valueOf(totals);
  }
  return withoutAxes(c, request, result);
}

Value reduceValue(Context &c, Reduction reduction, const Call &call) {
  bool isExtreme = reduction.name == "min" || reduction.name == "max";
  if (isExtreme && call.arguments.size() == 2 && call.names.empty())
    return elementwise(c, call, ir::opcodeOf(reduction.combine), Domain::Numbers);
  if (isExtreme && call.positionalCount() > 2)
    return cannotApply(c, call, "it takes two values, or one tensor such as [a, b, c]");
  auto request = reducedAxesOf(c, call);
  if (!request)
    return {};
  // A sequence of tensors or structs adds up as the comprehension that made it would.
  const Type &type = request->whole.type;
  if (!request->axes && reduction.combine == Combine::Add && type.is(Kind::Sequence) &&
      !type.element().isScalar() && !type.element().is(Kind::Unknown))
    request->axes = {{0}};
  if (!request->axes)
    return withAxesOfOne(c, *request, reduceWhole(c, reduction, call, request->whole));
  for (const ir::Value *leaf : request->whole.leaves) {
    auto scalar = workingScalar(c, reduction, leaf->type.scalar);
    if (!scalar || (scalar != leaf->type.scalar && request->whole.type.holds(Kind::Struct)) ||
        request->whole.type.holds(Kind::Handle))
      return wrongElements(c, reduction, call.range, request->whole);
  }
  return reduceAlongAxes(c, reduction, *request);
}

/// The first place that holds the extreme, or the first NaN, as NumPy has it.
ir::Value *placeOfExtreme(Context &c, Combine combine, ir::Value *length, Slab line) {
  Emitter &b = c.b;
  b.check(b.lt(b.i32(0), length), "there is no least or greatest of no elements");
  auto number = [&](ir::Value *position) {
    ir::Value *element = line({position});
    return element->type.scalar == Scalar::Bool ? b.convert(element, Scalar::I32) : element;
  };
  ir::Value *best = b.reduce(combine, {length},
                             [&](ir::ValueRange index) { return ir::Values{number(index[0])}; })[0];
  ir::Values places = b.reduce(Combine::Min, {length}, [&](ir::ValueRange index) {
    ir::Value *element = number(index[0]);
    return ir::Values{b.select(b.eq(element, best), index[0], length),
                      b.select(b.ne(element, element), index[0], length)};
  });
  return b.convert(b.select(b.lt(places[1], length), places[1], places[0]), c.aliases.integer);
}

Value argExtreme(Context &c, Combine combine, const Call &call) {
  auto request = reducedAxesOf(c, call);
  if (!request)
    return {};
  const Value &whole = request->whole;
  if (whole.leaves.size() != 1 || whole.type.holds(Kind::Struct) ||
      whole.type.holds(Kind::Handle) || whole.leaf()->type.scalar == Scalar::Str)
    return cannotApply(c, call, "it takes a tensor or a sequence of numbers");
  if (request->axes && request->axes->size() != 1)
    return cannotApply(c, call, "it takes one axis");
  if (request->axes) {
    ir::Value *length = reducedExtents(c, *request, whole.leaf())[0];
    auto find = [&](Slab line) { return placeOfExtreme(c, combine, length, line); };
    return withoutAxes(c, *request, Value::of(alongAxes(c, *request, whole.leaf(), find)));
  }
  ir::Value *flat = whole.leaf(), *length = c.b.elementCount(c.b.extents(flat));
  c.b.check(c.b.le(length, c.b.i64(INT32_MAX)), "{} elements are too many to number", {length});
  length = c.b.convert(c.b.min(length, c.b.i64(INT32_MAX)), Scalar::I32);
  if (!flat->type.isArray())
    flat = c.b.array({flat});
  else if (flat->type.rank() > 1 && length->integer())
    flat = c.b.reshape(flat, {*length->integer()});
  else if (flat->type.rank() > 1)
    flat = c.b.reshape(flat, {ir::dynamicExtent}, {length});
  auto line = [&](ir::ValueRange index) { return c.b.extract(flat, index); };
  return withAxesOfOne(c, *request, Value::of(placeOfExtreme(c, combine, length, line)));
}

} // namespace

bool isReduction(std::string_view builtin) { return findReduction(builtin) != nullptr; }

Value reduction(Context &c, const Call &call, const ast::Expr &comprehension) {
  Reduction kind = inDialect(c, *findReduction(call.name));
  const ast::Expr &term = *comprehension.operands[0];
  std::optional<Reducer> reducer;
  bool isOfLiterals = false;
  auto prepare = [&](Value element) {
    element.range = term.range;
    element = prepareElement(c, kind, call.range, element);
    if (!element.is(Kind::Tensor))
      return element;
    ir::Value *wider = element.wider();
    // The standard library's comprehensions add up sizes and indices.
    kind.wraps |= c.isStandard(term.range) || element.type.scalar == Scalar::Bool;
    element.leaves = reducer.emplace(c, kind, element.type.scalar).terms(element.leaf());
    isOfLiterals = wider && !kind.isExtreme() && element.leaves.size() == 1;
    if (isOfLiterals)
      element.leaves.push_back(wider);
    return element;
  };
  ir::Value *count = nullptr;
  Value total = reduceComprehension(c, comprehension, Reducer::combineOf(kind), prepare,
                                    kind.isMean() ? &count : nullptr);
  if (total.type.isDynamicSequence())
    return reduceValue(c, kind, call.with({total}));
  if (total && reducer) {
    Value result = reducer->valueOf(reducer->finish(total.leaves, count));
    if (isOfLiterals)
      result.wide = {result.leaf(), Reducer(c, kind, Scalar::F64).finish(total.leaves[1], count)};
    return result;
  }
  return count ? dividedBy(c, total, count) : total;
}

void defineReductions(Context &c) {
  for (Reduction kind : reductions)
    defineBuiltin(c, kind.name, [kind](Context &c, const Call &call) {
      return reduceValue(c, inDialect(c, kind), call);
    });
  defineBuiltin(c, "argmin",
                [](Context &c, const Call &call) { return argExtreme(c, Combine::Min, call); });
  defineBuiltin(c, "argmax",
                [](Context &c, const Call &call) { return argExtreme(c, Combine::Max, call); });
}

} // namespace dslc::checker
