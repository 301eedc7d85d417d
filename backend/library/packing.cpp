#include "backend/library/packing.h"

#include "backend/toolchain.h"

#include <llvm/ObjCopy/ConfigManager.h>
#include <llvm/ObjCopy/ObjCopy.h>
#include <llvm/Object/ArchiveWriter.h>

namespace dslc::backend {
namespace {

llvm::Expected<std::string> makeOthersLocal(const std::string &path,
                                            llvm::ArrayRef<std::string> symbols) {
  using namespace llvm::objcopy;
  ConfigManager config;
  for (const std::string &symbol : symbols)
    if (llvm::Error error = config.Common.SymbolsToKeepGlobal.addMatcher(
            NameOrPattern::create(symbol, MatchStyle::Literal, [](llvm::Error e) { return e; })))
      return error;
  auto object = llvm::object::createBinary(path);
  if (!object)
    return object.takeError();
  std::string bytes;
  llvm::raw_string_ostream out(bytes);
  if (llvm::Error error = executeObjcopyOnBinary(config, *object->getBinary(), out))
    return error;
  return bytes;
}

} // namespace

llvm::Expected<std::string> packObject(const Options &options, const LibraryParts &parts) {
  std::string joined = parts.scratchFile + ".o";
  // Groups would let the final link drop the inline functions that our local symbols point into.
  std::vector<std::string> arguments{"-O2",
                                     "-fPIC",
                                     "-r",
                                     "-nostdlib",
                                     "-o",
                                     joined,
                                     "-Wl,--gc-sections,--force-group-allocation"};
  for (const std::string &symbol : parts.symbols)
    arguments.push_back("-Wl,-u," + symbol);
  for (const std::string &input : parts.inputs)
    if (!input.starts_with("-l") && !input.ends_with(".so")) // those are for the final link
      arguments.push_back(input);
  if (llvm::Error error = runCCompiler(options, arguments))
    return error;
  return makeOthersLocal(joined, parts.symbols);
}

llvm::Expected<std::string> packArchive(const Options &options, const LibraryParts &parts,
                                        const std::string &memberName) {
  llvm::Expected<std::string> object = packObject(options, parts);
  if (!object)
    return object;
  llvm::NewArchiveMember member(llvm::MemoryBufferRef(*object, memberName));
  auto archive = llvm::writeArchiveToBuffer(member, llvm::SymtabWritingMode::NormalSymtab,
                                            llvm::object::Archive::K_GNU, /*Deterministic=*/true,
                                            /*Thin=*/false);
  if (!archive)
    return archive.takeError();
  return (*archive)->getBuffer().str();
}

llvm::Expected<std::string> packSharedLibrary(const Options &options, const LibraryParts &parts) {
  std::string script = parts.scratchFile + ".map";
  std::string library = parts.scratchFile + ".so";
  llvm::Error written = llvm::writeToOutput(script, [&](llvm::raw_ostream &out) {
    out << "{ global:";
    for (const std::string &symbol : parts.symbols)
      out << " \"" << symbol << "\";";
    out << " local: *; };\n";
    return llvm::Error::success();
  });
  if (written)
    return written;
  std::vector<std::string> inputs = {"-Wl,-Bsymbolic", "-Xlinker", "--version-script=" + script};
  llvm::append_range(inputs, parts.inputs);
  if (llvm::Error error = link(options, Linked::SharedLibrary, inputs, library))
    return error;
  auto bytes = llvm::MemoryBuffer::getFile(library);
  if (!bytes)
    return llvm::createFileError(library, bytes.getError());
  return (*bytes)->getBuffer().str();
}

} // namespace dslc::backend
