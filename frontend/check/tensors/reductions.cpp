// `sum` and its kin, over comprehensions and over whole values.
#include "frontend/check/syntax.h"
#include "frontend/check/values/wider.h"

#include <limits>

namespace dslc::checker {

using ir::Combine;

namespace {

/// What NaNs among the elements do.
enum class Nans {
  Spread,
  Skipped, ///< but the result is NaN if there is nothing else
  Ignored  ///< by `min` and `max`, at no cost, as in Diderot
};

struct Reduction {
  std::string_view name;
  Combine combine;
  Nans nans = Nans::Spread;
  bool wraps = false; ///< a total of integers stays in their type

  bool isMean() const { return name.ends_with("mean"); }
  bool isExtreme() const { return combine == Combine::Min || combine == Combine::Max; }
  bool isLogical() const { return combine == Combine::And || combine == Combine::Or; }
};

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

/// The type in which elements of this type are reduced.
std::optional<Scalar> workingScalar(const Context &c, Reduction reduction, Scalar scalar) {
  if (scalar == Scalar::Str || (reduction.isLogical() && scalar != Scalar::Bool))
    return std::nullopt;
  if (reduction.isMean() && !ir::isFloat(scalar))
    return c.aliases.real;
  return scalar == Scalar::Bool && !reduction.isLogical() ? c.aliases.integer : scalar;
}

Value wrongElements(Context &c, Reduction reduction, SourceRange range, const Value &value) {
  return c.fail(range,
                quoted(reduction.name) + " takes " + (reduction.isLogical() ? "bools" : "numbers") +
                    ", not " + c.text(value),
                {value});
}

/// Reduces scalars of one type. Beside each term it may reduce a witness, which tells in the end
/// whether there was a NaN, how many numbers there were, or whether 64 bits overflowed.
class Reducer {
public:
  /// `most` is a bound on the number of terms, if one is known.
  Reducer(Context &c, Reduction reduction, Scalar elements, std::optional<int64_t> most = {})
      : c_(c), reduction_(reduction), result_(*workingScalar(c, reduction, elements)),
        working_(result_) {
    if (ir::isFloat(result_)) {
      hasWitness_ = reduction.nans == Nans::Skipped ||
                    (reduction.isExtreme() && reduction.nans == Nans::Spread);
    } else if (!reduction.wraps && !reduction.isExtreme() && !reduction.isLogical()) {
      isTotal_ = true;
      if (coercesTo(result_, c.aliases.integer))
        result_ = working_ = c.aliases.integer;
      int bits = elements == Scalar::Bool ? 1 : 8 * ir::byteSize(elements);
      bool isSum = reduction.combine == Combine::Add;
      if (!isSum || bits >= 32 || !most || *most > INT32_MAX >> bits)
        working_ = elements == Scalar::U64 ? elements : Scalar::I64;
      hasWitness_ = isSum ? bits == 64 : bits > 1;
    }
  }

  /// For the term and then for the witness.
  static llvm::SmallVector<Combine, 8> combineOf(Reduction reduction) {
    return {reduction.combine, reduction.isExtreme() ? Combine::Or : reduction.combine};
  }

  /// Of a scalar, or of each element of a tensor.
  ir::Values terms(ir::Value *elements) const {
    Emitter &b = c_.b;
    if (!hasWitness_)
      return {b.convertAll(elements, working_)};
    return b.map(b.extents(elements), [&](ir::ValueRange index) -> ir::Values {
      ir::Value *term = b.convert(b.extract(elements, index), working_);
      if (!ir::isFloat(working_))
        return {term, b.convert(term, Scalar::F64)};
      ir::Value *isNumber = b.eq(term, term);
      if (reduction_.isExtreme())
        return {term, asMask(reduction_.nans == Nans::Spread ? b.ne(term, term) : isNumber)};
      return {b.select(isNumber, term, b.real(working_, 0)), b.convert(isNumber, Scalar::I64)};
    });
  }

  ir::Values over(ir::ValueRange extents,
                  llvm::function_ref<ir::Value *(ir::ValueRange)> at) const {
    return c_.b.map(extents, [&](ir::ValueRange index) { return terms(at(index)); },
                    {.combine = combineOf(reduction_)});
  }

  /// What the reduced terms and witnesses give. Only a mean needs the count.
  ir::Value *finish(ir::ValueRange totals, ir::Value *count) const {
    Emitter &b = c_.b;
    if (!hasWitness_ && !reduction_.isMean())
      return totals[0];
    return b.map(b.extents(totals[0]), [&](ir::ValueRange index) {
      ir::Value *total = b.extract(totals[0], index);
      ir::Value *witness = hasWitness_ ? b.extract(totals[1], index) : count;
      return ir::Values{finishScalar(total, witness)};
    })[0];
  }

  Value valueOf(ir::Value *finished) const {
    return isTotal_ ? totalOf(c_, finished, result_) : Value::of(finished);
  }

private:
  /// SIMD lanes combine integers as wide as their floats much faster than bools.
  ir::Value *asMask(ir::Value *test) const {
    Scalar bits = working_ == Scalar::F32 ? Scalar::I32 : Scalar::I64;
    return c_.b.select(test, c_.b.integer(bits, -1), c_.b.integer(bits, 0));
  }

  ir::Value *finishScalar(ir::Value *total, ir::Value *witness) const {
    Emitter &b = c_.b;
    if (reduction_.isMean())
      return b.div(total, b.convert(witness, working_));
    if (reduction_.isExtreme()) {
      ir::Value *none = b.integer(witness->type.scalar, 0);
      ir::Value *isNan =
          reduction_.nans == Nans::Spread ? b.ne(witness, none) : b.eq(witness, none);
      ir::Value *nan = b.real(working_, std::numeric_limits<double>::quiet_NaN());
      // As a factor, the NaN reaches the derivative too.
      return c_.derivativeOrder() == 0 ? b.select(isNan, nan, total)
                                       : b.mul(total, b.select(isNan, nan, b.real(working_, 1)));
    }
    return unwrapped(c_, total, witness);
  }

  Context &c_;
  Reduction reduction_;
  Scalar result_, working_;
  bool hasWitness_ = false, isTotal_ = false;
};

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

/// The arguments of a reduction of a whole value.
struct Request {
  Value whole;
  std::optional<llvm::SmallVector<int>> axes; ///< in ascending order
  bool keepsAxis = false;
};

/// An int, or several in braces or parentheses.
std::optional<ir::Shape> axesIn(Context &c, const Value &given) {
  if (given.is(Kind::Sequence))
    return staticIntegers(c, given, "the axes");
  ir::Shape axes;
  for (size_t number = 0; number < std::max<size_t>(given.type.parts.size(), 1); ++number) {
    auto axis = staticInteger(c, given.is(Kind::Tuple) ? given.member(number) : given, "the axis");
    if (!axis)
      return std::nullopt;
    axes.push_back(*axis);
  }
  return axes;
}

std::optional<Request> requestOf(Context &c, const Call &call) {
  auto matched = matchArguments(c, call, {"x", "axis", "keepdims"}, 1);
  if (!matched)
    return std::nullopt;
  if (call.positionalCount() > 1) {
    c.error(call.arguments[1].range,
            "the axis of " + quoted(call.name) + " must be named: " + call.name + "(x, axis=k)");
    return std::nullopt;
  }
  Request request{settled(*(*matched)[0])};
  if (const Value *keeps = (*matched)[2]) {
    auto known = staticBool(c, *keeps, "'keepdims'");
    if (!known)
      return std::nullopt;
    request.keepsAxis = *known;
  }
  if (!(*matched)[1])
    return request;
  std::optional<ir::Shape> axes = axesIn(c, *(*matched)[1]);
  if (!axes)
    return std::nullopt;
  const Value &whole = request.whole;
  bool isArray = (whole.is(Kind::Tensor) || whole.is(Kind::Sequence)) && !whole.leaves.empty();
  int rank = !isArray ? 0 : whole.type.holds(Kind::Struct) ? 1 : whole.leaf()->type.rank();
  request.axes.emplace();
  for (int64_t axis : *axes) {
    bool exists = -rank <= axis && axis < rank;
    if (!exists || llvm::is_contained(*request.axes, (axis + rank) % rank)) {
      c.fail((*matched)[1]->range,
             exists ? "the axis " + std::to_string(axis) + " is named twice"
                    : c.text(whole) + " has no axis " + std::to_string(axis),
             {whole});
      return std::nullopt;
    }
    request.axes->push_back(static_cast<int>((axis + rank) % rank));
  }
  llvm::sort(*request.axes);
  return request;
}

/// The type with one axis dropped or made 1, and other elements.
Type reducedType(Type type, int axis, bool keepsAxis, Scalar scalar) {
  if (type.is(Kind::Sequence)) {
    type.parts[0] = reducedType(type.element(), axis - 1, keepsAxis, scalar);
    type.length = axis == 0 ? 1 : type.length;
    return axis == 0 && !keepsAxis ? Type(type.element()) : type;
  }
  if (!type.is(Kind::Tensor))
    return type;
  type.scalar = scalar;
  if (axis >= 0 && keepsAxis)
    type.shape[axis] = 1;
  else if (axis >= 0)
    type.shape.erase(type.shape.begin() + axis);
  return type;
}

using Slab = llvm::function_ref<ir::Value *(ir::ValueRange)>;

ir::Values reducedExtents(Context &c, const Request &request, ir::Value *leaf) {
  ir::Values extents;
  for (int axis : *request.axes)
    extents.push_back(c.b.extent(leaf, axis));
  return extents;
}

/// Calls `reduce` for each place on the other axes, with a way to read along the reduced ones.
ir::Value *alongAxes(Context &c, const Request &request, ir::Value *leaf,
                     llvm::function_ref<ir::Value *(Slab)> reduce) {
  ir::Values extents = c.b.extents(leaf);
  for (int axis : llvm::reverse(*request.axes))
    if (request.keepsAxis)
      extents[axis] = c.b.i32(1);
    else
      extents.erase(extents.begin() + axis);
  return c.b.map(extents, [&](ir::ValueRange outer) {
    return ir::Values{reduce([&](ir::ValueRange inner) {
      ir::Values index(outer);
      for (auto [axis, position] : llvm::zip(*request.axes, inner))
        if (request.keepsAxis)
          index[axis] = position;
        else
          index.insert(index.begin() + axis, position);
      return c.b.extract(leaf, index);
    })};
  })[0];
}

Value withoutAxes(const Request &request, Value result) {
  Scalar scalar = result.leaf()->type.scalar;
  result.type = reducedType(request.whole.type, -1, false, scalar);
  for (int axis : llvm::reverse(*request.axes))
    result.type = reducedType(result.type, axis, request.keepsAxis, scalar);
  if (result.is(Kind::Tensor))
    result.type.shape = result.leaf()->type.shape;
  else
    result.wide = {};
  return result;
}

Value reduceAlongAxes(Context &c, Reduction reduction, const Request &request) {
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
  return withoutAxes(request, result);
}

Value withAxesOfOne(Context &c, const Request &request, const Value &scalar) {
  if (!scalar || !request.keepsAxis || !request.whole.is(Kind::Tensor))
    return scalar;
  ir::Values ones = c.b.integers(ir::Shape(request.whole.type.rank(), 1));
  ir::Value *tensor = c.b.filled(ones, wholeTotal(scalar).leaf());
  return scalar.isTotal() ? totalOf(c, tensor, scalar.type.scalar) : Value::of(tensor);
}

Value reduceValue(Context &c, Reduction reduction, const Call &call) {
  bool isExtreme = reduction.name == "min" || reduction.name == "max";
  if (isExtreme && call.arguments.size() == 2 && call.names.empty())
    return elementwise(c, call, ir::opcodeOf(reduction.combine), Domain::Numbers);
  if (isExtreme && call.positionalCount() > 2)
    return cannotApply(c, call, "it takes two values, or one tensor such as [a, b, c]");
  auto request = requestOf(c, call);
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
  auto request = requestOf(c, call);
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
    return withoutAxes(*request, Value::of(alongAxes(c, *request, whole.leaf(), find)));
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
