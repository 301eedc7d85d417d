#pragma once

#include "ir/ir.h"

namespace dslc::passes {

/// A map that only reorders the axes of an array.
struct Transposition {
  ir::Value *source;
  /// For each axis of the result, that of the source.
  llvm::SmallVector<int> axes;

  /// Nothing unless it is such a map, and has the flag Layout.
  static std::optional<Transposition> of(const ir::Op *map);

  ir::Constant applyTo(const ir::Constant &array) const;
};

} // namespace dslc::passes
