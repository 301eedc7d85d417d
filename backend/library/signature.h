// An exported function as C sees it, and the one static function that calls its entry point.
#pragma once

#include "backend/library/interface.h"

namespace dslc::backend {

struct Signature {
  Signature(const Interface &, const ir::Function &, std::string cName);

  const ir::Function &function;
  std::string name;  ///< in C
  std::string entry; ///< its symbol
  std::string adapter;
  int64_t workspaceBytes; ///< of the static part
  /// The entry point that gives the bytes of the rest, if there is a rest: see passes/workspace.h.
  const ir::Function *measure;
  CNames locals;
  std::vector<CValue> parameters, results; ///< the size parameters come first

  /// The result, if it is one scalar, which NAME returns.
  const CLeaf *returnedScalar() const;
  llvm::ArrayRef<CValue> sizes() const;
  bool hasDynamicExtents() const;
  bool hasStrings() const;
  bool needsWorkspace() const { return workspaceBytes > 0 || measure; }
  /// Whether some result comes in memory that the caller frees.
  bool givesMemory() const;
  /// The parameters with which an adapter starts, and the arguments for them.
  Strings leadingParameters() const;
  Strings leadingArguments(const std::string &gifts) const;
};

/// The entry point that a pass has added for an exported function, such as NAME.batch; or null.
const ir::Function *findCompanion(const ir::Module &, const ir::Function &, llvm::StringRef suffix);

Strings declare(llvm::ArrayRef<CValue> values, Passing);
Strings namesOf(llvm::ArrayRef<CValue> values);
Strings concat(std::initializer_list<Strings> lists);

/// Declares the entry point, and defines
///
///     int32_t ADAPTER(dsl_context *context, [dsl_gift **gifts,] void *workspace,
///                     parameter..., result...)
///
/// which checks and converts what a caller passes. `gifts` is there if the function gives memory.
void addAdapter(Interface &, Signature &);

/// Statements that refuse null pointers for the leaves that the caller passes by pointer.
std::string refuseNulls(const Signature &, Passing ofParameters, bool needsWorkspace);

/// Statements that compute each formula of the signature into its variable, and refuse sizes that
/// do not fit or that make an array too large.
std::string computeSizes(const Signature &);
std::string refuseIf(const std::string &condition, const Signature &, const std::string &cause);

/// The size of memory of any alignment that holds a static workspace.
std::string roomFor(int64_t workspaceBytes);

/// The most that `score` keeps on the stack.
inline constexpr int64_t scoreStackBytes = 512;
/// Adds m2cgen's `score`, if the model has one input of numbers and gives numbers.
void addScore(Interface &, const Signature &predict, const std::string &withName);

} // namespace dslc::backend
