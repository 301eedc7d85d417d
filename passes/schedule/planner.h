// The search: lists the schedules that are worth trying on a map, and keeps the cheapest.
#pragma once

#include "passes/schedule/cost.h"

namespace dslc::passes::scheduling {

class Planner {
public:
  explicit Planner(const Options &options) : options_(options) {}

  /// Lets the block's maps that differ only in which static arrays they read share one search.
  void findTwins(const ir::Block &body);
  /// Everything but threads, for a map that no lanes enclose.
  const Plan &planFor(const ir::Op &map);
  /// Gives the map as many tasks as it is worth, if any. `repeats` says that a loop encloses it.
  void addThreads(const ir::Op &map, bool repeats, Schedule &schedule);
  /// The cycles of the map under a schedule with lanes that was made for one like it.
  double cyclesUnder(const ir::Op &map, const Schedule &schedule) const;

private:
  Plan planOfTwin(const ir::Op &map, const ir::Op &twin);
  void tryWithoutLanes(const ir::Op &map, Plan &best, Plan &dotProducts);
  void tryDotProducts(const ir::Op &map, CostModel &scalar, Plan &best);
  void tryLanes(const ir::Op &map, int axis, Plan &best);
  std::vector<llvm::SmallVector<int, 2>> insideAxesFor(const ir::Op &map, int laneAxis,
                                                       CostModel &model) const;
  static bool sharesLoadsAlong(const ir::Op &map, int axis, CostModel &model);
  void chooseBlocks(const ir::Op &map, CostModel &model, Schedule &schedule) const;
  void tryTail(const ir::Op &map, CostModel &model, Plan &best) const;
  Plan withCopies(const ir::Op &map, CostModel &model, Schedule schedule) const;

  const Options &options_;
  std::unordered_map<const ir::Op *, Plan> plans_;
  llvm::DenseMap<const ir::Op *, const ir::Op *> twins_;
};

} // namespace dslc::passes::scheduling
