// The steps of `partition`, in the order in which they run.
#pragma once

#include "passes/passes.h"

namespace dslc::passes::partitioning {

/// The maps that no other encloses, and whose schedules are still open.
std::vector<const ir::Op *> openMapsOf(const ir::Function &function, const Options &options);

/// Makes the input of a stencil one slice at a time, just before the slice is read.
void computeInSlices(ir::Function &function, const Options &options);
/// Takes a few rows of large arrays at a time through all the maps that pass over them.
void computeInRowBlocks(ir::Function &function, const Options &options);
/// Lets the lanes that a product's few columns leave idle take further terms of its sum.
void foldSums(ir::Function &function, const Options &options);
/// Reads a large matrix along its rows where its columns are summed.
void sumInBands(ir::Function &function, const Options &options);
/// Gives a contraction further nests, for when an extent turns out too short to fill a tile.
void addShortVersions(ir::Function &function, const Options &options);

} // namespace dslc::passes::partitioning
