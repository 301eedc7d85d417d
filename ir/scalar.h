// The compiler's only table of arithmetic: every Elementwise operation of ops.def, on constants.
#pragma once

#include "ir/ir.h"

namespace dslc::ir {

Constant evaluateScalar(Opcode opcode, Scalar resultType, llvm::ArrayRef<Constant> operands);

/// The same table for inner loops, on scalars held as `Constant::bits`.
struct ScalarOperation {
  Opcode opcode = Opcode::Add;
  Scalar result = Scalar::Bool;
  Scalar first = Scalar::Bool;  ///< the type of `a`
  Scalar second = Scalar::Bool; ///< the type of `b`, which only `powi` looks at

  uint64_t operator()(uint64_t a, uint64_t b = 0, uint64_t c = 0) const;
};

} // namespace dslc::ir
