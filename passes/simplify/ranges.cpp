#include "passes/simplify/ranges.h"

#include <algorithm>

namespace dslc::passes {

using namespace ir;

namespace {

/// How many operations deep assumptions are followed.
constexpr int assumptionDepth = 3;

/// A u64 does not fit a Range, so nothing is known of it.
bool isTracked(const Type &type) {
  return !type.isArray() && type.scalar != Scalar::U64 &&
         (isInteger(type.scalar) || type.scalar == Scalar::Bool);
}

Range wholeRange(Scalar scalar) {
  if (scalar == Scalar::Bool)
    return {0, 1};
  if (!isTracked(scalar))
    return {};
  return {identityOf(Combine::Max, scalar).asInteger(),
          identityOf(Combine::Min, scalar).asInteger()};
}

/// The span of the candidates, unless one would wrap.
Range span(std::initializer_list<__int128> candidates, Range whole) {
  auto [low, high] = std::minmax(candidates);
  if (low < whole.low || high > whole.high)
    return whole;
  return {static_cast<int64_t>(low), static_cast<int64_t>(high)};
}

Range arithmetic(Opcode opcode, Range a, Range b, Range whole) {
  __int128 low = a.low, high = a.high;
  switch (opcode) {
  case Opcode::Add: return span({low + b.low, high + b.high}, whole);
  case Opcode::Sub: return span({low - b.high, high - b.low}, whole);
  case Opcode::Mul: return span({low * b.low, low * b.high, high * b.low, high * b.high}, whole);
  case Opcode::Min: return {std::min(a.low, b.low), std::min(a.high, b.high)};
  case Opcode::Max: return {std::max(a.low, b.low), std::max(a.high, b.high)};
  case Opcode::Div:
    if (b.low <= 0)
      return whole;
    return span({low / b.low, low / b.high, high / b.low, high / b.high}, whole);
  case Opcode::Rem:
    if (b.low <= 0)
      return whole;
    return {a.low >= 0 ? 0 : 1 - b.high, std::clamp<int64_t>(a.high, 0, b.high - 1)};
  case Opcode::And:
    if (a.low < 0 && b.low < 0)
      return whole;
    return {0, std::min(a.low < 0 ? whole.high : a.high, b.low < 0 ? whole.high : b.high)};
  case Opcode::Shr:
    if (!b.within(0, 63) || b.low != b.high)
      return whole;
    return {a.low >> b.low, a.high >> b.low};
  default: return whole;
  }
}

Range intersect(Range a, Range b) {
  Range both{std::max(a.low, b.low), std::min(a.high, b.high)};
  return both.low <= both.high ? both : a; // a contradiction means that the place is never reached
}

} // namespace

Range Knowledge::derive(const Value *value, int depth) {
  Range whole = wholeRange(value->type.scalar);
  if (!isTracked(value->type))
    return whole;
  if (auto known = value->integer())
    return {*known, *known};
  if (const Value *count = countOf(value))
    return {0, std::max<int64_t>(lookUp(count, depth).high, 1) - 1};
  const Op *op = value->op;
  if (op && op->opcode == Opcode::Extent)
    return {0, INT32_MAX};
  if (op && op->opcode == Opcode::Extract && op->operands[0]->constant())
    return rangeOfElements(op->operands[0]);
  if (!op || !op->is(Elementwise) || op->is(Compares) || !isTracked(op->operands[0]->type))
    return whole;

  Range a = lookUp(op->operands[op->opcode == Opcode::Select ? 1 : 0], depth);
  switch (op->opcode) {
  case Opcode::Convert: return span({a.low, a.high}, whole);
  case Opcode::Neg: return arithmetic(Opcode::Sub, {0, 0}, a, whole);
  case Opcode::Abs: return span({0, std::max<__int128>(-__int128(a.low), a.high)}, whole);
  case Opcode::Select: {
    Range b = lookUp(op->operands[2], depth);
    return {std::min(a.low, b.low), std::max(a.high, b.high)};
  }
  default:
    if (op->operands.size() != 2)
      return whole;
    return arithmetic(op->opcode, a, lookUp(op->operands[1], depth), whole);
  }
}

Range Knowledge::rangeOfElements(const Value *table) {
  constexpr int64_t largestScanned = 1 << 22;
  int64_t count = table->type.count();
  auto [entry, isNew] = always_.try_emplace(table, wholeRange(table->type.scalar));
  if (isNew && count > 0 && count <= largestScanned) {
    Range range{INT64_MAX, INT64_MIN};
    for (int64_t i = 0; i < count; ++i) {
      int64_t element = table->constant()->at(i).asInteger();
      range = {std::min(range.low, element), std::max(range.high, element)};
    }
    entry->second = range;
  }
  return entry->second;
}

Range Knowledge::lookUp(const Value *value, int depth) {
  if (!always_.contains(value)) {
    Range derived = derive(value, 0);
    always_[value] = derived;
  }
  Range range = always_[value];
  if (depth == 0 || undo_.empty())
    return range;
  if (depth > 1)
    range = intersect(range, derive(value, depth - 1));
  return intersect(range, assumed_.lookup(value));
}

Range Knowledge::rangeOf(const Value *value, Where where) {
  return lookUp(value, where == Here ? assumptionDepth : 0);
}

void Knowledge::narrow(const Value *value, Range range) {
  if (value->constant())
    return;
  Range &known = assumed_[value];
  undo_.emplace_back(value, known);
  known = intersect(known, range);
}

void Knowledge::forget(size_t mark) {
  for (; undo_.size() > mark; undo_.pop_back())
    assumed_[undo_.back().first] = undo_.back().second;
}

void Knowledge::assumeOrder(const Value *smaller, const Value *greater, int gap) {
  Range below = rangeOf(smaller, Here), above = rangeOf(greater, Here);
  if (above.high > INT64_MIN)
    narrow(smaller, {INT64_MIN, above.high - gap});
  if (below.low < INT64_MAX)
    narrow(greater, {below.low + gap, INT64_MAX});
}

void Knowledge::assume(const Value *test, bool holds) {
  if (truthOf(test))
    return;
  narrow(test, {holds, holds});
  const Op *op = test->op;
  if (!op || !op->is(Elementwise) || !isTracked(op->operands[0]->type))
    return;
  const Value *a = op->operands.front(), *b = op->operands.back();
  if (op->opcode == Opcode::Not) {
    assume(a, !holds);
  } else if (op->opcode == (holds ? Opcode::And : Opcode::Or)) {
    assume(a, holds);
    assume(b, holds);
  } else if (op->opcode == Opcode::Lt || op->opcode == Opcode::Le) {
    bool strict = (op->opcode == Opcode::Lt) == holds;
    holds ? assumeOrder(a, b, strict) : assumeOrder(b, a, strict);
  } else if (op->opcode == Opcode::InRange && holds) {
    narrow(a, {0, INT64_MAX});
    assumeOrder(a, b, 1);
  }
}

std::optional<bool> Knowledge::truthOf(const Value *test) const {
  if (auto known = test->integer())
    return *known != 0;
  Range range = assumed_.lookup(test);
  return range.low == range.high ? std::optional(range.low != 0) : std::nullopt;
}

bool Knowledge::isBelow(const Value *index, const Value *limit) const {
  const Value *count = countOf(index);
  if (!count)
    return false;
  // A range's length is max(limit, 0), and in its body the limit is the greater.
  const Op *longer = count->definedBy(Opcode::Max);
  return count == limit ||
         (longer && longer->operands[0] == limit && longer->operands[1]->integer() == 0);
}

std::optional<bool> Knowledge::compare(Opcode comparison, const Value *a, const Value *b) {
  if (!isTracked(a->type))
    return std::nullopt;
  if (isBelow(a, b))
    return comparison != Opcode::Eq;
  Range x = rangeOf(a, Here), y = rangeOf(b, Here);
  auto decide = [](bool always, bool never) {
    return always || never ? std::optional(always) : std::nullopt;
  };
  bool apart = x.high < y.low || y.high < x.low;
  switch (comparison) {
  case Opcode::Eq: return decide(a == b, apart);
  case Opcode::Ne: return decide(apart, a == b);
  case Opcode::Lt: return decide(x.high < y.low, a == b || x.low >= y.high);
  case Opcode::Le: return decide(a == b || x.high <= y.low, x.low > y.high);
  default: return decide(x.low >= 0 && x.high < y.low, x.high < 0 || x.low >= y.high);
  }
}

} // namespace dslc::passes
