#include "ir/index/range.h"

namespace dslc::ir {

namespace {

/// The span of the candidates, unless one would wrap.
Range span(std::initializer_list<__int128> candidates, Range whole) {
  auto [low, high] = std::minmax(candidates);
  if (low < whole.low || high > whole.high)
    return whole;
  return {static_cast<int64_t>(low), static_cast<int64_t>(high)};
}

Range arithmetic(Opcode opcode, Range a, Range b, Range whole) {
  __int128 low = a.low, high = a.high;
  switch (opcode) {
  case Opcode::Add: return span({low + b.low, high + b.high}, whole);
  case Opcode::Sub: return span({low - b.high, high - b.low}, whole);
  case Opcode::Mul: return span({low * b.low, low * b.high, high * b.low, high * b.high}, whole);
  case Opcode::Min: return {std::min(a.low, b.low), std::min(a.high, b.high)};
  case Opcode::Max: return {std::max(a.low, b.low), std::max(a.high, b.high)};
  case Opcode::Div:
    if (b.low <= 0)
      return whole;
    return span({low / b.low, low / b.high, high / b.low, high / b.high}, whole);
  case Opcode::Rem:
    if (b.low <= 0)
      return whole;
    return {a.low >= 0 ? 0 : 1 - b.high, std::clamp<int64_t>(a.high, 0, b.high - 1)};
  case Opcode::And:
    if (a.low < 0 && b.low < 0)
      return whole;
    return {0, std::min(a.low < 0 ? whole.high : a.high, b.low < 0 ? whole.high : b.high)};
  case Opcode::Shr:
    if (!b.within(0, 63) || b.low != b.high)
      return whole;
    return {a.low >> b.low, a.high >> b.low};
  default: return whole;
  }
}

Range rangeWithin(const Value *value, int depth) {
  return deriveRange(value, extentOf(value), [&](const Value *operand) {
    return depth > 0 || operand->constant() ? rangeWithin(operand, depth - 1)
                                            : wholeRange(operand->type.scalar);
  });
}

} // namespace

bool hasRange(const Type &type) {
  return !type.isArray() && type.scalar != Scalar::U64 &&
         (isInteger(type.scalar) || type.scalar == Scalar::Bool);
}

Range wholeRange(Scalar scalar) {
  if (scalar == Scalar::Bool)
    return {0, 1};
  if (!hasRange(scalar))
    return {};
  int bits = 8 * byteSize(scalar);
  int64_t greatest = INT64_MAX >> (64 - bits - isUnsigned(scalar));
  return {isSigned(scalar) ? -greatest - 1 : 0, greatest};
}

Range deriveRange(const Value *value, const Value *extent, RangeOf ofOperand) {
  Range whole = wholeRange(value->type.scalar);
  if (!hasRange(value->type))
    return whole;
  if (auto known = value->integer())
    return {*known, *known};
  if (extent)
    return {0, std::max<int64_t>(ofOperand(extent).high, 1) - 1};
  const Op *op = value->op;
  if (op && op->opcode == Opcode::Extent)
    return {0, INT32_MAX};
  if (!op || !op->is(Elementwise) || op->is(Compares) || !hasRange(op->operands[0]->type))
    return whole;
  Range a = ofOperand(op->operands[op->opcode == Opcode::Select ? 1 : 0]);
  switch (op->opcode) {
  case Opcode::Convert: return span({a.low, a.high}, whole);
  case Opcode::Neg: return arithmetic(Opcode::Sub, {0, 0}, a, whole);
  case Opcode::Abs: return span({0, std::max<__int128>(-__int128(a.low), a.high)}, whole);
  case Opcode::Select: {
    Range b = ofOperand(op->operands[2]);
    return {std::min(a.low, b.low), std::max(a.high, b.high)};
  }
  default: break;
  }
  if (op->operands.size() != 2)
    return whole;
  Range b = ofOperand(op->operands[1]), result = arithmetic(op->opcode, a, b, whole);
  // The length of a range is `max(end, first) - first`.
  const Op *greater = op->opcode == Opcode::Sub ? op->operands[0]->definedBy(Opcode::Max) : nullptr;
  if (greater && llvm::is_contained(greater->operands, op->operands[1]) && isExact(*op, ofOperand))
    result.low = std::max<int64_t>(result.low, 0);
  return result;
}

bool isExact(const Op &op, RangeOf ofOperand) {
  Scalar scalar = op.result()->type.scalar;
  if (!hasRange(scalar) || !hasRange(op.operands[0]->type))
    return false;
  if (op.opcode == Opcode::Convert)
    return ofOperand(op.operands[0]).within(wholeRange(scalar));
  if (op.has(NoWrap) && scalar == Scalar::I32)
    return true;
  bool negates = op.opcode == Opcode::Neg;
  Range a = negates ? Range{0, 0} : ofOperand(op.operands[0]), b = ofOperand(op.operands.back());
  Range result = arithmetic(negates ? Opcode::Sub : op.opcode, a, b, {});
  return result.low > INT64_MIN && result.within(wholeRange(scalar));
}

Range rangeOf(const Polynomial &polynomial, RangeOf ofVariable) {
  Range sum{polynomial.constant, polynomial.constant};
  for (const Polynomial::Term &term : polynomial.terms) {
    Range product{term.coefficient, term.coefficient};
    for (const Value *factor : term.factors)
      product = arithmetic(Opcode::Mul, product, ofVariable(factor), {});
    if (product.low == INT64_MIN)
      return {};
    sum = arithmetic(Opcode::Add, sum, product, {});
    if (sum.low == INT64_MIN)
      return {};
  }
  return sum;
}

Range rangeOf(const Value *value) {
  constexpr int deepest = 6;
  return rangeWithin(value, deepest);
}

} // namespace dslc::ir
