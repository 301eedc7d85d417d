// Files that a program names: where they are, what type they have, and when they are read.
#include "frontend/check/syntax.h"
#include "ir/analysis.h"
#include "stdlib/runtime/formats/formats.h"

#include <llvm/Support/FileSystem.h>

namespace dslc::checker {
namespace {

struct File {
  std::string name;   ///< as the program has it
  std::string member; ///< of an .npz
  std::string path;   ///< where it is now; empty if it is absent or is standard input
  SourceRange range;
  ir::Value *computedName = nullptr; ///< if the program makes up the name as it runs
};

Kind loadedKind(const ast::Expr &expr) {
  return expr.kind == ast::ExprKind::LoadImage      ? Kind::Image
         : expr.kind == ast::ExprKind::LoadSequence ? Kind::Sequence
                                                    : Kind::Tensor;
}

bool embedsLoads(const Context &c) {
  return c.options.embedLoads.value_or(c.program->dialect == ast::Dialect::Full);
}

std::optional<std::string> staticString(Context &c, const Value &value, const char *subject) {
  Value known = makeStatic(c, coerce(c, value, Type::tensor(Scalar::Str), subject), subject);
  return known ? std::optional(known.leaf()->constant()->asString()) : std::nullopt;
}

bool isComputedAtRunTime(Context &c, const Value &name) {
  if (!name.type.isScalar(Scalar::Str) || c.frame->program->dialect != ast::Dialect::Full)
    return false;
  std::optional<ir::Failure> failure = c.evaluator.evaluate(name.leaves).failure;
  return failure && (failure->kind == ir::Failure::Kind::NotStatic ||
                     failure->kind == ir::Failure::Kind::UnfixedInput);
}

/// A name that is not static needs the file's type to be declared.
std::optional<File> fileOf(Context &c, const ast::Expr &expr, bool hasType) {
  llvm::SaveAndRestore reads(c.reads);
  Call call = evaluateArguments(c, expr);
  if (call.name.empty())
    call.name = expr.focus.text();
  auto matched = matchArguments(c, call, {"file", "member"}, 1);
  if (!matched)
    return std::nullopt;
  const Value &given = *(*matched)[0];
  auto member = (*matched)[1] ? staticString(c, *(*matched)[1], "the name of a member") : "";
  if (member && hasType && isComputedAtRunTime(c, given))
    return File{std::string(given.range.text()), *member, "", given.range, given.leaf()};
  auto name = staticString(c, given, "the name of a file");
  if (!name || !member)
    return std::nullopt;
  File file{*name, *member, "", (*matched)[0]->range};
  if (name->empty() || name->find('\0') != std::string::npos) {
    c.error(file.range, "this is not the name of a file");
    return std::nullopt;
  }
  for (const std::string &path : {besideSource(*expr.range.file, *name), *name}) {
    if (!file.path.empty() || *name == "-")
      break;
    c.sources.addDependency(path);
    if (llvm::sys::fs::exists(path))
      file.path = path;
  }
  return file;
}

std::optional<Type> typeFromFile(Context &c, Kind kind, const File &file) {
  formats::Files files;
  formats::FileInfo info;
  if (!formats::inspectFile(files, file.path.c_str(), info, {.member = file.member.c_str()})) {
    c.error(file.range, files.error.view());
    return std::nullopt;
  }
  llvm::ArrayRef<int64_t> shape(info.shape.extents, info.shape.rank);
  Scalar scalar = info.scalar == formats::Scalar::Bool     ? Scalar::Bool
                  : info.scalar == formats::Scalar::String ? Scalar::Str
                  : formats::isFloating(info.scalar)       ? c.aliases.real
                                                           : c.aliases.integer;
  if (kind == Kind::Tensor)
    return checkShape(c, shape, file.range) ? std::optional(Type::tensor(scalar, shape))
                                            : std::nullopt;
  if (kind == Kind::Sequence)
    return Type::sequence(Type::tensor(scalar, shape.drop_front(shape.empty() ? 0 : 1)));
  if (info.imageDim >= 1 && info.imageDim <= 3)
    return Type::image(c.aliases.real, info.imageDim, shape.drop_front(info.imageDim));
  c.error(file.range, "the file \"" + file.name +
                          "\" does not say what kind of image it holds; declare its type");
  return std::nullopt;
}

bool canHold(Kind kind, const Type &type) {
  if (kind == Kind::Tensor && (type.is(Kind::Struct) || type.is(Kind::Sequence)))
    return !type.holds(Kind::Handle);
  return type.is(kind) && !type.holds(Kind::Handle);
}

/// The expected type decides, then the file, and last the declaration that holds the load.
std::optional<Type> typeOfLoad(Context &c, const ast::Expr &expr, const File &file,
                               const Type *expected) {
  Kind kind = loadedKind(expr);
  if (expected && expected->is(Kind::Error))
    return std::nullopt;
  if (expected && canHold(kind, *expected))
    return *expected;
  if (!file.path.empty())
    return typeFromFile(c, kind, file);
  if (auto declared = c.absentFiles.find(&expr);
      declared != c.absentFiles.end() && canHold(kind, declared->second))
    return declared->second;
  c.error(file.range, "the type of \"" + file.name +
                          "\" is unknown, since the file cannot be read now; "
                          "load it into a variable with a declared type");
  return std::nullopt;
}

/// Tests a file that the executable will read for itself.
bool checkRunTimeFile(Context &c, const ir::Port &port, const File &file, const Type &type) {
  if (!file.path.empty())
    return reportReading(c, ir::checkPortFile(c.module, port, file.path), file.range);
  if (file.name != "-")
    c.warning(file.range, "cannot find the file \"" + file.name +
                              "\", which the program will need when it runs")
        .note("it must then hold " + c.text(type));
  return true;
}

Value makePort(Context &c, const File &file, const Type &type) {
  int number = addPort(c, ir::Port::Role::Load, {file.name, file.range}, type);
  ir::Port &port = c.module.ports[number];
  port.file = file.name;
  port.member = file.member;
  bool embeds = embedsLoads(c) && file.name != "-";
  if (embeds)
    port.fixed = file.path;
  if (embeds ? !reportReading(c, ir::readFixedPort(c.module, port), file.range)
             : !checkRunTimeFile(c, port, file, type))
    return {};
  // The file is read once, wherever the load stands and however often that is expanded.
  Value value;
  c.b.within(*c.main, [&] { value = portValue(c, number, type); });
  value.level = embeds ? staticLevel : 0;
  return value;
}

/// The file is read each time that the program comes here.
Value readAtRunTime(Context &c, const File &file, const Type &type) {
  int port = addPort(c, ir::Port::Role::Load, {file.name, file.range}, type);
  c.module.ports[port].member = file.member;
  c.locate(file.range);
  c.reads = 0;
  Value value = fromPortLeaves(
      c, type,
      c.b.create(ir::Opcode::ReadFile, {file.computedName}, portLeafTypes(c, type), {.port = port}),
      "the file");
  value.level = 0;
  return value;
}

/// The images from which a field of this type is commonly made, the likeliest first.
std::vector<Type> imagesBehind(const Context &c, const Type &field) {
  int d = field.dimension;
  const ir::Shape &own = field.element().shape;
  ir::Shape shorter(llvm::ArrayRef(own).drop_back(own.empty() ? 0 : 1)), longer = own;
  longer.push_back(d);
  std::vector<Type> images;
  for (const ir::Shape &shape : {own, shorter, longer, ir::Shape{}, ir::Shape{d}, ir::Shape{d, d}})
    if (Type image = Type::image(c.aliases.real, d, shape); !llvm::is_contained(images, image))
      images.push_back(image);
  return images;
}

std::vector<const ast::Expr *> loadsWithin(const Context &c, const ast::Expr &expr) {
  std::vector<const ast::Expr *> loads;
  anyWithin(expr, [&](const ast::Expr &part) {
    if (isLoad(c, part))
      loads.push_back(&part);
    return false;
  });
  return loads;
}

/// Moves on to the next combination of guesses. After the last, it returns to the first.
bool nextGuess(llvm::MutableArrayRef<size_t> choices, size_t candidates) {
  for (size_t &choice : choices) {
    choice = (choice + 1) % candidates;
    if (choice != 0)
      return true;
  }
  return false;
}

bool hasType(Context &c, const ast::Expr &expr, const Type &type) {
  llvm::SaveAndRestore muted(c.frame->setting.isMuted, true);
  llvm::SaveAndRestore flow(c.flow);
  llvm::SaveAndRestore reads(c.reads);
  bool fits = false;
  c.b.scratch([&] { fits = tryCoerce(c, expression(c, expr, &type), type).has_value(); });
  return fits;
}

/// Leaves the first guesses with which a field's initialiser has its type, or else the likeliest.
void guessAbsentImages(Context &c, const ast::Expr &expr, const Type &type) {
  constexpr int mostAttempts = 256;
  std::vector<const ast::Expr *> loads = loadsWithin(c, expr);
  std::erase_if(loads, [](const ast::Expr *load) { return loadedKind(*load) != Kind::Image; });
  if (loads.empty())
    return;
  std::vector<Type> candidates = imagesBehind(c, type);
  std::vector<size_t> choices(loads.size());
  for (int attempt = 0; attempt < mostAttempts; ++attempt) {
    for (auto [load, choice] : llvm::zip(loads, choices))
      c.absentFiles[load] = candidates[choice];
    if (hasType(c, expr, type))
      return;
    if (!nextGuess(choices, candidates.size()))
      break;
  }
  for (const ast::Expr *load : loads)
    c.absentFiles[load] = candidates[0];
}

} // namespace

void expectLoads(Context &c, const ast::Expr &expr, const Type &type) {
  for (const ast::Expr *load : loadsWithin(c, expr))
    c.absentFiles[load] = type;
}

Value declaredValue(Context &c, const ast::Expr &expr, const Type &type,
                    const llvm::Twine &subject) {
  expectLoads(c, expr, type);
  if (type.is(Kind::Field))
    guessAbsentImages(c, expr, type);
  Value value = expression(c, expr, &type);
  llvm::SaveAndRestore location(c.b.location);
  if (type.hasSizes() || !isStatic(value.type.innermost().shape))
    c.locate(expr.range);
  return coerce(c, value, type, subject);
}

bool isLoad(const Context &c, const ast::Expr &expr) {
  if (expr.kind != ast::ExprKind::Call)
    return expr.kind == ast::ExprKind::LoadImage || expr.kind == ast::ExprKind::LoadSequence;
  const ast::Expr &callee = *expr.operands[0];
  return callee.kind == ast::ExprKind::Name && callee.name.text == "load_tensor" &&
         !c.find(callee.name)->name.range;
}

Value load(Context &c, const ast::Expr &expr, const Type *expected) {
  auto declared = c.absentFiles.find(&expr);
  auto file =
      fileOf(c, expr,
             (expected && canHold(loadedKind(expr), *expected)) ||
                 (declared != c.absentFiles.end() && canHold(loadedKind(expr), declared->second)));
  if (!file)
    return {};
  if (file->path.empty() && file->name != "-" && !file->computedName && embedsLoads(c))
    return c.fail(file->range, "cannot find the file \"" + file->name +
                                   "\" beside the source or in the working directory");
  auto type = typeOfLoad(c, expr, *file, expected);
  if (!type)
    return {};
  if (c.frame->setting.isMuted)
    return c.undefined(*type);
  if (file->computedName)
    return readAtRunTime(c, *file, *type);
  std::string key = file->name + '\0' + file->path + '\0' + file->member + '\0' + portText(*type);
  if (!c.loads.contains(key))
    c.loads[key] = makePort(c, *file, type->withoutSizes());
  Value value = c.loads[key];
  c.reads = std::min(c.reads, value.level);
  if (!value)
    return value;
  if (!value.is(Kind::Tensor))
    value.type = type->withoutSizes();
  if (type->hasSizes())
    checkSizes(c, value, *type, "the file \"" + file->name + "\"");
  return value;
}

void refuseReadsOfFiles(Context &c, const ir::Block &block, SourceRange range, const char *who) {
  if (ir::contains(block, ir::Opcode::ReadFile))
    c.error(range, std::string(who) + " cannot load a file whose name is known only at run time");
}

void setDefaultFile(Context &c, int number, const Type &type, const ast::Expr &expr) {
  auto file = fileOf(c, expr, /*hasType=*/false);
  if (!file)
    return;
  if (!canHold(loadedKind(expr), type)) {
    c.error(expr.range, "this load cannot give " + c.text(type));
    return;
  }
  ir::Port &port = c.module.ports[number];
  port.file = file->name;
  port.member = file->member;
  // Diderot's executables look in their working directory alone.
  if (c.program->dialect == ast::Dialect::Full && !file->path.empty() && file->path != file->name) {
    llvm::SmallString<128> whole(file->path);
    llvm::sys::fs::make_absolute(whole);
    port.file = whole.str();
  }
  checkRunTimeFile(c, port, *file, type);
}

} // namespace dslc::checker
