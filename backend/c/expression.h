// C expressions as text, with just enough structure to place parentheses and casts.
#pragma once

#include "ir/ir.h"

#include <optional>
#include <string>

namespace dslc::backend::c {

enum class Precedence : uint8_t { Postfix, Unary, Product, Sum, Comparison, Loose };

struct Expression {
  std::string text;
  Precedence precedence = Precedence::Postfix;
  /// What a pointer points to; nothing for `void *`.
  std::optional<ir::Scalar> pointee;
  bool pointsToConst = false;

  /// The text, in parentheses unless it binds at least as tightly as `needed`.
  std::string within(Precedence needed) const;
  /// This pointer, as one to `target`.
  Expression pointingTo(std::optional<ir::Scalar> target) const;
};

std::string typeName(ir::Scalar);
std::string pointerName(std::optional<ir::Scalar> pointee);
/// "float x" or "void *p"
std::string declaration(const std::string &type, const std::string &name);

Expression cast(const std::string &type, const Expression &);
Expression call(const std::string &function, llvm::ArrayRef<Expression> arguments);
Expression infix(const Expression &, const char *symbol, const Expression &, Precedence);
Expression negation(const Expression &);
/// A number, a bool or a null pointer.
Expression literal(const ir::Constant &);

} // namespace dslc::backend::c
