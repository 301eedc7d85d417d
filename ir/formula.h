// An extent of an exported function's parameter or result, as arithmetic on the sizes that its
// caller passes. In the text of a type it stands where a `?` would: tensor<float32>[2 * n,3].
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/StringRef.h>

#include <optional>
#include <string>
#include <vector>

namespace dslc::ir {

/// The type of a size parameter, whose leaf is an i32 that is not negative.
inline constexpr const char *sizeParameterType = "size";

struct Formula {
  /// "+", "-", "*", "/", "%", "min" or "max", with two operands and the meaning that the IR gives
  /// them; or with none, a parameter's name or a whole number that is not negative.
  std::string word;
  std::vector<Formula> operands;

  /// Takes one off the front of the text. Nothing if that is malformed.
  static std::optional<Formula> parse(llvm::StringRef &text);

  std::optional<int64_t> number() const;
  bool isName() const { return operands.empty() && !number(); }
  /// As C and the language spell it.
  std::string text() const;
  Formula renamed(llvm::function_ref<std::string(const std::string &)> newName) const;
};

} // namespace dslc::ir
