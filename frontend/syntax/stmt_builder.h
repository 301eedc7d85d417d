// Builds statements and declarations for the parser's actions.
#pragma once

#include "frontend/syntax/expr_builder.h"

namespace dslc::syntax {

/// In each function `range` is the whole statement.
class StmtBuilder : public DialectCheck {
  using Expr = ast::Expr;
  using Name = ast::Name;
  using Stmt = ast::Stmt;
  using Type = ast::Type;

public:
  /// Later phases recurse over statements. Each `else if` is a level.
  static constexpr unsigned maxDepth = 10'000;

  StmtBuilder(ast::Program &program, Diagnostics &diagnostics)
      : DialectCheck(program.dialect, diagnostics), storage(program.storage) {}

  Stmt *block(SourceRange range, SourceRange closingBrace, std::vector<const Stmt *> statements);
  Stmt *assign(SourceRange range, const Expr *target, SourceRange symbol, ast::Operator op,
               const Expr *value);
  Stmt *call(SourceRange range, const Expr *place);
  Stmt *branch(SourceRange range, const Expr *test, const Stmt *body, const Stmt *otherwise);
  Stmt *whileLoop(SourceRange range, const Expr *test, const Stmt *body);
  Stmt *foreachLoop(SourceRange range, const Type *type, Name name, const Expr *source,
                    const Stmt *body);
  Stmt *print(SourceRange range, Exprs values);
  /// A keyword, and perhaps a value.
  Stmt *simple(ast::StmtKind kind, SourceRange range, const Expr *value = nullptr);

  // `qualify` completes what these three begin.
  Stmt *variable(const Type *type, Name name, SourceRange helpText, const Expr *value);
  Stmt *formula(const Type *type, Name name, Name point, const Expr *value);
  Stmt *destructure(SourceRange equals, std::vector<Name> names, const Expr *value);
  Stmt *qualify(SourceRange range, ast::Qualifier qualifier, Stmt *declaration);

  Stmt *function(SourceRange range, ast::Function signature, const Expr *value, const Stmt *body);
  Stmt *structure(SourceRange range, Name name, std::vector<ast::Parameter> members);
  Stmt *importModule(SourceRange range, Name name);
  Stmt *importFile(SourceRange range, SourceRange path);

private:
  Stmt *add(Stmt node);
  /// Checks a statement that is part of `parent`.
  void nest(Stmt &parent, const Stmt *child);
  void checkSuffixes(const Expr *place);

  ast::Program::Storage &storage;
};

} // namespace dslc::syntax
