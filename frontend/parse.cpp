#include "frontend/parse.h"

#include "frontend/syntax/token_stream.h"

#include <algorithm>

namespace dslc {

std::unique_ptr<ast::Program> parse(const SourceFile &file, Diagnostics &diagnostics) {
  if (file.text().empty()) {
    diagnostics.error({&file}, "the file is empty");
    return nullptr;
  }
  Diagnostics found;
  syntax::TokenList list = syntax::lex(file, found);
  auto program = std::make_unique<ast::Program>(ast::Program{&file, list.dialect});

  syntax::TokenStream tokens(std::move(list), found);
  syntax::ExprBuilder exprs(*program, found);
  syntax::StmtBuilder stmts(*program, found);
  syntax::ProgramBuilder parts(*program, found);
  syntax::Parser(tokens, exprs, stmts, parts).parse();

  // The lexer ran to the end before the parser began.
  std::ranges::stable_sort(found.all(), {},
                           [](const Diagnostic &each) { return each.range.begin; });
  for (Diagnostic &each : found.all()) {
    Diagnostic &slot =
        each.severity == Severity::Error ? diagnostics.error({}, "") : diagnostics.warning({}, "");
    slot = std::move(each);
  }
  return found.hasErrors() ? nullptr : std::move(program);
}

} // namespace dslc
