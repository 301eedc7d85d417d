#include "ir/index/knowledge.h"

namespace dslc::ir {

namespace {

/// How many operations deep assumptions are followed.
constexpr int assumptionDepth = 3;

Range intersect(Range a, Range b) {
  Range both{std::max(a.low, b.low), std::min(a.high, b.high)};
  return both.low <= both.high ? both : a; // a contradiction means that the place is never reached
}

} // namespace

Value *Knowledge::countOf(const Value *index) const {
  Value *count = counts_.lookup(index);
  return count ? count : extentOf(index);
}

Range Knowledge::derive(const Value *value, int depth) {
  const Op *read = value->definedBy(Opcode::Extract);
  if (read && read->operands[0]->constant() && hasRange(value->type))
    return rangeOfElements(read->operands[0]);
  return deriveRange(value, countOf(value),
                     [&](const Value *operand) { return lookUp(operand, depth); });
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
  while (!orders_.empty() && orders_.back().mark > mark)
    orders_.pop_back();
  for (; !replaced_.empty() && replaced_.back().second > mark; replaced_.pop_back())
    standIns_.erase(replaced_.back().first);
}

void Knowledge::assumeEqual(Value *kept, Value *other) {
  narrow(kept, rangeOf(other, Here));
  narrow(other, rangeOf(kept, Here));
  standIns_[other] = kept;
  replaced_.emplace_back(other, mark());
}

Value *Knowledge::representative(Value *value) const {
  while (Value *next = standIn(value))
    value = next;
  return value;
}

void Knowledge::assumeOrder(Value *smaller, Value *greater, int gap) {
  if (smaller->type == Scalar::I32 && !smaller->constant() && !greater->constant())
    orders_.push_back({smaller, greater, gap, mark()});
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
  if (!op || !op->is(Elementwise))
    return;
  Value *a = op->operands.front(), *b = op->operands.back();
  if (!hasRange(a->type)) {
    if (op->opcode == Opcode::Lt)
      lessTests_[{a, b}] = test;
  } else if (op->opcode == Opcode::Not) {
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

std::optional<bool> Knowledge::compare(Opcode comparison, Value *a, Value *b) {
  if (!hasRange(a->type)) {
    const Value *less = comparison == Opcode::Le ? lessTests_.lookup({a, b}) : nullptr;
    return less && truthOf(less) == true ? std::optional(true) : std::nullopt;
  }
  Range x = rangeOf(a, Here), y = rangeOf(b, Here);
  auto decide = [](bool always, bool never) {
    return always || never ? std::optional(always) : std::nullopt;
  };
  bool apart = x.high < y.low || y.high < x.low;
  switch (comparison) {
  case Opcode::Eq: return decide(a == b, apart);
  case Opcode::Ne: return decide(apart, a == b);
  case Opcode::Lt:
    return decide(x.high < y.low || isOrdered(a, b, 1, Here), a == b || x.low >= y.high);
  case Opcode::Le:
    return decide(a == b || x.high <= y.low || isOrdered(a, b, 0, Here), x.low > y.high);
  default: return decide(isBelow(a, b, Here), x.high < 0 || x.low >= y.high);
  }
}

bool Knowledge::isBelow(Value *index, Value *limit, Where where) {
  Range range = rangeOf(index, where);
  if (range.high >= rangeOf(limit, where).low && !isOrdered(index, limit, 1, where))
    return false;
  return range.low >= 0 ||
         (index->type == Scalar::I32 && isNonNegative(exactly(index, where), where));
}

bool Knowledge::isOrdered(Value *smaller, Value *greater, int gap, Where where) {
  return smaller->type == Scalar::I32 &&
         isNonNegative(exactly(greater, where) - exactly(smaller, where) - gap, where);
}

} // namespace dslc::ir
