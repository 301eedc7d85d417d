// The costly functions. Scalars call the C library. For vectors `exp`, `log` and `tanh` are inline,
// as a call would spill every register, and the others call libmvec or else go lane by lane.
#include "backend/llvm/builder.h"

#include <cmath>
#include <numbers>

namespace dslc::backend::codegen {
namespace {

using ir::Opcode;

struct FloatFormat {
  int fractionBits;
  int exponentBias;
  int expTerms; ///< of the series, enough to leave an error well under an ulp
  int logTerms;
};
constexpr FloatFormat binary32{23, 127, 7, 4};
constexpr FloatFormat binary64{52, 1023, 13, 10};

/// ln 2 in two parts. The first has so few bits that its product with an exponent is exact.
constexpr double ln2High = 22713.0 / 32768;
constexpr double ln2Low = 1.42860682030941723212e-6;

class InlineMaths {
public:
  InlineMaths(Builder &builder, llvm::Type *type)
      : b(builder), type_(type),
        bitsType_(type->getWithNewType(builder.getIntNTy(type->getScalarSizeInBits()))),
        format_(type->getScalarType()->isFloatTy() ? binary32 : binary64) {}

  Value *exp(Value *x) {
    double overflow = (format_.exponentBias + 2) * std::numbers::ln2;
    double underflow = -(format_.exponentBias + format_.fractionBits + 1) * std::numbers::ln2;
    auto [n, rest] = reduce(atLeast(atMost(x, overflow), underflow));
    // 2^n in two factors, as it may itself be out of range.
    Value *half = b.CreateAShr(n, 1);
    Value *first = powerOfTwo(half);
    return b.CreateFMul(b.mulAdd(rest, first, first), powerOfTwo(b.CreateSub(n, half)));
  }

  /// tanh |x| = t / (t + 2), where t = e^2|x| - 1
  Value *tanh(Value *x) {
    Value *magnitude = atMost(b.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, x), 20);
    auto [n, rest] = reduce(b.CreateFAdd(magnitude, magnitude));
    Value *scale = powerOfTwo(n);
    Value *t = b.mulAdd(rest, scale, b.CreateFSub(scale, real(1)));
    return b.CreateCopySign(b.CreateFDiv(t, b.CreateFAdd(t, real(2))), x);
  }

  /// With x = 2^n (1 + f) and s = f / (2 + f): log x = n ln 2 + f - s (f - 2s²/3 - 2s⁴/5 - ...)
  Value *log(Value *x) {
    int fraction = format_.fractionBits;
    Value *tiny = b.CreateFCmpOLT(x, real(std::ldexp(1.0, 1 - format_.exponentBias)));
    Value *normal = b.CreateSelect(tiny, b.CreateFMul(x, real(std::ldexp(1.0, fraction))), x);
    Value *exponent = b.CreateAShr(b.CreateSub(bits(normal), bits(real(std::sqrt(0.5)))), fraction);
    Value *mantissa = b.CreateSub(bits(normal), b.CreateShl(exponent, fraction));
    Value *f = b.CreateFSub(b.CreateBitCast(mantissa, type_), real(1));
    Value *n =
        b.CreateSIToFP(b.CreateTrunc(exponent, type_->getWithNewType(b.getInt32Ty())), type_);
    n = b.CreateFSub(n, b.CreateSelect(tiny, real(fraction), real(0)));

    Value *s = b.CreateFDiv(f, b.CreateFAdd(f, real(2)));
    Value *square = b.CreateFMul(s, s);
    Value *series = real(2.0 / (2 * format_.logTerms + 1));
    for (int term = format_.logTerms - 1; term >= 1; --term)
      series = b.mulAdd(series, square, real(2.0 / (2 * term + 1)));
    Value *correction = b.mulAdd(series, square, b.CreateFNeg(f));
    Value *small = b.mulAdd(s, correction, b.CreateFMul(n, real(ln2Low)));
    Value *result = b.mulAdd(n, real(ln2High), b.CreateFAdd(f, small));

    result = b.CreateSelect(b.CreateFCmpOLT(x, real(INFINITY)), result, x);
    result = b.CreateSelect(b.CreateFCmpOLT(x, real(0)), real(NAN), result);
    return b.CreateSelect(b.CreateFCmpOEQ(x, real(0)), real(-INFINITY), result);
  }

private:
  /// The integer n and the `rest` for which e^x = 2^n (1 + rest).
  std::pair<Value *, Value *> reduce(Value *x) {
    // Adding this rounds to an integer, and leaves it in the low bits.
    Value *rounder = real(std::ldexp(1.5, format_.fractionBits));
    Value *rounded = b.mulAdd(x, real(std::numbers::log2e), rounder);
    Value *n = b.CreateFSub(rounded, rounder);
    Value *r = b.mulAdd(n, real(-ln2Low), b.mulAdd(n, real(-ln2High), x));
    auto inverseFactorial = [&](int k) { return real(1 / std::round(std::tgamma(k + 1))); };
    Value *series = inverseFactorial(format_.expTerms);
    for (int term = format_.expTerms - 1; term >= 2; --term)
      series = b.mulAdd(series, r, inverseFactorial(term));
    return {b.CreateSub(bits(rounded), bits(rounder)), b.mulAdd(series, b.CreateFMul(r, r), r)};
  }

  Value *powerOfTwo(Value *n) {
    return b.CreateBitCast(b.CreateAdd(b.CreateShl(n, format_.fractionBits), bits(real(1))), type_);
  }

  // Both let a NaN through.
  Value *atMost(Value *x, double limit) {
    return b.CreateSelect(b.CreateFCmpOLT(real(limit), x), real(limit), x);
  }
  Value *atLeast(Value *x, double limit) {
    return b.CreateSelect(b.CreateFCmpOLT(x, real(limit)), real(limit), x);
  }
  Value *real(double value) { return llvm::ConstantFP::get(type_, value); }
  Value *bits(Value *x) { return b.CreateBitCast(x, bitsType_); }

  Builder &b;
  llvm::Type *type_;
  llvm::Type *bitsType_;
  FloatFormat format_;
};

Value *callPure(Builder &b, const std::string &name, ValueRange operands) {
  llvm::CallInst *call = b.callC(name, operands[0]->getType(), operands);
  call->setDoesNotAccessMemory();
  call->addFnAttr(llvm::Attribute::WillReturn);
  return call;
}

/// libmvec's functions take whole registers, so a vector is padded or cut into several.
Value *callLibmvec(Builder &b, const std::string &name, ValueRange operands) {
  int lanes = lanesOf(operands[0]);
  int scalarBits = static_cast<int>(operands[0]->getType()->getScalarSizeInBits());
  int bits =
      std::clamp<int>(llvm::PowerOf2Ceil(lanes) * scalarBits, 128, b.target.model.vectorBits);
  int width = bits / scalarBits;
  std::string symbol = std::string(bits == 512   ? "_ZGVeN"
                                   : bits == 256 ? "_ZGVdN"
                                                 : "_ZGVbN") +
                       std::to_string(width) + std::string(operands.size(), 'v') + "_" + name;
  Values results;
  for (int first = 0; first < lanes; first += width) {
    Values parts;
    for (Value *operand : operands)
      parts.push_back(
          b.shuffle(operand, nullptr, width, [&](int i) { return (first + i) % lanes; }));
    results.push_back(callPure(b, symbol, parts));
  }
  return b.shuffle(b.concatenate(results), nullptr, lanes, [](int i) { return i; });
}

/// libmvec leaves a base of 0, as in `max(0, x)^y` or an idle lane, to slow scalar code.
Value *powerByLibmvec(Builder &b, const std::string &name, Value *x, Value *y) {
  llvm::Type *type = x->getType();
  Value *zero = llvm::ConstantFP::get(type, 0);
  Value *bits = b.CreateBitCast(x, type->getWithNewType(b.getIntNTy(type->getScalarSizeInBits())));
  Value *isEasy = b.CreateAnd(b.CreateIsNull(bits), b.CreateFCmpOGE(y, zero));
  Value *power =
      callLibmvec(b, name, {b.CreateSelect(isEasy, llvm::ConstantFP::get(type, 1), x), y});
  return b.CreateSelect(b.CreateAnd(isEasy, b.CreateFCmpOGT(y, zero)), zero, power);
}

/// x^±0.5 and x^±1.5 by a square root; null for any other exponent.
Value *halfPower(Builder &b, Value *x, Value *exponents) {
  auto *known = llvm::dyn_cast<llvm::Constant>(exponents);
  auto *splat = known ? llvm::dyn_cast_or_null<llvm::ConstantFP>(known->getSplatValue()) : nullptr;
  double exponent = splat ? splat->getValue().convertToDouble() : 0;
  if (std::abs(exponent) != 0.5 && std::abs(exponent) != 1.5)
    return nullptr;
  auto real = [&](double value) { return llvm::ConstantFP::get(x->getType(), value); };
  // `pow` takes -0 for 0, and -∞ for ∞.
  x = b.CreateSelect(b.CreateFCmpOEQ(x, real(-INFINITY)), real(INFINITY), b.CreateFAdd(x, real(0)));
  Value *root = b.CreateUnaryIntrinsic(llvm::Intrinsic::sqrt, x);
  if (exponent < 0)
    root = b.CreateFDiv(real(1), root);
  if (std::abs(exponent) == 0.5)
    return root;
  return b.CreateFMul(root, exponent < 0 ? b.CreateFMul(root, root) : x);
}

bool isInLibmvec(const Target &target, Opcode opcode) {
  return target.libmvec == Libmvec::Complete ||
         (target.libmvec == Libmvec::Basic &&
          (opcode == Opcode::Sin || opcode == Opcode::Cos || opcode == Opcode::Pow));
}

} // namespace

Value *emitMaths(Builder &b, Opcode opcode, ValueRange operands) {
  llvm::Type *type = operands[0]->getType();
  std::string name = ir::infoOf(opcode).name;
  if (type->getScalarType()->isFloatTy())
    name += 'f';
  if (type->isVectorTy()) {
    if (opcode == Opcode::Exp)
      return InlineMaths(b, type).exp(operands[0]);
    if (opcode == Opcode::Log)
      return InlineMaths(b, type).log(operands[0]);
    if (opcode == Opcode::Tanh)
      return InlineMaths(b, type).tanh(operands[0]);
    if (Value *power = opcode == Opcode::Pow ? halfPower(b, operands[0], operands[1]) : nullptr)
      return power;
    if (isInLibmvec(b.target, opcode))
      return opcode == Opcode::Pow ? powerByLibmvec(b, name, operands[0], operands[1])
                                   : callLibmvec(b, name, operands);
  }
  return b.eachLane(operands, [&](ValueRange scalars) { return callPure(b, name, scalars); });
}

} // namespace dslc::backend::codegen
