// One C file: what its functions share, each piece defined when it is first needed.
#pragma once

#include "backend/c/emit.h"
#include "backend/c/expression.h"

#include <map>
#include <set>

namespace dslc::backend::c {

/// A module with SIMD lanes is written once in each way, and the C compiler's macros pick.
enum class Rendering : uint8_t { Arrays, Vectors, Avx2 };

class Unit {
public:
  Unit(const Options &options, std::string dataPath)
      : options(options), dataPath_(std::move(dataPath)) {}

  const Options &options;
  Rendering rendering = Rendering::Arrays;
  bool regroups = false; ///< whether words may be read where narrower integers were stored
  decltype(CSource::dataFiles) dataFiles;
  std::set<std::string> externs; ///< the user's C functions, which no variable may hide
  std::string definitions;       ///< helpers, prototypes and constants
  std::string functions;
  std::vector<std::pair<std::string, size_t>> kernels; ///< their names, and how many arguments

  /// Adds `text` to the definitions, unless `name` has been defined.
  void define(const std::string &name, const std::string &text);
  /// A name at file scope that nothing else has.
  std::string uniqueName(const std::string &stem);

  void requireLittleEndian();

  Expression scalar(const ir::Constant &);
  Expression data(const ir::Constant &);
  /// The bytes as a `const char *`.
  std::string text(const std::string &bytes);

private:
  std::string defineArray(const ir::Constant &);
  std::string defineAsBytes(const ir::Constant &);
  std::string defineAsFile(const ir::Constant &);

  std::string dataPath_;
  std::set<std::string> defined_;
  std::map<std::string, int> stems_;
  std::map<std::string, std::string> strings_;
  std::map<std::tuple<const std::byte *, ir::Scalar, int64_t>, std::string> arrays_;
};

// scalars.cpp
Expression elementwise(Unit &, const ir::Op &, llvm::ArrayRef<Expression> operands);
// function.cpp
void emitEntry(Unit &, const ir::Function &, const std::string &symbol, bool isStatic);
void emitKernel(Unit &, const ir::Function &);

} // namespace dslc::backend::c
