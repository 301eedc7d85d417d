// Computes one element of a map's result on its own.
#pragma once

#include "ir/builder.h"

namespace dslc::passes::fusion {

/// What a map yields for this result, without the cast that names its extents.
ir::Value *uncastElementOf(const ir::Value *array);

/// Whether `indices` indices reach into the body of the map that gives this array.
bool canOpen(const ir::Value *array, size_t indices);

struct ElementCost {
  double alone = 0;     ///< of computing it on its own
  double amortized = 0; ///< its share of the whole map's
  double checks = 0;    ///< its share of the checks, which stay behind
  bool hasLoops = false;
};
ElementCost costOfElement(const ir::Value *array, size_t indices);

/// Builds `array[indices]` without the array. It leaves out the checks, so the map must stay.
ir::Value *computeElement(ir::Builder &builder, ir::Value *array, ir::ValueRange indices);

} // namespace dslc::passes::fusion
