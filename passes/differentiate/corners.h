// The points at which the chain rule alone would give a plausible but wrong number.
//
// Roots. `sqrt` and fractional powers at 0, and `asin` and `acos` at ±1, have a finite value and an
// infinite slope. A zero beside that slope is right if nothing flows there: the arm is not taken,
// or the element or its weight is another's. But if the zero is a slope that merely vanishes at
// this point, the product may be anything. A sweep that follows the paths tells the two apart.
//
// Poles. The same holds for a quotient or a logarithm whose infinity ends in a finite result, as in
// `1 / (1 + 1 / x)`.
//
// Kinks. In `max(x, 0) + log1p(exp(-|x|))` two kinks cancel, if each takes the mean of its slopes.
#pragma once

#include "passes/differentiate/activity.h"
#include "passes/differentiate/rules.h"

namespace dslc::passes::derivatives {

class Corners {
public:
  enum class Sweep : uint8_t {
    Usual,
    Wary,  ///< gives NaN at a root or a pole, whatever flows there
    Again, ///< the usual one, after a wary one
    Paths  ///< gives no derivative, but NaN for each one that flows through one
  };

  /// `body` is the region of `derivative`. `order` counts that and the derivatives around it.
  Corners(const ir::Op &derivative, const ir::Block &body, const Activity &activity, int order);

  /// Whether a usual sweep may lose a term.
  bool mayLoseTerm() const { return !doubtful_.empty(); }
  bool repeats() const { return sweep == Sweep::Again || sweep == Sweep::Paths; }
  /// As the function of this name, for an operation of the body in the present sweep.
  std::optional<Slope> slopeOf(ir::Builder &builder, const ir::Op &op, ir::ValueRange x,
                               ir::Value *y, size_t operand) const;

  Sweep sweep = Sweep::Usual;

private:
  void findDoubtful(const ir::Block &body);
  bool isLowRoot(const ir::Op &root) const;
  ir::Value *isSteepAt(ir::Builder &builder, const ir::Op &op, ir::ValueRange x) const;
  /// Whether a zero here may be one of this point alone, and large enough beside it to matter.
  bool isUnsteady(const ir::Value *value) const;
  bool hasUnsteadySlope(const ir::Op &op, size_t operand) const;

  const Activity &activity_;
  bool isForward_;
  int order_;
  std::optional<Activity> afterSteep_; ///< what varies with the roots and poles
  llvm::DenseSet<const ir::Op *> doubtful_, sharedKinks_;
};

/// Whether any element of these scalars and arrays is NaN.
ir::Value *holdsNan(ir::Builder &builder, ir::ValueRange values);

/// `derivative`, with NaN for each number that a sweep of the `paths` shows to be in doubt. If it
/// `isNested`, each NaN has NaN for its own derivatives.
ir::Value *withoutDoubtful(ir::Builder &builder, ir::Value *derivative, ir::Value *paths,
                           bool isNested);

} // namespace dslc::passes::derivatives
