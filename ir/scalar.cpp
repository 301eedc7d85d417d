#include "ir/scalar.h"

#include "ir/diagnostics.h"
#include "stdlib/runtime/formats/halves.h"

#include <bit>
#include <cmath>
#include <type_traits>

namespace dslc::ir {
namespace {

template <typename Real> using BitsOf = std::conditional_t<sizeof(Real) == 4, uint32_t, uint64_t>;

template <typename Real> Real toReal(uint64_t bits) {
  return std::bit_cast<Real>(static_cast<BitsOf<Real>>(bits));
}

template <typename Real> uint64_t toBits(Real value) { return std::bit_cast<BitsOf<Real>>(value); }

int64_t asSigned(uint64_t bits) { return static_cast<int64_t>(bits); }

/// Cuts to the type's width, and extends to 64 bits again.
uint64_t wrap(Scalar type, uint64_t bits) {
  switch (type) {
  case Scalar::Bool: return bits & 1;
  case Scalar::I8: return static_cast<uint64_t>(static_cast<int8_t>(bits));
  case Scalar::I16: return static_cast<uint64_t>(static_cast<int16_t>(bits));
  case Scalar::I32: return static_cast<uint64_t>(static_cast<int32_t>(bits));
  case Scalar::U8: return static_cast<uint8_t>(bits);
  case Scalar::F16:
  case Scalar::BF16:
  case Scalar::U16: return static_cast<uint16_t>(bits);
  case Scalar::U32:
  case Scalar::F32: return static_cast<uint32_t>(bits);
  default: return bits;
  }
}

[[noreturn]] void undefinedFor(Opcode opcode, Scalar type) {
  internalError(llvm::Twine("'") + infoOf(opcode).name + "' is not defined on " + nameOf(type));
}

template <typename Real> Real powerOf(Real base, uint64_t exponent, Scalar exponentType) {
  bool negative = isSigned(exponentType) && asSigned(exponent) < 0;
  Real power = 1;
  for (uint64_t left = negative ? -exponent : exponent; left != 0; left >>= 1) {
    if (left & 1)
      power *= base;
    base *= base;
  }
  return negative ? 1 / power : power;
}

template <typename Real> uint64_t onReals(const ScalarOperation &op, uint64_t x, uint64_t y) {
  Real a = toReal<Real>(x);
  Real b = toReal<Real>(y);
  switch (op.opcode) {
  case Opcode::Add: return toBits(a + b);
  case Opcode::Sub: return toBits(a - b);
  case Opcode::Mul: return toBits(a * b);
  case Opcode::Div: return toBits(a / b);
  case Opcode::Rem: return toBits(std::fmod(a, b));
  case Opcode::Neg: return toBits(-a);
  case Opcode::Abs: return toBits(std::abs(a));
  case Opcode::Min: return b < a ? y : x;
  case Opcode::Max: return a < b ? y : x;
  case Opcode::Scale: return a == 0 ? 0 : toBits(a * b);
  case Opcode::PowInt: return toBits(powerOf(a, y, op.second));
  case Opcode::Ldexp: return toBits(std::isnan(b) ? b : std::ldexp(a, static_cast<int>(b)));
  case Opcode::Pow: return toBits(std::pow(a, b));
  case Opcode::Atan2: return toBits(std::atan2(a, b));
  case Opcode::Sqrt: return toBits(std::sqrt(a));
  case Opcode::Exp: return toBits(std::exp(a));
  case Opcode::Expm1: return toBits(std::expm1(a));
  case Opcode::Log: return toBits(std::log(a));
  case Opcode::Log2: return toBits(std::log2(a));
  case Opcode::Log10: return toBits(std::log10(a));
  case Opcode::Log1p: return toBits(std::log1p(a));
  case Opcode::Sin: return toBits(std::sin(a));
  case Opcode::Cos: return toBits(std::cos(a));
  case Opcode::Tan: return toBits(std::tan(a));
  case Opcode::Asin: return toBits(std::asin(a));
  case Opcode::Acos: return toBits(std::acos(a));
  case Opcode::Atan: return toBits(std::atan(a));
  case Opcode::Tanh: return toBits(std::tanh(a));
  case Opcode::Erf: return toBits(std::erf(a));
  case Opcode::Erfc: return toBits(std::erfc(a));
  case Opcode::Floor: return toBits(std::floor(a));
  case Opcode::Ceil: return toBits(std::ceil(a));
  case Opcode::Trunc: return toBits(std::trunc(a));
  case Opcode::Round: return toBits(std::round(a));
  case Opcode::Rint: return toBits(std::rint(a));
  case Opcode::Eq: return a == b;
  case Opcode::Ne: return a != b;
  case Opcode::Lt: return a < b;
  case Opcode::Le: return a <= b;
  default: undefinedFor(op.opcode, op.first);
  }
}

uint64_t quotient(Scalar type, uint64_t a, uint64_t b) {
  if (b == 0)
    return 0;
  if (!isSigned(type))
    return a / b;
  return asSigned(b) == -1 ? -a : static_cast<uint64_t>(asSigned(a) / asSigned(b));
}

uint64_t shiftRight(Scalar type, uint64_t a, uint64_t count) {
  if (isSigned(type))
    return static_cast<uint64_t>(asSigned(a) >> std::min<uint64_t>(count, 63));
  return count < 64 ? a >> count : 0;
}

/// Each `Part` of `a`, times the signed byte of that number in `b`.
template <typename Part> uint64_t dot(uint64_t a, uint64_t b) {
  constexpr int bits = 8 * sizeof(Part);
  int64_t sum = 0;
  for (int low = 0; low < 32; low += bits)
    sum += int64_t{static_cast<Part>(a >> low)} * static_cast<int8_t>(b >> (low / bits * 8));
  return static_cast<uint64_t>(sum);
}

/// Also serves bools, pointers and strings, which are interned. The result is yet to be wrapped.
uint64_t onIntegers(Opcode opcode, Scalar type, uint64_t a, uint64_t b) {
  auto less = [type](uint64_t x, uint64_t y) {
    return isSigned(type) ? asSigned(x) < asSigned(y) : x < y;
  };
  switch (opcode) {
  case Opcode::Add: return a + b;
  case Opcode::Sub: return a - b;
  case Opcode::Mul:
  case Opcode::Scale: return a * b;
  case Opcode::Div: return quotient(type, a, b);
  case Opcode::Rem: return b == 0 ? 0 : a - quotient(type, a, b) * b;
  case Opcode::Neg: return -a;
  case Opcode::Abs: return less(a, 0) ? -a : a;
  case Opcode::Min: return less(b, a) ? b : a;
  case Opcode::Max: return less(a, b) ? b : a;
  case Opcode::DotBytes: return isSigned(type) ? dot<int8_t>(a, b) : dot<uint8_t>(a, b);
  case Opcode::DotPairs: return dot<int16_t>(a, b);
  case Opcode::And: return a & b;
  case Opcode::Or: return a | b;
  case Opcode::Xor: return a ^ b;
  case Opcode::Not: return ~a;
  case Opcode::Shl: return b < 64 ? a << b : 0;
  case Opcode::Shr: return shiftRight(type, a, b);
  case Opcode::Eq: return a == b;
  case Opcode::Ne: return a != b;
  case Opcode::Lt: return less(a, b);
  case Opcode::Le: return !less(b, a);
  case Opcode::InRange: return a < b;
  default: undefinedFor(opcode, type);
  }
}

uint64_t saturate(double value, Scalar type) {
  if (std::isnan(value))
    return 0;
  int valueBits = 8 * byteSize(type) - (isSigned(type) ? 1 : 0);
  uint64_t greatest = UINT64_MAX >> (64 - valueBits);
  double limit = std::ldexp(1.0, valueBits);
  if (value >= limit)
    return greatest;
  if (!isSigned(type))
    return value <= 0 ? 0 : static_cast<uint64_t>(value);
  return value <= -limit ? ~greatest : static_cast<uint64_t>(static_cast<int64_t>(value));
}

template <typename Number> uint64_t convertNumber(Number value, Scalar to) {
  if (to == Scalar::Bool)
    return value != 0;
  if (isHalf(to))
    return (to == Scalar::F16 ? formats::toFloat16
                              : formats::toBFloat16)(static_cast<float>(value));
  if (to == Scalar::F32)
    return toBits(static_cast<float>(value));
  if (to == Scalar::F64)
    return toBits(static_cast<double>(value));
  if constexpr (std::is_floating_point_v<Number>)
    return saturate(value, to);
  else
    return wrap(to, static_cast<uint64_t>(value));
}

uint64_t convert(uint64_t bits, Scalar from, Scalar to) {
  if (isHalf(from))
    return convertNumber((from == Scalar::F16 ? formats::fromFloat16 : formats::fromBFloat16)(bits),
                         to);
  if (from == Scalar::F32)
    return convertNumber(toReal<float>(bits), to);
  if (from == Scalar::F64)
    return convertNumber(toReal<double>(bits), to);
  return isSigned(from) ? convertNumber(asSigned(bits), to) : convertNumber(bits, to);
}

} // namespace

uint64_t ScalarOperation::operator()(uint64_t a, uint64_t b, uint64_t c) const {
  if (opcode == Opcode::Select)
    return a != 0 ? b : c;
  if (opcode == Opcode::Convert)
    return convert(a, first, result);
  if (opcode == Opcode::Bitcast)
    return wrap(result, a);
  if (first == Scalar::F32)
    return onReals<float>(*this, a, b);
  if (first == Scalar::F64)
    return onReals<double>(*this, a, b);
  return wrap(result, onIntegers(opcode, first, a, b));
}

Constant evaluateScalar(Opcode opcode, Scalar resultType, llvm::ArrayRef<Constant> operands) {
  auto bits = [&](size_t i) { return i < operands.size() ? operands[i].bits() : 0; };
  ScalarOperation operation{opcode, resultType, operands.front().type().scalar,
                            operands.back().type().scalar};
  return Constant::fromBits(resultType, operation(bits(0), bits(1), bits(2)));
}

} // namespace dslc::ir
