// Literals, and the conversions that a program need not write.
#include "frontend/check/operations.h"
#include "frontend/check/values/wider.h"

#include <cmath>

namespace dslc::checker {
namespace {

bool isInteger(Literal literal) { return literal.source->kind == ast::ExprKind::Integer; }

bool fits(Literal literal, Scalar scalar) {
  if (ir::isFloat(scalar))
    return true;
  if (!isInteger(literal) || !ir::isInteger(scalar))
    return false;
  uint64_t magnitude = literal.source->integer;
  uint64_t greatest = UINT64_MAX >> (64 - 8 * ir::byteSize(scalar) + ir::isSigned(scalar));
  if (!literal.negated || magnitude == 0)
    return magnitude <= greatest;
  return ir::isSigned(scalar) && magnitude - 1 <= greatest;
}

ir::Value *emit(Context &c, Literal literal, Scalar scalar) {
  if (!isInteger(literal))
    return c.b.real(scalar, literal.negated ? -literal.source->real : literal.source->real);
  uint64_t magnitude = literal.source->integer;
  if (!ir::isFloat(scalar))
    return c.b.integer(scalar, static_cast<int64_t>(literal.negated ? 0 - magnitude : magnitude));
  auto value = static_cast<double>(magnitude);
  return c.b.real(scalar, literal.negated ? 0 - value : value);
}

bool isLiteral(const Value &value) {
  return value.literal ||
         (value.is(Kind::Tensor) && value.operands && llvm::all_of(*value.operands, isLiteral));
}

/// The one scalar type of a tensor, of an image or of the tensors in a sequence.
std::optional<Scalar> elementScalar(const Type &type) {
  if (type.is(Kind::Sequence))
    return elementScalar(type.element());
  if (type.is(Kind::Tensor) || type.is(Kind::Image))
    return type.scalar;
  return std::nullopt;
}

std::optional<Type> join(const Context &c, const Type &a, const Type &b) {
  if (a == b || b.is(Kind::Unknown))
    return a;
  if (a.is(Kind::Unknown))
    return b;
  if (a.kind != b.kind || !canAgree(a.shape, b.shape) || a.dimension != b.dimension ||
      a.structure != b.structure || a.parts.size() != b.parts.size() || !a.isData())
    return std::nullopt;
  Type joined = a;
  auto scalar = commonScalar(c, a.scalar, b.scalar);
  if (!scalar)
    return std::nullopt;
  joined.scalar = *scalar;
  for (auto [extent, other] : llvm::zip(joined.shape, b.shape))
    if (extent != other)
      extent = ir::dynamicExtent;
  if (a.length != b.length)
    joined.length = ir::dynamicExtent;
  for (auto [part, other] : llvm::zip(joined.parts, b.parts)) {
    auto both = join(c, part, other);
    if (!both)
      return std::nullopt;
    part = *both;
  }
  return joined;
}

std::optional<Value> coerceOperands(Context &c, const Value &value, const Type &element) {
  std::vector<Value> parts;
  for (const Value &operand : *value.operands) {
    auto part = tryCoerce(c, operand, element);
    if (!part)
      return std::nullopt;
    parts.push_back(*part);
  }
  return stack(c, value.type.kind, element, parts);
}

std::optional<Value> coerceTensor(Context &c, const Value &value, const Type &type) {
  if (!canAgree(value.type.shape, type.shape))
    return std::nullopt;
  if (ir::isHalf(type.scalar) && value.type.scalar != type.scalar) {
    // Results come as float32, so storing one rounds it.
    auto single = coerceTensor(c, value, Type::tensor(Scalar::F32, type.shape));
    return single ? std::optional(withElements(c, *single, type.scalar)) : std::nullopt;
  }
  if (value.literal && fits(*value.literal, type.scalar)) {
    std::erase(c.oversizedLiterals, value.literal->source);
    return Value::of(emit(c, *value.literal, type.scalar));
  }
  if (ir::Value *exact = fromWider(c, value, type.scalar))
    return Value::of(exact);
  if (value.operands && value.type.scalar != type.scalar)
    return coerceOperands(c, value,
                          Type::tensor(type.scalar, llvm::ArrayRef(value.type.shape).drop_front()));
  if (!coercesTo(value.type.scalar, type.scalar))
    return std::nullopt;
  return withElements(c, value, type.scalar);
}

/// Whether the types differ at most in which extents of their tensors are static.
bool differInSizesAlone(Type a, const Type &b) {
  if (!canAgree(a.innermost().shape, b.innermost().shape))
    return false;
  a.innermost().shape = b.innermost().shape;
  return a == b;
}

std::optional<Value> coerceSequence(Context &c, const Value &value, const Type &type) {
  if (!type.isDynamicSequence() && value.type.length != type.length)
    return std::nullopt;
  std::optional<Value> result = value;
  if (value.type.element().is(Kind::Unknown))
    result = stack(c, Kind::Sequence, type.element(), {});
  else if (value.operands)
    result = coerceOperands(c, value, type.element());
  else if (!differInSizesAlone(value.type.element(), type.element()))
    return std::nullopt;
  if (result)
    result->type = type.withoutSizes();
  return result;
}

std::optional<Value> coerceTuple(Context &c, const Value &value, const Type &type) {
  if (value.type.parts.size() != type.parts.size())
    return std::nullopt;
  Value result{type.withoutSizes()};
  for (auto [number, member] : llvm::enumerate(type.parts)) {
    auto part =
        tryCoerce(c, value.operands ? (*value.operands)[number] : value.member(number), member);
    if (!part)
      return std::nullopt;
    result.leaves.append(part->leaves);
  }
  return result;
}

std::optional<Value> coerceField(Context &c, const Value &value, const Type &type) {
  const Type &from = value.type.element(), &to = type.element();
  if (value.type.dimension != type.dimension || !from.is(Kind::Tensor) ||
      !canAgree(from.shape, to.shape) || !coercesTo(from.scalar, to.scalar) ||
      !hasContinuity(c, value, type.continuity))
    return std::nullopt;
  Value result = value;
  if (from != to || to.hasSizes())
    result = liftOverFields(c, {"", value.range, {value}}, [to](Context &c, Arguments values) {
      return withShapeOf(c, withElements(c, values[0], to.scalar), to, "the value of this field");
    });
  result.type.continuity = type.continuity;
  result.claimedContinuity = 0;
  return result;
}

std::optional<Value> coerceByKind(Context &c, const Value &value, const Type &type) {
  switch (type.kind) {
  case Kind::Tensor: return coerceTensor(c, value, type);
  case Kind::Sequence: return coerceSequence(c, value, type);
  case Kind::Tuple: return coerceTuple(c, value, type);
  case Kind::Field: return coerceField(c, value, type);
  case Kind::Image:
    if (value.type.dimension != type.dimension || !canAgree(value.type.shape, type.shape) ||
        !coercesTo(value.type.scalar, type.scalar))
      return std::nullopt;
    return withElements(c, value, type.scalar);
  default: return value.type == type ? std::optional(value) : std::nullopt;
  }
}

std::string literalText(Literal literal) {
  return (literal.negated ? "-" : "") + std::to_string(literal.source->integer);
}

} // namespace

Value literalValue(Context &c, Literal literal) {
  Scalar scalar = isInteger(literal) ? c.aliases.integer : c.aliases.real;
  std::erase(c.oversizedLiterals, literal.source);
  if (!fits(literal, scalar)) {
    c.oversizedLiterals.push_back(literal.source);
    scalar = fits(literal, Scalar::I64) ? Scalar::I64 : Scalar::U64;
  }
  Value value = Value::of(emit(c, literal, scalar));
  value.literal = literal;
  return value;
}

void reportOversizedLiterals(Context &c, size_t first) {
  if (first >= c.oversizedLiterals.size())
    return;
  for (const ast::Expr *literal : llvm::drop_begin(c.oversizedLiterals, first)) {
    Diagnostic &error = c.error(literal->range, "the literal " + std::to_string(literal->integer) +
                                                    " does not fit in an int");
    if (!c.options.longInts)
      error.note("an int has 32 bits; use int64, or compile with --long-int");
  }
  c.oversizedLiterals.resize(first);
}

std::optional<Scalar> commonScalar(const Context &c, Scalar a, Scalar b) {
  for (Scalar candidate : {a, b, computedAs(a), computedAs(b), c.aliases.integer, Scalar::I64})
    if (coercesTo(a, candidate) && coercesTo(b, candidate))
      return candidate;
  return std::nullopt;
}

void adaptLiterals(Context &c, llvm::MutableArrayRef<Value> values) {
  std::optional<Scalar> scalar;
  bool isPlainInt = true;
  for (const Value &value : values)
    if (auto own = elementScalar(value.type); own && isNumeric(*own) && !isLiteral(value)) {
      scalar = scalar ? commonScalar(c, *scalar, *own) : own;
      isPlainInt &= value.type == c.intType();
    }
  if (!scalar)
    return;
  for (Value &value : values) {
    // An int times `[1, 2]` is a real vector, as it is in the core language.
    bool widens = value.is(Kind::Tensor) && (value.wider() || value.operands) &&
                  ir::byteSize(*scalar) == 8 && coercesTo(value.type.scalar, *scalar);
    if (!widens && (!isLiteral(value) || (isPlainInt && !value.literal)))
      continue;
    if (auto adapted = tryCoerce(c, value, Type::tensor(*scalar, value.type.shape)))
      value = *adapted;
  }
}

Value settled(Value value) {
  value.literal.reset();
  value.operands.reset();
  value.wide = {};
  return value;
}

std::optional<Type> commonType(Context &c, llvm::MutableArrayRef<Value> values) {
  adaptLiterals(c, values);
  std::optional<Type> type = values[0].type;
  for (const Value &value : values.drop_front())
    if (type)
      type = join(c, *type, value.type);
  return type;
}

std::optional<Value> tryCoerce(Context &c, const Value &value, const Type &type,
                               const llvm::Twine &subject) {
  if (value.type.kind != type.kind)
    return std::nullopt;
  auto result = coerceByKind(c, value, type);
  if (result) {
    result = withShapeOf(c, settled(*result), type, subject);
    result->range = value.range;
    result->level = value.level;
    if (!type.adjective.word.empty())
      result->type.adjective = type.adjective;
  }
  return result;
}

Value coerce(Context &c, const Value &value, const Type &type, const llvm::Twine &subject) {
  if (!value || type.is(Kind::Error))
    return {};
  if (auto result = tryCoerce(c, value, type, subject))
    return *result;
  if (value.literal && isInteger(*value.literal) && type.isInteger()) {
    std::erase(c.oversizedLiterals, value.literal->source);
    return c.fail(value.range, "the literal " + literalText(*value.literal) + " does not fit in " +
                                   c.text(type) + ", the type of " + subject);
  }
  Diagnostic &error = c.error(value.range, "expected " + c.text(type) + " for " + subject +
                                               ", found " + c.text(value));
  const Type &found = value.type;
  if (found.kind == type.kind && canAgree(found.shape, type.shape) && found.isNumericTensor() &&
      isNumeric(type.scalar) && !c.isStandard(value.range))
    error.note("this may lose information, so write the conversion: " +
               c.text(Type::tensor(type.scalar)) + "(...)");
  if (found.is(Kind::Field) && type.is(Kind::Field) && found.continuity < type.continuity)
    error.note("it has only " + counted(found.continuity, "continuous derivative"));
  return {};
}

Value withElements(Context &c, const Value &value, Scalar scalar) {
  Value result = settled(value);
  result.type.scalar = scalar;
  result.leaves[0] = c.b.convertAll(value.leaf(), scalar);
  if (value.is(Kind::Image))
    result.leaves[ImageFill] = c.b.convertAll(value.leaves[ImageFill], scalar);
  return result;
}

Call withoutHalves(Context &c, Call call) {
  for (Value &value : call.arguments)
    if ((value.is(Kind::Tensor) || value.is(Kind::Image)) && ir::isHalf(value.type.scalar))
      value = withElements(c, value, Scalar::F32);
  return call;
}

Value withFloatElements(Context &c, const Value &value) {
  if (value.is(Kind::Tensor) && ir::isHalf(value.type.scalar))
    return withElements(c, value, Scalar::F32);
  if (!value.is(Kind::Tensor) || !ir::isInteger(value.type.scalar))
    return value;
  return *tryCoerce(c, value, c.realType(value.type.shape));
}

} // namespace dslc::checker
