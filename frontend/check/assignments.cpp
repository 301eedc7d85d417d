// Finds the variables that a program assigns, before any of it is checked.
#include "frontend/check/syntax.h"

namespace dslc::checker {
namespace {

class AssignmentFinder {
public:
  explicit AssignmentFinder(Context &c) : c_(c) {}

  void visit(const ast::Program &program) {
    for (const ast::Stmt *global : program.globals)
      visit(global);
    visit(program.initialize.body);
    if (const ast::Strand *strand = program.strand) {
      scopes_.emplace_back();
      declare(strand->parameters);
      for (const ast::Stmt *variable : strand->state)
        visit(variable);
      for (ast::Method method :
           {strand->initialize, strand->start, strand->update, strand->stabilize})
        visit(method.body);
      scopes_.pop_back();
    }
    visit(program.start.body);
    visit(program.update.body);
  }

private:
  void declare(ast::Name name) { scopes_.back().try_emplace(name.text, name.text.data()); }

  void declare(llvm::ArrayRef<ast::Parameter> parameters) {
    for (const ast::Parameter &parameter : parameters)
      declare(parameter.name);
  }

  void record(ast::Name target) {
    for (const auto &scope : llvm::reverse(scopes_))
      if (const char *declaration = scope.lookup(target.text)) {
        c_.assignments.try_emplace(declaration, target.range);
        return;
      }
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
    case ast::StmtKind::Assign: record(rootOf(*stmt->target).name); return;
    default: visitNested(*stmt);
    }
  }

  void visitNested(const ast::Stmt &stmt) {
    scopes_.emplace_back();
    if (stmt.kind == ast::StmtKind::Foreach)
      declare(stmt.name);
    if (stmt.function) {
      declare(stmt.function->parameters);
      visit(stmt.function->body);
    }
    for (const ast::Stmt *inner : stmt.statements)
      visit(inner);
    for (const ast::Stmt *arm : {stmt.body, stmt.otherwise}) {
      scopes_.emplace_back();
      visit(arm);
      scopes_.pop_back();
    }
    scopes_.pop_back();
  }

  Context &c_;
  std::vector<llvm::DenseMap<llvm::StringRef, const char *>> scopes_{1};
};

} // namespace

void findAssignments(Context &c, const ast::Program &program) {
  AssignmentFinder(c).visit(program);
}

} // namespace dslc::checker
