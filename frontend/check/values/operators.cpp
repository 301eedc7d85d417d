// Operators on scalars, which `lift` carries over to everything else.
#include "frontend/check/images/grid_points.h"
#include "frontend/check/operations.h"
#include "frontend/check/tensors/norms.h"
#include "frontend/check/values/wider.h"

namespace dslc::checker {

using ast::Operator;
using ir::Opcode;

namespace {

/// Applies a function of scalars that gives null for types which it does not take.
Value liftScalars(Context &c, Call call,
                  std::function<ir::Value *(Context &, Arguments)> function) {
  return lift(c, call, [call, function](Context &c, Arguments scalars) {
    ir::Value *result = function(c, scalars);
    return result ? Value::of(result) : cannotApply(c, call);
  });
}

Value divide(Context &c, Call call, Opcode opcode) {
  adaptLiterals(c, call.arguments);
  return lift(c, call, [call, opcode](Context &c, Arguments scalars) {
    auto operands = commonScalars(c, scalars, Domain::Numbers);
    if (!operands)
      return cannotApply(c, call);
    auto [dividend, divisor] = std::pair((*operands)[0], (*operands)[1]);
    Scalar scalar = divisor->type.scalar;
    if (ir::isInteger(scalar))
      c.b.check(c.b.ne(divisor, c.b.integer(scalar, 0)),
                std::string("integer division by zero: {} ") + call.name + " 0", {dividend});
    else if (opcode == Opcode::Rem)
      return cannotApply(c, call, "it takes integers, and fmod takes reals");
    return Value::of(c.b.apply(opcode, *operands));
  });
}

/// Run-time extents are compared when the program runs.
ir::Value *areOneType(Context &c, Type a, Type b) {
  ir::Value *areEqual = c.b.boolean(true);
  Type &first = a.innermost(), &second = b.innermost();
  auto extent = [&](const Type &type, int axis) {
    return type.shape[axis] == ir::dynamicExtent ? type.sizes[axis] : c.b.i32(type.shape[axis]);
  };
  for (int axis = 0; axis < std::min(first.rank(), second.rank()); ++axis)
    if (ir::Value *x = extent(first, axis), *y = extent(second, axis); x && y) {
      areEqual = areSameSize(x, y) ? areEqual : c.b.both(areEqual, c.b.eq(x, y));
      first.shape[axis] = second.shape[axis];
    }
  return a == b ? areEqual : c.b.boolean(false);
}

Value compare(Context &c, Call call, Operator op) {
  adaptLiterals(c, call.arguments);
  return liftScalars(c, call, [op](Context &c, Arguments scalars) -> ir::Value * {
    bool isEquality = op == Operator::Equal || op == Operator::NotEqual;
    if (isEquality && scalars[0].is(Kind::TypeName) && scalars[1].is(Kind::TypeName)) {
      ir::Value *areEqual = areOneType(c, scalars[0].type.element(), scalars[1].type.element());
      return op == Operator::Equal ? areEqual : c.b.invert(areEqual);
    }
    auto operands = commonScalars(c, scalars, isEquality ? Domain::Anything : Domain::Numbers);
    if (!operands)
      return nullptr;
    auto [a, b] = std::pair((*operands)[0], (*operands)[1]);
    switch (op) {
    case Operator::Equal: return c.b.eq(a, b);
    case Operator::NotEqual: return c.b.ne(a, b);
    case Operator::Less: return ordered(c, Opcode::Lt, a, b);
    case Operator::LessEqual: return ordered(c, Opcode::Le, a, b);
    case Operator::Greater: return ordered(c, Opcode::Lt, b, a);
    default: return ordered(c, Opcode::Le, b, a);
    }
  });
}

/// Lifting would round a tensor of literals to `real` before it met a float64.
void adaptLiteralsToFloats(Context &c, llvm::MutableArrayRef<Value> values) {
  auto holdsFloat64 = [](const Value &value) {
    return elementTypeOf(value.type).isScalar(Scalar::F64);
  };
  if (llvm::any_of(values, holdsFloat64))
    for (Value &value : values)
      if (value.type.isFloatTensor() && (value.operands || value.wider()))
        value = tryCoerce(c, value, Type::tensor(Scalar::F64, value.type.shape)).value_or(value);
}

Value power(Context &c, Call call) {
  adaptLiteralsToFloats(c, call.arguments);
  return liftScalars(c, call, [](Context &c, Arguments scalars) -> ir::Value * {
    if (scalars[1].type.isInteger()) {
      auto base = commonScalars(c, scalars.take_front(), Domain::Floats);
      return base ? applyWithCorners(c, Opcode::PowInt, {base->front(), scalars[1].leaf()})
                  : nullptr;
    }
    auto operands = commonScalars(c, scalars, Domain::Floats);
    return operands ? applyWithCorners(c, Opcode::Pow, *operands) : nullptr;
  });
}

/// In arithmetic a bool is 0 or 1, with the type of the number beside it or else as an int.
Call withBoolsCounted(Context &c, Call call) {
  call = withoutHalves(c, std::move(call));
  if (c.frame->program->dialect != ast::Dialect::Full)
    return call;
  Scalar scalar = c.aliases.integer;
  for (const Value &operand : call.arguments)
    if (Type element = elementTypeOf(operand.type); element.isNumericTensor())
      scalar = element.scalar;
    else if (!element.isScalar(Scalar::Bool) && !element.is(Kind::Struct))
      return call;
  for (Value &operand : call.arguments)
    if (elementTypeOf(operand.type).isScalar(Scalar::Bool))
      if (Value number = convert(c, call.with({operand}), scalar)) {
        number.range = operand.range;
        operand = number;
      }
  return call;
}

} // namespace

Value applyOperator(Context &c, Operator op, const Call &call) {
  auto numbers = [&] { return withBoolsCounted(c, call); };
  switch (op) {
  case Operator::Add: return elementwise(c, numbers(), Opcode::Add, Domain::Numbers);
  case Operator::Subtract: return elementwise(c, numbers(), Opcode::Sub, Domain::Numbers);
  case Operator::Multiply: return elementwise(c, numbers(), Opcode::Mul, Domain::Numbers);
  case Operator::Divide: return divide(c, numbers(), Opcode::Div);
  case Operator::Remainder: return divide(c, numbers(), Opcode::Rem);
  case Operator::Power: return power(c, numbers());
  case Operator::Concatenate: return concatenate(c, call);
  case Operator::Convolve: return convolve(c, call);
  case Operator::Dot:
  case Operator::Cross:
  case Operator::Outer:
  case Operator::DoubleDot: return product(c, op, call);
  default: return compare(c, call, op);
  }
}

std::optional<ir::Values> commonScalars(Context &c, Arguments scalars, Domain domain) {
  if (!llvm::all_of(scalars, [](const Value &value) { return value.type.isScalar(); }))
    return std::nullopt;
  llvm::SmallVector<Value, 3> values(scalars);
  for (Value &value : values)
    if (ir::isHalf(value.type.scalar))
      value = withElements(c, value, Scalar::F32);
  std::optional<Type> type = commonType(c, values);
  bool allNumbers = llvm::all_of(values, [](auto &value) { return value.type.isNumericTensor(); });
  if (domain == Domain::Floats && allNumbers && (!type || type->isInteger()))
    type = c.realType();
  if (!type || (domain == Domain::Integers && !type->isInteger()))
    return std::nullopt;
  if (domain == Domain::Bits ? !type->isInteger() && !type->isScalar(Scalar::Bool)
                             : domain != Domain::Anything && !allNumbers)
    return std::nullopt;
  ir::Values leaves;
  for (const Value &value : values) {
    // Two literals give each other no room: 1 + 5000000000 is still too large for an int.
    bool staysOversized = value.literal && type->isInteger();
    leaves.push_back(tryCoerce(c, staysOversized ? settled(value) : value, *type)->leaf());
  }
  return leaves;
}

Value cannotApply(Context &c, const Call &call, const llvm::Twine &reason) {
  std::vector<std::string> types;
  for (const Value &argument : call.arguments)
    types.push_back(c.text(argument));
  std::string because = reason.str();
  return c.fail(call.range,
                "cannot apply " + quoted(call.name) + " to " + listed(types, "and") +
                    (because.empty() ? "" : ": " + because),
                call.arguments);
}

Value elementwise(Context &c, const Call &call, Opcode opcode, Domain domain) {
  Call adapted = call;
  if (domain != Domain::Floats)
    adaptLiterals(c, adapted.arguments);
  else
    adaptLiteralsToFloats(c, adapted.arguments);
  return liftScalars(c, adapted, [opcode, domain](Context &c, Arguments scalars) {
    auto operands = commonScalars(c, scalars, domain);
    return operands ? applyWithCorners(c, opcode, *operands) : nullptr;
  });
}

Value convert(Context &c, const Call &call, Scalar to) {
  const Value &argument = call.arguments[0];
  if (argument.isTotal())
    return convert(c, call.with({settled(wholeTotal(argument))}), to);
  if (argument.is(Kind::Tensor))
    if (auto exact = tryCoerce(c, argument, Type::tensor(to, argument.type.shape)))
      return *exact;
  if (argument.literal)
    std::erase(c.oversizedLiterals, argument.literal->source);
  return liftScalars(c, call, [to](Context &c, Arguments scalars) -> ir::Value * {
    const Type &from = scalars[0].type;
    if (!from.isScalar() || (from.scalar == Scalar::Str) != (to == Scalar::Str))
      return nullptr;
    return c.b.convert(scalars[0].leaf(), to);
  });
}

Value unary(Context &c, Operator op, const Value &operand, SourceRange range) {
  Call call{std::string(ast::spelling(op)), range, {operand}};
  switch (op) {
  case Operator::Negate:
    if (operand.literal)
      return literalValue(c, {operand.literal->source, !operand.literal->negated});
    return applyToTotals(c, call, [&](const Call &negation) {
      return elementwise(c, withBoolsCounted(c, negation), Opcode::Neg, Domain::Numbers);
    });
  case Operator::Not:
    return liftScalars(c, call, [](Context &c, Arguments scalars) {
      return scalars[0].type.isScalar(Scalar::Bool) ? c.b.invert(scalars[0].leaf()) : nullptr;
    });
  case Operator::Norm:
    call.name = "|…|";
    return applyToLiterals(c, call, [&](const Call &bars) { return norm(c, bars); });
  default: return differentiateField(c, op, operand, range);
  }
}

Value binary(Context &c, Operator op, const Value &left, const Value &right, SourceRange range) {
  Call call{std::string(ast::spelling(op)), range, {left, right}};
  Value result =
      applyToTotals(c, call, [&](const Call &each) { return applyOperator(c, op, each); });
  result = movedGridPoint(c, op, call.arguments, result);
  bool overlooksRight = op == Operator::Dot || op == Operator::Outer || op == Operator::Divide;
  if (overlooksRight && result.is(Kind::Field) && left.is(Kind::Field))
    result.claimedContinuity = std::max(left.type.continuity, left.claimedContinuity);
  return result;
}

} // namespace dslc::checker
