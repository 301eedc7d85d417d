#include "passes/differentiate/rules.h"

#include "ir/diagnostics.h"
#include "ir/kernels.h"

#include <limits>
#include <numbers>

namespace dslc::passes::derivatives {

using namespace ir;

namespace {

/// A float under construction, so that a rule reads as a formula.
struct Term {
  Builder &builder;
  Value *value;

  Term with(Value *other) const { return {builder, other}; }
  Term number(double n) const { return with(builder.real(value->type.scalar, n)); }
  Term apply(Opcode opcode) const { return with(builder.apply(opcode, {value})); }
  Term apply(Opcode opcode, Term b) const { return with(builder.apply(opcode, {value, b.value})); }
  operator std::optional<Slope>() const { return Slope{.factor = value}; }
};

Term operator+(Term a, Term b) { return a.apply(Opcode::Add, b); }
Term operator-(Term a, Term b) { return a.apply(Opcode::Sub, b); }
Term operator*(Term a, Term b) { return a.apply(Opcode::Mul, b); }
Term operator/(Term a, Term b) { return a.apply(Opcode::Div, b); }
Term operator<(Term a, Term b) { return a.apply(Opcode::Lt, b); }
Term operator-(Term a) { return a.apply(Opcode::Neg); }
Term operator+(double a, Term b) { return b.number(a) + b; }
Term operator-(double a, Term b) { return b.number(a) - b; }
Term operator*(double a, Term b) { return b.number(a) * b; }
Term operator/(double a, Term b) { return b.number(a) / b; }
Term sqrt(Term a) { return a.apply(Opcode::Sqrt); }
Term exp(Term a) { return a.apply(Opcode::Exp); }
Term log(Term a) { return a.apply(Opcode::Log); }
Term sin(Term a) { return a.apply(Opcode::Sin); }
Term cos(Term a) { return a.apply(Opcode::Cos); }
Term round(Term a) { return a.apply(Opcode::Round); }
Term pow(Term a, Term b) { return a.apply(Opcode::Pow, b); }
Term scale(Term a, Term b) { return a.apply(Opcode::Scale, b); }

Term sign(Term a) {
  Term zero = a.number(0);
  Value *negative = a.builder.select((a < zero).value, a.number(-1).value, zero.value);
  return a.with(a.builder.select((zero < a).value, a.number(1).value, negative));
}

/// `top / (a² + b²)`. Where the squares would be out of range, a power of two scales all three.
Term overSquares(Term top, Term a, Term b) {
  bool isSingle = a.value->type.scalar == Scalar::F32;
  double limit = isSingle ? 0x1p40 : 0x1p320, factor = isSingle ? 0x1p90 : 0x1p700;
  Term size = a.apply(Opcode::Abs) + b.apply(Opcode::Abs);
  auto choose = [&](Term test, double then, Term otherwise) {
    return a.with(a.builder.select(test.value, a.number(then).value, otherwise.value));
  };
  Term s = choose(size < a.number(1 / limit), factor,
                  choose(a.number(limit) < size, 1 / factor, a.number(1)));
  Term x = a * s, y = b * s;
  return top * s / (x * x + y * y) * s;
}

/// k·a^(k-1), which is zero for k = 0 whatever a is.
Term powerSlope(Term a, Value *exponent) {
  Builder &builder = a.builder;
  Value *wide =
      exponent->type.scalar == Scalar::U64 ? exponent : builder.convert(exponent, Scalar::I64);
  Value *lower = builder.sub(wide, builder.integer(wide->type.scalar, 1));
  Term k = a.with(builder.convert(exponent, a.value->type.scalar));
  return scale(k, a.apply(Opcode::PowInt, a.with(lower)));
}

/// The slope of `select(test, a, b)` by a or else by b.
Slope chosen(Builder &builder, Value *test, bool holds) {
  return {.when = holds ? test : builder.invert(test)};
}

/// Whether this is the multiplication of a matrix product or a convolution: it says so, or it
/// multiplies two elements for a sum within a map.
bool isMatrixProduct(const Op &op) {
  if (op.has(Bilinear))
    return true;
  const Op *sum = op.parent->parent;
  if (!sum || sum->opcode != Opcode::Map || op.parent->yields != Values{op.result()} ||
      sum->attributes.combine[0] != Combine::Add)
    return false;
  auto isElement = [](const Value *factor) {
    if (const Op *padding = factor->definedBy(Opcode::If))
      factor = padding->region().yields[factor->position];
    return factor->definedBy(Opcode::Extract) != nullptr;
  };
  const Op *outer = sum->parent->parent;
  return sum->has(Unsplit) ||
         (outer && outer->opcode == Opcode::Map && llvm::all_of(op.operands, isElement));
}

std::optional<Slope> slopeOfProbe(Builder &builder, const Op &op, ValueRange x, size_t operand) {
  Type type = op.result()->type;
  if (operand == ProbeView<>::Scalar) {
    // The weight that falls outside the image.
    Values operands(x);
    operands[ProbeView<>::Samples] = builder.zerosLike(x[ProbeView<>::Samples]);
    operands[ProbeView<>::Scalar] = builder.real(type.scalar, 1);
    return Slope{.factor = builder.create(Opcode::Probe, operands, type, op.attributes)[0]};
  }
  std::optional<Attributes> next = nextOrder(op, operand - ProbeView<>::Point);
  if (!next)
    return std::nullopt;
  return Slope{.factor = builder.create(Opcode::Probe, x, type, *next)[0]};
}

} // namespace

std::optional<Slope> slopeOf(Builder &builder, const Op &op, ValueRange x, Value *result,
                             size_t operand) {
  using std::numbers::inv_sqrtpi, std::numbers::log10e, std::numbers::log2e;
  Term a{builder, x.front()}, b{builder, x.back()}, y{builder, result};
  bool first = operand == 0;
  // clang-format off
  switch (op.opcode) {
  case Opcode::Add:
  case Opcode::Convert:
  case Opcode::Bitcast: return Slope{};
  case Opcode::Sub:     return Slope{.negated = !first};
  case Opcode::Neg:     return Slope{.negated = true};
  case Opcode::Mul:     return Slope{.factor = x[1 - operand], .exempt = isMatrixProduct(op)};
  case Opcode::Scale:   return Slope{.factor = x[1 - operand], .absorbs = !first};
  case Opcode::Div:     return first ? 1 / b : -(y * (1 / b));
  case Opcode::Rem:     return first ? Slope{} : std::optional<Slope>(round((y - a) / b));
  case Opcode::Abs:     return sign(a);
  case Opcode::Min:     return chosen(builder, (b < a).value, !first);
  case Opcode::Max:     return chosen(builder, (a < b).value, !first);
  case Opcode::Select:  return chosen(builder, x[0], operand == 1);
  case Opcode::PowInt:  return powerSlope(a, x[1]);
  case Opcode::Pow:     return first ? scale(b, pow(a, -1 + b)) : scale(y, log(a));
  case Opcode::Atan2:   return overSquares(first ? b : -a, a, b);
  case Opcode::Sqrt:    return 0.5 / y;
  case Opcode::Exp:     return y;
  case Opcode::Expm1:   return exp(a);
  case Opcode::Log:     return 1 / a;
  case Opcode::Log2:    return log2e / a;
  case Opcode::Log10:   return log10e / a;
  case Opcode::Log1p:   return 1 / (1 + a);
  case Opcode::Sin:     return cos(a);
  case Opcode::Cos:     return -sin(a);
  case Opcode::Tan:     return 1 + y * y;
  case Opcode::Asin:    return 1 / sqrt((1 - a) * (1 + a));
  case Opcode::Acos:    return -1 / sqrt((1 - a) * (1 + a));
  case Opcode::Atan:    return 1 / (1 + a * a);
  case Opcode::Tanh:    return 1 - y * y;
  case Opcode::Erf:     return 2 * inv_sqrtpi * exp(-(a * a));
  case Opcode::Erfc:    return -2 * inv_sqrtpi * exp(-(a * a));
  case Opcode::Probe:   return slopeOfProbe(builder, op, x, operand);
  default: internalError(llvm::Twine("no rule differentiates '") + infoOf(op.opcode).name + "'");
  }
  // clang-format on
}

Value *applySlope(Builder &builder, const Slope &slope, Value *tangent, Scalar result, bool plain) {
  Term t{builder, tangent}, factor{builder, slope.factor};
  if (slope.isPath) // so that paths neither cancel nor overflow
    t.value = builder.min(t.apply(Opcode::Abs).value, t.number(1).value);
  Value *product = t.value;
  if (slope.absorbs) {
    // A test for zero in place of this one would lose the next derivative at zero.
    Term finite = factor.apply(Opcode::Abs) < t.number(std::numeric_limits<double>::infinity());
    Term byFactor = scale(factor, t), byTangent = scale(t, factor);
    product = builder.select(finite.value, byFactor.value, byTangent.value);
  } else if (slope.exempt) {
    product = builder.apply(Opcode::Mul, {tangent, slope.factor}, Bilinear | Fusable);
  } else if (slope.spreads) {
    product = builder.apply(Opcode::Mul, {tangent, slope.factor}, Ieee);
  } else if (slope.factor) {
    product = (plain ? t * factor : scale(t, factor)).value;
  }
  if (slope.undefined)
    product = builder.select(slope.undefined,
                             t.number(std::numeric_limits<double>::quiet_NaN()).value, product);
  if (slope.negated)
    product = builder.neg(product);
  if (slope.when)
    product = builder.select(slope.when, product, t.number(0).value);
  return builder.convert(product, result);
}

bool isZero(const Value *value) {
  const Constant *known = value->constant();
  if (!known || !isFloat(value->type.scalar))
    return false;
  if (!value->type.isArray())
    return known->asReal() == 0;
  return std::all_of(known->data(), known->data() + known->byteCount(),
                     [](std::byte byte) { return byte == std::byte{}; });
}

std::optional<Attributes> nextOrder(const Op &op, size_t axis) {
  Attributes next = op.attributes;
  int order = ++next.orders[axis];
  for (int tap = 0; tap < 2 * supportOf(next.kernel); ++tap)
    if (!weightPolynomial(next.kernel, order, tap).empty())
      return next;
  return std::nullopt;
}

} // namespace dslc::passes::derivatives
