#include "frontend/parse.h"

#include "frontend/syntax/token_stream.h"

#include <algorithm>

namespace dslc {

std::unique_ptr<ast::Program> parseDespiteErrors(const SourceFile &file, Diagnostics &diagnostics) {
  if (file.text().empty()) {
    diagnostics.error({&file}, "the file is empty");
    return nullptr;
  }
  Diagnostics found;
  syntax::TokenList list = syntax::lex(file, found);
  auto program = std::make_unique<ast::Program>(ast::Program{&file, list.dialect});

  size_t lexicalErrors = found.errorCount();
  Diagnostics ofParts;
  syntax::TokenStream tokens(std::move(list), found);
  syntax::ExprBuilder exprs(*program, found);
  syntax::StmtBuilder stmts(*program, found);
  syntax::ProgramBuilder parts(*program, ofParts);
  bool isWhole = syntax::Parser(tokens, exprs, stmts, parts).parse() == 0;
  for (const ast::Stmt &stmt : program->storage.stmts)
    if (stmt.kind == ast::StmtKind::Broken)
      program->skipped.push_back(stmt.range);
  // The checker relies on the rules that the builders hold a program to.
  program->canBeChecked =
      found.errorCount() == lexicalErrors + tokens.reportedErrors() &&
      (!program->skipped.empty() || !(found.hasErrors() || ofParts.hasErrors())) &&
      (!ofParts.hasErrors() || program->dialect == ast::Dialect::Full);
  if (ofParts.hasErrors() && program->canBeChecked) {
    program->strand = nullptr;
    program->creation = nullptr;
    program->start = program->update = {};
  }
  // After a syntax error parts are missing, and others only seem to be out of place.
  if (!found.hasErrors())
    for (Diagnostic &each : ofParts.all())
      found.error({}, "") = std::move(each);

  // The lexer ran to the end before the parser began.
  std::ranges::stable_sort(found.all(), {},
                           [](const Diagnostic &each) { return each.range.begin; });
  for (Diagnostic &each : found.all()) {
    Diagnostic &slot =
        each.severity == Severity::Error ? diagnostics.error({}, "") : diagnostics.warning({}, "");
    slot = std::move(each);
  }
  return isWhole ? std::move(program) : nullptr;
}

std::unique_ptr<ast::Program> parse(const SourceFile &file, Diagnostics &diagnostics) {
  size_t errors = diagnostics.errorCount();
  std::unique_ptr<ast::Program> program = parseDespiteErrors(file, diagnostics);
  return diagnostics.errorCount() == errors ? std::move(program) : nullptr;
}

} // namespace dslc
