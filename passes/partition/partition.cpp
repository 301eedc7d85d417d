#include "passes/partition/partition.h"

#include "passes/partition/steps.h"
#include "passes/schedule/cost.h"

namespace dslc::passes {

using namespace ir;

namespace {

void collect(const Block &block, const Options &options, std::vector<const Op *> &maps) {
  for (const auto &op : block.ops) {
    if (op->opcode != Opcode::Map) {
      for (const auto &region : op->regions)
        if (scheduling::shareOf(*region) > 0)
          collect(*region, options, maps);
      continue;
    }
    bool isOpen = true;
    walk(*op, [&](const Op &inner) {
      isOpen &= !isMarked(inner) && !inner.attributes.schedule;
      for (const auto &given : options.givenSchedules)
        isOpen &= !scheduling::isOnLine(inner.location, given.first);
    });
    if (isOpen)
      maps.push_back(op.get());
  }
}

} // namespace

std::vector<const Op *> partitioning::openMapsOf(const Function &function, const Options &options) {
  std::vector<const Op *> maps;
  collect(*function.body, options, maps);
  return maps;
}

void partition(Module &module, const Options &options) {
  if (options.vectorBits == 0)
    return;
  for (Function &function : module.functions) {
    partitioning::computeInSlices(function, options);
    partitioning::computeInRowBlocks(function, options);
    partitioning::foldSums(function, options);
    partitioning::sumInBands(function, options);
    partitioning::addShortVersions(function, options);
  }
}

} // namespace dslc::passes
