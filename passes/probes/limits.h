#pragma once

#include "ir/ir.h"

namespace dslc::passes {

/// A program that asks for `max(best, F(p))`, or for more only `if (F(p) > level)`, needs nothing
/// of a probe that is sure to stay below that value. `sign` is -1 if it must stay above instead.
struct Limit {
  const ir::Op *probe;
  ir::Value *value; ///< a constant, or defined before the probes
  int sign;
};

/// A limit for one of the probes, within which no result of any of them matters. They lie in one
/// block, in this order.
std::optional<Limit> findLimit(llvm::ArrayRef<const ir::Op *> probes);

} // namespace dslc::passes
