// The rules that forward mode, reverse mode and ∇ share.
#pragma once

#include "ir/builder.h"
#include "ir/ops/views.h"

namespace dslc::passes::derivatives {

/// The derivative of a scalar result by one operand. As a linear map on scalars it is its own
/// transpose, so it carries a tangent forward and a cotangent back alike.
struct Slope {
  ir::Value *factor = nullptr; ///< 1 if null
  bool negated = false;
  ir::Value *when = nullptr;      ///< if not null, the slope is zero unless this holds
  bool absorbs = false;           ///< a zero factor hides an infinite or NaN tangent
  bool exempt = false;            ///< of a matrix product, where no zero hides anything
  bool spreads = false;           ///< a NaN factor reaches the tangents of every order
  ir::Value *undefined = nullptr; ///< if not null, the product is NaN where this holds
  bool isPath = false;            ///< the tangent only says whether anything flows: see corners.h
};

/// The slope of an elementwise operation or a probe by its operand number `operand`, given its
/// operands `x` and its result `y`. A probe's samples are no scalar, and have none. Gives nothing
/// if the slope is zero.
std::optional<Slope> slopeOf(ir::Builder &builder, const ir::Op &op, ir::ValueRange x, ir::Value *y,
                             size_t operand);

/// `tangent` times the slope, as a `result`. Unless `plain`, a zero tangent always gives zero.
ir::Value *applySlope(ir::Builder &builder, const Slope &slope, ir::Value *tangent,
                      ir::Scalar result, bool plain = false);

/// Whether the value is a constant that holds nothing but zeros.
bool isZero(const ir::Value *value);

/// The attributes of a probe or a splat that is differentiated once more along `axis`. Gives
/// nothing past the degree of the kernel, where every weight is zero.
std::optional<ir::Attributes> nextOrder(const ir::Op &op, size_t axis);

} // namespace dslc::passes::derivatives
