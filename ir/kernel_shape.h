#pragma once

#include <cstdint>

namespace dslc::ir {

/// What the source of a GPU's kernel must know beside its function.
struct KernelShape {
  int groupSize = 0;
  int64_t sharedBytes = 0; ///< of local memory
  int faultWords = 0;      ///< that a failing item leaves
};

} // namespace dslc::ir
