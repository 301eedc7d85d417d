#pragma once

#include "passes/probes/group.h"

namespace dslc::passes {

/// A box of samples with a weight for each, as a group of probes needs them.
struct Stencil {
  /// The window as it is.
  static Stencil plain(const ProbeGroup &group);
  /// The window moved into the image, each weight having gone to the sample that the border control
  /// reads in its place. This suits every border but `Wrap`. The box may hold samples that the
  /// window lacks; their weight is 0, which is right unless they are NaN or infinite.
  static Stencil folded(const ProbeGroup &group);

  /// All its values, so that a branch can choose between two stencils.
  ir::Values values() const;
  void assign(ir::ValueRange values);

  ir::Values starts;
  std::map<std::pair<int, int>, ir::Values> weights; ///< by axis and order
  ir::Values fromFill; ///< what a constant border adds to each request
};

} // namespace dslc::passes
