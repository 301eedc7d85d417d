// Images made of some of another's samples, which stay at their places in the world.
#pragma once

#include "frontend/check/tensors/axis.h"

namespace dslc::checker {

/// The crop or slice that one subscript for each axis selects, of which some are no points. Under a
/// border control a range may reach outside.
Value cropOf(Context &c, const Value &image, llvm::ArrayRef<Subscript> subscripts);

/// Puts samples at these indices of an image's grid, fastest axis first. The axes with no count are
/// dropped, which leaves coordinates within the plane or the line of the others.
Value onPartOfGrid(Context &c, const Value &image, llvm::ArrayRef<Axis> axes, ir::Value *samples);

/// All the samples along one axis, in the order of memory.
Value samplesInRow(Context &c, const Value &image);

} // namespace dslc::checker
