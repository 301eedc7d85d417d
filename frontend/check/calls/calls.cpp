// Calls: of functions, built-ins, fields and the names of types.
#include "frontend/check/syntax.h"
#include "frontend/check/values/wider.h"

namespace dslc::checker {
namespace {

constexpr size_t maxCallDepth = 5000;

bool canBeCalled(const Symbol &symbol) { return !symbol.value.type.isData(); }

bool isReductionForm(const ast::Expr &expr) {
  return expr.arguments.size() == 1 && !expr.arguments[0].name &&
         expr.arguments[0].value->kind == ast::ExprKind::SequenceComprehension;
}

Value calleeOf(Context &c, const ast::Expr &expr) {
  const ast::Expr &callee = *expr.operands[0];
  if (callee.kind != ast::ExprKind::Name)
    return expression(c, callee);
  // A variable named `sum` does not hide the reduction `sum{…}`.
  Symbol *symbol = isReductionForm(expr) ? c.find(callee.name, canBeCalled) : nullptr;
  symbol = symbol ? symbol : c.find(callee.name);
  if (!symbol)
    return undeclared(c, callee.name, true);
  if (!canBeCalled(*symbol)) {
    symbol->isUsed = true;
    Diagnostic &error = c.error(callee.range, "cannot call " + quoted(callee.name.text) +
                                                  ", which is " + c.text(symbol->value));
    if (c.find(callee.name, canBeCalled))
      error.note(symbol->name.range, "this declaration hides the function of that name");
    else if (symbol->value.is(Kind::Image))
      error.note("a kernel makes a field of an image, as in " +
                 quoted("bspln3 ⊛ " + std::string(callee.name.text)));
    return {};
  }
  Value value = readSymbol(c, *symbol, callee.range);
  value.range = callee.range;
  return value;
}

Value constructStruct(Context &c, const Type &type, const Call &call) {
  std::vector<std::string_view> names(type.structure->names.begin(), type.structure->names.end());
  auto matched = matchArguments(c, call, names, names.size());
  if (!matched)
    return {};
  Value result{type};
  bool isValid = true;
  for (auto [argument, member, name] : llvm::zip(*matched, type.members(), names)) {
    Value value =
        coerce(c, *argument, member, "the member " + quoted(name) + " of " + c.text(type));
    result.leaves.append(value.leaves);
    isValid &= bool(value);
  }
  return isValid ? result : Value();
}

Value invokeType(Context &c, const Type &type, const Call &call) {
  if (type.is(Kind::Struct))
    return constructStruct(c, type, call);
  if (!type.isScalar())
    return c.fail(call.range, c.text(type) + " has no constructor; a tensor is written [a, b, …]");
  return matchArguments(c, call, {"x"}, 1) ? convert(c, call, type.scalar) : Value();
}

/// The standard library's generic functions take the values of fields, as its built-ins do.
bool takesValuesOfFields(const Context &c, const Callable &callable) {
  return callable.definition ? c.isStandard(callable.definition->range) : callable.liftsOverFields;
}

Value invokeFunction(Context &c, const Value &callee, const Call &call) {
  const Callable &callable = *callee.callable;
  if (anyField(call.arguments) && takesValuesOfFields(c, callable))
    return liftOverFields(c, call, [callee, call](Context &c, Arguments values) {
      return invoke(c, callee, {call.name, call.range, values.vec(), call.names});
    });
  if (c.calls.size() >= maxCallDepth) {
    c.giveUp(call.range, "calls are nested more than " + std::to_string(maxCallDepth) +
                             " deep here; there is no recursion");
    return {};
  }
  llvm::SaveAndRestore location(c.b.location);
  if (!callable.isBuiltin && !c.isStandard(call.range) && !takesValuesOfFields(c, callable))
    c.b.location.caller = ir::intern(c.b.location);
  llvm::SaveAndRestore snapshot(c.snapshot, callable.snapshot ? callable.snapshot : c.snapshot);
  c.calls.push_back({&call, callable.isBuiltin});
  auto body = [&](Arguments arguments) {
    return callable.run ? callable.run(c, call.with(arguments))
                        : expandBody(c, *callable.definition, arguments);
  };
  Value result = callable.definition ? bindParameters(c, *callable.definition, call, body, &callee)
                                     : callable.run(c, call);
  c.calls.pop_back();
  return result;
}

/// A function that the language provides makes exact results of literals, as an operator does.
Value invokeExactly(Context &c, const Value &callee, const Call &call) {
  const Callable &callable = *callee.callable;
  auto run = [&](const Call &each) { return invokeFunction(c, callee, each); };
  bool isStandard = callable.definition && c.isStandard(callable.definition->range);
  // The standard library's own calls are part of the one that the program wrote.
  if (!callable.isBuiltin && (!isStandard || c.isStandard(call.range)))
    return run(call);
  return applyToLiterals(c, call, run, /*takesIntegers=*/callable.isBuiltin);
}

void reportCount(Context &c, const Call &call, size_t least, size_t most) {
  std::string expected = counted(most, "argument");
  if (least != most)
    expected = std::to_string(least) + " to " + expected;
  c.fail(call.range,
         quoted(call.name) + " takes " + expected + ", not " +
             std::to_string(call.arguments.size()),
         Arguments(call.arguments).drop_front(std::min(most, call.arguments.size())));
}

std::nullopt_t lacksArgument(Context &c, const Call &call, std::string_view name) {
  c.error(call.range, "the call of " + quoted(call.name) + " lacks the argument " + quoted(name));
  return std::nullopt;
}

} // namespace

Value functionValue(Callable callable) {
  Value value{{Kind::Function}};
  value.callable = std::make_shared<Callable>(std::move(callable));
  return value;
}

std::optional<Matches> matchArguments(Context &c, const Call &call,
                                      llvm::ArrayRef<std::string_view> names, size_t required) {
  size_t positional = call.positionalCount();
  if (positional > names.size() || (call.names.empty() && positional < required)) {
    reportCount(c, call, required, names.size());
    return std::nullopt;
  }
  Matches matched(names.size());
  for (size_t i = 0; i < positional; ++i)
    matched[i] = &call.arguments[i];
  for (auto [number, name] : llvm::enumerate(call.names)) {
    auto place = static_cast<size_t>(llvm::find(names, name.text) - names.begin());
    if (place == names.size()) {
      c.error(name.range, quoted(call.name) + " has no parameter " + quoted(name.text))
          .suggest(name.text, std::vector<std::string>(names.begin(), names.end()));
      return std::nullopt;
    }
    if (matched[place]) {
      c.fail(name.range, "the argument " + quoted(name.text) + " is given twice",
             {*matched[place]});
      return std::nullopt;
    }
    matched[place] = &call.arguments[positional + number];
  }
  for (size_t i = 0; i < required; ++i)
    if (!matched[i])
      return lacksArgument(c, call, names[i]);
  return matched;
}

std::optional<Matches> matchParameters(Context &c, const Call &call,
                                       llvm::ArrayRef<ast::Parameter> parameters) {
  std::vector<std::string_view> names;
  for (const ast::Parameter &parameter : parameters)
    names.push_back(parameter.name.text);
  auto hasDefault = [](const ast::Parameter &parameter) {
    return parameter.defaultValue != nullptr;
  };
  auto matched = matchArguments(c, call, names, parameters.take_until(hasDefault).size());
  for (size_t i = 0; matched && i < parameters.size(); ++i)
    if (!(*matched)[i] && !hasDefault(parameters[i]))
      return lacksArgument(c, call, names[i]);
  return matched;
}

Value invoke(Context &c, const Value &callee, const Call &call) {
  Context::Nesting nesting(c, call.range);
  if (!nesting || !callee || !allValid(call.arguments))
    return {};
  // An expanded body reads its parameters itself, and so only as far as it needs them.
  if (!callee.callable || callee.callable->run || anyField(call.arguments))
    for (const Value &argument : call.arguments)
      c.reads = std::min(c.reads, argument.level);
  for (const Value &argument : call.arguments)
    if (argument.is(Kind::Void))
      return c.fail(argument.range, "this call gives no value");
  switch (callee.type.kind) {
  case Kind::Function: return invokeExactly(c, callee, call);
  case Kind::Field: return probe(c, callee, call);
  case Kind::TypeName: return invokeType(c, callee.type.element(), call);
  default: return c.fail(callee.range ? callee.range : call.range, "cannot call " + c.text(callee));
  }
}

Value invokePrelude(Context &c, std::string_view name, const Call &call) {
  return invoke(c, c.prelude->symbols.lookup(name)->value, call);
}

Call evaluateArguments(Context &c, const ast::Expr &expr, llvm::ArrayRef<Type> types,
                       llvm::ArrayRef<std::string> names) {
  Call call{"", expr.focus};
  if (!expr.operands.empty()) {
    const ast::Expr &callee = *expr.operands[0];
    bool isNamed = callee.kind == ast::ExprKind::Name || callee.kind == ast::ExprKind::Member;
    call.name = isNamed ? callee.range.text() : "";
    call.range = isNamed ? callee.range : expr.focus;
  }
  for (auto [number, argument] : llvm::enumerate(expr.arguments)) {
    size_t place = argument.name ? llvm::find(names, argument.name.text) - names.begin() : number;
    bool hasHint = place < types.size() && (!argument.name || place < names.size());
    call.arguments.push_back(expression(c, *argument.value, hasHint ? &types[place] : nullptr));
    if (argument.name)
      call.names.push_back(argument.name);
  }
  return call;
}

Value callExpression(Context &c, const ast::Expr &expr, const Type *expected) {
  if (isLoad(c, expr))
    return load(c, expr, expected);
  Value callee = calleeOf(c, expr);
  const Callable *callable = callee.callable.get();
  std::string builtin = callable && callable->isBuiltin ? callable->name : "";
  if (isReduction(builtin) && isReductionForm(expr))
    return reduction(c, {builtin, callee.range}, *expr.arguments[0].value);

  std::vector<Type> types;
  std::vector<std::string> names;
  if (callable && callable->definition) {
    types = callable->definition->parameterTypes;
    for (const ast::Parameter &parameter : callable->definition->parameters)
      names.emplace_back(parameter.name.text);
  } else if (callee.is(Kind::TypeName) && callee.type.element().is(Kind::Struct)) {
    types = callee.type.element().structure->members;
    names = callee.type.element().structure->names;
  } else if (expected && expected->is(Kind::Image) &&
             llvm::is_contained({"clamp", "wrap", "mirror", "border"}, builtin)) {
    types = {*expected};
  }
  int calleeReads = c.reads;
  Call call = evaluateArguments(c, expr, types, names);
  if (call.name.empty())
    call.name = callable ? callable->name : "the field";
  c.reads = calleeReads;
  return invoke(c, callee, call);
}

} // namespace dslc::checker
