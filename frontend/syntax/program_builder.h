// Sorts the items of the top level, and of a strand, into their places.
#pragma once

#include "frontend/syntax/stmt_builder.h"

#include <variant>

namespace dslc::syntax {

using Item =
    std::variant<const ast::Stmt *, ast::Method, const ast::Strand *, const ast::Creation *>;

class ProgramBuilder : public DialectCheck {
public:
  ProgramBuilder(ast::Program &program, Diagnostics &diagnostics)
      : DialectCheck(program.dialect, diagnostics), program(program) {}

  const ast::Strand *strand(ast::Name name, std::vector<ast::Parameter> parameters,
                            const std::vector<Item> &items);
  const ast::Creation *creation(SourceRange keyword, SourceRange bracket, const ast::Expr *call,
                                std::vector<ast::Clause> iterators);
  void finish(const std::vector<Item> &items);

private:
  void addState(ast::Strand &strand, const ast::Stmt &stmt);
  void addMethod(ast::Strand &strand, ast::Method method);
  void addGlobal(const ast::Stmt &stmt);
  void addGlobalBlock(ast::Method block);
  void checkComplete();

  ast::Program &program;
};

} // namespace dslc::syntax
