#include "frontend/parse.h"
#include "frontend/print.h"
#include "ir/parser.h"
#include "ir/printer.h"
#include "test/fuzz/targets.h"

#include <llvm/Support/raw_ostream.h>

namespace dslc::fuzz {

bool source(std::string_view bytes) {
  SourceFile file("input.dsl", std::string(bytes));
  Diagnostics diagnostics;
  std::unique_ptr<ast::Program> program = parse(file, diagnostics);
  require(bool(program) != diagnostics.hasErrors(), "there is a tree or an error, not both");
  diagnostics.flush(llvm::nulls());
  if (program)
    printTree(*program, llvm::nulls());
  return bool(program);
}

bool irText(std::string_view bytes) {
  SourceFile file("input.ir", std::string(bytes));
  Diagnostics diagnostics;
  std::optional<ir::Module> module = ir::parseModule(file, diagnostics);
  require(bool(module) != diagnostics.hasErrors(), "there is a module or an error, not both");
  diagnostics.flush(llvm::nulls());
  if (!module)
    return false;
  SourceFile printed("printed.ir", ir::toText(*module));
  std::optional<ir::Module> again = ir::parseModule(printed, diagnostics);
  diagnostics.flush(llvm::errs());
  require(again && ir::toText(*again) == printed.text(), "printed IR reads back as the same");
  return true;
}

} // namespace dslc::fuzz
