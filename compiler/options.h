// The table of options, from which parsing and --help both work.
#pragma once

#include "compiler/invocation.h"

#include <llvm/ADT/StringRef.h>

namespace dslc {

/// One use of an option. Its readers report a bad value, and then give a harmless one.
struct OptionUse {
  Invocation &invocation;
  Diagnostics &diagnostics;
  llvm::StringRef name;
  llvm::StringRef value;

  Diagnostic &reject(const llvm::Twine &wanted) const;
  int64_t number(int64_t least) const;
  /// The position of the value among `choices`.
  size_t choice(const std::vector<std::string> &choices) const;
};

struct Option {
  llvm::StringRef name;
  llvm::StringRef value; ///< what --help calls its value; empty if it takes none
  llvm::StringRef help;  ///< empty for a spelling that --help leaves out
  void (*apply)(const OptionUse &);
  std::optional<Command> only = std::nullopt; ///< the one command that takes it

  /// Whether its value may follow its name directly, as in `-lm`.
  bool joins() const { return !value.empty() && (name.size() == 2 || name == "--C"); }
};

llvm::ArrayRef<Option> options();

} // namespace dslc
