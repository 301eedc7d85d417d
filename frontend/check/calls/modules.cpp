// The prelude, the standard modules, and imported files and models.
#include "frontend/check/syntax.h"
#include "frontend/check/tensors/scatter.h"
#include "frontend/check/tensors/sorting.h"
#include "frontend/onnx/import.h"
#include "frontend/parse.h"
#include "frontend/stdlib.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

namespace dslc::checker {
namespace {

bool belongsInModule(const ast::Stmt &stmt) {
  return stmt.kind == ast::StmtKind::Function || stmt.kind == ast::StmtKind::Struct ||
         stmt.kind == ast::StmtKind::Import || stmt.qualifier == ast::Qualifier::Const;
}

/// Declares the contents of a file in a scope. False after a syntax error.
bool readModule(Context &c, const SourceFile &file, Scope *scope) {
  std::unique_ptr<ast::Program> parsed = parse(file, c.diagnostics);
  if (!parsed)
    return false;
  const ast::Program &program = *c.programs.emplace_back(std::move(parsed));
  findAssignments(c, program);
  Frame frame{.program = &program, .globals = scope};
  llvm::SaveAndRestore inner(c.frame, &frame);
  llvm::SaveAndRestore environment(c.environment, {scope});
  const char *refusal = "a module holds only constants, structs, functions and imports";
  for (const ast::Stmt *stmt : program.globals) {
    if (belongsInModule(*stmt)) {
      statement(c, *stmt);
      continue;
    }
    c.error(stmt->focus, refusal);
    if (stmt->name)
      c.declare(stmt->name, Role::Constant, {});
  }
  if (program.strand || program.initialize)
    c.error(program.strand ? program.strand->name.range : program.initialize.keyword, refusal);
  return true;
}

const SourceFile &addStandardFile(Context &c, std::string_view name, std::string_view text) {
  const SourceFile &file = c.sources.add("stdlib/" + std::string(name) + ".dsl", std::string(text));
  c.standardFiles.push_back(&file);
  return file;
}

const SourceFile *openStandardModule(Context &c, ast::Name name) {
  if (auto text = findStdlibFile(name.text); text && name.text != "prelude")
    return &addStandardFile(c, name.text, *text);
  std::vector<std::string> names;
  for (const StdlibFile &file : stdlibFiles())
    if (file.name != "prelude")
      names.emplace_back(file.name);
  c.error(name.range, "there is no standard module " + quoted(name.text))
      .suggest(name.text, names)
      .note("a file of your own is imported as: import \"" + std::string(name.text) + ".dsl\";");
  return nullptr;
}

const SourceFile *openFile(Context &c, const std::string &path, SourceRange place) {
  std::string cause;
  const SourceFile *file = c.sources.read(path, cause);
  if (!file)
    c.error(place, "cannot read the module \"" + path + "\": " + cause);
  return file;
}

/// Gives the model as source, and declares its weights in `scope`.
const SourceFile *openModel(Context &c, const std::string &path, SourceRange place, Scope *scope) {
  auto model = onnx::importModel(path, {.place = place}, c.sources, c.diagnostics);
  if (!model)
    return nullptr;
  llvm::SaveAndRestore environment(c.environment, {scope});
  for (const auto &[name, weights] : model->weights) {
    Value value = Value::of(c.b.constant(weights));
    value.level = staticLevel;
    c.declare({*ir::intern(name), place}, Role::Constant, value);
  }
  return &c.sources.add(path, std::move(model->source));
}

std::string identityOf(const std::string &path) {
  llvm::SmallString<128> real;
  return llvm::sys::fs::real_path(path, real) ? path : real.str().str();
}

Value moduleOf(Context &c, const ast::Stmt &stmt) {
  std::string path = stmt.name ? "" : besideSource(*stmt.range.file, stmt.text);
  std::string key = stmt.name ? std::string(stmt.name.text) : "file " + identityOf(path);
  auto [entry, isNew] = c.modules.try_emplace(key, Value::none());
  bool isProgram = !stmt.name && identityOf(path) == identityOf(c.program->file->name());
  if (isProgram || (!isNew && entry->second.is(Kind::Void)))
    return c.fail(stmt.range, "this import closes a cycle: the module imports itself");
  if (!isNew)
    return entry->second;
  Value module{{Kind::Module}};
  module.module = c.makeScope({c.prelude});
  module.module->isStandard = bool(stmt.name);
  const SourceFile *file = stmt.name                 ? openStandardModule(c, stmt.name)
                           : onnx::isModelPath(path) ? openModel(c, path, stmt.range, module.module)
                                                     : openFile(c, path, stmt.range);
  return entry->second = file && readModule(c, *file, module.module) ? module : Value();
}

} // namespace

std::string besideSource(const SourceFile &source, const std::string &path) {
  if (llvm::sys::path::is_absolute(path))
    return path;
  llvm::SmallString<128> joined = llvm::sys::path::parent_path(source.name());
  llvm::sys::path::append(joined, path);
  return joined.str().str();
}

void openPrelude(Context &c) {
  c.environment = {c.makeScope({})};
  c.environment.scope->isStandard = true;
  for (auto define : {defineBasics, defineQueries, defineShapes, defineReductions, defineImages,
                      defineDerivatives, defineStrands, defineScatter, defineSorting})
    define(c);
  c.prelude = c.makeScope(c.environment);
  c.prelude->isStandard = true;
  if (!readModule(c, addStandardFile(c, "prelude", *findStdlibFile("prelude")), c.prelude))
    c.giveUp({}, "the compiler's own prelude is broken");
  c.environment = {c.prelude};
}

void importModule(Context &c, const ast::Stmt &stmt) {
  ast::Name name = stmt.name;
  if (!name)
    name = {*ir::intern(llvm::sys::path::stem(stmt.text)), stmt.range};
  Value module = moduleOf(c, stmt);
  const Symbol *earlier = c.environment.scope->symbols.lookup(name.text);
  if (!earlier || !module.module || earlier->value.module != module.module)
    c.declare(name, Role::Definition, module);
}

} // namespace dslc::checker
