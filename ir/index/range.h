// Interval arithmetic on the integers of the IR.
#pragma once

#include "ir/index/polynomial.h"

namespace dslc::ir {

/// The least and greatest value that an integer can have.
struct Range {
  int64_t low = INT64_MIN;
  int64_t high = INT64_MAX;

  bool within(int64_t least, int64_t greatest) const { return least <= low && high <= greatest; }
  bool within(Range other) const { return within(other.low, other.high); }
};

using RangeOf = llvm::function_ref<Range(const Value *)>;

/// Whether values of the type have ranges. A u64 does not fit one.
bool hasRange(const Type &type);
Range wholeRange(Scalar scalar);

/// The range of a value, from those of its operands. `extent` is given if it is a counter.
Range deriveRange(const Value *value, const Value *extent, RangeOf ofOperand);
/// Whether an addition, a subtraction, a product, a negation or a conversion gives its exact
/// result.
bool isExact(const Op &op, RangeOf ofOperand);
Range rangeOf(const Polynomial &polynomial, RangeOf ofVariable);

/// A quick answer, from the few operations that are nearest.
Range rangeOf(const Value *value);

} // namespace dslc::ir
