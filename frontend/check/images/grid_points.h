// A real cannot tell neighbouring samples apart far from the world's origin. So the checker
// remembers how each point was made from a grid, and goes from index to index without the world.
#pragma once

#include "frontend/check/context.h"

namespace dslc::checker {

/// The world point of an index, which is a real or a vector of them.
Value gridPoint(Context &c, const Value &image, const Value &index);
/// The position in an image of a point that was made from a grid; else empty.
ir::Values indexOfGridPoint(Context &c, const Value &image, ir::Value *point);
/// The result of an operator, which remembers its grid if it shifts, scales or turns a grid point.
Value movedGridPoint(Context &c, ast::Operator op, Arguments operands, const Value &result);
/// Notes that `varying` is `point` within the region of a derivative.
void varyGridPoint(Context &c, ir::Value *varying, ir::Value *point);

} // namespace dslc::checker
