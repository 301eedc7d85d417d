#pragma once

#include "passes/differentiate/activity.h"

namespace dslc::passes::derivatives {

/// A copy of `block` in which every active reduction is a sum, so that the two modes need no rule
/// for the others. A least or greatest element is found and then computed once more, alone. A
/// product becomes a loop, which stays exact at every order when factors are zero.
std::unique_ptr<ir::Block> withSumsOnly(const ir::Block &block, const Activity &activity);

} // namespace dslc::passes::derivatives
