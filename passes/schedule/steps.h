// The steps of `schedule`, in the order in which they run.
#pragma once

#include "passes/passes.h"

namespace dslc::passes::scheduling {

/// Merges the last two axes of a map that only walks through its arrays in order.
void flattenAxes(ir::Function &function, const Options &options);
/// Cuts the long axis of a contraction into blocks that fit the cache.
void blockLongSums(ir::Function &function);

/// Marks maps for lanes, and applies the next four steps to each that it marks.
void chooseLanes(ir::Function &function, const Options &options);
/// Transposes constants so that the lanes, or else the innermost loop, read them in order.
void layOutConstants(ir::Op &map);
/// Copies what the lanes read many times into an array of their own, where it lies interleaved.
void stageOperands(ir::Op &map);
/// Lets sums of products be as accurate as those of BLAS. Puts `mul` in place of their `scale`s,
/// and repeats a sum with care if that gives NaN.
void relaxProducts(ir::Op &map);
/// Runs several elements of an inner map at once, so that their sums share loads and overlap.
void jamSums(ir::Op &map, int registers);

/// Marks maps for threads. Each task gets its own partial reductions and accumulators.
void chooseThreads(ir::Function &function);
/// Takes rows through a large table in blocks, one part of the table at a time.
void blockTableSearches(ir::Function &function);
/// Gives each lane its own copy of a small accumulator.
void privatizeLanes(ir::Function &function);
/// Splits float sums into short runs, whose totals are added with more precision or in a tree.
void splitSums(ir::Function &function);

} // namespace dslc::passes::scheduling
