#include "passes/schedule/schedule.h"

#include "ir/analysis.h"
#include "passes/schedule/steps.h"

namespace dslc::passes {

using namespace ir;
using namespace scheduling;

void schedule(Module &module, const Options &options) {
  for (Function &function : module.functions) {
    bool hasUnmarkedMap = false;
    walk(*function.body, [&](const Op &op) {
      hasUnmarkedMap |= op.opcode == Opcode::Map && !op.has(Threads) && op.attributes.lanes == 0;
    });
    if (!hasUnmarkedMap)
      continue;
    if (options.optimize && options.vectorBits > 0) {
      flattenAxes(function, options);
      blockLongSums(function);
      chooseLanes(function, options);
      chooseThreads(function);
      if (!options.mpi) // ranks divide only the maps that stay whole
        blockTableSearches(function);
      privatizeLanes(function);
    }
    splitSums(function);
  }
}

} // namespace dslc::passes
