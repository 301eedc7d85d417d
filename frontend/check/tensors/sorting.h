#pragma once

#include "frontend/check/context.h"

namespace dslc::checker {

/// The built-ins under the module `sorting`, which take vectors of int32 or int64.
void defineSorting(Context &c);

} // namespace dslc::checker
