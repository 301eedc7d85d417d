#include "compiler/compilation.h"

#include "backend/llvm/compile.h"
#include "compiler/model.h"
#include "frontend/parse.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Format.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>

#include <chrono>

#include <cstring>
#include <fstream>

namespace dslc {
namespace {

namespace fs = llvm::sys::fs;

const char *volatile currentPhase = nullptr;

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

} // namespace

bool Compilation::fail(const llvm::Twine &message) {
  diagnostics.error({}, message);
  return false;
}

void Compilation::refuse(const ir::Location &location, const std::string &message) {
  auto placeOf = [&](const ir::Location &at) {
    return at.file ? sources.find(*at.file, at.line, at.column) : SourceRange();
  };
  SourceRange place = placeOf(location);
  Diagnostic &error = diagnostics.error(
      place, place || !location.file ? message : message + " (at " + location.text() + ")");
  for (const ir::Location *call = location.caller; call; call = call->caller)
    if (SourceRange where = placeOf(*call))
      error.note(where, "called from here");
}

bool Compilation::succeeded(llvm::Error error) {
  return !error || fail(llvm::toString(std::move(error)));
}

const SourceFile *Compilation::readSource() {
  if (invocation.isModel())
    return readModel(*this);
  std::string cause;
  const SourceFile *file =
      sources.read(invocation.file == "-" ? "/dev/stdin" : invocation.file, cause);
  if (!file)
    fail("cannot read '" + invocation.file + "': " + cause);
  // Under this name, its imports and loads are looked for in the working directory.
  return file && invocation.file == "-" ? &sources.add("<stdin>", file->text()) : file;
}

std::unique_ptr<ast::Program> Compilation::parse(const SourceFile &file) {
  size_t errors = diagnostics.errorCount();
  std::unique_ptr<ast::Program> program;
  {
    Phase phase(*this, "parse");
    program = parseDespiteErrors(file, diagnostics);
  }
  if (diagnostics.errorCount() == errors)
    return program;
  if (program && program->canBeChecked && invocation.emit != Emit::Ast)
    check(*program); // for its other errors
  return nullptr;
}

std::optional<ir::MachineModel> Compilation::machine() {
  ir::MachineModel model;
  // IR tests must give the same text on every machine.
  if (invocation.command != Command::Opt || !invocation.target.cpu.empty()) {
    llvm::Expected<ir::MachineModel> found = backend::machineModelOf(invocation.target);
    if (!found) {
      commandLineAtFault = !succeeded(found.takeError());
      return std::nullopt;
    }
    model = *found;
  }
  // C source is for any machine, and gathers through memory. `--backend=c` is there to check the
  // other back end, so it shares its lanes only if asked to.
  if (invocation.throughC || invocation.emit == Emit::C)
    model = {
        .vectorBits = invocation.emit == Emit::C ? 256 : 0, .isPortable = true, .gatherPerLane = 3};
  model.vectorBits = invocation.vectorBits.value_or(model.vectorBits);
  if (!invocation.target.optimize)
    model.vectorBits = 0;
  if (invocation.gpu)
    model = {.vectorBits = 0, .isGpu = true};
  return model;
}

std::optional<CheckOptions> Compilation::checkOptions() {
  std::optional<ir::MachineModel> target = machine();
  if (!target)
    return std::nullopt;
  CheckOptions options = invocation.check;
  options.machine = *target;
  return options;
}

std::optional<ir::Module> Compilation::check(const ast::Program &program) {
  Phase phase(*this, "check");
  std::optional<CheckOptions> options = checkOptions();
  std::optional<ir::Module> module =
      options ? dslc::check(program, *options, sources, diagnostics) : std::nullopt;
  diagnostics.flush(llvm::errs());
  return module;
}

std::optional<ir::Module> Compilation::readAndCheck() {
  const SourceFile *file = readSource();
  std::unique_ptr<ast::Program> program = file ? parse(*file) : nullptr;
  return program ? check(*program) : std::nullopt;
}

bool Compilation::write(const std::string &path, llvm::StringRef bytes, bool executable) {
  return writePieces(path, executable, [&](Sink sink) { return sink(bytes); });
}

bool Compilation::writePieces(const std::string &path, bool executable,
                              llvm::function_ref<bool(Sink)> produce) {
  if (path == "-")
    return produce([](llvm::StringRef bytes) {
      llvm::outs() << bytes;
      return true;
    });
  outputs.sources.clear();
  for (const std::string &input : dependencies())
    outputs.sources.add(formats::Text(input));
  formats::Outputs scratch(files);
  formats::Output out(withoutScratch(path) == path ? outputs : scratch, path.c_str());
  out.isExecutable = executable;
  files.error.clear();
  return (out.open() && produce([&](llvm::StringRef bytes) { return out.write(bytes); }) &&
          out.close() && scratch.commit()) ||
         fail(files.error.view());
}

bool Compilation::commit() { return outputs.commit() || fail(files.error.view()); }

bool Compilation::copy(const std::string &from, const std::string &to, bool executable) {
  // In pieces, since a library may hold large weights.
  std::ifstream file(from, std::ios::binary);
  if (!file)
    return fail("cannot read '" + from + "': " + std::strerror(errno));
  return writePieces(to, executable, [&](Sink sink) {
    std::vector<char> piece(size_t{1} << 20);
    while (file.read(piece.data(), std::ssize(piece)) || file.gcount() > 0)
      if (!sink({piece.data(), static_cast<size_t>(file.gcount())}))
        return false;
    if (file.bad())
      files.error.print("cannot read '%s'", from.c_str());
    return !file.bad();
  });
}

std::optional<std::string> Compilation::scratchPath(const llvm::Twine &name) {
  if (scratchFolder.empty()) {
    llvm::SmallString<128> folder;
    if (std::error_code error = fs::createUniqueDirectory("dslc", folder)) {
      fail("cannot make the temporary folder '" + folder + "': " + error.message());
      return std::nullopt;
    }
    scratchFolder = folder.str();
  }
  return (scratchFolder + "/" + name).str();
}

std::string Compilation::withoutScratch(llvm::StringRef text) const {
  return scratchFolder.empty() ? text.str() : llvm::join(llvm::split(text, scratchFolder), "");
}

std::vector<std::string> Compilation::dependencies() const {
  std::vector<std::string> paths = sources.dependencies();
  std::erase_if(paths, [&](const std::string &path) { return withoutScratch(path) != path; });
  return paths;
}

void Compilation::removeScratch() {
  if (!scratchFolder.empty())
    fs::remove_directories(std::exchange(scratchFolder, {}));
}

void Compilation::finish() {
  diagnostics.flush(llvm::errs());
  removeScratch();
  if (!invocation.timePasses || seconds.empty())
    return;
  double total = 0;
  for (auto [name, taken] : seconds)
    total += taken;
  seconds.emplace_back("total", total);
  for (auto [name, taken] : std::exchange(seconds, {}))
    llvm::errs() << llvm::format("%10.2f ms  %s\n", 1000 * taken, name);
}

Phase::Phase(Compilation &compilation, const char *name)
    : compilation(compilation), outer(currentPhase), start(now()) {
  currentPhase = name;
}

Phase::~Phase() {
  compilation.seconds.emplace_back(current(), now() - start);
  currentPhase = outer;
}

const char *Phase::current() { return currentPhase; }

std::string compilerPath() {
  return fs::getMainExecutable("dslc", reinterpret_cast<void *>(&compilerPath));
}

std::string runtimePath(llvm::StringRef name) {
  using llvm::sys::path::parent_path;
  return (parent_path(parent_path(compilerPath())) + "/lib/dslc/" + name).str();
}

} // namespace dslc
