// The checker's entry point.
#include "frontend/check/syntax.h"
#include "frontend/check/values/wider.h"
#include "frontend/names.h"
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

/// Whether a statement that was skipped may have declared, assigned or used what it is about.
bool mayFollowFromSkipping(const Diagnostic &message, const ast::Program &program) {
  return llvm::any_of(program.skipped, [&](SourceRange skipped) {
    llvm::StringSet<> words;
    collectWords(skipped.text(), words);
    return message.severity != Severity::Error || !message.range || message.range == skipped ||
           words.contains(message.range.text());
  });
}

/// One check of the whole program.
struct Attempt {
  std::optional<ir::Module> module;
  Diagnostics diagnostics;
  FixedInputs fixed;
  std::vector<std::string> sizingInputs; ///< that have defaults, but stayed options
};

ir::Module finish(Context &c, const ast::Program &program) {
  ir::Function main{.name = "main",
                    .body = std::move(c.main),
                    .location = {ir::intern(program.file->name()), 1, 1}};
  c.module.functions.insert(c.module.functions.begin(), std::move(main));
  if (c.options.noteType) // an editor is waiting, and will not use the code
    return std::move(c.module);
  for (ir::Function &function : c.module.functions) {
    ir::removeDeadCode(*function.body);
    dropUnusedNarrowings(*function.body);
  }
  return std::move(c.module);
}

/// An input that sizes tensors stays an option, unless the program checks only if it is fixed.
class InputFixer {
public:
  InputFixer(const ast::Program &program, const CheckOptions &options, SourceManager &sources)
      : program_(program), options_(options), sources_(sources) {}

  Attempt run() {
    Attempt free = attempt({});
    if (free.module || free.sizingInputs.empty())
      return free;
    std::vector<std::string> guessed;
    Attempt best{.fixed = free.fixed, .sizingInputs = free.sizingInputs};
    while (!best.module && !best.sizingInputs.empty()) {
      for (const std::string &name : best.sizingInputs)
        best.fixed.emplace(guessed.emplace_back(name), "a size that must be static");
      best = attempt(best.fixed);
    }
    if (!best.module)
      return std::move(best.diagnostics.errorCount() < free.diagnostics.errorCount() ? best : free);
    for (const std::string &name : guessed) {
      FixedInputs fewer = best.fixed;
      fewer.erase(name);
      if (fewer.size() == free.fixed.size())
        break;
      if (Attempt other = attempt(fewer); other.module)
        best = std::move(other);
    }
    return best;
  }

private:
  /// Starts again if an input is fixed after it has given a size, so that the size is static too.
  Attempt attempt(FixedInputs fixed) {
    while (true) {
      Attempt result{.fixed = fixed};
      Context c(options_, sources_, result.diagnostics);
      c.fixedEarly = fixed;
      checkProgram(c, program_);
      fixed.merge(c.fixedTooLate);
      if (fixed.size() > result.fixed.size())
        continue;
      for (const ir::Port &port : c.module.ports)
        if (port.sizesTensors && !fixed.contains(port.name))
          result.sizingInputs.push_back(port.name);
      if (!result.diagnostics.hasErrors())
        result.module = finish(c, program_);
      return result;
    }
  }

  const ast::Program &program_;
  const CheckOptions &options_;
  SourceManager &sources_;
};

} // namespace

std::optional<ir::Module> check(const ast::Program &program, const CheckOptions &options,
                                SourceManager &sources, Diagnostics &diagnostics) {
  // Expanding calls in place recurses deeply. Context::Nesting keeps it within this much.
  constexpr unsigned stackBytes = 256 << 20;
  Attempt attempt;
  llvm::thread worker(std::optional(stackBytes),
                      [&] { attempt = InputFixer(program, options, sources).run(); });
  worker.join();
  for (Diagnostic &message : attempt.diagnostics.all())
    if (!mayFollowFromSkipping(message, program))
      (message.severity == Severity::Error ? diagnostics.error({}, "") : diagnostics.note({}, "")) =
          std::move(message);
  return program.skipped.empty() ? std::move(attempt.module) : std::nullopt;
}

std::vector<std::string> predefinedNames() {
  CheckOptions options;
  SourceManager sources;
  Diagnostics diagnostics;
  Context c(options, sources, diagnostics);
  Frame frame;
  c.frame = &frame;
  openPrelude(c);
  return c.visibleNames([](const Symbol &) { return true; });
}

} // namespace dslc
