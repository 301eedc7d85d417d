// Sizes that are known only at run time.
#pragma once

#include "ir/ir.h"

namespace dslc::ir {

/// The value that gave a dynamic axis its extent, if the array's own operation names it.
Value *givenExtent(const Value *array, int axis);

/// Whether the value surely is the extent of that axis.
bool isExtentOf(const Value *value, const Value *array, int axis);

} // namespace dslc::ir
