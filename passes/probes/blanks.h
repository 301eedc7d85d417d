// A window of zeros gives zeros, so its probes need neither weights nor samples. A masked scan is
// mostly such windows. A table of marks, one bit for each window, says which they are.
#pragma once

#include "ir/rewriter.h"

namespace dslc::passes {

/// The outermost loop or map around a probe in which its samples stay the same. Null if there is
/// none outside the lanes, or if the probe costs too little beside reading a mark.
const ir::Op *nestWorthMarks(const ir::Op &probe);

/// How often the nest runs the probe, as an f64, by the extents that are known before it.
ir::Value *countProbes(ir::Rewriter &writer, const ir::Op &nest, const ir::Op &probe);

/// A bit for each scalar of the samples, which is clear if the window that starts there holds only
/// zeros. The array is empty if so many probes would not repay it.
ir::Value *markWindows(ir::Builder &builder, ir::Value *samples, int taps, ir::Value *probes,
                       int lanes);

ir::Value *hasMarks(ir::Builder &builder, ir::Value *marks);
/// True only if the window that starts at this scalar holds only zeros, and always if all the
/// lanes' do.
ir::Value *isBlank(ir::Builder &builder, ir::Value *marks, ir::Value *offset);

} // namespace dslc::passes
