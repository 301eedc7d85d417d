// Most probes of a rendering lie in the air, or behind something brighter. A table says so before
// any weight or sample is touched. It has an entry for each brick of 4 × 4 × 4 cells: a ceiling
// that no probe in the brick reaches. That is 0 only if all its windows are blank, which is to say
// hold only zeros, and NaN if there is none.
#pragma once

#include "ir/kernels.h"
#include "ir/rewriter.h"
#include "passes/probes/group.h"

namespace dslc::passes {

/// The outermost loop or map around a probe in which its samples stay the same. Null if there is
/// none outside the lanes, or if the probe costs too little beside a look at the table.
const ir::Op *nestWorthCeilings(const ir::Op &probe);

/// How often the nest runs the probe, as an f64, by the extents that are known before it.
ir::Value *countProbes(ir::Rewriter &writer, const ir::Op &nest, const ir::Op &probe);

/// What a table is made from. With a `sign` of -1 it bounds the negated samples.
struct CeilingsOf {
  ir::Value *samples;
  ir::Kernel kernel;
  ir::Scalar real;
  int sign;

  bool operator==(const CeilingsOf &) const = default;
  /// Whether the two tables have their zeros in the same places.
  bool hasBlanksOf(const CeilingsOf &other) const {
    return samples == other.samples && real == other.real &&
           ir::supportOf(kernel) == ir::supportOf(other.kernel);
  }
};

/// The table, which is empty if so many probes would not repay it. Unless some of them have a
/// limit, they gain only at blank windows.
ir::Value *buildCeilings(ir::Builder &builder, const CeilingsOf &source, ir::Value *probes,
                         bool hasLimit, int lanes);

/// What `probe` gives. Where the window is blank that is zeros, and where the ceiling is below
/// `sign * limit` it is numbers within the limit. `limit` may be null.
ir::Values probeUnlessNeedless(const ProbeGroup &group, ir::Value *table, ir::Value *limit,
                               int sign, ir::Builder::Arm probe);

} // namespace dslc::passes
