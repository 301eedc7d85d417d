// `grad` and its kin. Each calls a function inside the region of a `jvp` or a `vjp`, which the
// pass `differentiate` expands.
#include "frontend/check/syntax.h"

#include <llvm/ADT/Sequence.h>

namespace dslc::checker {

using ir::Opcode;

namespace {

/// The leaves of a value that have derivatives. An image's geometry has none.
void addVaryingLeaves(const Type &type, size_t first, std::vector<size_t> &numbers) {
  if (type.is(Kind::Struct) || type.is(Kind::Tuple)) {
    for (auto [number, member] : llvm::enumerate(type.members()))
      addVaryingLeaves(member, first + type.firstLeafOf(number), numbers);
    return;
  }
  for (size_t leaf = 0; leaf < (type.is(Kind::Image) ? 1 : type.leafCount()); ++leaf)
    numbers.push_back(first + leaf);
}

std::vector<size_t> varyingLeaves(const Type &type) {
  std::vector<size_t> numbers;
  addVaryingLeaves(type, 0, numbers);
  return numbers;
}

ir::Values varying(const Value &value) {
  ir::Values leaves;
  for (size_t number : varyingLeaves(value.type))
    leaves.push_back(value.leaves[number]);
  return leaves;
}

Value withVarying(Value value, ir::ValueRange leaves) {
  for (auto [number, leaf] : llvm::zip(varyingLeaves(value.type), leaves))
    value.leaves[number] = leaf;
  return settled(value);
}

void knowSameExtents(Context &c, ir::ValueRange arrays, ir::ValueRange models) {
  for (auto [array, model] : llvm::zip(arrays, models))
    if (!array->type.isStatic())
      c.b.knowExtents(array, c.b.extents(model));
}

/// Writes a derivative. Its first results, `copies` times over, are shaped as its region's yields.
ir::Values createDerivative(Context &c, Opcode opcode, ir::ValueRange operands,
                            llvm::ArrayRef<ir::Type> types, ir::Attributes attributes,
                            ir::Regions regions, int copies = 1) {
  std::vector<ir::Values> extents;
  for (ir::Value *yield : regions[0]->yields)
    extents.push_back(yield->type.isStatic() ? ir::Values()
                                             : c.b.extentsOutside(yield, *regions[0]));
  ir::Values results =
      c.b.create(opcode, operands, types, std::move(attributes), std::move(regions));
  for (size_t number = 0; number < copies * extents.size(); ++number)
    c.b.knowExtents(results[number], extents[number % extents.size()]);
  return results;
}

/// A derivative has the geometry of its value, and is zero outside a constant border.
Value asDerivative(Context &c, const Value &value, ir::ValueRange leaves) {
  if (value.is(Kind::Image))
    return withSamples(c, value, leaves[0]);
  if (!value.type.holds(Kind::Image))
    return withVarying(value, leaves);
  Value result{value.type};
  for (size_t number = 0; number < value.type.members().size(); ++number) {
    Value member = value.member(number);
    size_t count = varyingLeaves(member.type).size();
    result.leaves.append(asDerivative(c, member, leaves.take_front(count)).leaves);
    leaves = leaves.drop_front(count);
  }
  return result;
}

bool isReal(const Value &value) {
  return value.type.isData() && !value.leaves.empty() &&
         llvm::all_of(varying(value),
                      [](ir::Value *leaf) { return ir::isFloat(leaf->type.scalar); });
}

/// A run-time size is taken to be larger than any static one.
int64_t countOrMany(const Type &tensor) {
  return isStatic(tensor.shape) ? countOf(tensor.shape) : INT64_MAX;
}

Value pairOf(const Value &first, const Value &second) {
  return {{.kind = Kind::Tuple, .parts = {first.type, second.type}},
          ir::join({first.leaves, second.leaves})};
}

/// A call whose argument number `wrt` varies.
class Differentiation {
public:
  Differentiation(Context &c, Value function, Call call, size_t wrt)
      : c_(c), function_(std::move(function)), call_(std::move(call)), wrt_(wrt) {}

  bool isValid() {
    if (wrt_ >= call_.arguments.size())
      return bool(c_.fail(call_.range, "the function has no parameter number " +
                                           std::to_string(wrt_) + ", counting from 0"));
    if (!function_.callable->definition && x().literal)
      call_.arguments[wrt_] = withFloatElements(c_, x());
    return isReal(x()) ||
           c_.fail(x().range,
                   "cannot differentiate with respect to " + c_.text(x()) +
                       ": only reals, and tensors, sequences, structs and images of reals, vary");
  }

  Value gradient(bool withValue) {
    Value y;
    auto body = region(y);
    if (y && (!y.type.isScalar() || !y.type.isFloatTensor()))
      y = c_.fail(call_.range,
                  "'grad' needs a function that returns a real, but this one returns " +
                      c_.text(y) + (y.type.isFloatTensor() ? "; use 'jacobian'" : ""));
    if (!y)
      return abandon(std::move(body));
    Value both = reverse(std::move(body), y, {c_.b.real(y.type.scalar, 1)}, 0);
    return withValue ? both : both.member(1);
  }

  Value jvp(const Value &given) {
    Value dx = matching(given, x(), "the tangent");
    Value y;
    auto body = region(y);
    if (!dx || !checkResult(y))
      return abandon(std::move(body));
    size_t count = body->yields.size();
    ir::Values results = forward(std::move(body), varying(dx), 1, 0);
    y.leaves = ir::Values(ir::ValueRange(results).take_front(count));
    Value tangents{y.type, ir::Values(ir::ValueRange(results).drop_front(count))};
    return pairOf(y, asDerivative(c_, y, varying(tangents)));
  }

  Value vjp(const Value &given) {
    Value y;
    auto body = region(y);
    Value dy = checkResult(y) ? coerce(c_, given, y.type, "the cotangent") : Value();
    if (!dy)
      return abandon(std::move(body));
    std::vector<size_t> numbers = varyingLeaves(y.type);
    ir::Values cotangents = c_.canonical(dy);
    for (auto [number, leaf] : llvm::enumerate(cotangents))
      if (!llvm::is_contained(numbers, number))
        leaf = c_.b.zerosLike(leaf);
    // The sizes of the result are known only inside the region, so they are compared there.
    c_.b.within(*body, [&] {
      body->yields = c_.canonical(y);
      for (auto [leaf, cotangent] : llvm::zip(body->yields, cotangents))
        checkSameSize(leaf, cotangent, "the cotangent");
    });
    return reverse(std::move(body), y, cotangents, 0);
  }

  Value jacobian() {
    constexpr int64_t mostDirectionsAtOnce = 4;
    if (!x().is(Kind::Tensor))
      return c_.fail(x().range,
                     "'jacobian' and 'hessian' take reals and tensors only, not " + c_.text(x()));
    int64_t inputs = countOrMany(x().type);
    if (inputs >= 1 && inputs <= mostDirectionsAtOnce)
      return smallJacobian(inputs);
    // This call prints, if the function does. The others repeat it quietly.
    Value y = invoke(c_, function_, call_);
    if (!checkTensorResult(y))
      return {};
    auto row = [&](ir::ValueRange index) { return jacobianRow(y, index); };
    if (countOrMany(y.type) < inputs)
      return tabulate(c_, c_.b.extents(y.leaf()), call_.range, row);
    auto column = [&](ir::ValueRange index) { return jacobianColumn(index); };
    return inputAxesLast(y, tabulate(c_, c_.b.extents(x().leaf()), call_.range, column));
  }

private:
  const Value &x() const { return call_.arguments[wrt_]; }

  Value abandon(std::unique_ptr<ir::Block> body) {
    c_.b.discard(std::move(body));
    return {};
  }

  std::unique_ptr<ir::Block> region(Value &y) {
    llvm::SaveAndRestore order(c_.frame->setting.derivativeOrder, c_.derivativeOrder() + 1);
    return c_.b.makeBlock(ir::typesOf(varying(x())), [&](ir::ValueRange leaves) {
      knowSameExtents(c_, leaves, varying(x()));
      Call inner = call_;
      inner.arguments[wrt_] = withVarying(x(), leaves);
      y = invoke(c_, function_, inner);
      return y.leaves;
    });
  }

  bool checkResult(const Value &y) {
    return y && (isReal(y) || c_.fail(call_.range, "cannot differentiate a function that returns " +
                                                       c_.text(y)));
  }

  bool checkTensorResult(const Value &y) {
    return y &&
           (y.type.isFloatTensor() ||
            c_.fail(call_.range, "'jacobian' and 'hessian' need a function that returns a real "
                                 "or a tensor of reals, not " +
                                     c_.text(y)));
  }

  void checkSameSize(ir::Value *leaf, ir::Value *other, const std::string &subject) {
    for (auto [a, b] : llvm::zip(c_.b.extents(leaf), c_.b.extents(other)))
      c_.b.check(c_.b.eq(a, b), subject + " has an axis of length {}, where {} is needed", {b, a});
  }

  /// A value with the type and the sizes of another.
  Value matching(const Value &given, const Value &model, const std::string &subject) {
    Value value = coerce(c_, given, model.type, subject);
    for (auto [leaf, own] : llvm::zip(value.leaves, model.leaves)) {
      checkSameSize(own, leaf, subject);
      if (leaf->type != own->type)
        leaf = c_.b.cast(c_.b.cast(leaf, ir::Type(leaf->type.scalar,
                                                  ir::Shape(leaf->type.rank(), ir::dynamicExtent))),
                         own->type);
    }
    return value;
  }

  ir::Values forward(std::unique_ptr<ir::Block> body, ir::ValueRange tangents, int directions,
                     unsigned flags) {
    ir::Types types;
    for (int i = 0; i <= directions; ++i)
      types.append(ir::typesOf(body->yields));
    return createDerivative(c_, Opcode::Jvp, ir::join({varying(x()), tangents}), types,
                            {.flags = flags, .directions = directions},
                            ir::regionsOf(std::move(body)), directions + 1);
  }

  /// The value and the derivative.
  Value reverse(std::unique_ptr<ir::Block> body, Value y, ir::ValueRange cotangents,
                unsigned flags) {
    size_t count = body->yields.size();
    ir::Types types = ir::typesOf(ir::join({body->yields, varying(x())}));
    ir::Values results = createDerivative(c_, Opcode::Vjp, ir::join({varying(x()), cotangents}),
                                          types, {.flags = flags}, ir::regionsOf(std::move(body)));
    knowSameExtents(c_, ir::ValueRange(results).drop_front(count), varying(x()));
    y.leaves = ir::Values(ir::ValueRange(results).take_front(count));
    return pairOf(y, asDerivative(c_, x(), ir::ValueRange(results).drop_front(count)));
  }

  /// The tensor that is 1 at one index and 0 elsewhere.
  ir::Value *unit(ir::Value *model, ir::ValueRange at) {
    const ir::Type &type = model->type;
    ir::Value *tensor = c_.b.map(c_.b.extents(model), [&](ir::ValueRange index) {
      ir::Value *isHere = c_.b.boolean(true);
      for (auto [a, b] : llvm::zip(index, at))
        isHere = c_.b.both(isHere, c_.b.eq(a, b));
      return ir::Values{c_.b.convert(isHere, type.scalar)};
    })[0];
    return c_.b.cast(tensor, type);
  }

  /// The derivative of one component of the result, by reverse mode.
  Value jacobianRow(const Value &model, ir::ValueRange index) {
    Value y;
    auto body = region(y);
    if (!y)
      return abandon(std::move(body));
    return reverse(std::move(body), y, {c_.b.cast(unit(model.leaf(), index), y.leaf()->type)},
                   ir::Quiet)
        .member(1);
  }

  /// The derivative along one component of the argument, by forward mode.
  Value jacobianColumn(ir::ValueRange index) {
    Value y;
    auto body = region(y);
    if (!y)
      return abandon(std::move(body));
    return Value::of(forward(std::move(body), {unit(x().leaf(), index)}, 1, ir::Quiet)[1]);
  }

  Value inputAxesLast(const Value &y, const Value &columns) {
    if (!columns)
      return columns;
    ir::Shape order = llvm::to_vector<4>(llvm::seq<int64_t>(0, columns.type.rank()));
    std::rotate(order.begin(), order.end() - y.type.rank(), order.end());
    return permuteAxes(c_, columns, order);
  }

  Value smallJacobian(int64_t inputs) {
    Value y;
    auto body = region(y);
    if (!checkTensorResult(y))
      return abandon(std::move(body));
    ir::Values tangents;
    for (int64_t i = 0; i < inputs; ++i) {
      ir::Constant direction = ir::Constant::real(x().type.scalar, 1);
      if (!x().type.isScalar()) {
        ir::Constant one = std::exchange(direction, ir::Constant::zeros(x().leaf()->type));
        direction.set(i, one);
      }
      tangents.push_back(c_.b.constant(direction));
    }
    ir::Values results = forward(std::move(body), tangents, static_cast<int>(inputs), 0);
    if (x().type.isScalar())
      return Value::of(results[1]);
    std::vector<Value> parts;
    for (ir::Value *column : llvm::drop_begin(results))
      parts.push_back(Value::of(column));
    ir::Value *columns = stack(c_, Kind::Tensor, y.type, parts).leaf();
    if (x().type.rank() > 1)
      columns =
          c_.b.withExtents(columns, ir::join({c_.b.extents(x().leaf()), c_.b.extents(results[0])}));
    return inputAxesLast(y, Value::of(columns));
  }

  Context &c_;
  Value function_;
  Call call_;
  size_t wrt_;
};

enum class Form { Gradient, ValueAndGradient, Jacobian, Hessian };

/// A function with the parameters of another.
Value derived(const Value &function, std::string name, Builtin run) {
  return functionValue({.name = std::move(name),
                        .definition = function.callable->definition,
                        .run = std::move(run),
                        .liftsOverFields = true});
}

Value derivativeOf(const Value &function, Form form, size_t wrt, const std::string &name) {
  if (form == Form::Hessian)
    return derivativeOf(derivativeOf(function, Form::Jacobian, wrt, name), Form::Jacobian, wrt,
                        name);
  return derived(function, name, [=](Context &c, Call call) {
    call.name = function.callable->name;
    Differentiation differentiation(c, function, call, wrt);
    if (!differentiation.isValid())
      return Value();
    return form == Form::Jacobian ? differentiation.jacobian()
                                  : differentiation.gradient(form == Form::ValueAndGradient);
  });
}

Value derivativeBuiltin(Context &c, const Call &call, Form form) {
  auto matched = matchArguments(c, call, {"f", "wrt"}, 1);
  if (!matched)
    return {};
  const Value &function = *(*matched)[0];
  if (function.is(Kind::Field) && !(*matched)[1] && form != Form::ValueAndGradient) {
    bool isScalar = function.type.element().isScalar();
    auto op =
        form == Form::Gradient || isScalar ? ast::Operator::Gradient : ast::Operator::Jacobian;
    Value first = differentiateField(c, op, function, call.range);
    first.range = function.range;
    return first && form == Form::Hessian
               ? differentiateField(c, ast::Operator::Jacobian, first, call.range)
               : first;
  }
  if (!function.is(Kind::Function))
    return cannotApply(c, call, "it takes a function");
  std::optional<int64_t> wrt = (*matched)[1] ? staticInteger(c, *(*matched)[1], "'wrt'") : 0;
  if (!wrt)
    return {};
  const Definition *definition = function.callable->definition.get();
  if (*wrt < 0 || (definition && *wrt >= std::ssize(definition->parameters)))
    return c.fail(call.range,
                  quoted(function.callable->name) + " has no parameter number " +
                      std::to_string(*wrt) + ", counting from 0",
                  call.arguments);
  return derivativeOf(function, form, *wrt, call.name + "(" + function.callable->name + ")");
}

/// `jvp(f)` and `vjp(f)`, whose second argument is not one of the function's.
Value productBuiltin(Context &c, const Call &outer, bool isForward) {
  Value function = outer.arguments[0];
  if (!function.is(Kind::Function))
    return cannotApply(c, outer, "it takes a function");
  auto run = [function, isForward](Context &c, const Call &call) {
    if (call.positionalCount() < 2)
      return c.fail(call.range, quoted(call.name) + " takes the point, the " +
                                    (isForward ? "tangent" : "cotangent") +
                                    ", and then any other arguments");
    Call inner = call;
    inner.name = function.callable->name;
    inner.arguments.erase(inner.arguments.begin() + 1);
    auto differentiate = [&](const Call &bound) {
      Differentiation differentiation(c, function, bound, 0);
      if (!differentiation.isValid())
        return Value();
      return isForward ? differentiation.jvp(call.arguments[1])
                       : differentiation.vjp(call.arguments[1]);
    };
    const Definition *definition = function.callable->definition.get();
    if (!definition || needsLifting(c, *definition, inner))
      return differentiate(inner);
    return bindParameters(c, *definition, inner,
                          [&](Arguments bound) { return differentiate(inner.with(bound)); });
  };
  return functionValue({.name = outer.name + "(" + function.callable->name + ")", .run = run});
}

Value stopGradient(Context &c, const Call &call) {
  Value value = settled(call.arguments[0]);
  if (!value.type.isData())
    return cannotApply(c, call);
  for (ir::Value *&leaf : value.leaves)
    if (c.derivativeOrder() > 0 && ir::isFloat(leaf->type.scalar))
      leaf = c.b.create(Opcode::StopGradient, {leaf}, {leaf->type})[0];
  return value;
}

Value callWithDerivative(Context &c, const Value &function, const Value &derivative,
                         const Call &call) {
  if (call.arguments.size() != 1)
    return c.fail(call.range, "a function made by 'with_derivative' takes one argument");
  Value x = withFloatElements(c, call.arguments[0]), y, dy;
  if (!isReal(x))
    return c.fail(x.range, "cannot differentiate with respect to " + c.text(x));
  ir::Values leaves = varying(x);
  auto first = c.b.makeBlock(ir::typesOf(leaves), [&](ir::ValueRange inner) {
    knowSameExtents(c, inner, leaves);
    y = invoke(c, function, {function.callable->name, call.range, {withVarying(x, inner)}});
    if (y && (!isReal(y) || y.type.holds(Kind::Image)))
      y = c.fail(call.range,
                 "'with_derivative' needs a function that returns reals, not " + c.text(y));
    return c.canonical(y);
  });
  auto second = c.b.makeBlock(ir::typesOf(ir::join({leaves, leaves})), [&](ir::ValueRange inner) {
    knowSameExtents(c, inner, ir::join({leaves, leaves}));
    dy = invoke(c, derivative,
                {derivative.callable->name,
                 call.range,
                 {withVarying(x, inner.take_front(leaves.size())),
                  asDerivative(c, x, inner.drop_front(leaves.size()))}});
    dy.range = derivative.range;
    dy = coerce(c, dy, y.type, "the result of the derivative");
    return c.canonical(dy);
  });
  // A tangent of another size than the result would be read out of bounds.
  if (dy && c.derivativeOrder() > 0)
    c.b.within(*second, [&] {
      for (auto [value, tangent] : llvm::zip(first->yields, second->yields)) {
        ir::Values wanted = c.b.extentsOutside(value, *first), given = c.b.extents(tangent);
        Agreement agreement(c);
        for (auto [extent, own] : llvm::zip(wanted, given))
          agreement.require(extent = extent ? extent : own, own);
        agreement.check([&](Message &message) {
          message << "the result of the derivative has shape " << given << ", not " << wanted;
        });
      }
    });
  if (!dy || c.derivativeOrder() == 0) {
    c.b.discard(std::move(first));
    c.b.discard(std::move(second));
    // Outside every derivative it is the function itself, which the evaluator can run.
    return dy ? invoke(c, function, {function.callable->name, call.range, {x}}) : dy;
  }
  ir::Types types = ir::typesOf(first->yields);
  return {y.type, createDerivative(c, Opcode::WithDerivative, leaves, types, {},
                                   ir::regionsOf(std::move(first), std::move(second)))};
}

Value withDerivative(Context &c, const Call &outer) {
  Value function = outer.arguments[0], derivative = outer.arguments[1];
  if (!function.is(Kind::Function) || !derivative.is(Kind::Function))
    return cannotApply(c, outer, "it takes two functions");
  const Definition *definition = function.callable->definition.get();
  if (definition && definition->parameters.size() != 1)
    return c.fail(function.range, "'with_derivative' takes a function of one parameter");
  return derived(function, function.callable->name,
                 [function, derivative](Context &c, const Call &call) {
                   if (c.derivativeOrder() == 0 && c.isStandard(derivative.range))
                     return invoke(c, function, call);
                   return callWithDerivative(c, function, derivative, call);
                 });
}

} // namespace

void defineDerivatives(Context &c) {
  for (auto [name, form] :
       {std::pair("grad", Form::Gradient), std::pair("value_and_grad", Form::ValueAndGradient),
        std::pair("jacobian", Form::Jacobian), std::pair("hessian", Form::Hessian)})
    defineBuiltin(
        c, name, [form](Context &c, const Call &call) { return derivativeBuiltin(c, call, form); },
        Fields::Pass);
  for (bool isForward : {true, false})
    defineBuiltin(
        c, isForward ? "jvp" : "vjp", {"f"},
        [isForward](Context &c, const Call &call) { return productBuiltin(c, call, isForward); },
        Fields::Pass);
  defineBuiltin(c, "stop_gradient", {"x"}, stopGradient);
  defineBuiltin(c, "with_derivative", {"f", "df"}, withDerivative, Fields::Pass);
}

} // namespace dslc::checker
