#include "passes/kernels/kernels.h"

#include "ir/analysis.h"
#include "passes/fuse/fuse.h"
#include "passes/kernels/steps.h"
#include "passes/simplify/simplify.h"

namespace dslc::passes {

using namespace kernels;

void formKernels(ir::Module &module, const Options &options) {
  for (ir::Function &function : module.functions) {
    auto tidyIf = [&](bool changed) {
      if (changed) {
        ir::removeDeadCode(*function.body);
        simplify(function);
      }
      return changed;
    };
    readBeforeUpdating(*function.body);
    // With one lane a map would become the same loop again.
    if (options.hasParallelMaps()) {
      tidyIf(fuseAssignments(function));
      if (ir::contains(*function.body, ir::Opcode::For)) {
        tidyIf(sinkRecurrences(function));
        if (tidyIf(parallelizeLoops(function, options)))
          fuse(function);
      }
    }
    tidyIf(snapshotLateReads(*function.body));
  }
}

} // namespace dslc::passes
