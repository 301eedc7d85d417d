#pragma once

#include "passes/passes.h"

namespace dslc::passes {

/// Tests the indices of a nest once, at its corners, so that the nest itself holds no check and may
/// be reordered. If that test fails, the checks run in order, and give the error that they would
/// have given.
void hoistChecks(ir::Module &module, const Options &options);

/// Turns `for` loops whose turns are independent into maps, which `schedule` gives lanes, tiles and
/// threads. Every result keeps its bits: a chain of float additions stays in its order.
void formKernels(ir::Module &module, const Options &options);

/// Merges the last axes of a map that only walks through its arrays in order.
void flattenAxes(ir::Module &module, const Options &options);

/// Makes a function of each nest that occurs more than once, so that it is compiled once. It takes
/// the IR that `buffers` leaves, in which nests differ only in their pointers.
void outlineKernels(ir::Module &module, const Options &options);

} // namespace dslc::passes
