#include "passes/lanes/interior.h"

#include "ir/index/polynomial.h"
#include "ir/rewriter.h"

namespace dslc::passes {

using namespace ir;

namespace {

/// A map has elements only if its extent is positive, and so `max(n, 0)` is `n` in them.
Value *unclamped(Value *extent) {
  const Op *clamp = extent->definedBy(Opcode::Max);
  return clamp && clamp->operands[1]->integer() == 0 ? clamp->operands[0] : extent;
}

class BorderRemoval : public Rewriter {
public:
  BorderRemoval(Value *counter, Value *extent, int64_t widestBorder)
      : counter_(counter), extent_(polynomialOf(extent)),
        unclamped_(polynomialOf(unclamped(extent))), widestBorder_(widestBorder) {}

  Interior interior;

protected:
  void visit(const Op &op) override {
    if (Value *outcome = decided(op))
      bind(op.result(), outcome);
    else
      clone(op);
  }

private:
  Value *decided(const Op &op) {
    if (!op.is(Elementwise) || op.operands[0]->type != Scalar::I32)
      return nullptr;
    Value *a = lookup(op.operands.front()), *b = lookup(op.operands.back());
    Polynomial x = polynomialOf(a), y = polynomialOf(b);
    auto choose = [](bool first, Value *one, bool second, Value *other) {
      return first ? one : second ? other : nullptr;
    };
    switch (op.opcode) {
    case Opcode::Min: return unwrapped(choose(isAtMost(x, y), a, isAtMost(y, x), b));
    case Opcode::Max: return unwrapped(choose(isAtMost(x, y), b, isAtMost(y, x), a));
    case Opcode::Abs: return isAtMost(0, x) ? a : nullptr;
    case Opcode::Le: return choose(isAtMost(x, y), boolean(true), isBelow(y, x), boolean(false));
    case Opcode::Lt: return choose(isBelow(x, y), boolean(true), isAtMost(y, x), boolean(false));
    case Opcode::Eq:
    case Opcode::Ne:
      return isBelow(x, y) || isBelow(y, x) ? boolean(op.opcode == Opcode::Ne) : nullptr;
    case Opcode::InRange: return isBelow(x, y) && isAtMost(0, x) ? boolean(true) : nullptr;
    default: return nullptr;
    }
  }

  /// An index that was found to lie in the row can then be part of an address.
  Value *unwrapped(Value *index) {
    Value *counter = lookup(counter_);
    auto shift =
        index ? (polynomialOf(index) - Polynomial::variable(counter)).integer() : std::nullopt;
    return shift ? apply(Opcode::Add, {counter, i32(*shift)}, NoWrap) : index;
  }

  bool isBelow(const Polynomial &a, const Polynomial &b) { return isAtMost(a, b, 1); }

  /// Whether `a + gap <= b` in the interior, whose borders grow to make it so. One side is near the
  /// counter and the other near an end of the row, so that neither wraps.
  bool isAtMost(const Polynomial &a, const Polynomial &b, int64_t gap = 0) {
    Polynomial counter = Polynomial::variable(lookup(counter_));
    auto grow = [&](int64_t before, int64_t after) {
      if (std::max(before, after) > widestBorder_)
        return false;
      interior.before = std::max(interior.before, before);
      interior.after = std::max(interior.after, after);
      return true;
    };
    if (auto start = a.integer(), shift = (b - counter).integer(); start && shift)
      return grow(*start + gap - *shift, *shift - 1);
    auto shift = (a - counter).integer(), end = (b - extent_).integer();
    end = end ? end : (b - unclamped_).integer();
    return shift && end && *end <= 0 && grow(0, *shift + gap - *end - 1);
  }

  Value *counter_;
  Polynomial extent_, unclamped_;
  int64_t widestBorder_;
};

} // namespace

std::optional<Interior> interiorOf(const Block &body, Value *extent, int64_t widestBorder) {
  BorderRemoval removal(body.arguments.all().back(), extent, widestBorder);
  removal.interior.body = removal.cloneBlock(body);
  if (removal.interior.before == 0 && removal.interior.after == 0)
    return std::nullopt;
  return std::move(removal.interior);
}

} // namespace dslc::passes
