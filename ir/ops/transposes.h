// A `with_derivative` of one operand and one result may be a linear map. Its second region is then
// the transpose, which takes a value like the result and yields one like the operand. The map is
// its own derivative, and the reverse sweep exchanges the two regions.
#pragma once

#include "ir/ir.h"

namespace dslc::ir {

inline bool isLinearMap(const Op &op) {
  return op.opcode == Opcode::WithDerivative && op.region(1).arguments.size() == 1;
}

inline bool isTranspose(const Block &region) {
  return region.parent && isLinearMap(*region.parent) && &region == &region.parent->region(1);
}

} // namespace dslc::ir
