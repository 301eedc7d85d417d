// The steps of `kernels`, in the order in which they run. Each says whether it changed anything.
#pragma once

#include "passes/passes.h"

namespace dslc::passes::kernels {

/// Moves an update below the last read of the old array, so that it can be made in place.
bool readBeforeUpdating(ir::Block &block);

/// Computes the value of a slice assignment straight into the array, or else builds the whole new
/// array in one sweep.
bool fuseAssignments(ir::Function &function);

/// Loop interchange and scalar replacement: the loops that keep updating one element go innermost,
/// and carry it as a scalar.
bool sinkRecurrences(ir::Function &function);

/// Turns each nest of independent loops into a map.
bool parallelizeLoops(ir::Function &function, const Options &options);

/// Copies the small parts of an array that are still read after it has been updated.
bool snapshotLateReads(ir::Block &block);

} // namespace dslc::passes::kernels
