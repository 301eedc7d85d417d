// The distance between the ends of a range, which may be static when neither end is.
#include "frontend/check/sizes/sizes.h"
#include "ir/analysis.h"
#include "ir/index/polynomial.h"

namespace dslc::checker {
namespace {

constexpr int deepestComparison = 6;

/// Whether nothing is written between two reads of a variable.
bool readTheSame(const ir::Op &first, const ir::Op &second) {
  if (first.parent != second.parent)
    return false;
  int seen = 0;
  for (const auto &op : llvm::reverse(first.parent->ops)) {
    if ((op.get() == &first || op.get() == &second) && ++seen == 2)
      break;
    if (seen == 1 && (ir::effectsOf(*op) & ir::Writes))
      return false;
  }
  return true;
}

bool areEqual(const ir::Value *a, const ir::Value *b, int depth) {
  if (a == b)
    return true;
  const ir::Op *first = a->op, *second = b->op;
  if (depth == 0 || !first || !second || first->opcode != second->opcode || a->type != b->type ||
      a->position != b->position || !first->regions.empty() || first->opcode == ir::Opcode::Call ||
      first->opcode == ir::Opcode::Undefined || first->opcode == ir::Opcode::Var ||
      first->attributes != second->attributes)
    return false;
  if (first->opcode == ir::Opcode::Get && !readTheSame(*first, *second))
    return false;
  return std::equal(first->operands.begin(), first->operands.end(), second->operands.begin(),
                    second->operands.end(),
                    [&](auto *x, auto *y) { return areEqual(x, y, depth - 1); });
}

/// Nothing is shared yet, so two variables of the polynomial may be one value computed twice.
ir::Polynomial withEqualsMerged(ir::Polynomial span) {
  ir::Values variables = span.variables();
  for (ir::Value *variable : variables) {
    ir::Value *earliest = *llvm::find_if(variables, [&](const ir::Value *other) {
      return areEqual(other, variable, deepestComparison);
    });
    if (earliest != variable)
      span = span.with(variable, ir::Polynomial::variable(earliest));
  }
  return span;
}

ir::Polynomial difference(ir::Value *first, ir::Value *last) {
  return withEqualsMerged(ir::polynomialOf(last) - ir::polynomialOf(first));
}

} // namespace

std::optional<int64_t> knownDifference(ir::Value *first, ir::Value *last) {
  return difference(first, last).integer();
}

ir::Value *rangeLength(Context &c, ir::Value *first, ir::Value *end, bool includesEnd,
                       SourceRange range) {
  ir::Polynomial span = difference(first, end);
  // A static factor may cancel another that is not, so the cheap ones go first.
  for (ir::Value *variable : span.variables())
    if (!span.slope(variable).value_or(0).integer())
      if (ir::Evaluation known = c.quickEvaluator.evaluate({variable}))
        span = span.with(variable, known.value().asInteger());
  for (ir::Value *variable : span.variables())
    if (ir::Value *simpler = span.mentions(variable) ? simplest(c, variable) : variable;
        simpler != variable)
      span = span.with(variable, ir::polynomialOf(simpler));
  span = withEqualsMerged(span);
  if (std::optional<int64_t> known = span.integer())
    return asExtent(c, c.b.i64(std::min(*known, INT64_MAX - 1) + includesEnd), range,
                    Negative::Empty);
  Scalar scalar = coercesTo(first->type.scalar, Scalar::I32) ? Scalar::I32 : Scalar::I64;
  auto converted = [&](ir::Value *variable) { return c.b.convert(variable, scalar); };
  return asExtent(c, (span + int64_t(includesEnd)).build(c.b, scalar, converted), range,
                  Negative::Empty);
}

} // namespace dslc::checker
