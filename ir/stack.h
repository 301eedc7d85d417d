#pragma once

#include <cstdint>

namespace dslc::ir {

/// The last quarter of the stack is for spilled registers and calls.
constexpr int64_t stackForArrays(int64_t maxStack) { return maxStack / 4 * 3; }

} // namespace dslc::ir
