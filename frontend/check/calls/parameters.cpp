// Gives a function's parameters their values: by position, name or default, after inferring its
// sizes and element types, or else by lifting the call.
#include "frontend/check/syntax.h"

namespace dslc::checker {
namespace {

std::optional<size_t> genericNumber(const Definition &function, std::string_view name) {
  for (auto [number, generic] : llvm::enumerate(function.generics))
    if (generic.text == name)
      return number;
  return std::nullopt;
}

/// Finds what a function's `<…>` stand for, from the types of the arguments.
class Inference {
public:
  Inference(Context &c, const Definition &function, const Call &call)
      : c_(c), function_(function), call_(call), found_(function.generics.size()) {}

  bool declareAll(const Matches &arguments) {
    // A literal adapts to the other arguments, so it has the last word only if there are none.
    for (bool literals : {false, true})
      for (auto [parameter, argument] : llvm::zip(function_.parameters, arguments))
        if (argument && argument->literal.has_value() == literals) {
          parameter_ = &parameter;
          argument_ = argument;
          if (!match(*parameter.type, sizedType(c_, *argument)))
            return false;
        }
    for (auto [name, found] : llvm::zip(function_.generics, found_)) {
      if (!found.value) {
        c_.error(call_.range,
                 "the arguments of " + quoted(call_.name) + " do not settle " + quoted(name.text));
        return false;
      }
      c_.declare(name, Role::Constant, found.value);
    }
    return true;
  }

private:
  struct Found {
    Value value;
    const Value *argument = nullptr;
  };

  bool doesNotFit() {
    c_.error(argument_->range, "expected " + std::string(parameter_->type->range.text()) +
                                   " for the parameter " + quoted(parameter_->name.text) + " of " +
                                   quoted(call_.name) + ", found " + c_.text(*argument_));
    return false;
  }

  std::string describe(const Value &value) const {
    return value.is(Kind::TypeName)   ? c_.text(value.type.element())
           : value.leaf()->constant() ? constantText(*value.leaf()->constant())
                                      : "a size";
  }

  /// Extents that are known only at run time are compared when the arguments are coerced.
  bool canBeOne(const Value &a, const Value &b) const {
    if (a.is(Kind::TypeName) != b.is(Kind::TypeName))
      return false;
    if (!a.is(Kind::TypeName))
      return !a.leaf()->constant() || !b.leaf()->constant() || describe(a) == describe(b);
    Type first = a.type.element();
    if (canAgree(first.shape, b.type.element().shape))
      first.shape = b.type.element().shape;
    return first == b.type.element();
  }

  bool bind(size_t number, const Value &value) {
    Found &found = found_[number];
    if (!found.value) {
      found = {value, argument_};
      return true;
    }
    if (canBeOne(found.value, value)) {
      if (!value.is(Kind::TypeName) && value.leaf()->constant())
        found = {value, argument_};
      return true;
    }
    if (value.is(Kind::TypeName) && found.value.is(Kind::TypeName) &&
        value.type.element().isScalar() && found.value.type.element().isScalar()) {
      std::vector<Value> both{c_.undefined(found.value.type.element()),
                              argument_->literal ? *argument_ : c_.undefined(value.type.element())};
      if (auto common = commonType(c_, both)) {
        found.value = Value::naming(*common);
        return true;
      }
    }
    c_.fail(argument_->range,
            quoted(function_.generics[number].text) + " of " + quoted(call_.name) + " is " +
                describe(value) + " in this argument, " + c_.text(*argument_) + ", but " +
                describe(found.value) + " in " + c_.text(*found.argument),
            {*found.argument});
    return false;
  }

  /// `runTime` gives an extent that is not static, if it is known.
  bool matchSize(const ast::Expr &size, int64_t extent, ir::Value *runTime = nullptr) {
    auto number =
        size.kind == ast::ExprKind::Name ? genericNumber(function_, size.name.text) : std::nullopt;
    if (!number || extent != ir::dynamicExtent)
      return !number || bind(*number, c_.integer(extent));
    return runTime ? bind(*number, c_.asInt(simplest(c_, runTime))) : doesNotFit();
  }

  bool matchShape(const ast::Type &pattern, const Type &type) {
    if (pattern.shape.size() != type.shape.size())
      return doesNotFit();
    for (auto [axis, size] : llvm::enumerate(pattern.shape))
      if (!matchSize(*size, type.shape[axis], type.sizes[axis]))
        return false;
    return !pattern.element || match(*pattern.element, Type::tensor(type.scalar));
  }

  bool match(const ast::Type &pattern, const Type &type) {
    switch (pattern.kind) {
    case ast::TypeKind::Named: {
      auto number = pattern.module ? std::nullopt : genericNumber(function_, pattern.name.text);
      if (!number || type.is(Kind::Unknown))
        return true;
      return type.isData() ? bind(*number, Value::naming(type.withoutSizes())) : doesNotFit();
    }
    case ast::TypeKind::Tensor:
      return type.is(Kind::Tensor) ? matchShape(pattern, type) : doesNotFit();
    case ast::TypeKind::Image:
      return type.is(Kind::Image)
                 ? matchSize(*pattern.dimension, type.dimension) && matchShape(pattern, type)
                 : doesNotFit();
    case ast::TypeKind::Field:
      return type.is(Kind::Field) ? matchSize(*pattern.dimension, type.dimension) &&
                                        matchShape(pattern, type.element())
                                  : doesNotFit();
    case ast::TypeKind::Sequence:
      if (!type.is(Kind::Sequence) || (pattern.length && type.isDynamicSequence()))
        return doesNotFit();
      return (!pattern.length || matchSize(*pattern.length, type.length)) &&
             match(*pattern.element, type.element());
    default: return true;
    }
  }

  Context &c_;
  const Definition &function_;
  const Call &call_;
  std::vector<Found> found_;
  const ast::Parameter *parameter_ = nullptr;
  const Value *argument_ = nullptr;
};

/// The parameter's type, if it is a scalar type's name; Kind::Unknown for an inferred one.
std::optional<Type> scalarTypeOf(Context &c, const Definition &function, const ast::Type &syntax) {
  if (syntax.kind == ast::TypeKind::Tensor && syntax.shape.empty())
    return syntax.element ? scalarTypeOf(c, function, *syntax.element) : c.realType();
  if (syntax.kind != ast::TypeKind::Named || syntax.module)
    return std::nullopt;
  if (genericNumber(function, syntax.name.text))
    return Type{Kind::Unknown};
  const Symbol *symbol =
      c.find(syntax.name, [](const Symbol &each) { return each.value.is(Kind::TypeName); });
  if (symbol && symbol->value.type.element().isScalar())
    return symbol->value.type.element();
  return std::nullopt;
}

/// The arguments over which a call must be lifted, and their places in the call.
struct Lifted {
  std::vector<Value> values;
  std::vector<size_t> places;

  void add(Value value, size_t place) {
    values.push_back(std::move(value));
    places.push_back(place);
  }
  bool empty() const { return values.empty(); }
};

bool holdsScalars(const Value &value) {
  return value.type.isData() && !value.type.isScalar() && !value.is(Kind::Handle) &&
         !value.is(Kind::Tuple);
}

/// `[1, 2]` is a real tensor, unless the parameter wants other scalars.
Value adaptedTo(Context &c, const Value &argument, const Type &scalar) {
  if (!argument.is(Kind::Tensor) || !(argument.operands || argument.wider()) || !scalar.isScalar())
    return argument;
  return tryCoerce(c, argument, Type::tensor(scalar.scalar, argument.type.shape))
      .value_or(argument);
}

/// Any function lifts over fields, and one that takes only scalars over whatever holds them.
Lifted liftedArguments(Context &c, const Definition &function, const Matches &matched,
                       const Call &call) {
  Lifted fields, elements;
  bool takesScalars = true;
  for (auto [parameter, argument] : llvm::zip(function.parameters, matched)) {
    if (parameter.isConst)
      continue;
    std::optional<Type> scalar = scalarTypeOf(c, function, *parameter.type);
    takesScalars &= scalar.has_value();
    if (!argument)
      continue;
    size_t place = argument - call.arguments.data();
    bool takesField = parameter.type->isAuto() || parameter.type->kind == ast::TypeKind::Field;
    if (argument->is(Kind::Field) && !takesField)
      fields.add(*argument, place);
    else if (scalar && holdsScalars(*argument))
      elements.add(adaptedTo(c, *argument, *scalar), place);
  }
  return fields.empty() && takesScalars ? elements : fields;
}

Value liftCall(Context &c, const Value &callee, const Call &call, const Lifted &lifted) {
  for (const Value &argument : call.arguments)
    c.reads = std::min(c.reads, argument.level);
  Pointwise again = [callee, call, places = lifted.places](Context &c, Arguments values) {
    Call inner = call;
    for (auto [place, value] : llvm::zip(places, values))
      inner.arguments[place] = value;
    return invoke(c, callee, inner);
  };
  // The inner call takes this one's place in the notes of an error.
  Context::ActiveCall active = c.calls.back();
  c.calls.pop_back();
  Call outer = call.with(lifted.values);
  Value result = anyField(lifted.values) ? liftOverFields(c, outer, again) : lift(c, outer, again);
  c.calls.push_back(active);
  return result;
}

/// A closure reads variables as they were when it was formed, but a function that it is given must
/// read them as they are at the call.
Value readingNow(Context &c, Value function) {
  auto callable = std::make_shared<Callable>(*function.callable);
  if (!callable->snapshot)
    callable->snapshot = c.takeSnapshot();
  function.callable = callable;
  return function;
}

Value bindOne(Context &c, const Definition &function, size_t number, const Value *argument,
              const Call &call) {
  const ast::Parameter &parameter = function.parameters[number];
  std::optional<Type> type;
  if (!function.parameterTypes.empty() && !function.hasSizes) {
    type = function.parameterTypes[number];
  } else if (!parameter.type->isAuto()) {
    // A closure's sizes read variables as its body does.
    llvm::SaveAndRestore snapshot(c.snapshot, function.snapshot ? function.snapshot : c.snapshot);
    type = resolveType(c, *parameter.type);
  }
  std::string subject = "parameter " + quoted(parameter.name.text) + " of " + quoted(call.name);
  Value value =
      argument ? *argument : expression(c, *parameter.defaultValue, type ? &*type : nullptr);
  // The prelude's functions are built-ins to the program, so literals adapt within them too.
  bool keepsLiteral = (value.literal || value.wider()) && function.environment.scope == c.prelude;
  if (type)
    value = coerce(c, value, *type, "the " + subject);
  else if (!keepsLiteral)
    value = settled(value);
  if (!value.type.isData())
    return value.callable && function.snapshot ? readingNow(c, value) : value;
  if (parameter.isConst)
    return makeStatic(c, value, "the const " + subject);
  value.level = std::min(value.level, c.level);
  return value;
}

} // namespace

void declareParameter(Context &c, ast::Name name, Value value) {
  if (value.leaves.size() == 1 && !value.leaf()->name && !value.leaf()->constant())
    value.leaf()->name = ir::intern(name.text);
  c.declare(name, Role::Parameter, std::move(value));
}

bool needsLifting(Context &c, const Definition &function, const Call &call) {
  Matches positional(function.parameters.size());
  for (size_t i = 0; i < std::min(positional.size(), call.positionalCount()); ++i)
    positional[i] = &call.arguments[i];
  LocalScope scope(c, function.environment);
  return !liftedArguments(c, function, positional, call).empty();
}

Value bindParameters(Context &c, const Definition &function, const Call &call, BoundCall body,
                     const Value *again) {
  if (llvm::any_of(function.parameterTypes, [](const Type &type) { return type.is(Kind::Error); }))
    return {};
  auto matched = matchParameters(c, call, function.parameters);
  if (!matched)
    return {};

  LocalScope scope(c, function.environment);
  if (Lifted lifted = liftedArguments(c, function, *matched, call); again && !lifted.empty())
    return liftCall(c, *again, call, lifted);
  InnerLevel level(c);
  if (!function.generics.empty() && !Inference(c, function, call).declareAll(*matched))
    return {};
  std::vector<Value> arguments;
  for (auto [number, parameter] : llvm::enumerate(function.parameters)) {
    arguments.push_back(bindOne(c, function, number, (*matched)[number], call));
    if (parameter.isConst)
      c.declare(parameter.name, Role::Constant, arguments.back());
    else
      declareParameter(c, parameter.name, arguments.back());
  }
  return allValid(arguments) ? body(arguments) : Value();
}

} // namespace dslc::checker
