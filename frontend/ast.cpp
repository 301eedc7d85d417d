#include "frontend/ast.h"

#include <llvm/ADT/STLExtras.h>

namespace dslc::ast {

std::string_view spelling(Operator op) {
  switch (op) {
  case Operator::None: return "";
  case Operator::Negate: return "-";
  case Operator::Not: return "!";
  case Operator::Norm: return "|…|";
  case Operator::Gradient: return "∇";
  case Operator::Jacobian: return "∇⊗";
  case Operator::Curl: return "∇×";
  case Operator::Divergence: return "∇•";
  case Operator::Range: return "..";
  case Operator::HalfOpenRange: return "..<";
  case Operator::Or: return "||";
  case Operator::And: return "&&";
  case Operator::Less: return "<";
  case Operator::LessEqual: return "<=";
  case Operator::Equal: return "==";
  case Operator::NotEqual: return "!=";
  case Operator::GreaterEqual: return ">=";
  case Operator::Greater: return ">";
  case Operator::Add: return "+";
  case Operator::Subtract: return "-";
  case Operator::Concatenate: return "@";
  case Operator::Multiply: return "*";
  case Operator::Divide: return "/";
  case Operator::Remainder: return "%";
  case Operator::Convolve: return "⊛";
  case Operator::Dot: return "•";
  case Operator::Cross: return "×";
  case Operator::Outer: return "⊗";
  case Operator::DoubleDot: return ":";
  case Operator::Power: return "^";
  }
  return "";
}

bool anyWithin(const Expr &expr, llvm::function_ref<bool(const Expr &)> predicate) {
  auto search = [&](const Expr *inner) { return anyWithin(*inner, predicate); };
  auto searchValue = [&](const auto &item) { return search(item.value); };
  return predicate(expr) || llvm::any_of(expr.operands, search) ||
         llvm::any_of(expr.arguments, searchValue) || llvm::any_of(expr.clauses, searchValue);
}

const Expr &rootOf(const Expr &place) {
  const Expr *root = &place;
  while (root->kind == ExprKind::Index || root->kind == ExprKind::Member)
    root = root->operands[0];
  return *root;
}

llvm::ArrayRef<const Expr *> targetsOf(const Stmt &assignment) {
  if (assignment.target->kind == ExprKind::Tuple)
    return assignment.target->operands;
  return assignment.target;
}

} // namespace dslc::ast
