#include "passes/lift/factors.h"

#include "ir/analysis.h"
#include "ir/rewriter.h"
#include "passes/nests.h"

#include <llvm/ADT/SetVector.h>

namespace dslc::passes {

using namespace ir;

namespace {

/// The results of a sum whose terms are linear in `varying`, with factors from outside the sum.
struct Factoring {
  std::vector<size_t> results;
  llvm::SetVector<Value *> varying;
};

/// The factor that changes from term to term, if the value is a contraction's product with one.
Value *varyingFactorOf(const Value *value, const Block &body) {
  const Op *product = value->definedBy(Opcode::Mul);
  if (!product || !product->has(Bilinear))
    return nullptr;
  bool first = isDefinedWithin(product->operands[0], body),
       second = isDefinedWithin(product->operands[1], body);
  return first == second ? nullptr : product->operands[second];
}

bool collectFactors(const Value *term, const Block &body, Values &varying) {
  constexpr size_t mostProducts = 64;
  if (Value *factor = varyingFactorOf(term, body)) {
    varying.push_back(factor);
    return varying.size() <= mostProducts;
  }
  if (term->constant())
    return term->constant()->asReal() == 0;
  return (term->definedBy(Opcode::Add) || term->definedBy(Opcode::Neg)) && term->block() == &body &&
         llvm::all_of(term->op->operands,
                      [&](const Value *part) { return collectFactors(part, body, varying); });
}

/// Nothing unless it leaves no more totals, and far fewer products. A sum that may be empty gives
/// zeros whatever its factors are, and so is left alone.
std::optional<Factoring> factoringOf(const Op &op) {
  constexpr size_t leastSaving = 3;
  auto runs = [](const Value *extent) { return extent->integer().value_or(0) > 1; };
  if (!isReduction(op) || isMarked(op) || !llvm::all_of(op.operands, runs))
    return std::nullopt;
  Factoring found;
  size_t products = 0;
  for (auto [position, term] : llvm::enumerate(op.region().yields)) {
    Values varying;
    if (op.attributes.combine[position] != Combine::Add || term->type != Scalar::F32 ||
        !collectFactors(term, op.region(), varying) || varying.size() < 2)
      continue;
    found.results.push_back(position);
    found.varying.insert(varying.begin(), varying.end());
    products += varying.size();
  }
  bool pays = !found.results.empty() && found.varying.size() <= found.results.size() &&
              products >= leastSaving * found.varying.size();
  return pays ? std::optional(std::move(found)) : std::nullopt;
}

class Factorer : public Rewriter {
  void visit(const Op &op) override {
    std::optional<Factoring> factoring = factoringOf(op);
    if (!factoring) {
      clone(op);
      return;
    }
    ValueRange varying = factoring->varying.getArrayRef();
    Attributes attributes = op.attributes;
    attributes.combine.append(varying.size(), Combine::Add);
    auto element = [&](ValueRange at) {
      Values terms = inlineBlock(op.region(), at);
      for (Value *factor : lookup(varying))
        terms.push_back(convert(factor, Scalar::F64));
      return terms;
    };
    Values totals = map(lookup(op.operands), element, attributes);
    bind(varying, ValueRange(totals).take_back(varying.size()));
    for (size_t position : factoring->results)
      totals[position] = convert(again(op.region().yields[position], op.region()), Scalar::F32);
    bind(op.results, ValueRange(totals).drop_back(varying.size()));
  }

  /// The term, of the totals that its varying factors are now bound to. Their products may cancel,
  /// which is why all this is in double precision.
  Value *again(const Value *term, const Block &body) {
    if (term->constant())
      return real(Scalar::F64, 0);
    bool isProduct = varyingFactorOf(term, body) != nullptr;
    Values parts;
    for (Value *part : term->op->operands)
      parts.push_back(isProduct ? convert(lookup(part), Scalar::F64) : again(part, body));
    return apply(term->op->opcode, parts);
  }
};

} // namespace

void factorSums(Function &function) {
  bool found = false;
  walk(*function.body, [&](const Op &op) { found |= factoringOf(op).has_value(); });
  if (!found)
    return;
  Factorer().rewrite(function);
  removeDeadCode(*function.body);
}

} // namespace dslc::passes
