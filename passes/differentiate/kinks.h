#pragma once

#include "passes/differentiate/activity.h"

namespace dslc::passes::derivatives {

/// Each `min` or `max` that shares its kink with an `abs`, or with its opposite against a fixed
/// bound.
llvm::DenseSet<const ir::Op *> findSharedKinks(const ir::Block &body, const Activity &activity);

} // namespace dslc::passes::derivatives
