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
  std::string result = path + ".local";
  auto write = [&](llvm::raw_ostream &out) {
    return executeObjcopyOnBinary(config, *object->getBinary(), out);
  };
  if (llvm::Error error = llvm::writeToOutput(result, write))
    return error;
  return result;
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
  auto member = llvm::NewArchiveMember::getFile(*object, /*Deterministic=*/true);
  if (!member)
    return member.takeError();
  member->MemberName = memberName;
  std::string archive = parts.scratchFile + ".a";
  if (llvm::Error error =
          llvm::writeArchive(archive, *member, llvm::SymtabWritingMode::NormalSymtab,
                             llvm::object::Archive::K_GNU, /*Deterministic=*/true, /*Thin=*/false))
    return error;
  return archive;
}

llvm::Expected<std::string> packSharedLibrary(const Options &options, const LibraryParts &parts) {
  std::string script = parts.scratchFile + ".map";
  std::string library = parts.scratchFile + ".so";
  if (llvm::Error error = writeVersionScript(parts.symbols, script))
    return error;
  std::vector<std::string> inputs = {"-Wl,-Bsymbolic", "-Xlinker", "--version-script=" + script};
  llvm::append_range(inputs, parts.inputs);
  if (llvm::Error error = link(options, Linked::SharedLibrary, inputs, library))
    return error;
  return library;
}

} // namespace dslc::backend
