#pragma once

#include "passes/probes/group.h"

namespace dslc::passes {

/// These add an amount for each request to the group's `samples`, which is an accumulator.

/// Sample by sample, with any border and at any point.
void splatAnywhere(const ProbeGroup &group, ir::ValueRange amounts);
/// By whole rows where it can. The group must have rows; see `hasRows`.
void splatByRows(const ProbeGroup &group, ir::ValueRange amounts);

} // namespace dslc::passes
