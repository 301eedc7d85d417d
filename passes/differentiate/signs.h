#pragma once

#include "ir/ir.h"

namespace dslc::passes::derivatives {

/// The value of a scalar constant.
std::optional<double> numberOf(const ir::Value *value);

/// What the form of a value says of all its elements. `Square` is never negative and has no slope
/// where it is zero, which `max(x, 0)` has.
enum class Sign : uint8_t { Any, Square, Positive };

Sign signOf(const ir::Value *value);

} // namespace dslc::passes::derivatives
