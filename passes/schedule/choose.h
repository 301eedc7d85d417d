#pragma once

#include "passes/passes.h"

namespace dslc::passes {

/// Gives each map the schedule that the cost model finds cheapest, and changes nothing else. A map
/// keeps one that it has, if that is legal. No schedule depends on the number of threads.
void chooseSchedules(ir::Module &module, const Options &options);

} // namespace dslc::passes
