#include "passes/lift/linear.h"

#include "ir/analysis.h"
#include "ir/index/range.h"
#include "ir/index/sizes.h"
#include "passes/nests.h"

namespace dslc::passes::lifting {

using namespace ir;

namespace {

bool countsMap(const Value *value) {
  const Op *map = value->argumentOf ? value->argumentOf->parent : nullptr;
  return map && map->opcode == Opcode::Map;
}

/// Its extent, or a guess at it.
int64_t lengthOf(const Value *counter) { return static_cast<int64_t>(tripsOf(extentOf(counter))); }

bool isOutside(const Linear::Term &a, const Linear::Term &b) {
  if (a.counter->argumentOf == b.counter->argumentOf)
    return a.counter->position < b.counter->position;
  return isDefinedWithin(b.counter, *a.counter->argumentOf);
}

bool staysWithin(const Op &load) {
  Sizes sizes;
  for (auto [axis, value] : llvm::enumerate(indicesOf(load))) {
    std::optional<Linear> index = lifting::linearOf(value);
    Size extent = sizes.of(load.operands[0], static_cast<int>(axis));
    bool fits = index && index->isStatic() && index->low() >= 0 && index->high() < extent.inType();
    if (!fits && !(countsMap(value) && sizes.of(extentOf(value)) == extent))
      return false;
  }
  return true;
}

} // namespace

bool Linear::Term::isStatic() const { return extentOf(counter)->constant() != nullptr; }

bool Linear::isStatic() const { return llvm::all_of(terms, std::mem_fn(&Term::isStatic)); }

int64_t Linear::low() const {
  int64_t least = constant;
  for (auto [counter, factor] : terms)
    least += std::min<int64_t>(factor, 0) * (lengthOf(counter) - 1);
  return least;
}

int64_t Linear::high() const { return -Linear().plus(*this, -1).low(); }

Value *Linear::length(Builder &builder, llvm::function_ref<Value *(Value *)> valueOf) const {
  Polynomial count = constant + 1;
  for (const Term &term : terms)
    count = count + (term.isStatic() ? lengthOf(term.counter) - 1
                                     : Polynomial::variable(extentOf(term.counter)) - 1) *
                        std::max<int64_t>(term.factor, 0);
  return count.build(builder, Scalar::I64, valueOf);
}

bool Linear::isDense() const {
  auto steps = terms;
  llvm::sort(steps, [](Term a, Term b) { return std::abs(a.factor) < std::abs(b.factor); });
  int64_t covered = 1;
  for (Term step : steps) {
    if (std::abs(step.factor) > covered)
      return false;
    covered += step.isStatic() ? std::abs(step.factor) * (lengthOf(step.counter) - 1) : 0;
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
         bool isDynamic = countsMap(variable) && !extentOf(variable)->constant();
         return isDynamic ? Range{0, static_cast<int64_t>(unknownTrips)} : rangeOf(variable);
       }).within(-farthest, farthest))
    return std::nullopt;
  Linear linear{.constant = sum.constant};
  for (const Polynomial::Term &term : sum.terms) {
    if (term.factors.size() != 1 || !countsMap(term.factors[0]))
      return std::nullopt;
    std::optional<int64_t> length = extentOf(term.factors[0])->integer();
    if (length ? *length <= 0 : term.coefficient < 0)
      return std::nullopt;
    if (length != 1)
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
      isSafe &=
          llvm::all_of(inner.operands, [](Value *extent) { return rangeOf(extent).low >= 0; });
    else
      isSafe &= inner.opcode == Opcode::Const || inner.is(Elementwise);
  });
  return isSafe;
}

} // namespace dslc::passes::lifting
