// Lengths, at every scale, and their derivatives at zero.
#pragma once

#include "frontend/check/context.h"

namespace dslc::checker {

Value norm(Context &c, const Call &call);
/// Of a tensor of floats.
Value normalized(Context &c, const Value &tensor);

/// An operation on scalars. At zero, `abs` has no second derivative, but its square has them all.
ir::Value *applyWithCorners(Context &c, ir::Opcode opcode, ir::ValueRange operands);
/// `<` or `<=`. A length that meets a constant needs no root to give the same answer.
ir::Value *ordered(Context &c, ir::Opcode opcode, ir::Value *left, ir::Value *right);
/// The square of a multiple of a length or a root, written without the corner; else nothing.
std::optional<Square> smoothSquareOf(Context &c, ir::Value *value);

} // namespace dslc::checker
