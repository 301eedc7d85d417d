// `grad` and its kin. Each calls a function inside the region of a `jvp` or a `vjp`, which the
// pass `differentiate` expands.
#include "frontend/check/calls/varying.h"
#include "frontend/check/syntax.h"
#include "ir/index/sizes.h"

#include <llvm/ADT/Sequence.h>

namespace dslc::checker {

using ir::Opcode;

namespace {

/// A run-time size is taken to be larger than any static one.
int64_t countOrMany(const Type &tensor) {
  return isStatic(tensor.shape) ? countOf(tensor.shape) : INT64_MAX;
}

/// What is asked of a derivative.
struct Request {
  std::vector<size_t> wrt = {0}; ///< the numbers of the parameters that vary
  bool hasAux = false;           ///< the function's results after the first are only handed on
};

/// One value as it is, or a tuple of several.
Value gathered(Arguments values) { return values.size() == 1 ? values[0] : tupleOf(values); }

/// A call whose arguments with the numbers `wrt` vary.
class Differentiation {
public:
  Differentiation(Context &c, Value function, Call call, Request request = {})
      : c_(c), function_(std::move(function)), call_(std::move(call)),
        request_(std::move(request)) {}

  bool isValid() {
    std::vector<Value> members;
    for (size_t number : request_.wrt) {
      if (number >= call_.arguments.size())
        return bool(c_.fail(call_.range, "the function has no parameter number " +
                                             std::to_string(number) + ", counting from 0"));
      Value &argument = call_.arguments[number];
      if (!function_.callable->definition && argument.literal)
        argument = withFloatElements(c_, argument);
      if (!isReal(argument))
        return bool(
            c_.fail(argument.range,
                    "cannot differentiate with respect to " + c_.text(argument) +
                        ": only reals, and tensors, sequences, structs and images of reals, vary"));
      members.push_back(argument);
    }
    x_ = gathered(members);
    return true;
  }

  Value gradient(bool withValue) {
    Value y;
    auto body = region(y);
    if (!checkLoss(y))
      return abandon(std::move(body));
    ir::Value *one = c_.b.real(y.leaf()->type.scalar, 1);
    Value both = reverse(std::move(body), y, {one}, 0);
    std::vector<Value> values = spread(both.member(0)), gradients = spread(both.member(1));
    if (withValue)
      llvm::append_range(values, gradients);
    else
      llvm::append_range(gradients, llvm::drop_begin(values));
    return gathered(withValue ? values : gradients);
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
    return tupleOf({y, asDerivative(c_, y, varying(tangents))});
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
    // With no columns, only `y` can tell their extents.
    ir::Values extents = c_.b.extents(y.leaf());
    auto column = [&](ir::ValueRange index) {
      Value found = jacobianColumn(index);
      return found ? Value::of(ir::withExtents(c_.b, found.leaf(), y.leaf()->type, extents))
                   : found;
    };
    return inputAxesLast(y, tabulate(c_, c_.b.extents(x().leaf()), call_.range, column));
  }

private:
  const Value &x() const { return x_; }

  Value abandon(std::unique_ptr<ir::Block> body) {
    c_.b.discard(std::move(body));
    return {};
  }

  std::unique_ptr<ir::Block> region(Value &y) {
    llvm::SaveAndRestore order(c_.frame->setting.derivativeOrder, c_.derivativeOrder() + 1);
    return c_.b.makeBlock(ir::typesOf(varying(x())), [&](ir::ValueRange leaves) {
      knowSameExtents(c_, leaves, varying(x()));
      Call inner = call_;
      for (auto [number, argument] : llvm::zip(request_.wrt, spread(withVarying(x(), leaves)))) {
        argument.range = call_.arguments[number].range;
        inner.arguments[number] = argument;
      }
      y = invoke(c_, function_, inner);
      return y.leaves;
    });
  }

  bool checkLoss(const Value &y) {
    if (!y)
      return false;
    const Type loss = spread(y)[0].type;
    bool isLoss = loss.isScalar() && loss.isFloatTensor();
    if (isLoss && y.is(Kind::Tuple) == request_.hasAux)
      return true;
    const char *wanted = request_.hasAux ? "a tuple that starts with a real" : "a real";
    const char *advice = request_.hasAux          ? ""
                         : isLoss                 ? "; use 'has_aux=true'"
                         : y.type.isFloatTensor() ? "; use 'jacobian'"
                                                  : "";
    return bool(c_.fail(call_.range, llvm::Twine("'grad' needs a function that returns ") + wanted +
                                         ", but this one returns " + c_.text(y) + advice));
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
    return tupleOf({y, asDerivative(c_, x(), ir::ValueRange(results).drop_front(count))});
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
  Request request_;
  Value x_; ///< the argument that varies, or a tuple of several
};

enum class Form { Gradient, ValueAndGradient, Jacobian, Hessian };

Value derivativeOf(const Value &function, Form form, const Request &request,
                   const std::string &name) {
  if (form == Form::Hessian)
    return derivativeOf(derivativeOf(function, Form::Jacobian, request, name), Form::Jacobian,
                        request, name);
  return derived(function, name, [=](Context &c, Call call) {
    call.name = function.callable->name;
    Differentiation differentiation(c, function, call, request);
    if (!differentiation.isValid())
      return Value();
    return form == Form::Jacobian ? differentiation.jacobian()
                                  : differentiation.gradient(form == Form::ValueAndGradient);
  });
}

/// The arguments are the function, `wrt` and, for a gradient, `has_aux`.
std::optional<Request> requestOf(Context &c, const Call &call, const Matches &arguments) {
  const Callable &function = *arguments[0]->callable;
  bool isGradient = arguments.size() > 2;
  std::optional<ir::Shape> numbers;
  if (const Value *wrt = arguments[1]; wrt && wrt->is(Kind::Sequence) && isGradient)
    numbers = staticIntegers(c, *wrt, "'wrt'");
  else if (std::optional<int64_t> number = wrt ? staticInteger(c, *wrt, "'wrt'") : 0)
    numbers = ir::Shape{*number};
  std::optional<bool> hasAux =
      isGradient && arguments[2] ? staticBool(c, *arguments[2], "'has_aux'") : false;
  if (!numbers || !hasAux)
    return std::nullopt;
  Request request{{}, *hasAux};
  std::string fault = numbers->empty() ? "'wrt' names no parameter" : "";
  for (int64_t number : *numbers) {
    if (number < 0 ||
        (function.definition && number >= std::ssize(function.definition->parameters)))
      fault = quoted(function.name) + " has no parameter number " + std::to_string(number) +
              ", counting from 0";
    else if (llvm::count(*numbers, number) > 1)
      fault = "'wrt' names parameter " + std::to_string(number) + " twice";
    request.wrt.push_back(number);
  }
  if (fault.empty())
    return request;
  c.fail(call.range, fault, call.arguments);
  return std::nullopt;
}

Value derivativeBuiltin(Context &c, const Call &call, Form form) {
  bool isGradient = form == Form::Gradient || form == Form::ValueAndGradient;
  auto matched = isGradient ? matchArguments(c, call, {"f", "wrt", "has_aux"}, 1)
                            : matchArguments(c, call, {"f", "wrt"}, 1);
  if (!matched)
    return {};
  const Value &function = *(*matched)[0];
  if (function.is(Kind::Field) && call.arguments.size() == 1 && form != Form::ValueAndGradient) {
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
  std::optional<Request> request = requestOf(c, call, *matched);
  if (!request)
    return {};
  return derivativeOf(function, form, *request, call.name + "(" + function.callable->name + ")");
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
      Differentiation differentiation(c, function, bound);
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
  defineDerivativeRules(c);
}

} // namespace dslc::checker
