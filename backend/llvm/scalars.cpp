// The elementwise operations, on scalars and vectors alike. Ours are total, so wherever LLVM's
// would trap or give poison, the operands or the result are replaced.
#include "backend/llvm/builder.h"
#include "backend/llvm/intervals.h"

#include <cmath>

namespace dslc::backend::codegen {
namespace {

using ir::Opcode;
using ir::Scalar;
namespace Intrinsic = llvm::Intrinsic;

Value *integerLike(Value *model, int64_t value) {
  return llvm::ConstantInt::getSigned(model->getType(), value);
}

/// No SIMD unit divides integers, but a double holds the quotient of two 32-bit ones well enough.
Value *quotient(Builder &b, Value *x, Value *y, bool isSigned) {
  llvm::Type *type = x->getType();
  unsigned bits = type->getScalarSizeInBits();
  if (!type->isVectorTy() || bits > 32 || llvm::isa<llvm::Constant>(y))
    return isSigned ? b.CreateSDiv(x, y) : b.CreateUDiv(x, y);
  llvm::Type *real = type->getWithNewType(bits == 32 ? b.getDoubleTy() : b.getFloatTy());
  if (isSigned)
    return b.CreateFPToSI(b.CreateFDiv(b.CreateSIToFP(x, real), b.CreateSIToFP(y, real)), type);
  return b.CreateFPToUI(b.CreateFDiv(b.CreateUIToFP(x, real), b.CreateUIToFP(y, real)), type);
}

Value *divide(Builder &b, Opcode opcode, Value *x, Value *y, bool isSigned) {
  Value *one = integerLike(y, 1);
  // For 0 and -1, the divisors that can trap, the quotient is the product.
  Value *traps = isSigned ? b.CreateICmpULE(b.CreateAdd(y, one), one) : b.CreateIsNull(y);
  Value *divisor = b.CreateSelect(traps, one, y);
  Value *whole = quotient(b, x, divisor, isSigned);
  if (opcode == Opcode::Rem)
    return b.CreateSub(x, b.CreateMul(whole, divisor));
  return b.CreateSelect(traps, b.CreateMul(x, y), whole);
}

Value *shift(Builder &b, Opcode opcode, Value *x, Value *count, bool isSigned) {
  Value *most = integerLike(x, x->getType()->getScalarSizeInBits() - 1);
  Value *tooFar = b.CreateICmpUGT(count, most);
  if (opcode == Opcode::Shr && isSigned)
    return b.CreateAShr(x, b.CreateSelect(tooFar, most, count));
  return b.CreateSelect(tooFar, integerLike(x, 0),
                        opcode == Opcode::Shl ? b.CreateShl(x, count) : b.CreateLShr(x, count));
}

Value *sameString(Builder &b, ValueRange strings) {
  auto *layout = llvm::StructType::get(b.getInt64Ty(), b.getPtrTy());
  auto field = [&](int string, int number) {
    return b.CreateLoad(layout->getElementType(number),
                        b.CreateStructGEP(layout, strings[string], number));
  };
  Value *length = field(0, 0);
  auto sameBytes = [&] {
    Value *order = b.callC("memcmp", b.getInt32Ty(), {field(0, 1), field(1, 1), length});
    return Values{b.CreateIsNull(order)};
  };
  return b.ifElse(b.CreateICmpEQ(length, field(1, 0)), sameBytes,
                  [&] { return Values{b.getFalse()}; })[0];
}

Value *equal(Builder &b, Scalar scalar, Value *x, Value *y) {
  if (scalar != Scalar::Str)
    return ir::isFloat(scalar) ? b.CreateFCmpOEQ(x, y) : b.CreateICmpEQ(x, y);
  // An idle lane may hold a null string.
  return b.eachLane({x, y}, [&](ValueRange pair) {
    Value *eitherNull = b.CreateOr(b.CreateIsNull(pair[0]), b.CreateIsNull(pair[1]));
    return b.ifElse(
        eitherNull, [&] { return Values{b.getFalse()}; },
        [&] { return Values{sameString(b, pair)}; })[0];
  });
}

Value *less(Builder &b, Scalar scalar, Value *x, Value *y) {
  if (ir::isFloat(scalar))
    return b.CreateFCmpOLT(x, y);
  return ir::isSigned(scalar) ? b.CreateICmpSLT(x, y) : b.CreateICmpULT(x, y);
}

/// LLVM's saturating conversion would take a vector apart.
Value *floatToInteger(Builder &b, Value *x, llvm::Type *type, bool isSigned, bool fits) {
  // A float holds the limits of a short integer, so two instructions can clamp it.
  if (unsigned bits = type->getScalarSizeInBits(); bits < 32 && !fits) {
    auto bound = [&](double value) { return llvm::ConstantFP::get(x->getType(), value); };
    double limit = std::ldexp(1.0, static_cast<int>(bits) - isSigned);
    Value *least = bound(isSigned ? -limit : 0), *greatest = bound(limit - 1);
    x = isSigned ? b.CreateSelect(b.CreateFCmpORD(x, x), x, bound(0)) : x;
    x = b.CreateSelect(b.CreateFCmpOGT(x, least), x, least);
    x = b.CreateSelect(b.CreateFCmpOLT(x, greatest), x, greatest);
    return b.CreateTrunc(b.CreateFPToSI(x, type->getWithNewBitWidth(32)), type, "", !isSigned,
                         isSigned);
  }
  Value *result = isSigned ? b.CreateFPToSI(x, type) : b.CreateFPToUI(x, type);
  if (!llvm::isa<llvm::ConstantInt>(result)) // a constant must stay one, to be folded into tasks
    result = b.CreateFreeze(result);
  if (fits)
    return result;
  unsigned bits = type->getScalarSizeInBits();
  double limit = std::ldexp(1.0, static_cast<int>(bits) - isSigned);
  auto real = [&](double value) { return llvm::ConstantFP::get(x->getType(), value); };
  auto integer = [&](const llvm::APInt &value) { return llvm::ConstantInt::get(type, value); };
  Value *zero = integer(llvm::APInt::getZero(bits));
  Value *greatest =
      integer(isSigned ? llvm::APInt::getSignedMaxValue(bits) : llvm::APInt::getMaxValue(bits));
  result = b.CreateSelect(b.CreateFCmpOGE(x, real(limit)), greatest, result);
  if (!isSigned)
    return b.CreateSelect(b.CreateFCmpOGT(x, real(0)), result, zero);
  result = b.CreateSelect(b.CreateFCmpOLE(x, real(-limit)),
                          integer(llvm::APInt::getSignedMinValue(bits)), result);
  return b.CreateSelect(b.CreateFCmpUNO(x, x), zero, result);
}

Value *emitUnary(Builder &b, Opcode opcode, Scalar scalar, Value *x) {
  bool isFloat = ir::isFloat(scalar);
  auto rounded = [&](Intrinsic::ID how) { return isFloat ? b.CreateUnaryIntrinsic(how, x) : x; };
  switch (opcode) {
  case Opcode::Neg: return isFloat ? b.CreateFNeg(x) : b.CreateNeg(x);
  case Opcode::Abs:
    if (isFloat)
      return b.CreateUnaryIntrinsic(Intrinsic::fabs, x);
    return ir::isSigned(scalar) ? b.CreateBinaryIntrinsic(Intrinsic::abs, x, b.getFalse()) : x;
  case Opcode::Not: return b.CreateNot(x);
  case Opcode::Sqrt: return b.CreateUnaryIntrinsic(Intrinsic::sqrt, x);
  case Opcode::Floor: return rounded(Intrinsic::floor);
  case Opcode::Ceil: return rounded(Intrinsic::ceil);
  case Opcode::Trunc: return rounded(Intrinsic::trunc);
  case Opcode::Round: return rounded(Intrinsic::round);
  case Opcode::Rint: return rounded(Intrinsic::roundeven);
  default: notLowered(opcode);
  }
}

} // namespace

Value *emitBinary(Builder &b, Opcode opcode, Scalar scalar, Value *x, Value *y) {
  bool isFloat = ir::isFloat(scalar);
  bool isSigned = ir::isSigned(scalar);
  switch (opcode) {
  case Opcode::Add: return isFloat ? b.CreateFAdd(x, y) : b.CreateAdd(x, y);
  case Opcode::Sub: return isFloat ? b.CreateFSub(x, y) : b.CreateSub(x, y);
  case Opcode::Mul: return isFloat ? b.CreateFMul(x, y) : b.CreateMul(x, y);
  case Opcode::Div: return isFloat ? b.CreateFDiv(x, y) : divide(b, opcode, x, y, isSigned);
  case Opcode::Rem: return isFloat ? b.CreateFRem(x, y) : divide(b, opcode, x, y, isSigned);
  case Opcode::Min: return b.CreateSelect(less(b, scalar, y, x), y, x);
  case Opcode::Max: return b.CreateSelect(less(b, scalar, x, y), y, x);
  case Opcode::Scale: {
    Value *zero = llvm::Constant::getNullValue(x->getType());
    return b.CreateSelect(equal(b, scalar, x, zero), zero,
                          emitBinary(b, Opcode::Mul, scalar, x, y));
  }
  case Opcode::And: return scalar == ir::Scalar::Bool ? conjoinMasks(b, x, y) : b.CreateAnd(x, y);
  case Opcode::Or: return b.CreateOr(x, y);
  case Opcode::Xor: return b.CreateXor(x, y);
  case Opcode::Shl:
  case Opcode::Shr: return shift(b, opcode, x, y, isSigned);
  case Opcode::Eq: return equal(b, scalar, x, y);
  case Opcode::Ne: return b.CreateNot(equal(b, scalar, x, y));
  case Opcode::Lt: return less(b, scalar, x, y);
  case Opcode::Le:
    return isFloat    ? b.CreateFCmpOLE(x, y)
           : isSigned ? b.CreateICmpSLE(x, y)
                      : b.CreateICmpULE(x, y);
  case Opcode::InRange: return b.CreateICmpULT(x, y);
  default: notLowered(opcode);
  }
}

Value *emitConvert(Builder &b, Value *value, Scalar from, Scalar to, bool fits) {
  llvm::Type *type = value->getType()->getWithNewType(b.typeOf(to));
  auto asHalves = [&] { return type->getWithNewType(b.getHalfTy()); };
  if (from == Scalar::F16)
    return b.CreateFPExt(b.CreateBitCast(value, asHalves()), type);
  if (to == Scalar::F16)
    return b.CreateBitCast(b.CreateFPTrunc(value, asHalves()), type);
  if (to == Scalar::Bool)
    return emitBinary(b, Opcode::Ne, from, value, llvm::Constant::getNullValue(value->getType()));
  if (ir::isFloat(from) && !ir::isFloat(to))
    return floatToInteger(b, value, type, ir::isSigned(to), fits);
  return b.CreateCast(
      llvm::CastInst::getCastOpcode(value, ir::isSigned(from), type, ir::isSigned(to)), value,
      type);
}

Value *emitElementwise(Builder &b, const ir::Op &op, ValueRange operands) {
  Scalar scalar = op.operands[0]->type.scalar;
  const ir::Type &result = op.result()->type;
  if (op.is(ir::Costly))
    return emitMaths(b, op.opcode, operands);
  if (op.opcode == Opcode::DotBytes || op.opcode == Opcode::DotPairs)
    return emitDot(b, op, operands, llvm::Constant::getNullValue(operands[0]->getType()));
  if (op.opcode == Opcode::Ldexp)
    return emitLdexp(b, operands);
  if (op.opcode == Opcode::Select)
    return b.CreateSelect(operands[0], operands[1], operands[2]);
  if (op.opcode == Opcode::Convert)
    return emitConvert(b, operands[0], scalar, result.scalar, op.has(ir::NoWrap));
  if (op.opcode == Opcode::Bitcast)
    return b.fromMemory(
        b.CreateBitOrPointerCast(b.toMemory(operands[0]), memoryType(b.getContext(), result)),
        result.scalar);
  if (operands.size() == 1)
    return emitUnary(b, op.opcode, scalar, operands[0]);
  // Idle lanes may overflow, so only scalars pass the promise on.
  if (op.has(ir::NoWrap) && ir::isSigned(scalar) && result.lanes == 1) {
    if (op.opcode == Opcode::Add)
      return b.CreateNSWAdd(operands[0], operands[1]);
    if (op.opcode == Opcode::Sub)
      return b.CreateNSWSub(operands[0], operands[1]);
    if (op.opcode == Opcode::Mul)
      return b.CreateNSWMul(operands[0], operands[1]);
  }
  return emitBinary(b, op.opcode, scalar, operands[0], operands[1]);
}

} // namespace dslc::backend::codegen
