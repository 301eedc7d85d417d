// The checker's entry point.
#include "frontend/check/syntax.h"
#include "frontend/check/values/wider.h"
#include "ir/analysis.h"

#include <llvm/Support/Path.h>
#include <llvm/Support/thread.h>

namespace dslc {
namespace {

using namespace checker;

void checkGlobalsAssigned(Context &c) {
  for (const Symbol *symbol : c.flow.unassigned)
    if (symbol->role == Role::Global && c.flow.isReachable)
      c.error(symbol->name.range,
              "the global " + quoted(symbol->name.text) +
                  " must be assigned by the end of the program's initialisation");
  c.flow = {};
}

void checkProgram(Context &c, const ast::Program &program) {
  Frame frame{.program = &program};
  llvm::SaveAndRestore top(c.frame, &frame);
  c.program = &program;
  c.module.name = llvm::sys::path::stem(program.file->name());
  c.module.fullDialect = program.dialect == ast::Dialect::Full;
  openPrelude(c);
  if (c.hasGivenUp())
    return;
  findAssignments(c, program);
  LocalScope globals(c);
  frame.globals = c.environment.scope;
  statements(c, program.globals);
  if (program.initialize)
    statement(c, *program.initialize.body);
  checkGlobalsAssigned(c);
  if (program.strand)
    checkStrands(c, program);
  else
    publishOutputs(c);
  reportUnusedDefinitions(c);
}

std::optional<ir::Module> checkOnThisStack(const ast::Program &program, const CheckOptions &options,
                                           SourceManager &sources, Diagnostics &diagnostics) {
  Context c(options, sources, diagnostics);
  checkProgram(c, program);
  if (diagnostics.hasErrors())
    return std::nullopt;
  ir::Function main{.name = "main",
                    .body = std::move(c.main),
                    .location = {ir::intern(program.file->name()), 1, 1}};
  c.module.functions.insert(c.module.functions.begin(), std::move(main));
  for (ir::Function &function : c.module.functions) {
    ir::removeDeadCode(*function.body);
    dropUnusedNarrowings(*function.body);
  }
  return std::move(c.module);
}

} // namespace

std::optional<ir::Module> check(const ast::Program &program, const CheckOptions &options,
                                SourceManager &sources, Diagnostics &diagnostics) {
  // Expanding calls in place recurses deeply. Context::Nesting keeps it within this much.
  constexpr unsigned stackBytes = 256 << 20;
  std::optional<ir::Module> module;
  llvm::thread worker(std::optional(stackBytes),
                      [&] { module = checkOnThisStack(program, options, sources, diagnostics); });
  worker.join();
  return module;
}

} // namespace dslc
