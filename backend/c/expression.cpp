#include "backend/c/expression.h"

#include <llvm/ADT/StringExtras.h>

#include <charconv>
#include <cmath>

namespace dslc::backend::c {
namespace {

using ir::Scalar;

std::string realText(double value, bool isSingle) {
  if (!std::isfinite(value))
    return std::string(std::signbit(value) ? "-" : "") + (isSingle ? "" : "(double)") +
           (std::isnan(value) ? "NAN" : "INFINITY");
  char digits[32];
  char *end = isSingle ? std::to_chars(digits, std::end(digits), static_cast<float>(value)).ptr
                       : std::to_chars(digits, std::end(digits), value).ptr;
  std::string text(digits, end);
  if (text.find_first_of(".e") == std::string::npos)
    text += ".0";
  return isSingle ? text + "f" : text;
}

std::string literalText(const ir::Constant &constant) {
  int64_t value = constant.asInteger();
  switch (constant.type().scalar) {
  case Scalar::Bool: return value ? "true" : "false";
  case Scalar::Ptr: return "NULL";
  case Scalar::F32:
  case Scalar::F64: return realText(constant.asReal(), constant.type().scalar == Scalar::F32);
  case Scalar::I32: return value == INT32_MIN ? "INT32_MIN" : std::to_string(value);
  case Scalar::U32: return std::to_string(value) + "u";
  case Scalar::I64: return value == INT64_MIN ? "INT64_MIN" : std::to_string(value) + "LL";
  case Scalar::U64: return std::to_string(constant.bits()) + "ULL";
  default: return std::to_string(value);
  }
}

} // namespace

std::string Expression::within(Precedence needed) const {
  return precedence <= needed ? text : "(" + text + ")";
}

Expression Expression::pointingTo(std::optional<Scalar> target) const {
  if (pointee == target && !pointsToConst)
    return *this;
  Expression result = cast(pointerName(target), *this);
  result.pointee = target;
  return result;
}

std::string typeName(Scalar scalar) {
  switch (scalar) {
  case Scalar::Bool: return "bool";
  case Scalar::F32: return "float";
  case Scalar::F64: return "double";
  case Scalar::Str: return "const dsl_string *";
  case Scalar::Ptr: return "void *";
  default:
    return (ir::isSigned(scalar) ? "int" : "uint") + std::to_string(8 * ir::byteSize(scalar)) +
           "_t";
  }
}

std::string pointerName(std::optional<Scalar> pointee) {
  return declaration(pointee ? typeName(*pointee) : "void", "*");
}

std::string declaration(const std::string &type, const std::string &name) {
  return type + (type.ends_with('*') ? "" : " ") + name;
}

Expression cast(const std::string &type, const Expression &operand) {
  return {"(" + type + ")" + operand.within(Precedence::Unary), Precedence::Unary};
}

Expression call(const std::string &function, llvm::ArrayRef<Expression> arguments) {
  std::string text = function + "(";
  llvm::ListSeparator comma;
  for (const Expression &argument : arguments)
    text += llvm::StringRef(comma).str() + argument.text;
  return {text + ")"};
}

Expression infix(const Expression &left, const char *symbol, const Expression &right,
                 Precedence precedence) {
  auto tighter = static_cast<Precedence>(static_cast<int>(precedence) - 1);
  bool chains = precedence <= Precedence::Sum;
  return {left.within(chains ? precedence : tighter) + " " + symbol + " " + right.within(tighter),
          precedence};
}

Expression negation(const Expression &operand) {
  return {"!" + operand.within(Precedence::Unary), Precedence::Unary};
}

Expression literal(const ir::Constant &constant) {
  std::string text = literalText(constant);
  return {text, text[0] == '-' || text[0] == '(' ? Precedence::Unary : Precedence::Postfix};
}

} // namespace dslc::backend::c
