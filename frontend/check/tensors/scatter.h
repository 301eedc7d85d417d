#pragma once

#include "frontend/check/context.h"

namespace dslc::checker {

/// `scatter_add`, which adds values to the rows that indices name.
void defineScatter(Context &c);

} // namespace dslc::checker
