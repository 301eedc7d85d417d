// `sum` and its kin, over comprehensions and over whole values.
#include "frontend/check/syntax.h"

namespace dslc::checker {

using ir::Combine;

namespace {

struct Reduction {
  std::string_view name;
  Combine combine;

  bool isMean() const { return name == "mean"; }
  bool isLogical() const { return combine == Combine::And || combine == Combine::Or; }
};

constexpr Reduction reductions[] = {
    {"sum", Combine::Add}, {"mean", Combine::Add}, {"product", Combine::Mul}, {"min", Combine::Min},
    {"max", Combine::Max}, {"all", Combine::And},  {"exists", Combine::Or}};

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

/// One element of a comprehension or a sequence, ready to be combined.
Value prepareElement(Context &c, Reduction reduction, SourceRange range, const Value &value) {
  if (value.is(Kind::Tensor) && (value.type.isScalar() || reduction.combine == Combine::Add)) {
    auto scalar = workingScalar(c, reduction, value.type.scalar);
    return scalar ? withElements(c, value, *scalar) : wrongElements(c, reduction, range, value);
  }
  auto staysItself = [&](const ir::Value *leaf) {
    return workingScalar(c, reduction, leaf->type.scalar) == leaf->type.scalar;
  };
  if (reduction.combine == Combine::Add && value.type.isValueType() && value.type.hasFixedSize() &&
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
  ir::Value *total = nullptr, *count = c.b.i64(0);
  for (ir::Value *leaf : leaves) {
    ir::Values extents = c.b.extents(leaf);
    ir::Value *part = c.b.reduce(reduction.combine, extents, [&](ir::ValueRange index) {
      return ir::Values{c.b.convert(c.b.extract(leaf, index), *scalar)};
    })[0];
    total = total ? c.b.apply(ir::opcodeOf(reduction.combine), {total, part}) : part;
    count = c.b.add(count, c.b.elementCount(extents));
  }
  return reduction.isMean() ? dividedBy(c, Value::of(total), count) : Value::of(total);
}

/// The arguments of a reduction of a whole value.
struct Request {
  Value whole;
  std::optional<int> axis;
  bool keepsAxis = false;
};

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
  auto axis = staticInteger(c, *(*matched)[1], "the axis");
  if (!axis)
    return std::nullopt;
  const Value &whole = request.whole;
  bool isArray = (whole.is(Kind::Tensor) || whole.is(Kind::Sequence)) && !whole.leaves.empty();
  int rank = !isArray ? 0 : whole.type.holds(Kind::Struct) ? 1 : whole.leaf()->type.rank();
  if (*axis < -rank || *axis >= rank) {
    c.fail((*matched)[1]->range, c.text(whole) + " has no axis " + std::to_string(*axis), {whole});
    return std::nullopt;
  }
  request.axis = static_cast<int>(*axis < 0 ? *axis + rank : *axis);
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

using Line = llvm::function_ref<ir::Value *(ir::Value *)>;

/// Applies `reduce` to each line along the axis. It gets the length, and a way to read the line.
Value alongAxis(Context &c, const Request &request,
                llvm::function_ref<ir::Value *(ir::Value *, Line)> reduce) {
  int axis = *request.axis;
  Value result;
  for (ir::Value *leaf : request.whole.leaves) {
    ir::Values extents = c.b.extents(leaf);
    ir::Value *length = std::exchange(extents[axis], c.b.i32(1));
    if (!request.keepsAxis)
      extents.erase(extents.begin() + axis);
    result.leaves.append(c.b.map(extents, [&](ir::ValueRange outer) {
      return ir::Values{reduce(length, [&](ir::Value *position) {
        return c.b.extract(leaf, ir::join({outer.take_front(axis), position,
                                           outer.drop_front(axis + request.keepsAxis)}));
      })};
    }));
  }
  result.type =
      reducedType(request.whole.type, axis, request.keepsAxis, result.leaf()->type.scalar);
  return result;
}

Value withAxesOfOne(Context &c, const Request &request, const Value &scalar) {
  if (!scalar || !request.keepsAxis || !request.whole.is(Kind::Tensor))
    return scalar;
  return Value::of(
      c.b.filled(c.b.integers(ir::Shape(request.whole.type.rank(), 1)), scalar.leaf()));
}

Value reduceValue(Context &c, Reduction reduction, const Call &call) {
  bool isExtreme = reduction.combine == Combine::Min || reduction.combine == Combine::Max;
  if (isExtreme && call.arguments.size() == 2 && call.names.empty())
    return elementwise(c, call, ir::opcodeOf(reduction.combine), Domain::Numbers);
  if (isExtreme && call.positionalCount() > 2)
    return cannotApply(c, call, "it takes two values, or one tensor such as [a, b, c]");
  auto request = requestOf(c, call);
  if (!request)
    return {};
  // A sequence of tensors or structs adds up as the comprehension that made it would.
  const Type &type = request->whole.type;
  if (!request->axis && reduction.combine == Combine::Add && type.is(Kind::Sequence) &&
      !type.element().isScalar() && !type.element().is(Kind::Unknown))
    request->axis = 0;
  if (!request->axis)
    return withAxesOfOne(c, *request, reduceWhole(c, reduction, call, request->whole));
  for (const ir::Value *leaf : request->whole.leaves) {
    auto scalar = workingScalar(c, reduction, leaf->type.scalar);
    if (!scalar || (scalar != leaf->type.scalar && request->whole.type.holds(Kind::Struct)) ||
        request->whole.type.holds(Kind::Handle))
      return wrongElements(c, reduction, call.range, request->whole);
  }
  return alongAxis(c, *request, [&](ir::Value *length, Line line) {
    ir::Value *total = c.b.reduce(reduction.combine, {length}, [&](ir::ValueRange index) {
      ir::Value *element = line(index[0]);
      return ir::Values{c.b.convert(element, *workingScalar(c, reduction, element->type.scalar))};
    })[0];
    return reduction.isMean() ? dividedBy(c, Value::of(total), length).leaf() : total;
  });
}

/// The first place that holds the extreme, or the first NaN, as NumPy has it.
ir::Value *placeOfExtreme(Context &c, Combine combine, ir::Value *length, Line line) {
  Emitter &b = c.b;
  b.check(b.lt(b.i32(0), length), "there is no least or greatest of no elements");
  auto number = [&](ir::Value *position) {
    ir::Value *element = line(position);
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
  auto find = [&](ir::Value *length, Line line) {
    return placeOfExtreme(c, combine, length, line);
  };
  if (request->axis)
    return alongAxis(c, *request, find);
  ir::Value *flat = whole.leaf(), *length = c.b.elementCount(c.b.extents(flat));
  c.b.check(c.b.le(length, c.b.i64(INT32_MAX)), "{} elements are too many to number", {length});
  length = c.b.convert(c.b.min(length, c.b.i64(INT32_MAX)), Scalar::I32);
  if (!flat->type.isArray())
    flat = c.b.array({flat});
  else if (flat->type.rank() > 1 && length->integer())
    flat = c.b.reshape(flat, {*length->integer()});
  else if (flat->type.rank() > 1)
    flat = c.b.reshape(flat, {ir::dynamicExtent}, {length});
  auto line = [&](ir::Value *position) { return c.b.extract(flat, {position}); };
  return withAxesOfOne(c, *request, Value::of(find(length, line)));
}

} // namespace

bool isReduction(std::string_view builtin) { return findReduction(builtin) != nullptr; }

Value reduction(Context &c, const Call &call, const ast::Expr &comprehension) {
  Reduction kind = *findReduction(call.name);
  auto prepare = [&](Value element) {
    element.range = comprehension.operands[0]->range;
    return prepareElement(c, kind, call.range, element);
  };
  ir::Value *count = nullptr;
  Value total = reduceComprehension(c, comprehension, kind.combine, prepare,
                                    kind.isMean() ? &count : nullptr);
  return count ? dividedBy(c, total, count) : total;
}

void defineReductions(Context &c) {
  for (Reduction kind : reductions)
    defineBuiltin(c, kind.name,
                  [kind](Context &c, const Call &call) { return reduceValue(c, kind, call); });
  defineBuiltin(c, "argmin",
                [](Context &c, const Call &call) { return argExtreme(c, Combine::Min, call); });
  defineBuiltin(c, "argmax",
                [](Context &c, const Call &call) { return argExtreme(c, Combine::Max, call); });
}

} // namespace dslc::checker
