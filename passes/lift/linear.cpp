#include "passes/lift/linear.h"

#include "ir/analysis.h"
#include "passes/nests.h"

namespace dslc::passes::lifting {

using namespace ir;

namespace {

/// 0 unless the value counts along a static axis of a map.
int64_t lengthOf(const Value *counter) {
  const Op *map = counter->argumentOf ? counter->argumentOf->parent : nullptr;
  bool counts = map && map->opcode == Opcode::Map;
  return counts ? map->operands[counter->position]->integer().value_or(0) : 0;
}

bool isOutside(const Linear::Term &a, const Linear::Term &b) {
  if (a.counter->argumentOf == b.counter->argumentOf)
    return a.counter->position < b.counter->position;
  return isDefinedWithin(b.counter, *a.counter->argumentOf);
}

std::optional<Linear> linearOf(Value *index, int depth) {
  if (index->type != Type(Scalar::I32))
    return std::nullopt;
  if (auto known = index->integer())
    return Linear{.constant = *known};
  if (int64_t length = lengthOf(index); length > 0)
    return length == 1 ? Linear() : Linear{.terms = {{index, 1}}};
  const Op *op = index->op;
  if (!op || depth == 0 || !llvm::is_contained({Opcode::Add, Opcode::Sub, Opcode::Mul}, op->opcode))
    return std::nullopt;
  auto a = linearOf(op->operands[0], depth - 1), b = linearOf(op->operands[1], depth - 1);
  if (!a || !b || (op->opcode == Opcode::Mul && !b->terms.empty()))
    return std::nullopt;
  Linear result = op->opcode == Opcode::Mul ? Linear().plus(*a, b->constant)
                                            : a->plus(*b, op->opcode == Opcode::Add ? 1 : -1);
  constexpr int64_t farthest = 1 << 29; // so that the difference of two still fits
  bool fits = result.low() >= -farthest && result.high() <= farthest;
  return fits ? std::optional(result) : std::nullopt;
}

bool staysWithin(const Op &load) {
  return llvm::all_of(llvm::zip(indicesOf(load), load.operands[0]->type.shape), [](auto axis) {
    std::optional<Linear> index = lifting::linearOf(std::get<0>(axis));
    return index && index->low() >= 0 && index->high() < std::get<1>(axis);
  });
}

} // namespace

int64_t Linear::low() const {
  int64_t least = constant;
  for (auto [counter, factor] : terms)
    least += std::min<int64_t>(factor, 0) * (lengthOf(counter) - 1);
  return least;
}

int64_t Linear::high() const { return -Linear().plus(*this, -1).low(); }

bool Linear::isDense() const {
  auto steps = terms;
  llvm::sort(steps, [](Term a, Term b) { return std::abs(a.factor) < std::abs(b.factor); });
  int64_t covered = 1;
  for (auto [counter, factor] : steps) {
    if (std::abs(factor) > covered)
      return false;
    covered += std::abs(factor) * (lengthOf(counter) - 1);
  }
  return true;
}

Linear Linear::plus(const Linear &other, int64_t factor) const {
  Linear sum{terms, constant + factor * other.constant};
  for (const Term &term : other.terms) {
    auto *place = llvm::lower_bound(sum.terms, term, isOutside);
    if (place == sum.terms.end() || place->counter != term.counter)
      place = sum.terms.insert(place, {term.counter, 0});
    place->factor += factor * term.factor;
  }
  llvm::erase_if(sum.terms, [](Term term) { return term.factor == 0; });
  return sum;
}

std::optional<Linear> linearOf(Value *index) {
  constexpr int deepest = 6;
  return linearOf(index, deepest);
}

bool needsNoGuard(const Op &op) {
  bool isSafe = true;
  walk(op, [&](const Op &inner) {
    if (inner.opcode == Opcode::Extract)
      isSafe &= staysWithin(inner);
    else if (inner.opcode == Opcode::Map)
      isSafe &= llvm::all_of(inner.region().arguments, [](Value *i) { return lengthOf(i) > 0; });
    else
      isSafe &= inner.opcode == Opcode::Const || inner.is(Elementwise);
  });
  return isSafe;
}

} // namespace dslc::passes::lifting
