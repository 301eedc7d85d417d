// Index-set splitting: away from the ends of its row, a stencil's clamps and border tests have one
// outcome, so the lanes there need neither tests nor gathers.
#pragma once

#include "ir/ir.h"

namespace dslc::passes {

struct Interior {
  /// Stands for the map's body, except in so many elements at the start and at the end of a row.
  std::unique_ptr<ir::Block> body;
  int64_t before = 0, after = 0;
};

/// The last argument of `body` runs to `extent`. Nothing if no test is decided that close to an
/// end.
std::optional<Interior> interiorOf(const ir::Block &body, ir::Value *extent, int64_t widestBorder);

} // namespace dslc::passes
