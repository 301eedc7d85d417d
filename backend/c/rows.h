#pragma once

#include "backend/c/scope.h"

namespace dslc::backend::c {

/// Writes a `rows` as short loops, which a C compiler can unroll and vectorise along the row.
void emitRows(Scope &, const ir::Op &);

} // namespace dslc::backend::c
