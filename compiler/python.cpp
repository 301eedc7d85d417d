#include "compiler/python.h"

#include "backend/library/interface.h"
#include "compiler/cache.h"
#include "compiler/call/pruning.h"
#include "compiler/library.h"
#include "compiler/pipeline.h"
#include "frontend/comments.h"
#include "frontend/parse.h"
#include "frontend/stdlib.h"

#include <llvm/Support/MemoryBuffer.h>

namespace dslc {
namespace {

namespace json = llvm::json;

std::string textOf(const ast::Expr *expr) {
  return expr ? backend::jsonText(expr->range.text()) : "";
}

json::Value describe(const ast::Type *type) {
  if (!type)
    return nullptr;
  static constexpr const char *kinds[] = {"named", "auto",   "tensor",   "image",
                                          "field", "kernel", "sequence", "tuple"};
  json::Array shape;
  for (const ast::Expr *extent : type->shape)
    shape.push_back(textOf(extent));
  return json::Object{
      {"kind", kinds[static_cast<int>(type->kind)]},
      {"text", backend::jsonText(type->range.text())},
      {"adjective", type->kind == ast::TypeKind::Image ? std::string(type->name.text) : ""},
      {"element", describe(type->element)},
      {"dimension", textOf(type->dimension)},
      {"length", textOf(type->length)},
      {"shape", std::move(shape)}};
}

json::Value describe(const ast::Stmt &stmt) {
  json::Array generics, parameters;
  for (ast::Name name : stmt.function->generics)
    generics.push_back(std::string(name.text));
  for (const ast::Parameter &parameter : stmt.function->parameters)
    parameters.push_back(json::Object{{"name", std::string(parameter.name.text)},
                                      {"type", describe(parameter.type)},
                                      {"is_const", parameter.isConst},
                                      {"default", textOf(parameter.defaultValue)}});
  return json::Object{{"name", std::string(stmt.function->name.text)},
                      {"signature", backend::jsonText(signatureOf(stmt))},
                      {"comment", backend::jsonText(commentOf(stmt.range))},
                      {"generics", std::move(generics)},
                      {"parameters", std::move(parameters)}};
}

class Request {
public:
  Request(Compilation &compilation, const json::Object &fields)
      : compilation(compilation), fields(fields), module(fields.getString("module").value_or("")) {}

  void serve(const std::string &text) {
    if (fields.get("describe"))
      return listFunctions();
    std::optional<std::string> library = cachedLibrary(compilation, text, [&] { return build(); });
    if (!library)
      return;
    std::string apart = compilation.invocation.outputOr("library.so");
    bool isKept = compilation.withoutScratch(*library) == *library;
    if (isKept || compilation.copy(*library, apart))
      llvm::outs() << '\0' << (isKept ? *library : apart);
  }

private:
  std::unique_ptr<ast::Program> read() {
    const std::string &name = compilation.invocation.file;
    std::optional<llvm::StringRef> source = fields.getString("source");
    const SourceFile *file =
        !module.empty() ? &compilation.sources.add("<call>", "import " + module + ";\n")
        : source        ? &compilation.sources.add(name == "-" ? "<stdin>" : name, source->str())
                        : compilation.readSource();
    return file ? compilation.parse(*file) : nullptr;
  }

  void listFunctions() {
    json::Array modules, functions, structs;
    for (const StdlibFile &file : stdlibFiles())
      if (!file.name.starts_with('_') && file.name != "prelude")
        modules.push_back(std::string(file.name));
    std::optional<std::string_view> standard = findStdlibFile(module);
    std::unique_ptr<ast::Program> program =
        standard ? compilation.parse(compilation.sources.add(module, std::string(*standard)))
                 : read();
    if (!program)
      return;
    for (const ast::Stmt *stmt : program->globals) {
      if (stmt->function && !(standard && stmt->function->name.text.starts_with('_')))
        functions.push_back(describe(*stmt));
      if (stmt->kind == ast::StmtKind::Struct)
        structs.push_back(std::string(stmt->name.text));
    }
    llvm::outs() << json::Value(json::Object{{"modules", std::move(modules)},
                                             {"functions", std::move(functions)},
                                             {"structs", std::move(structs)}});
  }

  /// If none checks, the messages are those of the one that got furthest.
  std::optional<ir::Module> checkCallers(ast::Program &program, const json::Array &callers) {
    keepOnlyWhatIsNeeded(program, fields.getString("function").value_or(""));
    std::vector<const ast::Stmt *> own = program.globals;
    std::optional<CheckOptions> options = compilation.checkOptions();
    std::optional<Diagnostics> best;
    for (const json::Value &caller : options ? callers : json::Array()) {
      Diagnostics messages;
      std::optional<ir::Module> checked;
      if (auto tail =
              parse(compilation.sources.add("<call>", caller.getAsString().value_or("").str()),
                    messages)) {
        program.globals = own;
        llvm::append_range(program.globals, tail->globals);
        checked = check(program, *options, compilation.sources, messages);
      }
      if (checked)
        return checked;
      if (!best || messages.errorCount() < best->errorCount())
        best = std::move(messages);
    }
    if (best)
      compilation.diagnostics = std::move(*best);
    return std::nullopt;
  }

  std::optional<std::string> build() {
    std::unique_ptr<ast::Program> program = read();
    const json::Array *callers = fields.getArray("callers");
    std::optional<ir::Module> checked = !program  ? std::nullopt
                                        : callers ? checkCallers(*program, *callers)
                                                  : compilation.check(*program);
    if (!checked)
      return std::nullopt;
    prepareLibrary(compilation, *checked);
    return lower(compilation, *checked) ? buildLibraryForPython(compilation, *checked)
                                        : std::nullopt;
  }

  Compilation &compilation;
  const json::Object &fields;
  std::string module;
};

} // namespace

void servePython(Compilation &compilation) {
  auto input = llvm::MemoryBuffer::getSTDIN();
  std::string text = input ? (*input)->getBuffer().str() : "";
  llvm::Expected<json::Value> request = json::parse(text);
  if (!compilation.succeeded(request.takeError()))
    return;
  if (const json::Object *fields = request->getAsObject())
    Request(compilation, *fields).serve(text);
  else
    compilation.fail("the request is not a JSON object");
}

} // namespace dslc
