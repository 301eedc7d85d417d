#include "compiler/library.h"

#include "backend/library/library.h"
#include "backend/library/packing.h"
#include "backend/llvm/compile.h"
#include "backend/own_tools.h"
#include "compiler/emit.h"
#include "passes/batch.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>

namespace dslc {
namespace {

using llvm::StringRef;

class LibraryBuild {
public:
  LibraryBuild(Compilation &compilation, const ir::Module &module)
      : compilation(compilation), invocation(compilation.invocation), module(module),
        path(outputPath(invocation)) {}

  bool run() {
    describe();
    if (invocation.emit == Emit::C)
      return writeHeader() && compilation.write(path, library.source);
    std::optional<std::string> object = buildObject(compilation, module);
    if (!object)
      return false;
    if (!backend::isForThisMachine(invocation.target))
      return leaveUnlinked(*object);
    std::optional<std::string> packed = pack(*object);
    return packed && writeHeader() &&
           compilation.copy(*packed, path, invocation.emit == Emit::Shared);
  }

  std::optional<std::string> runForPython() {
    describe();
    std::optional<std::string> object = buildObject(compilation, module);
    if (!object || invocation.needsCCompiler())
      return object ? pack(*object) : object;
    Phase phase(compilation, "link");
    std::string wrappers = *compilation.scratchPath("interface.o");
    std::optional<std::string> linked = compilation.scratchPath("library.so");
    bool isLinked =
        compilation.succeeded(backend::compileWithTcc(library.source, wrappers)) &&
        compilation.succeeded(backend::linkWithLld(
            backend::Linked::SharedLibrary, {*object, wrappers, runtimePath("libdsl_runtime.a")},
            library.symbols, runtimePath("start"), *linked));
    return isLinked ? linked : std::nullopt;
  }

private:
  bool goesToFile() const { return path != "-" && !path.starts_with("/dev/"); }

  /// "fit" for libfit.so.1, libfit.a and fit.c.
  std::string stem() const {
    if (!goesToFile())
      return module.name;
    StringRef name = llvm::sys::path::filename(path);
    name = name.contains(".so.") ? name.split(".so.").first : llvm::sys::path::stem(name);
    bool isLinkedByName = invocation.emit == Emit::Static || invocation.emit == Emit::Shared;
    if (isLinkedByName && name != "lib")
      name.consume_front("lib");
    return name.str();
  }

  std::string besideOutput(const std::string &ending) const {
    llvm::SmallString<128> sibling(llvm::sys::path::parent_path(path));
    llvm::sys::path::append(sibling, stem() + ending);
    return sibling.str().str();
  }

  void describe() {
    Phase phase(compilation, "interface");
    backend::LibraryOptions options{.stem = stem(),
                                    .prefix = invocation.prefix,
                                    .isModel = invocation.isModel(),
                                    .isWatched = invocation.command == Command::Python,
                                    .maxStack = invocation.maxStack,
                                    .target = invocation.target};
    if (invocation.emit != Emit::C)
      options.features = backend::featuresOf(invocation.target);
    auto write = invocation.emit == Emit::C        ? backend::translateToC
                 : invocation.emit == Emit::Shared ? backend::wrapSharedObject
                                                   : backend::wrapObject;
    library = write(module, options);
    for (const std::string &warning : library.warnings)
      compilation.diagnostics.warning({}, warning).note("--prefix puts a text before every name");
  }

  /// Nobody named this file, so it must not take the place of one that the user wrote.
  bool writeBesideOutput(const std::string &ending, const std::string &text) {
    std::string file = besideOutput(ending);
    auto old = llvm::MemoryBuffer::getFile(file);
    bool isOthers =
        old && (*old)->getBufferSize() > 0 && !backend::isGenerated((*old)->getBuffer());
    if (file == path || isOthers)
      return compilation.fail("'" + file + "' would be overwritten by the interface of '" + path +
                              "'; move it, or name another output with -o");
    return compilation.write(file, text);
  }

  bool writeHeader() { return !goesToFile() || writeBesideOutput(".h", library.header); }

  /// The runtime's archive is for this machine, so the user must join the parts.
  bool leaveUnlinked(const std::string &object) {
    if (invocation.emit != Emit::Object)
      return compilation.fail("cannot link a library for '" + invocation.target.triple +
                              "' with this machine's runtime; use --emit=c or --emit=obj");
    constexpr const char *ending = "_interface.c";
    if (goesToFile())
      compilation.diagnostics.note({}, "link '" + path + "' with '" + besideOutput(ending) +
                                           "' and a libdsl_runtime.a built for that machine");
    return writeHeader() && (!goesToFile() || writeBesideOutput(ending, library.source)) &&
           compilation.copy(object, path);
  }

  std::optional<std::string> pack(const std::string &object) {
    Phase phase(compilation, "link");
    std::string source = *compilation.scratchPath("interface.c");
    std::string wrappers = *compilation.scratchPath("interface.o");
    // The wrappers test the CPU, so they must run on any.
    backend::Options anyCpu = invocation.target;
    anyCpu.cpu = "generic";
    if (!compilation.write(source, library.source) ||
        !compilation.succeeded(backend::compileC(anyCpu, source, wrappers, {"-O1"})))
      return std::nullopt;

    backend::LibraryParts parts{
        {object, wrappers}, library.symbols, *compilation.scratchPath("library")};
    llvm::append_range(parts.inputs, invocation.linkInputs);
    parts.inputs.push_back(runtimePath("libdsl_runtime.a"));
    llvm::Expected<std::string> packed =
        invocation.emit == Emit::Shared ? backend::packSharedLibrary(invocation.target, parts)
        : invocation.emit == Emit::Static
            ? backend::packArchive(invocation.target, parts, stem() + ".o")
            : backend::packObject(invocation.target, parts);
    return compilation.succeeded(packed.takeError()) ? std::optional(std::move(*packed))
                                                     : std::nullopt;
  }

  Compilation &compilation;
  const Invocation &invocation;
  const ir::Module &module;
  const std::string path;
  backend::Library library;
};

} // namespace

bool isLibrary(Emit emit) {
  return emit == Emit::C || emit == Emit::Object || emit == Emit::Static || emit == Emit::Shared;
}

void prepareLibrary(Compilation &compilation, ir::Module &module) {
  bool hasExports =
      llvm::any_of(module.functions, [](const ir::Function &f) { return f.exported; });
  if (hasExports && !backend::hasProgram(module))
    std::erase_if(module.functions, [](const ir::Function &f) { return !f.exported; });
  if (!hasExports && !backend::hasProgram(module) &&
      compilation.invocation.command != Command::Python)
    compilation.diagnostics.warning({}, "'" + compilation.invocation.file + "' exports nothing")
        .note("write 'export' before each function that C should see");
  // With one lane, the wrapper's loop over the rows is as good as a second body.
  const Invocation &invocation = compilation.invocation;
  if (invocation.target.optimize && !invocation.throughC && invocation.emit != Emit::C)
    passes::addBatchFunctions(module);
}

std::optional<std::string> buildLibraryForPython(Compilation &compilation,
                                                 const ir::Module &lowered) {
  return LibraryBuild(compilation, lowered).runForPython();
}

bool emitLibrary(Compilation &compilation, const ir::Module &lowered) {
  return LibraryBuild(compilation, lowered).run();
}

} // namespace dslc
