#include "compiler/commands.h"

#include "compiler/cache.h"
#include "compiler/call/call.h"
#include "compiler/editor/server.h"
#include "compiler/emit.h"
#include "compiler/format.h"
#include "compiler/info.h"
#include "compiler/library.h"
#include "compiler/model.h"
#include "compiler/pipeline.h"
#include "compiler/python.h"
#include "compiler/view.h"
#include "frontend/print.h"
#include "ir/evaluator.h"
#include "ir/parser.h"
#include "ir/printer.h"

#include <llvm/Config/llvm-config.h>
#include <llvm/Support/FileSystem.h>

namespace dslc {
namespace {

std::string escapeForMake(llvm::StringRef path) {
  std::string text;
  for (char c : path) {
    if (c == ' ' || c == '#' || c == ':' || c == '$')
      text += c == '$' ? '$' : '\\';
    text += c;
  }
  return text;
}

bool writeDepfile(Compilation &compilation) {
  std::string rule = escapeForMake(outputPath(compilation.invocation)) + ":";
  for (const std::string &path : compilation.dependencies())
    if (llvm::sys::fs::is_regular_file(path))
      rule += " \\\n  " + escapeForMake(path);
  return compilation.write(compilation.invocation.depfile, rule + "\n");
}

bool writeOutput(Compilation &compilation) {
  const Invocation &invocation = compilation.invocation;
  std::string text;
  llvm::raw_string_ostream out(text);

  const SourceFile *file = compilation.readSource();
  if (!file)
    return false;
  if (invocation.emit == Emit::Tokens) {
    printTokens(*file, compilation.diagnostics, out);
    return compilation.write(outputPath(invocation), text);
  }
  std::unique_ptr<ast::Program> program = compilation.parse(*file);
  if (!program)
    return false;
  if (invocation.emit == Emit::Ast) {
    printTree(*program, out);
    return compilation.write(outputPath(invocation), text);
  }
  std::optional<ir::Module> module = compilation.check(*program);
  if (!module)
    return false;
  if (invocation.emit == Emit::Ir && invocation.dumpAfter.empty())
    return compilation.write(outputPath(invocation), ir::toText(*module)) &&
           (!invocation.explain || lower(compilation, *module));
  if (isLibrary(invocation.emit))
    prepareLibrary(compilation, *module);
  return lower(compilation, *module) &&
         (!invocation.dumpAfter.empty() || emit(compilation, *module));
}

void compile(Compilation &compilation) {
  if (writeOutput(compilation) && !compilation.invocation.depfile.empty())
    writeDepfile(compilation);
}

void run(Compilation &compilation) {
  auto build = [&]() -> std::optional<std::string> {
    std::optional<ir::Module> module = compilation.readAndCheck();
    if (!module || !lower(compilation, *module))
      return std::nullopt;
    return buildExecutable(compilation, *module);
  };
  runCached(compilation, {}, build, compilation.invocation.arguments);
}

/// Runs every function that takes no arguments. An export's results follow what it prints.
void evaluate(Compilation &compilation, const ir::Module &module) {
  int64_t steps = compilation.invocation.check.staticSteps;
  std::string printed;
  for (const ir::Function &function : module.functions) {
    if (!function.body->arguments.empty())
      continue;
    ir::Evaluation result =
        ir::runFunction(module, function, {}, printed, steps ? steps : ir::defaultStaticSteps);
    if (!result) {
      std::string place = result.failure->location.text();
      compilation.fail((place.empty() ? "" : place + ": ") + result.failure->message);
      break;
    }
    for (const ir::Constant &value : result.values)
      printed += function.name + " = " + ir::toText(value) + "\n";
  }
  compilation.write(compilation.invocation.outputOr("-"), printed);
}

void serveEditor(Compilation &compilation) {
  if (std::optional<CheckOptions> options = compilation.checkOptions();
      options && !editor::serve(*options, cacheFolder()))
    compilation.fail("the editor left without a 'shutdown'");
}

/// Takes source too, so that a test can run chosen passes on the checker's output.
void opt(Compilation &compilation) {
  const Invocation &invocation = compilation.invocation;
  llvm::StringRef name = invocation.file;
  std::optional<ir::Module> module;
  if (name.ends_with(".dsl") || name.ends_with(".diderot") || name.ends_with(".ddro"))
    module = compilation.readAndCheck();
  else if (const SourceFile *file = compilation.readSource())
    module = ir::parseModule(*file, compilation.diagnostics);
  if (!module || !runNamedPasses(compilation, *module) || !invocation.dumpAfter.empty())
    return;
  if (invocation.evaluate)
    evaluate(compilation, *module);
  else if (invocation.emitGiven && invocation.emit > Emit::Ir)
    emit(compilation, *module);
  else
    compilation.write(invocation.outputOr("-"), ir::toText(*module));
}

bool findLinkInputs(Compilation &compilation) {
  for (const std::string &input : compilation.invocation.linkInputs) {
    if (input.starts_with('-'))
      continue;
    compilation.sources.addDependency(input);
    if (std::error_code error = llvm::sys::fs::access(input, llvm::sys::fs::AccessMode::Exist))
      compilation.fail("cannot read '" + input + "': " + error.message());
  }
  return !compilation.diagnostics.hasErrors();
}

void dispatch(Compilation &compilation) {
  switch (compilation.invocation.command) {
  case Command::Compile: compile(compilation); break;
  case Command::Run: run(compilation); break;
  case Command::View: startViewer(compilation); break;
  case Command::Call: callFunction(compilation); break;
  case Command::Check: compilation.readAndCheck(); break;
  case Command::Info: describeFiles(compilation); break;
  case Command::Import: writeModelSource(compilation); break;
  case Command::Format: formatFiles(compilation); break;
  case Command::Lsp: serveEditor(compilation); break;
  case Command::Python: servePython(compilation); break;
  case Command::Opt: opt(compilation); break;
  case Command::Help: printHelp(llvm::outs()); break;
  case Command::ListPasses: listPasses(llvm::outs()); break;
  case Command::Version: llvm::outs() << "dslc " DSLC_VERSION " (LLVM " LLVM_VERSION_STRING ")\n";
  }
}

} // namespace

ExitStatus runCommandLine(llvm::ArrayRef<std::string> words) {
  Diagnostics mistakes;
  std::optional<Invocation> invocation = parseCommandLine(words, mistakes);
  mistakes.flush(llvm::errs());
  if (!invocation)
    return BadCommandLine;

  Compilation compilation(std::move(*invocation));
  if (findLinkInputs(compilation))
    dispatch(compilation);
  llvm::outs().flush();
  if (llvm::outs().has_error()) {
    compilation.fail("cannot write to standard output: " + llvm::outs().error().message());
    llvm::outs().clear_error();
  }
  if (!compilation.diagnostics.hasErrors())
    compilation.commit();
  compilation.finish();
  if (!compilation.diagnostics.hasErrors())
    return Success;
  return compilation.commandLineAtFault ? BadCommandLine : Failed;
}

} // namespace dslc
