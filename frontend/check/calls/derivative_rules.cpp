// The ways to give a function or a value derivatives of its own. Each writes a `with_derivative`,
// or nothing at all outside every derivative.
#include "frontend/check/calls/varying.h"

namespace dslc::checker {

using ir::Opcode;

namespace {

Value withoutDerivative(Context &c, Value value) {
  for (ir::Value *&leaf : value.leaves)
    if (c.derivativeOrder() > 0 && ir::isFloat(leaf->type.scalar))
      leaf = c.b.create(Opcode::StopGradient, {leaf}, {leaf->type})[0];
  return settled(value);
}

Value callPart(Context &c, const Value &function, SourceRange range, Arguments arguments) {
  return invoke(c, function, {function.callable->name, range, arguments.vec()});
}

/// What a rule gave, with the types and sizes of `model`. Another size would be read out of bounds.
std::optional<ir::Values> leavesLike(Context &c, Value given, const Value &rule, const Value &model,
                                     const std::string &subject) {
  given.range = rule.range;
  if (!(given = coerce(c, given, model.type, subject)))
    return std::nullopt;
  for (auto [leaf, like] : llvm::zip(given.leaves, model.leaves)) {
    ir::Values found = c.b.extents(leaf), wanted = c.b.extents(like);
    Agreement agreement(c);
    for (auto [own, extent] : llvm::zip(found, wanted))
      agreement.require(extent, own);
    agreement.check([&](Message &message) {
      message << subject << " has shape " << found << ", not " << wanted;
    });
    if (leaf->type != like->type)
      leaf = c.b.cast(c.b.withExtents(leaf, wanted), like->type);
  }
  return given.leaves;
}

/// `value`, with the tangents that `rule` makes of the operands and then their tangents.
Value withRule(Context &c, Value value, ir::ValueRange operands, std::unique_ptr<ir::Block> rule) {
  auto same = c.b.makeBlock(ir::typesOf(operands), [&](ir::ValueRange) { return value.leaves; });
  value.leaves = createDerivative(c, Opcode::WithDerivative, operands, ir::typesOf(value.leaves),
                                  {}, ir::regionsOf(std::move(same), std::move(rule)));
  return value;
}

bool checkReals(Context &c, const Value &value, const Call &call, std::string_view wanted) {
  return value && ((isReal(value) && !value.type.holds(Kind::Image)) ||
                   c.fail(call.range, std::string(wanted) + ", not " + c.text(value)));
}

/// The checker can skip a rule of the standard library, which has no errors to show.
bool needsRule(const Context &c, const Value &rule) {
  return c.derivativeOrder() > 0 || !c.isStandard(rule.range);
}

/// One call of a function that `with_derivative` made.
class RuledCall {
public:
  RuledCall(Context &c, Value function, Value rule, Call call)
      : c_(c), function_(std::move(function)), rule_(std::move(rule)), call_(std::move(call)) {}

  Value run() {
    if (!findVarying())
      return {};
    Call fixed = call_;
    for (size_t number : numbers_)
      fixed.arguments[number] = withoutDerivative(c_, call_.arguments[number]);
    Value plain = callPart(c_, function_, call_.range, fixed.arguments);
    if (!checkReals(c_, plain, call_, "'with_derivative' needs a function that returns reals"))
      return {};

    // Each round gives the result one more order, from a result that has all the lower ones.
    Value result = plain = settled(plain);
    bool reuses = takesResult(plain);
    for (int round = 0; round < (reuses ? std::max(c_.derivativeOrder(), 1) : 1); ++round) {
      std::unique_ptr<ir::Block> rule =
          writeRule(plain, reuses ? spread(result) : std::vector<Value>());
      if (!rule)
        return {};
      if (c_.derivativeOrder() > 0)
        result = withRule(c_, plain, varying(x_), std::move(rule));
      else
        c_.b.discard(std::move(rule));
    }
    return result;
  }

private:
  bool findVarying() {
    const Definition *definition = function_.callable->definition.get();
    if (!call_.names.empty())
      return bool(c_.fail(call_.range, "the arguments of " + quoted(call_.name) +
                                           " cannot be named, since its rule takes them in order"));
    bool converts = !definition || llvm::none_of(call_.arguments, isReal);
    std::vector<Value> members;
    for (auto [number, argument] : llvm::enumerate(call_.arguments)) {
      if (definition && definition->parameters[number].isConst)
        continue;
      if (converts && argument.type.isData())
        argument = withFloatElements(c_, argument);
      if (isReal(argument)) {
        numbers_.push_back(number);
        members.push_back(argument);
      }
    }
    x_ = tupleOf(members);
    return !members.empty() ||
           c_.fail(call_.range, "'with_derivative' needs a function that takes reals");
  }

  bool takesResult(const Value &result) const {
    const Definition *definition = rule_.callable->definition.get();
    auto isRequired = [](const ast::Parameter &parameter) { return !parameter.defaultValue; };
    return definition && definition->parameters.take_while(isRequired).size() ==
                             call_.arguments.size() + numbers_.size() + spread(result).size();
  }

  std::unique_ptr<ir::Block> writeRule(const Value &model, Arguments results) {
    ir::Values leaves = varying(x_), twice = ir::join({leaves, leaves});
    std::optional<ir::Values> tangents;
    auto block = c_.b.makeBlock(ir::typesOf(twice), [&](ir::ValueRange inner) {
      knowSameExtents(c_, inner, twice);
      std::vector<Value> arguments = call_.arguments;
      for (auto [number, x] : llvm::zip(numbers_, spread(withVarying(x_, inner))))
        arguments[number] = x;
      llvm::append_range(arguments, spread(asDerivative(c_, x_, inner.drop_front(leaves.size()))));
      llvm::append_range(arguments, results);
      tangents = leavesLike(c_, callPart(c_, rule_, call_.range, arguments), rule_, model,
                            "the result of the derivative");
      return tangents.value_or(ir::Values());
    });
    if (tangents)
      return block;
    c_.b.discard(std::move(block));
    return nullptr;
  }

  Context &c_;
  Value function_, rule_;
  Call call_;
  std::vector<size_t> numbers_; ///< of the arguments that vary
  Value x_;                     ///< a tuple of those
};

Value withDerivative(Context &c, const Call &outer) {
  Value function = outer.arguments[0], rule = outer.arguments[1];
  if (!function.is(Kind::Function) || !rule.is(Kind::Function))
    return cannotApply(c, outer, "it takes two functions");
  return derived(function, function.callable->name, [function, rule](Context &c, const Call &call) {
    return needsRule(c, rule) ? RuledCall(c, function, rule, call).run()
                              : invoke(c, function, call);
  });
}

Value callLinear(Context &c, const Value &function, const Value &transpose, const Call &call) {
  Value x = call.arguments.size() == 1 && call.arguments[0].is(Kind::Tensor)
                ? settled(withFloatElements(c, call.arguments[0]))
                : Value();
  if (!x.type.isFloatTensor())
    return c.fail(call.range, "a function made by 'with_transpose' takes one real or tensor");
  Value y;
  auto forward = c.b.makeBlock(ir::typesOf(x.leaves), [&](ir::ValueRange inner) {
    knowSameExtents(c, inner, x.leaves);
    y = callPart(c, function, call.range, withVarying(x, inner));
    if (y && !y.type.isFloatTensor())
      y = c.fail(call.range, "'with_transpose' needs a function that returns a real or a tensor "
                             "of reals, not " +
                                 c.text(y));
    return y.leaves;
  });
  ir::Values extents = y ? c.b.extentsOutside(y.leaf(), *forward) : ir::Values();
  std::optional<ir::Values> back;
  auto backward = c.b.makeBlock(ir::typesOf(y.leaves), [&](ir::ValueRange inner) {
    if (y) {
      c.b.knowExtents(inner[0], extents);
      back = leavesLike(c, callPart(c, transpose, call.range, Value::of(inner[0])), transpose, x,
                        "the result of the transpose");
    }
    return back.value_or(ir::Values());
  });
  if (back && c.derivativeOrder() > 0)
    return Value::of(createDerivative(c, Opcode::WithDerivative, x.leaves, ir::typesOf(y.leaves),
                                      {},
                                      ir::regionsOf(std::move(forward), std::move(backward)))[0]);
  c.b.discard(std::move(forward));
  c.b.discard(std::move(backward));
  return back ? callPart(c, function, call.range, x) : Value();
}

Value withTranspose(Context &c, const Call &outer) {
  Value function = outer.arguments[0], transpose = outer.arguments[1];
  if (!function.is(Kind::Function) || !transpose.is(Kind::Function))
    return cannotApply(c, outer, "it takes two functions");
  return derived(function, function.callable->name,
                 [function, transpose](Context &c, const Call &call) {
                   return needsRule(c, transpose) ? callLinear(c, function, transpose, call)
                                                  : invoke(c, function, call);
                 });
}

/// At a solution, a step does not depend on where it starts, to the first order. So each step from
/// a constant makes one more order of derivatives right, even if it keeps the solution's Jacobian.
Value withNewtonStep(Context &c, const Call &call) {
  const Value &step = call.arguments[1];
  if (!step.is(Kind::Function) || !call.arguments[0].type.isData())
    return cannotApply(c, call, "it takes a solution and a function");
  Value solution = withoutDerivative(c, withFloatElements(c, call.arguments[0])), x = solution;
  if (!checkReals(c, solution, call, "'with_newton_step' needs a solution of reals"))
    return {};
  std::optional<ir::Values> next = solution.leaves;
  auto takeStep = [&] {
    next = leavesLike(c, callPart(c, step, call.range, x), step, x, "the result of the step");
  };
  if (c.derivativeOrder() == 0 && needsRule(c, step))
    c.b.scratch(takeStep);
  for (int round = 0; round < c.derivativeOrder() && (takeStep(), next); ++round) {
    auto handOn = c.b.makeBlock(ir::typesOf(ir::join({*next, *next})), [&](ir::ValueRange inner) {
      return ir::Values(inner.drop_front(next->size()));
    });
    x = withRule(c, solution, *next, std::move(handOn));
  }
  return next ? x : Value();
}

} // namespace

void defineDerivativeRules(Context &c) {
  defineBuiltin(c, "stop_gradient", {"x"}, [](Context &c, const Call &call) {
    return call.arguments[0].type.isData() ? withoutDerivative(c, call.arguments[0])
                                           : cannotApply(c, call);
  });
  defineBuiltin(c, "_derivative_order",
                [](Context &c, const Call &) { return c.integer(c.derivativeOrder()); });
  defineBuiltin(c, "with_derivative", {"f", "df"}, withDerivative, Fields::Pass);
  defineBuiltin(c, "with_transpose", {"f", "transposed"}, withTranspose, Fields::Pass);
  defineBuiltin(c, "with_newton_step", {"x", "step"}, withNewtonStep, Fields::Pass);
}

} // namespace dslc::checker
