#include "backend/library/library.h"

#include "backend/c/emit.h"
#include "backend/library/interface.h"
#include "backend/library/pieces.h"
#include "ir/analysis.h"

#include <llvm/Support/FormatVariadic.h>

namespace dslc::backend {
namespace {

const std::string signature = "Written by dslc.";

void addCommonFunctions(Interface &interface) {
  interface.manifest["error"] = interface.add(
      {{"The message of the calling thread's last fault; empty if there has been none."},
       "const char *",
       interface.stemName("error"),
       {},
       "  return dsl_last_error();\n"});
  const char *threads = interface.runtime == Interface::Runtime::Portable
                            ? "Does nothing: C source uses one thread."
                            : "Lets later calls use up to n threads; 0 stands for one for each "
                              "core. Until then they use only the caller's.";
  interface.manifest["set_threads"] = interface.add({{threads},
                                                     "void ",
                                                     interface.stemName("set_threads"),
                                                     {"int n"},
                                                     "  dsl_set_threads(n);\n"});
}

void addAll(Interface &interface) {
  addFunctions(interface);
  if (hasProgram(interface.module))
    addProgram(interface);
  addCommonFunctions(interface);
}

std::string headerOf(Interface &interface) {
  std::string guard = interface.macroName(interface.stemName("dsl_h"));
  return cComment({signature + " The C interface of " + interface.module.name + ".", "",
                   "Arrays are dense and row-major, and a result must not overlap an argument. Any "
                   "thread may call any function. A fault never ends the process: it leaves a "
                   "message, and results that mean nothing."}) +
         fill(R"(#ifndef $0
#define $0

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
$1
#ifdef __cplusplus
}
#endif
#endif
)",
              {guard, interface.declarations});
}

/// `code` declares or defines the module's entry points.
Library assemble(Interface &interface, const std::string &code) {
  bool isPortable = interface.runtime == Interface::Runtime::Portable;
  std::string wrappers =
      piecesFor(interface.definitions, marshalPiecesText) + interface.definitions;
  std::string runtime;
  if (isPortable) {
    runtime = piecesFor(code + wrappers, portablePiecesText);
  } else {
    std::string features = "/* piece dsl_features */\nstatic const char dsl_features[] = " +
                           cString(interface.options.features) + ";\n";
    runtime = std::string(abiHeaderText) + libraryHeaderText + piecesFor(wrappers, features);
  }
  std::string header = headerOf(interface);
  std::string source =
      fill("$0\n$1\n/* ---- Support ---- */\n\n$2\n/* ---- Compiled code ---- */\n\n$3\n"
           "/* ---- The interface ---- */\n\n$4",
           {header, includesFor(runtime + wrappers), runtime, code, wrappers});
  return {header, source, interface.symbols, interface.warnings};
}

} // namespace

bool hasProgram(const ir::Module &module) {
  auto main = llvm::find_if(module.functions, [](const ir::Function &f) { return !f.exported; });
  if (main == module.functions.end())
    return false;
  return module.strands != ir::Module::Strands::None ||
         llvm::any_of(module.ports, [](const ir::Port &port) { return !port.fixed; }) ||
         ir::contains(*main->body, ir::Opcode::Print);
}

bool isGenerated(llvm::StringRef text) { return text.starts_with("/* " + signature); }

Library wrapObject(const ir::Module &module, const LibraryOptions &options) {
  Interface interface(module, options, Interface::Runtime::Archive);
  addAll(interface);
  return assemble(interface, interface.entries);
}

Library wrapSharedObject(const ir::Module &module, const LibraryOptions &options) {
  Interface interface(module, options, Interface::Runtime::Archive);
  addAll(interface);
  if (options.isWatched)
    interface.manifest["watch"] = interface.add(
        {{},
         "void ",
         options.prefix + "dsl_watch",
         {"int (*watcher)(const void *)", "size_t thread", "int (*printer)(const void *)"},
         "  dsl_set_watcher(watcher, thread, printer);\n"});
  constexpr int manifestVersion = 2;
  interface.manifest["space"] = jsonText(module.space);
  interface.manifest["version"] = manifestVersion;
  std::string manifest = llvm::formatv("{0}", llvm::json::Value(std::move(interface.manifest)));
  interface.definitions +=
      fill("\nconst char *$0(void) { return $1; }\n",
           {interface.symbols.emplace_back(options.prefix + "dsl_interface"), cString(manifest)});
  return assemble(interface, interface.entries);
}

Library translateToC(const ir::Module &module, const LibraryOptions &options) {
  Interface interface(module, options,
                      hasProgram(module) ? Interface::Runtime::Archive
                                         : Interface::Runtime::Portable);
  addAll(interface);
  return assemble(interface, emitC(module, options.target, /*staticEntries=*/true).text);
}

} // namespace dslc::backend
