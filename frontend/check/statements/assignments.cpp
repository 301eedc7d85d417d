// Finds the variables that a program assigns, before any of it is checked.
#include "frontend/check/syntax.h"

#include <llvm/ADT/ScopedHashTable.h>

namespace dslc::checker {
namespace {

class AssignmentFinder {
public:
  explicit AssignmentFinder(Context &c) : c_(c) {}

  void visit(const ast::Program &program) {
    Names::ScopeTy globals(names_);
    for (const ast::Stmt *global : program.globals)
      visit(global);
    visit(program.initialize.body);
    if (const ast::Strand *strand = program.strand) {
      Names::ScopeTy members(names_);
      declare(strand->parameters);
      for (const ast::Stmt *variable : strand->state)
        visit(variable);
      for (ast::Method method :
           {strand->initialize, strand->start, strand->update, strand->stabilize})
        visit(method.body);
    }
    visit(program.start.body);
    visit(program.update.body);
    // A closure assigns only its own variables, so it does not matter where it stands.
    for (const ast::Expr &expr : program.storage.exprs)
      if (expr.body) {
        Names::ScopeTy closure(names_);
        declare(expr.parameters);
        visit(expr.body);
      }
  }

private:
  /// For each visible name, the address of its text where it is declared.
  using Names = llvm::ScopedHashTable<llvm::StringRef, const char *>;

  void declare(ast::Name name) { names_.insert(name.text, name.text.data()); }

  void declare(llvm::ArrayRef<ast::Parameter> parameters) {
    for (const ast::Parameter &parameter : parameters)
      declare(parameter.name);
  }

  void record(ast::Name target) {
    if (const char *declaration = names_.lookup(target.text))
      c_.assignments.try_emplace(declaration, target.range);
  }

  void visit(const ast::Stmt *stmt) {
    if (!stmt)
      return;
    switch (stmt->kind) {
    case ast::StmtKind::Variable:
    case ast::StmtKind::Formula: declare(stmt->name); return;
    case ast::StmtKind::Destructure:
      for (ast::Name name : stmt->names)
        declare(name);
      return;
    case ast::StmtKind::Assign:
      for (const ast::Expr *target : targetsOf(*stmt))
        record(rootOf(*target).name);
      return;
    default: visitNested(*stmt);
    }
  }

  void visitNested(const ast::Stmt &stmt) {
    Names::ScopeTy scope(names_);
    if (stmt.kind == ast::StmtKind::Foreach)
      declare(stmt.name);
    if (stmt.function) {
      declare(stmt.function->parameters);
      visit(stmt.function->body);
    }
    for (const ast::Stmt *inner : stmt.statements)
      visit(inner);
    for (const ast::Stmt *arm : {stmt.body, stmt.otherwise}) {
      Names::ScopeTy inner(names_);
      visit(arm);
    }
  }

  Context &c_;
  Names names_;
};

} // namespace

void findAssignments(Context &c, const ast::Program &program) {
  AssignmentFinder(c).visit(program);
}

} // namespace dslc::checker
