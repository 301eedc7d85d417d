#include "passes/tile/tile.h"

#include "passes/tile/steps.h"

namespace dslc::passes {

using namespace ir;
using namespace scheduling;

void tile(Module &module, const Options &options) {
  for (Function &function : module.functions) {
    Schedule steps;
    bool hasUnmarkedMap = false;
    walk(*function.body, [&](const Op &op) {
      hasUnmarkedMap |= op.opcode == Opcode::Map && !isMarked(op);
      Schedule own = scheduleOf(op);
      steps.lanes |= own.lanes;
      steps.height |= own.height;
      steps.tasks |= own.tasks;
      steps.searchRows |= own.searchRows;
      steps.transposed.append(own.transposed);
      steps.privatized.append(own.privatized);
    });
    if (!steps.transposed.empty())
      transposeOperands(function, options);
    if (steps.lanes)
      bindLanes(function, options);
    if (jamSpilledSums(*function.body, options.machine.registers) || steps.height)
      jamReductions(function);
    if (steps.tasks)
      bindThreads(function);
    if (steps.searchRows)
      blockTableSearches(function);
    if (!steps.privatized.empty())
      privatizeLanes(function);
    // A GPU shares out the terms of a scalar sum first, and `offload` splits what is left of it.
    if (hasUnmarkedMap)
      splitSums(function, /*ofArraysOnly=*/options.gpu);
  }
}

} // namespace dslc::passes
