// The part of one axis that a subscript selects, with the tests that it lies within the axis.
#pragma once

#include "frontend/check/tensors/subscripts.h"

namespace dslc::checker {

/// The indices `start + step * offset`, for each offset below `count`.
struct Axis {
  ir::Value *start = nullptr;
  ir::Value *count = nullptr; ///< a point has none
  ir::Value *step = nullptr;  ///< null for 1

  ir::Value *at(Emitter &b, ir::Value *offset) const;
};

/// For a subscript that is no table, on an axis of this length in a value of type `whole`.
std::optional<Axis> narrow(Context &c, const Type &whole, ir::Value *length, const Subscript &);
/// The index as an i32, once it is tested.
ir::Value *checkedIndex(Context &c, ir::Value *index, ir::Value *length);

} // namespace dslc::checker
