#pragma once

#include "passes/passes.h"

namespace dslc::passes::scheduling {

/// Tells --explain how an outermost map runs and what it stores, unless it is too quick to matter.
void explainSchedule(const ir::Op &map, double cycles, const Options &options);

} // namespace dslc::passes::scheduling
