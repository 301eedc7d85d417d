#include "compiler/call/call.h"

#include "compiler/cache.h"
#include "compiler/call/argument.h"
#include "compiler/call/pruning.h"
#include "compiler/emit.h"
#include "compiler/pipeline.h"
#include "frontend/parse.h"
#include "frontend/stdlib.h"
#include "frontend/wording.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>

namespace dslc {
namespace {

using Strings = std::vector<std::string>;

/// For a function whose result is `auto`.
constexpr size_t mostResultsTried = 8;

struct Module {
  std::string name, function;
  std::unique_ptr<ast::Program> contents;
};

class Call {
public:
  /// The function is one of `program`, or else of the standard `module`, which that imports.
  Call(Compilation &compilation, ast::Program &program, const Module &module)
      : compilation(compilation), invocation(compilation.invocation), program(program),
        module(module) {}

  void run() {
    if (!compilation.machine() || !findFunction())
      return;
    keepOnlyWhatIsNeeded(program, function->name.text);
    reserveNames();
    if (!addArguments() || !countResults())
      return;
    for (size_t number = 0; number < invocation.outputs.size(); ++number)
      llvm::append_range(options,
                         Strings{"--output-" + outputNames[number], invocation.outputs[number]});

    std::string caller = writeCaller(invocation.outputs.size());
    Strings variant = {compilation.withoutScratch(program.file->text()), caller};
    for (const auto &[name, text] : invocation.check.definitions)
      llvm::append_range(variant, Strings{name, text});
    auto build = [&]() -> std::optional<std::string> {
      std::optional<ir::Module> checked = checkWith(caller, compilation.diagnostics);
      if (!checked || !lower(compilation, *checked))
        return std::nullopt;
      return buildExecutable(compilation, *checked);
    };
    runCached(compilation, variant, build, options);
  }

private:
  Diagnostic &refuse(const llvm::Twine &message) {
    compilation.commandLineAtFault = true;
    return compilation.diagnostics.error({}, message);
  }

  std::string quotedName() const { return quoted(function->name.text); }

  bool findFunction() {
    std::vector<const ast::Function *> all, exported;
    Strings names;
    for (const ast::Stmt *stmt : (module.contents ? *module.contents : program).globals)
      if (stmt->function && !(module.contents && stmt->function->name.text.starts_with('_'))) {
        all.push_back(stmt->function);
        names.emplace_back(stmt->function->name.text);
        if (stmt->function->linkage == ast::Linkage::Export)
          exported.push_back(stmt->function);
      }
    std::string wanted = module.contents ? module.function : invocation.function;
    if (wanted.empty() && invocation.isModel())
      wanted = "predict";
    if (wanted.empty() && (exported.size() == 1 || all.size() == 1))
      wanted = (exported.empty() ? all : exported)[0]->name.text;
    for (const ast::Function *candidate : all)
      if (candidate->name.text == wanted)
        function = candidate;

    if (all.empty())
      refuse("'" + invocation.file + "' has no function to call");
    else if (wanted.empty())
      refuse("'" + invocation.file + "' has several functions: " + llvm::join(names, ", "))
          .note("name one, as in '" + invocation.file + (module.contents ? "." : ":") +
                names.back() + "'");
    else if (!function)
      refuse("'" + (module.contents ? module.name : invocation.file) + "' has no function '" +
             wanted + "'")
          .suggest(wanted, names);
    return function;
  }

  void reserveNames() {
    taken = {"assert", "length", module.name, "register", "diffusion"};
    for (const ast::Stmt *stmt : program.globals) {
      taken.insert(stmt->function ? stmt->function->name.text : stmt->name.text);
      for (const ast::Name &name : stmt->names)
        taken.insert(name.text);
      collectWords(stmt->kind == ast::StmtKind::Import ? stmt->text : "", taken);
    }
    for (const ast::Parameter &parameter : function->parameters)
      collectWords(parameter.type->range.text(), taken);
    row = freshName("row");
  }

  std::string freshName(std::string name) {
    while (!taken.insert(name).second)
      name += '_';
    return name;
  }

  bool addArguments() {
    const std::vector<ast::Parameter> &parameters = function->parameters;
    size_t given = invocation.arguments.size();
    if (invocation.batch && given == 1 && parameters.size() > 1 && !parameters[1].defaultValue)
      return addTable(invocation.arguments[0]);
    if (given > parameters.size() ||
        (given < parameters.size() && !parameters[given].defaultValue)) {
      refuse(quotedName() + " takes " + counted(parameters.size(), "argument") + ", not " +
             llvm::Twine(given))
          .note(function->name.range, "it is declared here");
      return false;
    }
    for (size_t number = 0; number < given; ++number)
      if (!addArgument(parameters[number], invocation.arguments[number]))
        return false;
    if (invocation.batch && firstBatched.empty()) {
      refuse("--batch needs an argument to take the rows of");
      return false;
    }
    return true;
  }

  /// One file feeds all the parameters, each from the columns that have its name.
  bool addTable(const std::string &path) {
    std::string type = freshName("Row"), members;
    firstBatched = freshName("table");
    for (const ast::Parameter &parameter : function->parameters) {
      const ast::Type &own = *parameter.type;
      std::string name(parameter.name.text), value = firstBatched + "[" + row + "]." + name;
      Strings sizes;
      for (const ast::Expr *size : own.shape)
        sizes.emplace_back(size->range.text());
      auto rest =
          llvm::ArrayRef(sizes).drop_while([](const std::string &size) { return size == "1"; });
      std::string element = own.element ? std::string(own.element->range.text()) : "real";
      members +=
          startsWithUnitAxis(own)
              ? rest.empty() ? element : "tensor<" + element + ">[" + llvm::join(rest, ",") + "]"
              : std::string(own.range.text());
      members += " " + name + "; ";
      size_t added = startsWithUnitAxis(own) ? sizes.size() - rest.size() : 0;
      arguments.push_back(std::string(added, '[') + value + std::string(added, ']'));
      rowsLackFirstAxis |= added > 0;
    }
    inputs +=
        "struct " + type + " { " + members + "}\ninput " + type + "[] " + firstBatched + ";\n";
    options.push_back("-" + firstBatched + "=" + path);
    return true;
  }

  bool addArgument(const ast::Parameter &parameter, const std::string &word) {
    bool isBatch = invocation.batch && !parameter.isConst;
    std::optional<CallArgument> argument =
        readArgument(compilation, *function, parameter, word, isBatch);
    if (!argument)
      return false;
    if (llvm::sys::fs::is_regular_file(word))
      compilation.inspected.push_back(word);
    std::string name = freshName(std::string(parameter.name.text));
    if (!argument->module.empty())
      inputs += "import " + argument->module + ";\n";
    inputs += "input " + qualified(argument->type) + (isBatch ? "[] " : " ") + name + ";\n";
    if (parameter.isConst)
      compilation.invocation.check.definitions.emplace_back(name, argument->text);
    else
      options.push_back("-" + name + "=" + argument->text);

    std::string value = isBatch ? name + "[" + row + "]" : name;
    arguments.push_back(argument->needsFirstAxis ? "[" + value + "]" : value);
    rowsLackFirstAxis |= argument->needsFirstAxis;
    if (isBatch && firstBatched.empty())
      firstBatched = name;
    else if (isBatch)
      rowChecks += "assert(length(" + name + ") == length(" + firstBatched + "), \"" + name +
                   " has \", length(" + name + "), \" rows, but " + firstBatched +
                   " has \", length(" + firstBatched + "));\n";
    return true;
  }

  /// A type that starts with one of the module's structs, as the caller must spell it.
  std::string qualified(const std::string &type) const {
    auto startsType = [&](const ast::Stmt *stmt) {
      return stmt->kind == ast::StmtKind::Struct &&
             type.substr(0, type.find('[')) == stmt->name.text;
    };
    bool isOfModule = module.contents && llvm::any_of(module.contents->globals, startsType);
    return isOfModule ? module.name + "." + type : type;
  }

  void setResultCount(size_t count) {
    resultCount = count;
    while (outputNames.size() < count) {
      std::string number = std::to_string(outputNames.size() + 1);
      valueNames.push_back(freshName("value_" + number));
      outputNames.push_back(freshName("result_" + number));
    }
  }

  bool countResults() {
    const ast::Type &result = *function->result;
    size_t files = invocation.outputs.size();
    if (result.isAuto())
      findResultCount();
    else
      setResultCount(result.range.text() == "void" ? 0
                                                   : std::max<size_t>(1, result.members.size()));
    if (files > resultCount)
      refuse(quotedName() + " has " + counted(resultCount, "result") + ", but -o is given " +
             counted(files, "time"));
    for (size_t number = files; number < resultCount; ++number)
      if (typeOfResult(number).kind == ast::TypeKind::Image || (number == files && lacksFile))
        refuse(quotedName() + " gives an image, which needs a file: add -o FILE");
    return !compilation.diagnostics.hasErrors();
  }

  /// Only the checker knows, and it accepts a caller with the right count alone.
  void findResultCount() {
    for (size_t count = 1; count <= mostResultsTried; ++count) {
      setResultCount(count);
      auto checks = [&](size_t files) {
        Diagnostics unreported;
        return checkWith(writeCaller(files), unreported).has_value();
      };
      size_t files = invocation.outputs.size();
      if (checks(files) || (lacksFile = files < count && checks(count)))
        return;
    }
    setResultCount(std::max<size_t>(1, invocation.outputs.size()));
  }

  const ast::Type &typeOfResult(size_t number) const {
    const ast::Type &result = *function->result;
    return result.members.empty() ? result : *result.members[number];
  }

  /// The first `files` results are outputs, and the others are printed.
  std::string writeCaller(size_t files) const {
    std::string call = (module.contents ? module.name + "." : "") +
                       std::string(function->name.text) + "(" + llvm::join(arguments, ", ") + ");";
    std::string values = llvm::join(llvm::ArrayRef(valueNames).take_front(resultCount), ", ");
    if (resultCount > 0)
      call = "auto " + (resultCount > 1 ? "(" + values + ")" : values) + " = " + call;
    std::string rows = row + " in 0..<length(" + firstBatched + ")";
    std::string text = inputs + rowChecks;
    if (!invocation.batch)
      text += call + "\n";
    else if (resultCount == 0)
      text += "foreach (int " + rows + ") { " + call + " }\n";

    for (size_t number = 0; number < resultCount; ++number) {
      std::string value = valueNames[number];
      if (invocation.batch) {
        std::string part = outputNames[number] + "_of_row";
        bool dropsAxis = rowsLackFirstAxis && startsWithUnitAxis(typeOfResult(number));
        text += "function auto " + part + "(int " + row + ") { " + call + " return " + value +
                (dropsAxis ? "[0]; }\n" : "; }\n");
        value = "{ " + part + "(" + row + ") | " + rows + " }";
      }
      if (number < files)
        text += "output auto " + outputNames[number] + " = " + value + ";\n";
      else if (invocation.batch)
        text += "foreach (auto " + row + "_value in " + value + ") { print(" + row +
                "_value, \"\\n\"); }\n";
      else
        text += "print(" + value + ", \"\\n\");\n";
    }
    return text;
  }

  std::optional<ir::Module> checkWith(const std::string &caller, Diagnostics &diagnostics) {
    Phase phase(compilation, "check");
    std::unique_ptr<ast::Program> tail =
        parse(compilation.sources.add("<call>", caller), diagnostics);
    if (!tail)
      return std::nullopt;
    size_t ownCount = program.globals.size();
    llvm::append_range(program.globals, tail->globals);
    std::optional<ir::Module> checked =
        check(program, *compilation.checkOptions(), compilation.sources, diagnostics);
    program.globals.resize(ownCount);
    return checked;
  }

  Compilation &compilation;
  const Invocation &invocation;
  ast::Program &program;
  const Module &module;
  const ast::Function *function = nullptr;

  llvm::StringSet<> taken;
  std::string inputs, rowChecks; // source
  Strings arguments;             // likewise
  Strings options;               // of the executable
  std::string row, firstBatched;
  bool rowsLackFirstAxis = false;
  size_t resultCount = 0;
  bool lacksFile = false; // for a result that cannot be printed
  Strings valueNames, outputNames;
};

/// That of a word such as "filters.gaussian", unless it is the name of a file.
Module standardModuleOf(Compilation &compilation) {
  const std::string &word = compilation.invocation.file;
  auto [name, function] = llvm::StringRef(word).split('.');
  std::optional<std::string_view> text = findStdlibFile(name);
  if (!text || name.starts_with("_") || name == "prelude" || function == "dsl" ||
      compilation.invocation.isModel() || llvm::sys::fs::is_regular_file(word))
    return {};
  return {name.str(), function.empty() ? compilation.invocation.function : function.str(),
          compilation.parse(
              compilation.sources.add("stdlib/" + name.str() + ".dsl", std::string(*text)))};
}

} // namespace

void callFunction(Compilation &compilation) {
  Module module = standardModuleOf(compilation);
  const SourceFile *file = module.contents
                               ? &compilation.sources.add("<call>", "import " + module.name + ";\n")
                               : compilation.readSource();
  if (std::unique_ptr<ast::Program> program = file ? compilation.parse(*file) : nullptr)
    Call(compilation, *program, module).run();
}

} // namespace dslc
