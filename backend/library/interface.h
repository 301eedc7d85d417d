// The header and the wrappers of a library while they are being written.
#pragma once

#include "backend/library/c_value.h"
#include "backend/library/library.h"

#include <llvm/Support/JSON.h>

namespace dslc::backend {

using Strings = std::vector<std::string>;

struct CFunction {
  std::vector<std::string> comment; ///< its paragraphs
  std::string returns;              ///< a type that the name can follow: "int " or "char *"
  std::string name;
  std::vector<std::string> parameters;
  std::string body; ///< statements, each with its indentation and line end
};

class Interface {
public:
  enum class Runtime : uint8_t { Archive, Portable };
  Interface(const ir::Module &module, const LibraryOptions &options, Runtime runtime)
      : module(module), options(options), runtime(runtime) {}

  /// An unused exported name: the prefix, then this or something like it.
  std::string exportName(const std::string &name) { return names.claim(options.prefix + name); }
  /// The same for STEM_name.
  std::string stemName(const std::string &name) { return exportName(options.stem + "_" + name); }
  /// A macro's name, made from one that has its prefix already.
  std::string macroName(const std::string &name) {
    return names.claim(llvm::StringRef(name).upper());
  }
  /// A name made from one that has its prefix already.
  std::string derivedName(const std::string &name) { return names.claim(name); }

  /// Whether functions keep a static workspace, as firmware has no heap.
  bool keepsMemory() const { return runtime == Runtime::Portable && options.isModel; }

  /// Declares the function in the header and defines it among the wrappers. Gives its name.
  std::string add(const CFunction &function);

  const ir::Module &module;
  const LibraryOptions &options;
  const Runtime runtime;

  std::string declarations; ///< of the header
  std::string entries;      ///< declares what the module's object defines
  std::string definitions;
  std::vector<std::string> symbols;
  std::vector<std::string> warnings;
  llvm::json::Object manifest; ///< for stdlib/python/

private:
  CNames names{CNames::File};
};

/// Adds NAME, NAME_with and NAME_batch for each exported function, and a model's `score`.
void addFunctions(Interface &);
/// Adds the functions of the program's object.
void addProgram(Interface &);

/// JSON holds only valid UTF-8.
std::string jsonText(llvm::StringRef);
llvm::json::Object manifestOf(const CValue &);

} // namespace dslc::backend
