#pragma once

#include "passes/passes.h"

namespace dslc::passes {

/// Leaves the inner loops of contractions nothing but loads and products. What they would compute
/// again for each row or column, such as a padded image, is stored first; so is a sum that a branch
/// or a costly function keeps from being tiled. It follows `fuse`, which would undo some of this.
void precompute(ir::Module &module, const Options &options);

} // namespace dslc::passes
