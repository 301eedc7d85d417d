#pragma once

#include "ir/ir.h"

namespace dslc::passes::gpu {

/// Why no GPU can run the map, to follow "as"; empty if one can.
std::string obstacleTo(const ir::Op &map);

} // namespace dslc::passes::gpu
