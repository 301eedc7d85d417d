// Symbolic bounds. A polynomial that is linear in a counter is least at one end of the counter's
// run, so putting that end in its place removes the counter (Fourier-Motzkin, one bound a side).
#include "ir/analysis.h"
#include "ir/index/knowledge.h"

namespace dslc::ir {

namespace {

// These bound the time of one proof.
constexpr int mostSteps = 24;
constexpr size_t mostOrdersTried = 6;
constexpr size_t mostBounds = 16;

} // namespace

Range Knowledge::rangeOf(const Polynomial &polynomial, Where where) {
  return ir::rangeOf(polynomial, [&](const Value *variable) { return rangeOf(variable, where); });
}

Polynomial Knowledge::exactly(Value *value, Where where) {
  auto isReplaced = [&](const Value *part) { return where == Here && standIn(part); };
  Polynomial sum = polynomialOf(value, [&](const Op &op) {
    return !isReplaced(op.result()) &&
           isExact(op, [&](const Value *operand) { return rangeOf(operand, where); });
  });
  if (!standIns_.empty())
    for (Value *variable : sum.variables())
      if (isReplaced(variable))
        sum = sum.with(variable, exactly(representative(variable), Anywhere));
  return sum;
}

/// Drops what only keeps an extent from being negative.
Polynomial Knowledge::ifPositive(Value *extent, Where where) {
  if (const Op *op = extent->definedBy(Opcode::Max); op && op->operands[1]->integer() == 0)
    return ifPositive(op->operands[0], where);
  if (const Op *op = extent->definedBy(Opcode::Select); op && op->operands[1]->integer() == 0) {
    // A closed range is `0 if last < first else max(last, first) - first + 1`.
    Polynomial length = ifPositive(op->operands[2], where);
    const Op *isEmpty = op->operands[0]->definedBy(Opcode::Lt);
    for (const Value *variable : length.variables())
      if (const Op *last = variable->definedBy(Opcode::Max);
          last && isEmpty && std::ranges::is_permutation(last->operands, isEmpty->operands))
        length = length.with(variable, exactly(isEmpty->operands[0], where));
    return length;
  }
  Polynomial length = exactly(extent, where);
  for (const Value *variable : length.variables())
    if (const Op *greater = variable->definedBy(Opcode::Max))
      for (int side : {0, 1})
        if (length.with(variable, exactly(greater->operands[side], where)) == 0)
          return length.with(variable, exactly(greater->operands[1 - side], where));
  return length;
}

Polynomial Knowledge::lastOf(const Value *counter, Where where) {
  return ifPositive(countOf(counter), where) - 1;
}

bool Knowledge::isNonNegative(const Polynomial &polynomial, Where where) {
  int budget = mostSteps;
  if (prove(polynomial, where, budget))
    return true;
  if (where == Anywhere || polynomial.terms.empty())
    return false;
  return llvm::any_of(llvm::ArrayRef(orders_).take_back(mostOrdersTried), [&](const Order &order) {
    Polynomial rest =
        polynomial - exactly(order.greater, where) + exactly(order.smaller, where) + order.gap;
    budget = mostSteps;
    return rest.terms.size() <= polynomial.terms.size() && prove(rest, where, budget);
  });
}

bool Knowledge::prove(const Polynomial &polynomial, Where where, int &budget) {
  Range range = rangeOf(polynomial, where);
  if (range.low >= 0 || range.high < 0 || --budget < 0)
    return range.low >= 0;
  // Each substitution into a product can multiply the terms.
  constexpr size_t mostTerms = 16, highestDegree = 4;
  if (polynomial.terms.size() > mostTerms || llvm::any_of(polynomial.terms, [](const auto &term) {
        return term.factors.size() > highestDegree;
      }))
    return false;
  // Inner counters were mostly met last, and must go first.
  Values variables = polynomial.variables();
  return llvm::any_of(llvm::reverse(variables), [&](Value *variable) {
    return proveThrough(polynomial, variable, where, budget);
  });
}

std::optional<Polynomial> Knowledge::withoutQuotient(const Polynomial &polynomial,
                                                     const Value *variable, Where where) {
  constexpr int64_t largestFactor = 1 << 12;
  const Op *division = variable->type == Scalar::I32 ? variable->definedBy(Opcode::Div) : nullptr;
  int64_t divisor = division ? division->operands[1]->integer().value_or(0) : 0;
  auto isSmall = [&](const Polynomial::Term &term) {
    return std::abs(term.coefficient) <= largestFactor * largestFactor;
  };
  if (divisor < 2 || divisor > largestFactor || !llvm::all_of(polynomial.terms, isSmall) ||
      std::abs(polynomial.constant) > largestFactor * INT32_MAX)
    return std::nullopt;
  std::optional<int64_t> slope = polynomial.slope(variable).value_or(0).integer();
  if (slope.value_or(0) == 0)
    return std::nullopt;
  // The quotient times the divisor lies within `divisor - 1` of the dividend, on the side of 0.
  Value *dividend = division->operands[0];
  int64_t slack = *slope > 0 ? 1 - divisor : rangeOf(dividend, where).low < 0 ? divisor - 1 : 0;
  return polynomial.with(variable, 0) * divisor + (exactly(dividend, where) + slack) * *slope +
         (divisor - 1);
}

bool Knowledge::proveThrough(const Polynomial &polynomial, Value *variable, Where where,
                             int &budget) {
  if (std::optional<Polynomial> scaled = withoutQuotient(polynomial, variable, where))
    return prove(*scaled, where, budget);
  const Op *op = variable->op;
  bool isCounter = countOf(variable) != nullptr;
  if (!isCounter &&
      !(op && llvm::is_contained({Opcode::Min, Opcode::Max, Opcode::Rem}, op->opcode)))
    return false;
  std::optional<Polynomial> slope = polynomial.slope(variable);
  if (!slope || variable->type != Scalar::I32)
    return false;
  Range growth = rangeOf(*slope, where);
  bool rises = growth.low >= 0, falls = growth.high <= 0;
  auto holdsAt = [&](const Polynomial &end) {
    return prove(polynomial.with(variable, end), where, budget);
  };
  if (isCounter)
    return (falls || holdsAt(0)) && (rises || holdsAt(lastOf(variable, where)));
  Polynomial b = exactly(op->operands[1], where);
  if (op->opcode == Opcode::Rem)
    return falls && rangeOf(op->operands[1], where).low > 0 && holdsAt(b - 1);
  Polynomial a = exactly(op->operands[0], where);
  bool eitherWillDo = op->opcode == Opcode::Min ? falls : rises;
  if (eitherWillDo)
    return holdsAt(a) || holdsAt(b);
  // `max(i - 1, 0) < n` needs `0 < n`, which the counter shows: `0 <= i < n`.
  auto holdsAtBound = [&](const Polynomial &bound, const Polynomial &other) {
    return holdsAt(bound) || llvm::any_of(other.variables(), [&](Value *counter) {
             return (rises || falls) && countOf(counter) && !bound.mentions(counter) &&
                    holdsAt(bound + Polynomial::variable(counter) * (falls ? 1 : -1));
           });
  };
  return holdsAtBound(a, b) && holdsAtBound(b, a);
}

std::optional<std::vector<Polynomial>> Knowledge::lowerBounds(const Polynomial &polynomial,
                                                              const Block &block) {
  std::vector<Polynomial> bounds, pending{polynomial};
  while (!pending.empty() && bounds.size() + pending.size() <= mostBounds) {
    Polynomial next = std::move(pending.back());
    pending.pop_back();
    Value *innermost = nullptr;
    for (Value *variable : next.variables()) {
      if (!isDefinedWithin(variable, block))
        continue;
      if (!countOf(variable))
        return std::nullopt;
      if (!innermost || isDefinedWithin(variable, *innermost->block()))
        innermost = variable;
    }
    if (!innermost) {
      if (!llvm::is_contained(bounds, next))
        bounds.push_back(std::move(next));
      continue;
    }
    std::optional<Polynomial> slope = next.slope(innermost);
    if (!slope)
      return std::nullopt;
    Range growth = rangeOf(*slope);
    if (growth.high > 0)
      pending.push_back(next.with(innermost, 0));
    if (growth.low < 0 || growth.high <= 0)
      pending.push_back(next.with(innermost, lastOf(innermost)));
  }
  return pending.empty() ? std::optional(bounds) : std::nullopt;
}

} // namespace dslc::ir
