#pragma once

#include "ir/builder.h"

namespace dslc::passes {

/// Builds a `store_add_rows` of one lane, with these scalar operands. A row moves as a few short
/// vectors, of at most `widest` scalars.
void addRowsOfOneLane(ir::Builder &builder, const ir::Op &op, ir::ValueRange operands, int widest);

} // namespace dslc::passes
