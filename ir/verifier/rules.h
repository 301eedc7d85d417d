#pragma once

#include "ir/ir.h"

namespace dslc::ir {

/// Thrown at the first breach, and caught by `verify`.
struct BrokenRule {
  std::string rule;
};

/// Tests an operation's types and attributes. Its operands and its regions' yields must be defined.
void checkRules(const Module &module, const Op &op);

} // namespace dslc::ir
