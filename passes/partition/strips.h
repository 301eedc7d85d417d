// A plane that is too large for the first cache is made and read in strips of rows, which overlap
// by the stencil's reach.
#pragma once

#include "ir/ir.h"
#include "ir/machine.h"

namespace dslc::passes::partitioning {

/// The reader's row `counter` reads the producer's rows from `stride * counter + least` on, and up
/// to `reach` more.
struct Strips {
  ir::Value *counter = nullptr;
  int64_t stride = 0, least = 0, reach = 0;
  int64_t rows = 0; ///< of the reader, in each strip
};

/// Cuts the producer's last axis but one, if the reader's loads allow it and the plane is large.
std::optional<Strips> stripsOf(const ir::Op &reader, const ir::Op &producer,
                               llvm::ArrayRef<const ir::Op *> loads,
                               const ir::MachineModel &machine);

} // namespace dslc::passes::partitioning
