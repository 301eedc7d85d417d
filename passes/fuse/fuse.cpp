#include "passes/fuse/fuse.h"

#include "ir/analysis.h"
#include "passes/fuse/steps.h"
#include "passes/simplify/simplify.h"

namespace dslc::passes {

using namespace ir;

void fuse(Function &function) {
  // Sharing equal reads leaves an array with fewer readers, which lets the next round fuse it.
  constexpr int mostRounds = 8;
  for (int round = 0; round < mostRounds; ++round) {
    // A map with several results is harder to fuse, so siblings wait until the rest is done.
    if (!fusion::moveIndexing(function) && !fusion::mergeSiblings(*function.body))
      break;
    removeDeadCode(*function.body);
    simplify(function);
  }
}

void fuse(Module &module, const Options &) {
  for (Function &function : module.functions)
    fuse(function);
}

} // namespace dslc::passes
