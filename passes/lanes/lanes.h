#pragma once

#include "passes/passes.h"

namespace dslc::passes {

inline constexpr int mostLanes = 128;
/// The largest array of which each lane may have its own.
inline constexpr int64_t mostPrivateScalars = 1 << 16;
/// Where each lane reads so many neighbouring floats, they are loaded together and transposed.
inline constexpr int shortRow = 4;

/// Whether the integer is written as a multiple of this power of two.
bool isMultiple(ir::Value *value, int64_t factor);

/// Turns each map into loops, with SIMD lanes and threads where it is marked for them. It is the
/// compiler's only vectoriser.
void lowerLanes(ir::Module &module, const Options &options);

} // namespace dslc::passes
