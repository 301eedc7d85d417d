#pragma once

#include "ir/ir.h"

namespace dslc::ir {

struct Violation {
  const Op *op = nullptr; ///< null if the fault is a function's own
  std::string rule;       ///< one line
  std::string message;    ///< the rule, the function's name and the operation's text
};

/// The first breach of the rules of ops.def: of dominance, of parent pointers, or of types.
std::optional<Violation> verify(const Module &module);

} // namespace dslc::ir
