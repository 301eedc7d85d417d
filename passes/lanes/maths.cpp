#include "passes/lanes/maths.h"

#include "ir/analysis.h"
#include "ir/rewriter.h"

#include <cmath>
#include <numbers>

namespace dslc::passes {

using namespace ir;

namespace {

struct FloatFormat {
  Scalar bits;
  int fractionBits;
  int exponentBias;
  int expTerms; ///< of the series, enough to leave an error well under an ulp
  int logTerms;
};
constexpr FloatFormat binary32{Scalar::I32, 23, 127, 7, 4};
constexpr FloatFormat binary64{Scalar::I64, 52, 1023, 13, 10};

/// ln 2 in two parts. The first has so few bits that its product with an exponent is exact.
constexpr double ln2High = 22713.0 / 32768;
constexpr double ln2Low = 1.42860682030941723212e-6;

bool isExpanded(const Op &op) {
  return llvm::is_contained({Opcode::Exp, Opcode::Log, Opcode::Tanh}, op.opcode) &&
         op.result()->type.lanes > 1;
}

class MathsExpander : public Rewriter {
public:
  explicit MathsExpander(const MachineModel &machine) : hasLdexp_(machine.hasLdexp) {}

private:
  /// e^x = 2^n (1 + rest), with the whole number n both as a float and as an integer.
  struct Reduced {
    Value *exponent, *n, *rest;
  };

  void visit(const Op &op) override {
    if (!isExpanded(op)) {
      clone(op);
      return;
    }
    type_ = op.result()->type;
    format_ = type_.scalar == Scalar::F32 ? binary32 : binary64;
    Value *x = lookup(op.operands[0]);
    bind(op.result(), op.opcode == Opcode::Exp   ? exp(x)
                      : op.opcode == Opcode::Log ? log(x)
                                                 : tanh(x));
  }

  Value *exp(Value *x) {
    double overflow = (format_.exponentBias + 2) * std::numbers::ln2;
    double underflow = -(format_.exponentBias + format_.fractionBits + 1) * std::numbers::ln2;
    // As the first operand, a NaN gets through.
    auto [exponent, n, rest] = reduce(max(min(x, number(overflow)), number(underflow)));
    if (hasLdexp_)
      return apply(Opcode::Ldexp, {add(rest, number(1)), exponent});
    // 2^n in two factors, as it may itself be out of range.
    Value *half = shifted(Opcode::Shr, n, 1);
    Value *first = powerOfTwo(half);
    return mul(mulAdd(rest, first, first), powerOfTwo(sub(n, half)));
  }

  /// tanh |x| = t / (t + 2), where t = e^2|x| - 1
  Value *tanh(Value *x) {
    Value *magnitude = min(apply(Opcode::Abs, x), number(20));
    auto [exponent, n, rest] = reduce(add(magnitude, magnitude));
    Value *scale = hasLdexp_ ? apply(Opcode::Ldexp, {number(1), exponent}) : powerOfTwo(n);
    Value *t = mulAdd(rest, scale, sub(scale, number(1)));
    Value *sign = both(bits(x), bits(number(-0.0)));
    return fromBits(either(bits(div(t, add(t, number(2)))), sign));
  }

  /// With x = 2^n (1 + f) and s = f / (2 + f): log x = n ln 2 + f - s (f - 2s²/3 - 2s⁴/5 - ...)
  Value *log(Value *x) {
    int fraction = format_.fractionBits;
    Value *tiny = lt(x, number(std::ldexp(1.0, 1 - format_.exponentBias)));
    Value *normal = bits(select(tiny, mul(x, number(std::ldexp(1.0, fraction))), x));
    Value *exponent = shifted(Opcode::Shr, sub(normal, bits(number(std::sqrt(0.5)))), fraction);
    Value *f = sub(fromBits(sub(normal, shifted(Opcode::Shl, exponent, fraction))), number(1));
    Value *n = convert(convert(exponent, Scalar::I32), type_.scalar);
    n = sub(n, select(tiny, number(fraction), number(0)));

    Value *s = div(f, add(f, number(2)));
    Value *square = mul(s, s);
    Value *series = number(2.0 / (2 * format_.logTerms + 1));
    for (int term = format_.logTerms - 1; term >= 1; --term)
      series = mulAdd(series, square, number(2.0 / (2 * term + 1)));
    Value *correction = mulAdd(series, square, neg(f));
    Value *small = mulAdd(s, correction, mul(n, number(ln2Low)));
    Value *result = mulAdd(n, number(ln2High), add(f, small));

    result = select(lt(x, number(INFINITY)), result, x);
    result = select(lt(x, number(0)), number(NAN), result);
    return select(eq(x, number(0)), number(-INFINITY), result);
  }

  Reduced reduce(Value *x) {
    // Adding this rounds to an integer, and leaves it in the low bits.
    Value *rounder = number(std::ldexp(1.5, format_.fractionBits));
    Value *rounded = mulAdd(x, number(std::numbers::log2e), rounder);
    Value *n = sub(rounded, rounder);
    Value *r = mulAdd(n, number(-ln2Low), mulAdd(n, number(-ln2High), x));
    auto inverseFactorial = [&](int k) { return number(1 / std::round(std::tgamma(k + 1))); };
    Value *series = inverseFactorial(format_.expTerms);
    for (int term = format_.expTerms - 1; term >= 2; --term)
      series = mulAdd(series, r, inverseFactorial(term));
    return {n, sub(bits(rounded), bits(rounder)), mulAdd(series, mul(r, r), r)};
  }

  Value *powerOfTwo(Value *n) {
    return fromBits(add(shifted(Opcode::Shl, n, format_.fractionBits), bits(number(1))));
  }

  Value *spread(Value *scalar) {
    return create(Opcode::Broadcast, scalar, type_.withScalar(scalar->type.scalar))[0];
  }
  Value *number(double value) { return spread(real(type_.scalar, value)); }
  Value *shifted(Opcode direction, Value *x, int count) {
    return apply(direction, {x, spread(integer(format_.bits, count))});
  }
  Value *bits(Value *x) { return create(Opcode::Bitcast, x, type_.withScalar(format_.bits))[0]; }
  Value *fromBits(Value *x) { return create(Opcode::Bitcast, x, type_)[0]; }

  bool hasLdexp_;
  Type type_;
  FloatFormat format_ = binary32;
};

} // namespace

void expandMaths(Function &function, const MachineModel &machine) {
  bool needs = false;
  walk(*function.body, [&](const Op &op) { needs |= isExpanded(op); });
  if (needs)
    MathsExpander(machine).rewrite(function);
}

} // namespace dslc::passes
