// Sizes that are known only at run time.
#pragma once

#include "ir/ir.h"

namespace dslc::ir {

/// An earlier array that surely has the same extents, as the operand of an update has; or null.
Value *sizedLike(const Value *array);

/// Whether every turn of the loop leaves the extents of a carried array as they were.
bool keepsExtents(const Op &loop, size_t slot);

/// The value that gave a dynamic axis its extent, if the array's own operation names it.
Value *givenExtent(const Value *array, int axis);

/// Whether the value surely is the extent of that axis.
bool isExtentOf(const Value *value, const Value *array, int axis);

} // namespace dslc::ir
