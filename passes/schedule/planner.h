// Picks the axis that fills the lanes, by estimating the cost of each choice.
#pragma once

#include "passes/passes.h"

#include <unordered_map>

namespace dslc::passes::scheduling {

struct Plan {
  int axis = 0;
  int lanes = 0; ///< 0 if the lanes are better left to the maps within
  /// Axes along which the lanes' operands stay the same, as the rows of a matrix product do. They
  /// become an inner map, so that the operands are staged once and the rows jammed.
  llvm::SmallVector<int, 2> rows;
  /// Enough to pay for staging a panel, and few enough to stay in the cache for the next one.
  double rowsPerBlock = 384;
  double cost = 0;
};

class Planner {
public:
  explicit Planner(const Options &options) : options_(options) {}
  const Plan &planFor(const ir::Op &map);

private:
  double costOf(const ir::Block &block);

  const Options &options_;
  std::unordered_map<const ir::Op *, Plan> plans_;
};

/// How many registers the lanes of one value fill: the f32 or f64 that the body mostly computes.
int registersPerValue(const ir::Op &map, int lanes, const Options &options);

} // namespace dslc::passes::scheduling
