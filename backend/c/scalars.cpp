// The elementwise operations. Where C's operator would be undefined for some operands, or would
// repeat one, a small inline function stands in.
#include "backend/c/unit.h"

#include <cmath>

namespace dslc::backend::c {
namespace {

using ir::Opcode;
using ir::Scalar;

/// The body of a helper over `a` and `b`. $T is their type, and $U an unsigned type that holds it
/// and is not promoted to `int`. Null if C has an operator or a function for the operation.
const char *helperBody(Opcode opcode, Scalar scalar) {
  if (scalar == Scalar::Str && (opcode == Opcode::Eq || opcode == Opcode::Ne))
    return "return a->length == b->length && memcmp(a->bytes, b->bytes, (size_t)a->length) == 0;";
  if (opcode == Opcode::Min)
    return "return b < a ? b : a;";
  if (opcode == Opcode::Max)
    return "return a < b ? b : a;";
  if (ir::isFloat(scalar))
    return opcode == Opcode::Scale ? "return a == 0 ? 0 : a * b;" : nullptr;
  bool isSigned = ir::isSigned(scalar);
  switch (opcode) {
  case Opcode::Add: return "return ($T)(($U)a + ($U)b);";
  case Opcode::Sub: return "return ($T)(($U)a - ($U)b);";
  case Opcode::Mul:
  case Opcode::Scale: return "return ($T)(($U)a * ($U)b);";
  case Opcode::Neg: return "return ($T)(0 - ($U)a);";
  case Opcode::Abs: return isSigned ? "return ($T)(a < 0 ? 0 - ($U)a : ($U)a);" : "return a;";
  case Opcode::Div:
    return isSigned ? "return ($T)(b == 0 || b == -1 ? ($U)a * ($U)b : ($U)(a / b));"
                    : "return ($T)(b == 0 ? 0 : a / b);";
  case Opcode::Rem:
    return isSigned ? "return ($T)(b == 0 || b == -1 ? 0 : a % b);"
                    : "return ($T)(b == 0 ? 0 : a % b);";
  case Opcode::Shl: return "return ($T)(($U)b < 8 * sizeof a ? ($U)a << b : 0);";
  case Opcode::Shr:
    return isSigned ? "return ($T)(($U)b < 8 * sizeof a ? a >> b : a < 0 ? -1 : 0);"
                    : "return ($T)(b < 8 * sizeof a ? a >> b : 0);";
  case Opcode::Not: return scalar == Scalar::Bool ? nullptr : "return ($T)~a;";
  case Opcode::DotPairs:
    return "return (int16_t)a * (int8_t)b + (int16_t)(a >> 16) * (int8_t)(b >> 8);";
  case Opcode::InRange: return "return ($U)a < ($U)b;";
  default: return nullptr;
  }
}

void replaceAll(std::string &text, std::string_view pattern, const std::string &replacement) {
  for (size_t at = 0; (at = text.find(pattern, at)) != std::string::npos;)
    text.replace(at, pattern.size(), replacement);
}

Expression callHelper(Unit &unit, const std::string &stem, Scalar operand, Scalar result,
                      std::string body, llvm::ArrayRef<Expression> operands) {
  std::string name = "dsl_" + stem + "_" + ir::nameOf(operand);
  std::string parameters = declaration(typeName(operand), "a");
  if (operands.size() == 2)
    parameters += ", " + declaration(typeName(operand), "b");
  replaceAll(body, "$T", typeName(operand));
  replaceAll(body, "$U", ir::byteSize(operand) == 8 ? "uint64_t" : "uint32_t");
  unit.define(name, "static inline " + declaration(typeName(result), name) + "(" + parameters +
                        ") {\n  " + body + "\n}\n");
  return call(name, operands);
}

Expression convert(Unit &unit, const ir::Op &op, const Expression &operand) {
  Scalar from = op.operands[0]->type.scalar;
  Scalar to = op.result()->type.scalar;
  if (to == Scalar::Bool)
    return infix(operand, "!=", {"0"}, Precedence::Comparison);
  if (!ir::isFloat(from) || ir::isFloat(to) || op.has(ir::NoWrap))
    return cast(typeName(to), operand);
  int bits = 8 * ir::byteSize(to);
  std::string limit =
      literal(ir::Constant::real(from, std::ldexp(1, bits - ir::isSigned(to)))).text;
  std::string macro = (ir::isSigned(to) ? "INT" : "UINT") + std::to_string(bits);
  std::string body = "if (a >= " + limit + ") return " + macro + "_MAX;\n  ";
  if (ir::isSigned(to))
    body += "if (a <= -" + limit + ") return " + macro + "_MIN;\n  return a == a";
  else
    body += "return a > 0";
  return callHelper(unit, std::string(ir::nameOf(to)) + "_from", from, to,
                    body + " ? (" + typeName(to) + ")a : 0;", operand);
}

Expression bitcast(Unit &unit, Scalar from, Scalar to, const Expression &operand) {
  if (from == Scalar::Str && to == Scalar::Ptr)
    return cast("void *", operand);
  return callHelper(unit, std::string(ir::nameOf(to)) + "_from_bits", from, to,
                    declaration(typeName(to), "result") +
                        ";\n  memcpy(&result, &a, sizeof a);\n  return result;",
                    operand);
}

Expression compare(Scalar scalar, const char *symbol, llvm::ArrayRef<Expression> operands) {
  auto side = [&](const Expression &operand) -> Expression {
    if (scalar == Scalar::Ptr && operands[0].pointee != operands[1].pointee &&
        operands[1].text != "NULL")
      return operand.pointingTo(std::nullopt);
    // Compilers question `!a == b`.
    return scalar == Scalar::Bool ? Expression{operand.within(Precedence::Postfix)} : operand;
  };
  return infix(side(operands[0]), symbol, side(operands[1]), Precedence::Comparison);
}

Expression logic(Scalar scalar, const char *ofBools, const char *ofBits,
                 llvm::ArrayRef<Expression> operands) {
  if (scalar == Scalar::Bool)
    return infix(operands[0], ofBools, operands[1], Precedence::Loose);
  return {operands[0].within(Precedence::Unary) + " " + ofBits + " " +
              operands[1].within(Precedence::Unary),
          Precedence::Loose};
}

/// Whether C's own operator gives the right result.
bool isSafeInC(const ir::Op &op) {
  Scalar scalar = op.operands[0]->type.scalar;
  if (scalar != Scalar::I32 && scalar != Scalar::I64)
    return false;
  if (op.opcode == Opcode::Div || op.opcode == Opcode::Rem)
    return op.operands[1]->integer().value_or(0) > 0;
  return op.has(ir::NoWrap) &&
         (op.opcode == Opcode::Add || op.opcode == Opcode::Sub || op.opcode == Opcode::Mul);
}

} // namespace

Expression elementwise(Unit &unit, const ir::Op &op, llvm::ArrayRef<Expression> operands) {
  Scalar scalar = op.operands[0]->type.scalar;
  Scalar result = op.result()->type.scalar;
  if (const char *body = helperBody(op.opcode, scalar); body && !isSafeInC(op)) {
    if (op.opcode == Opcode::Ne)
      return negation(callHelper(unit, "eq", scalar, result, body, operands));
    return callHelper(unit, ir::infoOf(op.opcode).name, scalar, result, body, operands);
  }
  auto binary = [&](const char *symbol, Precedence precedence) {
    return infix(operands[0], symbol, operands[1], precedence);
  };
  auto maths = [&](const std::string &name) {
    return ir::isFloat(scalar) ? call(scalar == Scalar::F32 ? name + "f" : name, operands)
                               : operands[0];
  };
  switch (op.opcode) {
  case Opcode::Add: return binary("+", Precedence::Sum);
  case Opcode::Sub: return binary("-", Precedence::Sum);
  case Opcode::Mul: return binary("*", Precedence::Product);
  case Opcode::Div: return binary("/", Precedence::Product);
  case Opcode::Rem: return ir::isFloat(scalar) ? maths("fmod") : binary("%", Precedence::Product);
  case Opcode::Neg: return {"-" + operands[0].within(Precedence::Postfix), Precedence::Unary};
  case Opcode::Abs: return maths("fabs");
  case Opcode::And: return logic(scalar, "&&", "&", operands);
  case Opcode::Or: return logic(scalar, "||", "|", operands);
  case Opcode::Xor:
    return scalar == Scalar::Bool ? compare(scalar, "!=", operands)
                                  : logic(scalar, nullptr, "^", operands);
  case Opcode::Not: return negation(operands[0]);
  case Opcode::Eq: return compare(scalar, "==", operands);
  case Opcode::Ne: return compare(scalar, "!=", operands);
  case Opcode::Lt: return compare(scalar, "<", operands);
  case Opcode::Le: return compare(scalar, "<=", operands);
  case Opcode::Select: {
    auto part = [&](int at) {
      Expression operand =
          result == Scalar::Ptr && at > 0 ? operands[at].pointingTo(std::nullopt) : operands[at];
      return operand.within(Precedence::Comparison);
    };
    return {part(0) + " ? " + part(1) + " : " + part(2), Precedence::Loose};
  }
  case Opcode::Convert: return convert(unit, op, operands[0]);
  case Opcode::Bitcast:
    return bitcast(unit, scalar, result,
                   scalar == Scalar::Ptr ? operands[0].pointingTo(std::nullopt) : operands[0]);
  case Opcode::DotBytes:
  case Opcode::Ldexp:
  case Opcode::PowInt: notLowered(op.opcode);
  default: // the others have the names of C's functions
    return maths(ir::infoOf(op.opcode).name);
  }
}

} // namespace dslc::backend::c
