// Builds expressions and types for the parser's actions.
#pragma once

#include "frontend/syntax/dialect.h"

namespace dslc::syntax {

using Exprs = std::vector<const ast::Expr *>;

inline SourceRange endOf(SourceRange range) { return {range.file, range.end, range.end}; }

/// In each function `range` is the whole form, and any other range is the token of that name.
class ExprBuilder : public DialectCheck {
  using Expr = ast::Expr;
  using Type = ast::Type;
  using Clauses = std::vector<ast::Clause>;
  using Arguments = std::vector<ast::Argument>;

public:
  /// Later phases recurse over the tree. This many levels fit the compiler's stack.
  static constexpr unsigned maxDepth = 100'000;

  ExprBuilder(ast::Program &program, Diagnostics &diagnostics)
      : DialectCheck(program.dialect, diagnostics), storage(program.storage) {}

  Expr *name(SourceRange token);
  Expr *integer(SourceRange token);
  Expr *real(SourceRange token);
  Expr *string(SourceRange token);
  Expr *boolean(SourceRange token, bool value);
  Expr *unary(SourceRange range, SourceRange symbol, ast::Operator op, const Expr *operand);
  Expr *binary(const Expr *left, SourceRange symbol, ast::Operator op, const Expr *right);
  Expr *conditional(const Expr *chosen, SourceRange keyword, const Expr *test, const Expr *other);
  Expr *parenthesized(SourceRange range, Exprs contents);
  Expr *list(ast::ExprKind kind, SourceRange range, Exprs elements);
  Expr *shaped(ast::ExprKind kind, SourceRange range, SourceRange keyword, Exprs shape);
  Expr *tensorComprehension(SourceRange range, const Expr *element, Clauses clauses);
  Expr *sequenceComprehension(SourceRange range, const Expr *element, Clauses clauses);
  Expr *reduction(const Expr *callee, SourceRange braces, const Expr *element, Clauses clauses);
  Expr *call(SourceRange range, const Expr *callee, Arguments arguments);
  Expr *load(ast::ExprKind kind, SourceRange range, SourceRange keyword, Arguments arguments);
  Expr *index(SourceRange range, const Expr *base, SourceRange bracket, Exprs indices);
  Expr *member(SourceRange range, const Expr *base, ast::Name name);
  Expr *kernelCast(SourceRange kernel, SourceRange hash, SourceRange continuity);
  Expr *closure(SourceRange range, SourceRange keyword, std::vector<ast::Parameter> parameters,
                const Expr *value, const ast::Stmt *body);
  ast::Parameter parameter(SourceRange constKeyword, const Type *type, ast::Name name,
                           const Expr *defaultValue);

  Type *type(Type node);
  Type *placeAsType(const Expr *place);
  Type *tensorType(SourceRange range, const Type *element, Exprs shape);
  Type *imageType(SourceRange range, SourceRange adjective, const Type *element,
                  const Expr *dimension, Exprs shape);
  Type *fieldType(SourceRange range, SourceRange continuity, const Expr *dimension, Exprs shape);
  Type *kernelType(SourceRange range, SourceRange continuity);
  Type *sequenceType(SourceRange range, const Type *element, SourceRange bracket,
                     const Expr *length);
  Type *tupleType(SourceRange range, std::vector<const Type *> members);

private:
  Expr *add(Expr node);
  Expr *comprehension(ast::ExprKind kind, SourceRange range, const Expr *element, Clauses clauses);
  void checkSize(const Expr *size);
  void checkArguments(const Arguments &arguments);

  ast::Program::Storage &storage;
};

} // namespace dslc::syntax
