#include "compiler/invocation.h"

#include "backend/toolchain.h"
#include "compiler/options.h"
#include "frontend/onnx/import.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Format.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/raw_ostream.h>

#include <cstdlib>

namespace dslc {
namespace {

using llvm::StringRef;

struct CommandName {
  StringRef name;
  Command command;
};
const CommandName commandNames[] = {{"run", Command::Run},   {"view", Command::View},
                                    {"call", Command::Call}, {"check", Command::Check},
                                    {"info", Command::Info}, {"import", Command::Import},
                                    {"opt", Command::Opt},   {"fmt", Command::Format},
                                    {"lsp", Command::Lsp},   {"for-python", Command::Python}};

std::string spelling(Command command) {
  for (const CommandName &entry : commandNames)
    if (entry.command == command)
      return ("'dslc " + entry.name + "'").str();
  return "'dslc FILE'";
}

bool isLinkInput(StringRef path) {
  StringRef ending = llvm::sys::path::extension(path);
  return ending == ".c" || ending == ".o" || ending == ".a" || ending == ".so";
}

/// Arguments of `call` such as -1, -.5 and -inf,0 are values.
bool isOption(StringRef word) {
  if (!word.consume_front("-") || word.empty())
    return false;
  double number = 0;
  return !llvm::isDigit(word[0]) && word[0] != '.' &&
         !llvm::to_float(word.split(',').first, number);
}

class CommandLineParser {
public:
  CommandLineParser(llvm::ArrayRef<std::string> words, Diagnostics &diagnostics)
      : words(words), diagnostics(diagnostics) {}

  Invocation parse() {
    while (!words.empty()) {
      StringRef word = next();
      if (word == "--")
        takeRest();
      else if (isOption(word))
        takeOption(word);
      else
        takeOperand(word);
    }
    if (!onlyInforms() && !diagnostics.hasErrors())
      validate();
    return std::move(invocation);
  }

private:
  StringRef next() {
    StringRef word = words.front();
    words = words.drop_front();
    return word;
  }

  Diagnostic &error(const llvm::Twine &message) { return diagnostics.error({}, message); }
  bool is(Command command) const { return invocation.command == command; }
  bool runsProgram() const { return is(Command::Run) || is(Command::View); }
  bool onlyInforms() const {
    return is(Command::Help) || is(Command::Version) || is(Command::ListPasses);
  }

  void takeRest() {
    while (!words.empty())
      if (runsProgram() && !invocation.file.empty())
        invocation.arguments.emplace_back(next());
      else
        takeOperand(next());
  }

  void takeOperand(StringRef word) {
    if (onlyInforms())
      return;
    if (is(Command::Compile) && invocation.file.empty())
      for (const CommandName &entry : commandNames)
        if (entry.name == word) {
          invocation.command = entry.command;
          return;
        }
    if (isLinkInput(word) && !is(Command::Format))
      invocation.compilerWords.push_back(invocation.linkInputs.emplace_back(word));
    else if (invocation.file.empty())
      takeFile(word);
    else if (is(Command::Call) || is(Command::Info) || is(Command::Format))
      invocation.arguments.emplace_back(word);
    else
      rejectOperand(word);
  }

  void takeFile(StringRef word) {
    auto [file, function] = word.rsplit(':');
    bool namesFunction = is(Command::Call) && !function.empty() && !llvm::sys::fs::exists(word) &&
                         function.find_first_of("./") == StringRef::npos;
    invocation.file = namesFunction ? file : word;
    invocation.function = namesFunction ? function : "";
  }

  void rejectOperand(StringRef word) {
    if (is(Command::Compile) && !llvm::sys::path::has_extension(invocation.file)) {
      std::vector<std::string> names;
      for (const CommandName &entry : commandNames)
        names.emplace_back(entry.name);
      error("there is no command '" + invocation.file + "'").suggest(invocation.file, names);
      return;
    }
    Diagnostic &message =
        error("'" + word + "' is a second source file, after '" + invocation.file + "'");
    message.note(runsProgram() ? "the program's own arguments go after '--'"
                               : "a program reads other source files with 'import'");
  }

  void takeOption(StringRef word) {
    for (const Option &option : options()) {
      StringRef value = word;
      if (!value.consume_front(option.name))
        continue;
      if (value.empty() && !option.value.empty()) {
        if (words.empty())
          error(option.name + " needs a value: " + option.value);
        else
          apply(option, next());
        return;
      }
      if (value.empty() || option.joins())
        return apply(option, value);
      if (value.consume_front("=")) {
        if (option.value.empty())
          error(option.name + " takes no value");
        return apply(option, value);
      }
    }
    rejectOption(word.split('=').first);
  }

  void apply(const Option &option, StringRef value) {
    option.apply({invocation, diagnostics, option.name, value});
    if (option.only)
      restricted.push_back(&option);
    if (!option.only)
      invocation.compilerWords.emplace_back(option.name);
    if (!option.only && !option.value.empty())
      invocation.compilerWords.emplace_back(value);
    if (option.name != "-o")
      invocation.optionWords.push_back((option.name + "=" + value).str());
  }

  void rejectOption(StringRef name) {
    std::vector<std::string> names;
    for (const Option &option : options())
      if (option.name.size() > 3)
        names.emplace_back(option.name);
    Diagnostic &message = error("unknown option '" + name + "'").suggest(name, names);
    if (runsProgram())
      message.note("the program's own options go after '--'");
    words = {}; // What follows may be its value.
  }

  void validate() {
    if (is(Command::Lsp) && !invocation.file.empty())
      error("'dslc lsp' takes no file: the editor sends them");
    if (invocation.file.empty() && !is(Command::Lsp)) {
      error(is(Command::Info) ? "no file is given" : "no source file is given")
          .note("'dslc --help' shows how to use the compiler");
      return;
    }
    for (const Option *option : restricted)
      if (!is(*option->only))
        error(option->name + " goes only with " + spelling(*option->only));
    if (invocation.emitGiven && !is(Command::Compile) && !is(Command::Opt))
      error("--emit goes only with " + spelling(Command::Compile));
    if (!invocation.outputs.empty() && (runsProgram() || is(Command::Check) || is(Command::Info) ||
                                        is(Command::Format) || is(Command::Lsp)))
      error(spelling(invocation.command) + " takes no -o");
    else if (invocation.outputs.size() > 1 && !is(Command::Call))
      error("-o is given more than once");
    if (llvm::is_contained(invocation.outputs, ""))
      error("-o needs a file name");
    if (!invocation.dumpAfter.empty() && !is(Command::Compile) && !is(Command::Opt))
      error("--dump-after does not go with " + spelling(invocation.command));
    if (is(Command::Import) && !invocation.isModel())
      error("'dslc import' takes an .onnx file, not '" + invocation.file + "'");
    if (!invocation.shapes.empty() && !invocation.isModel())
      error("--shape goes only with an .onnx model");
    if (!invocation.modelOutputs.empty() && !invocation.isModel())
      error("--outputs goes only with an .onnx model");
    if (!invocation.target.triple.empty() && (runsProgram() || is(Command::Call)))
      error("--triple does not go with " + spelling(invocation.command));
    if (is(Command::Python))
      invocation.emit = Emit::Shared;
    if (invocation.mpi && invocation.emit != Emit::Executable)
      error("--mpi builds only executables");
    if (invocation.mpi && is(Command::View))
      error("--mpi does not go with 'dslc view'");
    if (invocation.gpu && (invocation.mpi || invocation.emit == Emit::C))
      error(std::string("--gpu does not go with ") + (invocation.mpi ? "--mpi" : "--emit=c"));
  }

  llvm::ArrayRef<std::string> words;
  Diagnostics &diagnostics;
  Invocation invocation;
  std::vector<const Option *> restricted;
};

} // namespace

bool Invocation::isModel() const { return onnx::isModelPath(file); }

bool Invocation::needsCCompiler() const {
  const char *chosen = std::getenv("DSLC_CC");
  return !linkInputs.empty() || mpi || !backend::isForThisMachine(target) || (chosen && *chosen);
}

std::optional<Invocation> parseCommandLine(llvm::ArrayRef<std::string> words,
                                           Diagnostics &diagnostics) {
  Invocation invocation = CommandLineParser(words, diagnostics).parse();
  if (diagnostics.hasErrors())
    return std::nullopt;
  if (const char *verify = std::getenv("DSLC_VERIFY"))
    invocation.verifyEach |= StringRef(verify) == "1";
  return invocation;
}

void printHelp(llvm::raw_ostream &out) {
  out << R"(usage: dslc FILE [more.c more.o -lname] [OPTIONS] [-o OUT]   compile
       dslc run FILE [OPTIONS] [-- ARGS]                     compile, with a cache, and run
       dslc view FILE [OPTIONS] [-- ARGS]                    show a program or data in the browser
       dslc call FILE[:FUNCTION] ARG... [-o OUT]...          apply a function to files or values
       dslc call MODULE.FUNCTION ARG... [-o OUT]...          apply a standard module's function
       dslc info DATA...                                     show what files hold
       dslc check FILE                                       show errors and warnings only
       dslc fmt FILE... [--check]                            tidy the layout of source files
       dslc lsp                                              serve an editor
       dslc import MODEL.onnx [-o MODEL.dsl]                 write a model as source and weights
       dslc opt FILE.ir --passes=A,B                         run passes on IR text

FILE is a .dsl, .diderot or .ddro source, or an .onnx model. By default it becomes an executable
named after it.

options:
)";
  for (const Option &option : options()) {
    if (option.help.empty())
      continue;
    StringRef joint = option.value.empty() ? "" : option.joins() ? " " : "=";
    out << "  " << llvm::left_justify((option.name + joint + option.value).str(), 21) << option.help
        << "\n";
  }
}

} // namespace dslc
