#include "compiler/call/pruning.h"

#include <llvm/ADT/STLExtras.h>

namespace dslc {
namespace {

using ast::StmtKind;

bool declaresAny(const ast::Stmt &stmt, const llvm::StringSet<> &names) {
  auto isAmong = [&](const ast::Name &name) { return names.contains(name.text); };
  switch (stmt.kind) {
  case StmtKind::Function: return isAmong(stmt.function->name);
  case StmtKind::Variable:
  case StmtKind::Formula:
  case StmtKind::Struct: return isAmong(stmt.name);
  case StmtKind::Destructure: return llvm::any_of(stmt.names, isAmong);
  default: return stmt.kind == StmtKind::Import;
  }
}

bool assignsAny(const ast::Stmt *stmt, const llvm::StringSet<> &names) {
  if (!stmt)
    return false;
  if (stmt->kind == StmtKind::Assign)
    return llvm::any_of(targetsOf(*stmt), [&](const ast::Expr *target) {
      return names.contains(rootOf(*target).name.text);
    });
  return assignsAny(stmt->body, names) || assignsAny(stmt->otherwise, names) ||
         llvm::any_of(stmt->statements, [&](const ast::Stmt *s) { return assignsAny(s, names); });
}

const ast::Stmt *madePrivate(ast::Program &program, const ast::Stmt &original) {
  ast::Stmt &stmt = program.storage.stmts.emplace_back(original);
  if (stmt.qualifier == ast::Qualifier::Output)
    stmt.qualifier = ast::Qualifier::None;
  if (stmt.function && stmt.function->linkage == ast::Linkage::Export) {
    ast::Function &function = program.storage.functions.emplace_back(*stmt.function);
    function.linkage = ast::Linkage::Internal;
    stmt.function = &function;
  }
  return &stmt;
}

} // namespace

void keepOnlyWhatIsNeeded(ast::Program &program, std::string_view function) {
  std::vector<const ast::Stmt *> all = std::exchange(program.globals, {});
  if (program.initialize)
    all.push_back(program.initialize.body);
  program.initialize = program.start = program.update = {};
  program.strand = nullptr;
  program.creation = nullptr;

  llvm::StringSet<> words = {function};
  llvm::StringSet<> variables; // the globals among the words
  std::vector<bool> isKept(all.size());
  for (bool grew = true; std::exchange(grew, false);)
    for (size_t at = all.size(); at-- > 0;) {
      const ast::Stmt &stmt = *all[at];
      if (isKept[at] || !(declaresAny(stmt, words) || assignsAny(&stmt, variables)))
        continue;
      collectWords(stmt.range.text(), words);
      variables.insert(stmt.name.text);
      for (const ast::Name &name : stmt.names)
        variables.insert(name.text);
      isKept[at] = grew = true;
    }
  for (size_t at = 0; at < all.size(); ++at)
    if (isKept[at])
      program.globals.push_back(madePrivate(program, *all[at]));
}

} // namespace dslc
