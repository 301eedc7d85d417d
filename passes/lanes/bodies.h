// What the operations of a map's body say about how to run it in lanes.
#pragma once

#include "ir/ir.h"

namespace dslc::passes {

/// Whether each lane can have a copy of its arrays.
bool fitsInLanes(const ir::Block &body);
bool hasFewAddresses(const ir::Block &body);
/// Whether a gang (ISPC's term for the SIMD lanes that run a body together) gains from two
/// registers for each value. One long chain of divisions and roots leaves the core idle, and a
/// second can run beside it. Large probes keep it busy as they are.
bool waitsOnItself(const ir::Block &body);
/// Whether the lanes compute a costly function, with no branch, from and to neighbouring scalars.
bool isPlainChain(const ir::Block &body);

} // namespace dslc::passes
