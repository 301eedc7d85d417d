#include "compiler/emit.h"

#include "backend/c/emit.h"
#include "backend/library/library.h"
#include "backend/llvm/compile.h"
#include "backend/own_tools.h"
#include "compiler/library.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>

namespace dslc {
namespace {

bool writeWithLlvm(Compilation &compilation, const ir::Module &module, backend::LlvmText kind,
                   const std::string &path) {
  Phase phase(compilation, "llvm");
  llvm::SmallString<0> bytes;
  llvm::raw_svector_ostream out(bytes);
  return compilation.succeeded(
             backend::writeLlvmText(module, compilation.invocation.target, kind, out)) &&
         compilation.write(path, bytes);
}

bool writeC(Compilation &compilation, const ir::Module &module, const std::string &path) {
  Phase phase(compilation, "c");
  std::string header = runtimePath("abi.h");
  auto declarations = llvm::MemoryBuffer::getFile(header);
  if (!declarations)
    return compilation.fail("cannot read '" + header + "': " + declarations.getError().message());
  backend::CSource source =
      backend::emitC(module, compilation.invocation.target, /*staticEntries=*/false, path + ".");
  for (const auto &[file, bytes] : source.dataFiles)
    if (!compilation.write(file, bytes))
      return false;
  return compilation.write(path, (*declarations)->getBuffer().str() + source.text);
}

std::optional<std::string> findRuntime(Compilation &compilation) {
  const backend::Options &target = compilation.invocation.target;
  if (backend::isForThisMachine(target))
    return runtimePath("libdsl_runtime.a");
  std::string triple = backend::gnuTripleOf(target);
  std::string path = runtimePath(triple + "/libdsl_runtime.a");
  if (llvm::sys::fs::exists(path))
    return path;
  compilation.diagnostics.error({}, "an executable for '" + triple + "' needs '" + path + "'")
      .note("build it in dslc's source with 'make cross-runtime TRIPLE=" + triple + "'");
  return std::nullopt;
}

/// The executable may run in any folder.
std::string listOfSources(const Compilation &compilation) {
  std::string lines;
  for (const std::string &path : compilation.dependencies())
    if (llvm::SmallString<256> real;
        llvm::sys::fs::is_regular_file(path) && !llvm::sys::fs::real_path(path, real))
      lines += (real + "\n").str();
  return lines;
}

} // namespace

std::string outputPath(const Invocation &invocation) {
  std::string stem = llvm::sys::path::stem(invocation.file).str();
  switch (invocation.emit) {
  case Emit::Executable: return invocation.outputOr(stem == "-" ? "a.out" : stem);
  case Emit::Object: return invocation.outputOr(stem + ".o");
  case Emit::Static: return invocation.outputOr("lib" + stem + ".a");
  case Emit::Shared: return invocation.outputOr("lib" + stem + ".so");
  default: return invocation.outputOr("-");
  }
}

std::optional<std::string> buildObject(Compilation &compilation, const ir::Module &module) {
  std::optional<std::string> object = compilation.scratchPath("program.o");
  if (!object)
    return std::nullopt;
  if (!compilation.invocation.throughC) {
    Phase phase(compilation, "llvm");
    llvm::Error error = backend::writeObject(module, compilation.invocation.target, *object);
    return compilation.succeeded(std::move(error)) ? object : std::nullopt;
  }
  std::string source = *compilation.scratchPath("program.c");
  if (!writeC(compilation, module, source))
    return std::nullopt;
  Phase phase(compilation, "cc");
  llvm::Error error = backend::compileC(compilation.invocation.target, source, *object);
  return compilation.succeeded(std::move(error)) ? object : std::nullopt;
}

std::optional<std::string> buildExecutable(Compilation &compilation, const ir::Module &module) {
  const Invocation &invocation = compilation.invocation;
  auto isExported = [](const ir::Function &f) { return f.exported; };
  bool lacksMain = llvm::all_of(module.functions, isExported);
  if (lacksMain || (llvm::any_of(module.functions, isExported) && !backend::hasProgram(module))) {
    std::string message = "'" + invocation.file + "' has functions but nothing to run";
    Diagnostics &diagnostics = compilation.diagnostics;
    (lacksMain ? diagnostics.error({}, message) : diagnostics.warning({}, message))
        .note("use 'dslc call', or build a library with --emit=shared, static or c");
  }
  if (lacksMain)
    return std::nullopt;
  std::optional<std::string> runtime = findRuntime(compilation);
  std::optional<std::string> object = runtime ? buildObject(compilation, module) : std::nullopt;
  if (!object)
    return std::nullopt;

  Phase phase(compilation, "link");
  std::vector<std::string> inputs = {*object};
  llvm::append_range(inputs, invocation.linkInputs);
  if (invocation.mpi)
    inputs.push_back(runtimePath("mpi.c"));
  inputs.push_back(*runtime);
  std::optional<std::string> executable = compilation.scratchPath("program");
  auto kind = invocation.mpi ? backend::Linked::MpiExecutable : backend::Linked::Executable;
  llvm::Error error =
      invocation.needsCCompiler()
          ? backend::link(invocation.target, kind, inputs, *executable)
          : backend::linkWithLld(kind, inputs, {}, runtimePath("start"), *executable);
  return compilation.succeeded(std::move(error)) ? executable : std::nullopt;
}

bool emit(Compilation &compilation, const ir::Module &module) {
  std::string path = outputPath(compilation.invocation);
  switch (compilation.invocation.emit) {
  case Emit::Llvm: return writeWithLlvm(compilation, module, backend::LlvmText::Ir, path);
  case Emit::Asm: return writeWithLlvm(compilation, module, backend::LlvmText::Assembly, path);
  case Emit::Executable: {
    compilation.invocation.target.sources = listOfSources(compilation);
    std::optional<std::string> executable = buildExecutable(compilation, module);
    return executable && compilation.copy(*executable, path, /*executable=*/true);
  }
  case Emit::C:
  case Emit::Object:
  case Emit::Static:
  case Emit::Shared: return emitLibrary(compilation, module);
  case Emit::Tokens:
  case Emit::Ast:
  case Emit::Ir: break;
  }
  internalError("the back end was asked for the front end's output");
}

} // namespace dslc
