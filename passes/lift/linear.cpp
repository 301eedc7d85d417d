#include "passes/lift/linear.h"

#include "ir/analysis.h"
#include "ir/index/range.h"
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
  if (index->type != Type(Scalar::I32))
    return std::nullopt;
  constexpr int64_t farthest = 1 << 29; // so that the difference of two still fits
  Polynomial sum = polynomialOf(index);
  if (!rangeOf(sum, [](const Value *variable) {
         return rangeOf(variable);
       }).within(-farthest, farthest))
    return std::nullopt;
  Linear linear{.constant = sum.constant};
  for (const Polynomial::Term &term : sum.terms) {
    int64_t length = term.factors.size() == 1 ? lengthOf(term.factors[0]) : 0;
    if (length <= 0)
      return std::nullopt;
    if (length > 1)
      linear = linear.plus({.terms = {{term.factors[0], 1}}}, term.coefficient);
  }
  return linear;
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
