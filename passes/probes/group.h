#pragma once

#include "passes/probes/window.h"

namespace dslc::passes {

/// One number that a group of probes gives.
struct Request {
  ir::Numbers orders;
  ir::Values component;
};

/// Probes of one image at one point with one kernel.
struct ProbeGroup {
  ir::Builder &builder;
  ir::Value *samples;
  ir::Value *fill;
  Window &window;
  std::vector<Request> requests;
};

/// A `loop`, which is never unrolled: paths that use it are rare, and should cost little to
/// compile.
ir::Values forEachRow(ir::Builder &builder, int64_t count, ir::ValueRange initial,
                      ir::Builder::Body body);

/// Sums sample by sample, with any border and at any point.
ir::Values probeAnywhere(const ProbeGroup &group);

/// Whether `probeByRows` can serve the group.
bool hasRows(const ProbeGroup &group);
/// Sums whole rows of at most `widestRow` samples where the window lies within the image, and calls
/// `probeAnywhere` elsewhere.
ir::Values probeByRows(const ProbeGroup &group, int widestRow);

} // namespace dslc::passes
