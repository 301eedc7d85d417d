// Identities of scalars. Those of floats hold for NaN, the infinities and -0 too, except that
// `scale` may turn its 0 into -0.
#include "ir/scalar.h"
#include "passes/simplify/simplifier.h"

#include <cmath>

namespace dslc::passes {

using namespace ir;

namespace {

/// Whether the value is this constant, with its sign if it is a zero.
bool is(const Value *value, double number) {
  const Constant *known = value->constant();
  return known && known->asReal() == number &&
         std::signbit(known->asReal()) == std::signbit(number);
}

Value *operandOf(const Value *value, Opcode opcode) {
  const Op *op = value->definedBy(opcode);
  return op ? op->operands[0] : nullptr;
}

bool isSquare(const Value *value) {
  const Op *product = value->definedBy(Opcode::Mul);
  return product && product->operands[0] == product->operands[1];
}

bool hasExactReciprocal(const Constant &divisor) {
  int exponent = 0;
  return std::abs(std::frexp(divisor.asReal(), &exponent)) == 0.5 && std::abs(exponent) < 100;
}

} // namespace

Value *Simplifier::foldScalar(Op &op) {
  Scalar result = op.result()->type.scalar;
  if (llvm::all_of(op.operands, [](const Value *operand) { return operand->constant(); })) {
    llvm::SmallVector<Constant, 3> operands;
    for (const Value *operand : op.operands)
      operands.push_back(*operand->constant());
    return constant(evaluateScalar(op.opcode, result, operands));
  }
  Scalar scalar = op.operands[0]->type.scalar;
  bool symmetric = op.is(Commutative) ||
                   (isInteger(scalar) && (op.opcode == Opcode::Min || op.opcode == Opcode::Max));
  if (symmetric && op.operands[0]->constant())
    std::swap(op.operands[0], op.operands[1]);

  if (op.opcode == Opcode::Select)
    return foldSelect(op.operands[0], op.operands[1], op.operands[2]);
  if (op.opcode == Opcode::Convert)
    return foldConvert(op.operands[0], result);
  if (op.is(Compares)) {
    if (auto outcome = known_.compare(op.opcode, op.operands[0], op.operands[1]))
      return boolean(*outcome);
    // A choice between constants, such as a strand's status, compared with another.
    const Op *choice = op.operands[0]->definedBy(Opcode::Select);
    if (choice && choice->operands[1]->constant() && choice->operands[2]->constant() &&
        op.operands[1]->constant())
      return select(choice->operands[0], apply(op.opcode, {choice->operands[1], op.operands[1]}),
                    apply(op.opcode, {choice->operands[2], op.operands[1]}));
    return nullptr;
  }
  if (scalar == Scalar::Bool)
    return foldLogic(op);
  return isFloat(scalar) ? foldFloat(op) : isInteger(scalar) ? foldInteger(op) : nullptr;
}

Value *Simplifier::foldLogic(const Op &op) {
  Value *a = op.operands.front(), *b = op.operands.back();
  switch (op.opcode) {
  case Opcode::Not: return operandOf(a, Opcode::Not);
  case Opcode::And: return a == b || is(b, 1) ? a : is(b, 0) ? b : nullptr;
  case Opcode::Or: return a == b || is(b, 0) ? a : is(b, 1) ? b : nullptr;
  default: return nullptr;
  }
}

Value *Simplifier::foldInteger(const Op &op) {
  Value *a = op.operands.front(), *b = op.operands.back();
  auto surely = [&](Opcode test, Value *x, Value *y) { return known_.compare(test, x, y) == true; };
  // a is x ∘ c, for the same ∘ as here and a constant c
  const Op *inner = a->definedBy(op.opcode);
  bool regroups = inner && b->constant() && inner->operands.back()->constant();
  auto regrouped = [&] {
    return apply(op.opcode, {inner->operands[0], apply(op.opcode, {inner->operands[1], b})});
  };
  switch (op.opcode) {
  case Opcode::Add: return is(b, 0) ? a : regroups ? regrouped() : nullptr;
  case Opcode::Sub:
    if (a == b)
      return integer(a->type.scalar, 0);
    if (b->constant())
      return add(a, neg(b));
    if (const Op *sum = a->definedBy(Opcode::Add); sum && llvm::is_contained(sum->operands, b))
      return sum->operands[sum->operands[0] == b];
    return nullptr;
  case Opcode::Mul: return is(b, 1) ? a : is(b, 0) ? b : regroups ? regrouped() : nullptr;
  case Opcode::Div:
    return is(b, 1) ? a : surely(Opcode::InRange, a, b) ? integer(a->type.scalar, 0) : nullptr;
  case Opcode::Rem:
    return is(b, 1) ? integer(a->type.scalar, 0) : surely(Opcode::InRange, a, b) ? a : nullptr;
  case Opcode::Neg: return operandOf(a, Opcode::Neg);
  case Opcode::Abs: return known_.rangeOf(a, Knowledge::Here).low >= 0 ? a : nullptr;
  case Opcode::Min: return surely(Opcode::Le, a, b) ? a : surely(Opcode::Le, b, a) ? b : nullptr;
  case Opcode::Max:
    // An extent is often `max(n, 0)`, which tells its sign to passes that do not see the checks.
    if (is(b, 0) && a->type == Scalar::I32 && known_.rangeOf(a).low < 0)
      return surely(Opcode::Le, a, b) ? b : nullptr;
    return surely(Opcode::Le, b, a) ? a : surely(Opcode::Le, a, b) ? b : nullptr;
  case Opcode::Or:
  case Opcode::Xor:
  case Opcode::Shl:
  case Opcode::Shr: return is(b, 0) ? a : nullptr;
  default: return nullptr;
  }
}

Value *Simplifier::foldFloat(const Op &op) {
  Value *a = op.operands.front(), *b = op.operands.back();
  Value *negatedA = operandOf(a, Opcode::Neg), *negatedB = operandOf(b, Opcode::Neg);
  switch (op.opcode) {
  case Opcode::Add:
    if (is(b, 0) && isSquare(a) && !a->op->has(Fusable)) // which is never -0
      return a;
    return is(b, -0.0) ? a : negatedB ? sub(a, negatedB) : negatedA ? sub(b, negatedA) : nullptr;
  case Opcode::Sub: return is(b, 0) ? a : negatedB ? add(a, negatedB) : nullptr;
  case Opcode::Mul:
    if (negatedA && (negatedB || b->constant()))
      return apply(Opcode::Mul, {negatedA, neg(b)}, op.attributes.flags);
    return is(b, 1) ? a : is(b, -1) ? neg(a) : nullptr;
  case Opcode::Div:
    if (b->constant() && hasExactReciprocal(*b->constant()))
      return mul(a, div(real(b->type.scalar, 1), b));
    return nullptr;
  case Opcode::Neg: return negatedA;
  case Opcode::Abs:
    return negatedA ? apply(Opcode::Abs, {negatedA}) : a->definedBy(Opcode::Abs) ? a : nullptr;
  case Opcode::Scale:
    if (a->constant())
      return a->constant()->asReal() == 0 ? real(a->type.scalar, 0) : mul(a, b);
    return b->constant() && std::isfinite(b->constant()->asReal()) ? mul(a, b) : nullptr;
  case Opcode::Pow: return is(b, 1) ? a : is(b, 2) ? mul(a, a) : nullptr;
  case Opcode::PowInt:
    if (b->integer() && b->type.scalar != Scalar::U64)
      return power(a, *b->integer());
    return nullptr;
  default: return nullptr;
  }
}

Value *Simplifier::power(Value *base, int64_t exponent) {
  Value *one = real(base->type.scalar, 1), *product = one;
  auto left = static_cast<uint64_t>(exponent);
  for (left = exponent < 0 ? -left : left; left != 0; left >>= 1, base = mul(base, base))
    if (left & 1)
      product = mul(product, base);
  return exponent < 0 ? div(one, product) : product;
}

Value *Simplifier::foldSelect(Value *test, Value *a, Value *b) {
  if (auto known = test->integer())
    return *known ? a : b;
  if (a == b || b->definedBy(Opcode::Undefined))
    return a;
  if (a->definedBy(Opcode::Undefined))
    return b;
  if (Value *opposite = operandOf(test, Opcode::Not))
    return select(opposite, b, a);
  if (const Op *inner = a->definedBy(Opcode::Select); inner && inner->operands[0] == test)
    return select(test, inner->operands[1], b);
  if (const Op *inner = b->definedBy(Opcode::Select); inner && inner->operands[0] == test)
    return select(test, a, inner->operands[2]);
  if (a->type.scalar != Scalar::Bool)
    return nullptr;
  if (a->constant())
    return is(a, 1) ? either(test, b) : both(invert(test), b);
  if (b->constant())
    return is(b, 1) ? either(invert(test), a) : both(test, a);
  return nullptr;
}

Value *Simplifier::foldConvert(Value *value, Scalar to) {
  Value *source = operandOf(value, Opcode::Convert);
  if (!source)
    return nullptr;
  Scalar from = source->type.scalar, via = value->type.scalar;
  bool exact = (from == Scalar::F32 && via == Scalar::F64) ||
               (isInteger(from) && isInteger(via) && byteSize(from) < byteSize(via) &&
                (isUnsigned(from) || isSigned(via)));
  return exact ? convert(source, to) : nullptr;
}

} // namespace dslc::passes
