// The steps of `tile`, in the order in which they run. Each takes its part of a map's schedule, and
// leaves the rest on the map that takes that one's place.
#pragma once

#include "passes/schedule/legality.h"

namespace dslc::passes::scheduling {

/// `transpose`
void transposeOperands(ir::Function &function, const Options &options);
/// `lanes`, `inside` and `split`. It applies the next three to each map that it marks.
void bindLanes(ir::Function &function, const Options &options);
/// Transposes constants so that the lanes, or else the innermost loop, read them in order.
void layOutConstants(ir::Op &map, const ir::MachineModel &machine);
/// `pack`, at the start of the body of `scope`, which is the map or a loop within it.
void packPanels(const ir::Op &map, ir::Op &scope, ir::ValueRange arrays);
/// Lets sums of products be as accurate as those of BLAS. Puts `mul` in place of their `scale`s,
/// and repeats a sum with care if that gives NaN.
void relaxProducts(ir::Op &map);

/// A sum in lanes with more totals than registers loads and stores them at each term. This gives it
/// a `jam`, so that several terms share that work. False if there is no such sum.
bool jamSpilledSums(ir::Block &block, int registers, bool inLanes = false);
/// `jam`
void jamReductions(ir::Function &function);
/// `threads`
void bindThreads(ir::Function &function);
/// `search`
void blockTableSearches(ir::Function &function);
/// `private`
void privatizeLanes(ir::Function &function);

/// Splits float sums into short runs, whose totals are added with more precision or in a tree.
void splitSums(ir::Function &function, bool ofArraysOnly = false);

} // namespace dslc::passes::scheduling
