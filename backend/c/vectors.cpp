#include "backend/c/vectors.h"

#include "backend/library/c_text.h"

#include <llvm/ADT/StringExtras.h>

#include <cmath>

namespace dslc::backend::c {

using ir::Opcode;
using ir::Scalar;

namespace {

Scalar integerLike(Scalar scalar, bool isSigned) {
  int size = scalar == Scalar::Bool ? 4 : ir::byteSize(scalar);
  return Scalar(int(isSigned ? Scalar::I8 : Scalar::U8) + llvm::Log2_32(size));
}

std::string binary(const std::string &a, const char *symbol, const std::string &b) {
  return fill("($0 $1 $2)", {a, symbol, b});
}

} // namespace

std::string Registers::laneType(Scalar scalar) {
  return typeName(scalar == Scalar::Bool ? Scalar::I32 : scalar);
}

std::string Registers::type(Scalar scalar) const {
  scalar = scalar == Scalar::Bool || ir::isHalf(scalar) ? integerLike(scalar, !ir::isHalf(scalar))
                                                        : scalar;
  std::string name = "dsl_" + ir::Type(scalar).withLanes(lanes_).text();
  unit_.define(name,
               fill("#if defined(DSL_AVX2) || defined(DSL_VECTORS)\n"
                    "typedef $0 $1 __attribute__((vector_size($2)));\n"
                    "typedef $0 $1_at __attribute__((vector_size($2), aligned(1), may_alias));\n"
                    "#endif\n",
                    {typeName(scalar), name, std::to_string(lanes_ * ir::byteSize(scalar))}));
  return name;
}

std::string Registers::at(Scalar scalar, const std::string &pointer) const {
  return fill("*($0_at *)($1)", {type(scalar), pointer});
}

std::string Registers::listing(Scalar scalar, llvm::function_ref<std::string(int)> lane) const {
  std::vector<std::string> all(lanes_);
  for (auto [number, each] : llvm::enumerate(all))
    each = lane(static_cast<int>(number));
  return "(" + type(scalar) + "){" + llvm::join(all, ", ") + "}";
}

std::string Registers::as(Scalar scalar, const std::string &x) const {
  return fill("(($0)$1)", {type(scalar), x});
}

std::string Registers::everywhere(Scalar scalar, double value) const {
  return listing(scalar, [&](int) { return literal(ir::Constant::real(scalar, value)).text; });
}

std::string Registers::converted(const std::string &x, Scalar to) const {
  return fill("__builtin_convertvector($0, $1)", {x, type(to)});
}

std::string Registers::compare(Scalar scalar, const std::string &a, const char *symbol,
                               const std::string &b) const {
  std::string outcome = binary(a, symbol, b);
  return integerLike(scalar, true) == Scalar::I32 ? as(Scalar::I32, outcome)
                                                  : converted(outcome, Scalar::I32);
}

std::string Registers::select(Scalar scalar, const std::string &mask, const std::string &a,
                              const std::string &b) const {
  if (auto blend = intrinsic(scalar, "blendv", {b, a, as(Scalar::F32, mask)}))
    return *blend;
  Scalar bits = integerLike(scalar, true);
  std::string own = bits == Scalar::I32 ? mask : converted(mask, bits);
  return as(scalar, fill("(($0 & $1) | (~$0 & $2))", {own, as(bits, a), as(bits, b)}));
}

std::optional<std::string> Registers::intrinsic(Scalar scalar, const char *name,
                                                llvm::ArrayRef<std::string> operands,
                                                const char *mode) const {
  if (unit_.rendering != Rendering::Avx2 || scalar != Scalar::F32 || lanes_ < 4)
    return std::nullopt;
  return fill("$0$1_ps($2$3)", {lanes_ == 8 ? "_mm256_" : "_mm_", name, llvm::join(operands, ", "),
                                mode ? std::string(", ") + mode : ""});
}

std::string Registers::multiplyAdd(Scalar scalar, const std::string &a, const std::string &b,
                                   const std::string &c) const {
  if (auto fused = intrinsic(scalar, "fmadd", {a, b, c}))
    return *fused;
  return fill(scalar == Scalar::F32 && lanes_ == 4 ? "DSL_MULTIPLY_ADD($0, $1, $2)"
                                                   : "($0 * $1 + $2)",
              {a, b, c});
}

std::string Registers::extreme(Opcode opcode, Scalar scalar, const std::string &a,
                               const std::string &b) const {
  bool isMin = opcode == Opcode::Min;
  return intrinsic(scalar, isMin ? "min" : "max", {b, a})
      .value_or(select(scalar, compare(scalar, b, isMin ? "<" : ">", a), b, a));
}

std::string Registers::dotPairs(const std::string &halves, const std::string &bytes) const {
  if (unit_.rendering == Rendering::Avx2 && lanes_ == 8)
    return as(Scalar::I32, fill("_mm256_madd_epi16((__m256i)$0, _mm256_cvtepi8_epi16((__m128i)$1))",
                                {halves, bytes}));
  auto low = [&](const std::string &x, int bits) {
    return fill(
        "($0 >> $1)",
        {as(Scalar::I32, fill("($0 << $1)", {as(Scalar::U32, x), std::to_string(32 - bits)})),
         std::to_string(32 - bits)});
  };
  std::string wide = converted(as(Scalar::I16, bytes), Scalar::I32);
  return fill("($0 * $1 + ($2 >> 16) * ($3 >> 8))", {low(halves, 16), low(wide, 8), halves, wide});
}

std::string Registers::any(const std::string &mask) const {
  if (auto signs = intrinsic(Scalar::F32, "movemask", as(Scalar::F32, mask)))
    return "(" + *signs + " != 0)";
  std::vector<std::string> each(lanes_);
  for (auto [number, lane] : llvm::enumerate(each))
    lane = fill("($0)[$1]", {mask, std::to_string(number)});
  return "((" + llvm::join(each, " | ") + ") != 0)";
}

std::optional<std::string> Registers::conversion(const ir::Op &op, const std::string &x) const {
  Scalar from = op.operands[0]->type.scalar, to = op.result()->type.scalar;
  if (to == Scalar::Bool)
    return compare(from, x, "!=", everywhere(from, 0));
  if (from == Scalar::Bool)
    return converted("-" + x, to);
  bool isAvx2 = unit_.rendering == Rendering::Avx2 && lanes_ == 8;
  // GCC would widen and narrow these one lane at a time.
  if (isAvx2 && ir::isInteger(from) && ir::byteSize(from) < 4 &&
      ir::byteSize(to) > ir::byteSize(from))
    return converted(
        as(Scalar::I32,
           fill(ir::byteSize(from) == 1 ? "_mm256_cvtep$0_epi32(_mm_cvtsi64_si128((long long)$1))"
                                        : "_mm256_cvtep$0_epi32((__m128i)$1)",
                {ir::nameOf(from), x})),
        to);
  if (!ir::isFloat(from) || ir::isFloat(to) || (op.has(ir::NoWrap) && to == Scalar::I32))
    return converted(x, to);
  if (ir::byteSize(to) >= 4)
    return std::nullopt;
  double limit = std::ldexp(1, 8 * ir::byteSize(to) - ir::isSigned(to));
  std::string number =
      ir::isSigned(to) ? select(from, compare(from, x, "==", x), x, everywhere(from, 0)) : x;
  number = extreme(Opcode::Max, from, everywhere(from, ir::isSigned(to) ? -limit : 0), number);
  std::string whole =
      converted(extreme(Opcode::Min, from, number, everywhere(from, limit - 1)), Scalar::I32);
  if (isAvx2 && ir::byteSize(to) == 1)
    return as(to, fill("DSL_LOW_BYTES($0)", {whole}));
  return converted(whole, to);
}

std::optional<std::string> Registers::onIntegers(const ir::Op &op, const std::string &a,
                                                 const std::string &b) const {
  Scalar scalar = op.operands[0]->type.scalar, natural = integerLike(scalar, false);
  auto wrapping = [&](const char *symbol) {
    return as(scalar, binary(as(natural, a), symbol, as(natural, b)));
  };
  const ir::Op *spread = op.operands.back()->definedBy(Opcode::Broadcast);
  int64_t known = spread ? spread->operands[0]->integer().value_or(-1) : -1;
  bool isShift = known >= 0 && known < 8 * ir::byteSize(scalar);
  switch (op.opcode) {
  case Opcode::Add: return wrapping("+");
  case Opcode::Sub: return wrapping("-");
  case Opcode::Mul: return wrapping("*");
  case Opcode::Neg: return as(scalar, "-" + as(natural, a));
  case Opcode::And: return binary(a, "&", b);
  case Opcode::Or: return binary(a, "|", b);
  case Opcode::Xor: return binary(a, "^", b);
  case Opcode::Not: return "~" + a;
  case Opcode::InRange: return compare(scalar, as(natural, a), "<", as(natural, b));
  case Opcode::Shl: return isShift ? std::optional(wrapping("<<")) : std::nullopt;
  case Opcode::Shr: return isShift ? std::optional(binary(a, ">>", b)) : std::nullopt;
  default: return std::nullopt;
  }
}

std::optional<std::string> Registers::elementwise(const ir::Op &op,
                                                  llvm::ArrayRef<std::string> operands) const {
  Scalar scalar = op.operands[0]->type.scalar, result = op.result()->type.scalar;
  const std::string &a = operands.front(), &b = operands.back();
  // As masks, true is less than false.
  bool isOrdered = scalar != Scalar::Bool;
  switch (op.opcode) {
  case Opcode::Select: return select(result, a, operands[1], b);
  case Opcode::Convert: return conversion(op, a);
  case Opcode::Bitcast:
    return isOrdered && result != Scalar::Bool ? std::optional(as(result, a)) : std::nullopt;
  case Opcode::Eq: return compare(scalar, a, "==", b);
  case Opcode::Ne: return compare(scalar, a, "!=", b);
  case Opcode::Lt: return compare(scalar, a, isOrdered ? "<" : ">", b);
  case Opcode::Le: return compare(scalar, a, isOrdered ? "<=" : ">=", b);
  case Opcode::Min:
  case Opcode::Max:
    return isOrdered ? std::optional(extreme(op.opcode, scalar, a, b)) : std::nullopt;
  default: break;
  }
  if (!ir::isFloat(scalar))
    return onIntegers(op, a, b);
  Scalar bits = integerLike(scalar, true);
  switch (op.opcode) {
  case Opcode::Add: return binary(a, "+", b);
  case Opcode::Sub: return binary(a, "-", b);
  case Opcode::Mul: return binary(a, "*", b);
  case Opcode::Div: return binary(a, "/", b);
  case Opcode::Neg: return "-" + a;
  case Opcode::Abs:
    return as(scalar, binary(as(bits, a), "&", "~" + as(bits, everywhere(scalar, -0.0))));
  case Opcode::Scale:
    return select(scalar, compare(scalar, a, "==", everywhere(scalar, 0)), everywhere(scalar, 0),
                  binary(a, "*", b));
  case Opcode::Sqrt: return intrinsic(scalar, "sqrt", a);
  case Opcode::Floor: return intrinsic(scalar, "floor", a);
  case Opcode::Ceil: return intrinsic(scalar, "ceil", a);
  case Opcode::Rint:
    return intrinsic(scalar, "round", a, "_MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC");
  default: return std::nullopt;
  }
}

} // namespace dslc::backend::c
