#include "passes/differentiate/corners.h"

#include "ir/analysis.h"
#include "passes/differentiate/kinks.h"
#include "passes/differentiate/signs.h"

#include <cmath>
#include <limits>

namespace dslc::passes::derivatives {

using namespace ir;

namespace {

constexpr double notANumber = std::numeric_limits<double>::quiet_NaN();

Value *number(Builder &builder, const Value *like, double value) {
  return builder.real(like->type.scalar, value);
}

bool isArc(const Op &op) { return op.opcode == Opcode::Asin || op.opcode == Opcode::Acos; }

bool isRoot(const Op &op) {
  if (op.opcode != Opcode::Pow)
    return op.opcode == Opcode::Sqrt || isArc(op);
  std::optional<double> exponent = numberOf(op.operands[1]);
  return !exponent || (*exponent > 0 && *exponent != std::round(*exponent));
}

bool isPole(const Op &op) {
  if (op.opcode == Opcode::Pow || op.opcode == Opcode::PowInt)
    return numberOf(op.operands[1]).value_or(0) < 0;
  return llvm::is_contained({Opcode::Div, Opcode::Log, Opcode::Log2, Opcode::Log10}, op.opcode);
}

size_t steepOperandOf(const Op &op) { return op.opcode == Opcode::Div; }

/// Whether an infinite operand can give a finite result.
bool tamesInfinity(const Op &op, size_t operand) {
  using enum Opcode;
  if (op.opcode == Div || op.opcode == Pow || op.opcode == PowInt)
    return operand == 1 || (op.opcode != Div && numberOf(op.operands[1]).value_or(-1) < 0);
  return llvm::is_contained({Exp, Expm1, Atan, Atan2, Tanh, Erf, Erfc}, op.opcode);
}

/// Whether the test holds for any operand that is active in `after`.
bool anyFollows(const Block &body, const Activity &after,
                llvm::function_ref<bool(const Op &, size_t)> test) {
  bool found = false;
  walk(body, [&](const Op &op) {
    for (auto [position, operand] : llvm::enumerate(op.operands))
      found = found || (after.isActive(op) && after.isActive(operand) && test(op, position));
  });
  return found;
}

} // namespace

Corners::Corners(const Op &derivative, const Block &body, const Activity &activity, int order)
    : activity_(activity), isForward_(derivative.opcode == Opcode::Jvp), order_(order) {
  if (derivative.has(Ieee))
    return;
  findDoubtful(body);
  sharedKinks_ = findSharedKinks(body, activity);
}

void Corners::findDoubtful(const Block &body) {
  Values roots, poles;
  walk(body, [&](const Op &op) {
    if (!activity_.isActive(op) || !(isRoot(op) || (isPole(op) && !isForward_)))
      return;
    // The root of a square is a length, whose first derivative at zero is 0 by convention.
    const Value *argument = op.operands[steepOperandOf(op)];
    Sign harmless = order_ > 1 && isRoot(op) ? Sign::Positive : Sign::Square;
    if (activity_.isActive(argument) && (isArc(op) || signOf(argument) < harmless))
      (isRoot(op) ? roots : poles).push_back(op.result());
  });
  if (!poles.empty() && !anyFollows(body, Activity(body, poles), tamesInfinity))
    poles.clear();
  if (roots.empty() && poles.empty())
    return;

  if (!isForward_ && order_ == 1) {
    // Then a term can be lost only if the result is not linear in the roots.
    afterSteep_.emplace(body, join({roots, poles}));
    auto bends = [&](const Op &op, size_t operand) {
      return hasUnsteadySlope(op, operand) || tamesInfinity(op, operand);
    };
    if (!anyFollows(body, *afterSteep_, bends))
      return;
  }
  for (const Value *steep : join({roots, poles}))
    if (isPole(*steep->op) || isLowRoot(*steep->op))
      doubtful_.insert(steep->op);
}

/// A vanishing slope beside x^p leaves a term like x^2p, which no derivative below 2p sees. A first
/// tangent that vanishes under a square root shows a length.
bool Corners::isLowRoot(const Op &root) const {
  double twice = root.opcode == Opcode::Pow ? 2 * numberOf(root.operands[1]).value_or(0) : 1;
  return order_ == 1 && isForward_ ? twice < 1 : twice <= order_;
}

Value *Corners::isSteepAt(Builder &b, const Op &op, ValueRange x) const {
  if (isArc(op))
    return b.eq(b.apply(Opcode::Abs, {x[0]}), number(b, x[0], 1));
  Value *zero = number(b, x[0], 0), *isZero = b.eq(x[steepOperandOf(op)], zero);
  if (op.opcode == Opcode::Sqrt || isPole(op))
    return isZero;
  Value *p = x[1], *half = number(b, p, order_ / 2.0);
  Value *isLow = order_ == 1 && isForward_ ? b.lt(p, half) : b.le(p, half);
  Value *isFraction = b.both(b.lt(zero, p), b.ne(p, b.apply(Opcode::Round, {p})));
  return b.both(isZero, b.both(isLow, isFraction));
}

bool Corners::isUnsteady(const Value *value) const {
  return (afterSteep_ ? *afterSteep_ : activity_).isActive(value);
}

bool Corners::hasUnsteadySlope(const Op &op, size_t operand) const {
  switch (op.opcode) {
  case Opcode::Add:
  case Opcode::Sub:
  case Opcode::Neg:
  case Opcode::Convert:
  case Opcode::Select:
  case Opcode::Min:
  case Opcode::Max:
  case Opcode::Abs: return false;
  case Opcode::Mul:
  case Opcode::Div: return isUnsteady(op.operands[1 - operand]);
  // The sweep that made it has judged the zeros of its tangent.
  case Opcode::Scale: return operand == 0 && isUnsteady(op.operands[1]);
  default:
    return (op.is(Elementwise) || op.opcode == Opcode::Probe) &&
           llvm::any_of(op.operands, [&](const Value *x) { return isUnsteady(x); });
  }
}

std::optional<Slope> Corners::slopeOf(Builder &b, const Op &op, ValueRange x, Value *y,
                                      size_t operand) const {
  std::optional<Slope> slope = derivatives::slopeOf(b, op, x, y, operand);
  if (!slope)
    return slope;
  slope->spreads = isForward_ && op.has(Ieee);
  if (sharedKinks_.contains(&op)) {
    Value *isTie = b.eq(x[0], x[1]);
    slope->factor = b.select(isTie, number(b, y, 0.5), number(b, y, 1));
    slope->when = b.either(slope->when, isTie);
  }
  bool marks = sweep == Sweep::Wary || sweep == Sweep::Paths;
  marks = marks && doubtful_.contains(&op) && operand == steepOperandOf(op);
  Value *isSteep = marks ? isSteepAt(b, op, x) : nullptr;
  if (sweep != Sweep::Paths) {
    slope->undefined = isSteep;
    return slope;
  }
  Slope path{.when = slope->when, .isPath = true};
  if (isSteep)
    path.factor = b.select(isSteep, number(b, y, notANumber), number(b, y, 1));
  // An infinite divisor also makes its slope zero, so only the numerator counts.
  Value *weight = op.opcode == Opcode::Div && operand == 1 ? x[0] : slope->factor;
  if (weight && !slope->when && !isRoot(op) && !hasUnsteadySlope(op, operand))
    path.when = b.ne(weight, number(b, weight, 0));
  return path;
}

Value *holdsNan(Builder &b, ValueRange values) {
  Value *found = b.i32(0);
  for (Value *value : values)
    found = b.max(found, b.reduce(Combine::Max, b.extents(value), [&](ValueRange index) {
      Value *x = b.extract(value, index);
      return Values{b.select(b.ne(x, x), b.i32(1), b.i32(0))};
    })[0]);
  return b.lt(b.i32(0), found);
}

Value *withoutDoubtful(Builder &b, Value *derivative, Value *paths, bool isNested) {
  if (!isFloat(derivative->type.scalar))
    return derivative;
  Value *all = b.map(b.extents(derivative), [&](ValueRange index) {
    Value *x = b.extract(derivative, index), *path = b.extract(paths, index);
    Value *infinity = number(b, x, std::numeric_limits<double>::infinity());
    Value *isLost = b.both(b.ne(path, path), b.lt(b.apply(Opcode::Abs, {x}), infinity));
    Value *factor =
        b.select(b.either(isLost, b.ne(x, x)), number(b, x, notANumber), number(b, x, 1));
    return Values{b.apply(Opcode::Mul, {x, factor}, isNested ? unsigned(Ieee) : 0)};
  })[0];
  return b.cast(all, derivative->type);
}

} // namespace dslc::passes::derivatives
