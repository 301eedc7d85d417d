#include "passes/lift/guards.h"

#include "ir/analysis.h"
#include "passes/contraction.h"
#include "passes/lift/lifter.h"
#include "passes/nests.h"

namespace dslc::passes::lifting {

using namespace ir;

namespace {

struct GuardedProduct {
  const Op *branch;
  const Op *product;
  Value *guarded;
  const Op *weight; ///< a load that is valid without the guard
};

/// Whether the guard is made of comparisons of indices, as that of a border is.
bool testsIndices(Value *test, const Op &map) {
  const Op *op = test->op;
  if (op && op->opcode == Opcode::And)
    return llvm::all_of(op->operands, [&](Value *part) { return testsIndices(part, map); });
  return op && op->is(Compares) && llvm::all_of(op->operands, [&](Value *index) {
           return index->type == Scalar::I32 &&
                  (linearOf(index) || !isDefinedWithin(index, map.region()));
         });
}

std::optional<GuardedProduct> guardedProductOf(const Op &sum, const Op &map) {
  if (!isSteadyMap(sum, map) || sum.results.size() != 1 ||
      sum.attributes.combine[0] != Combine::Add)
    return std::nullopt;
  const Op *branch = sum.region().yields[0]->definedBy(Opcode::If);
  if (!branch || branch->parent != &sum.region() || branch->results.size() != 1 ||
      !isFloat(branch->result()->type.scalar) || !testsIndices(branch->operands[0], map))
    return std::nullopt;
  const Op *product = branch->region(0).yields[0]->definedBy(Opcode::Mul);
  const Constant *otherwise = branch->region(1).yields[0]->constant();
  if (!product || !otherwise || otherwise->bits() != 0)
    return std::nullopt;
  for (int side = 0; side < 2; ++side) {
    const Op *weight = product->operands[side]->definedBy(Opcode::Extract);
    if (weight && needsNoGuard(*weight) && !isDefinedWithin(weight->operands[0], sum.region()))
      return GuardedProduct{branch, product, product->operands[1 - side], weight};
  }
  return std::nullopt;
}

std::optional<GuardedProduct> productToNarrow(const Op &sum) {
  const Op *map = sum.parent->parent;
  std::optional<GuardedProduct> found =
      map && map->opcode == Opcode::Map ? guardedProductOf(sum, *map) : std::nullopt;
  return found && isWorthLiftingFrom(*map) && Contraction(*map, &sum).sharingAxes() >= 2
             ? found
             : std::nullopt;
}

class GuardNarrower : public Rewriter {
  void visit(const Op &op) override {
    if (narrowed_ && &op == narrowed_->branch)
      return bind(op.result(), narrow(*narrowed_));
    std::optional<GuardedProduct> product = narrowed_ ? std::nullopt : productToNarrow(op);
    if (!product) {
      clone(op);
      return;
    }
    narrowed_ = product;
    Value *total = clone(op)[0];
    narrowed_.reset();
    Value *exact =
        ifElse(ne(total, total), [&] { return clone(op); }, [&] { return Values{total}; })[0];
    exact->op->attributes.likelihood = -1;
    bind(op.result(), exact);
  }

  Value *narrow(const GuardedProduct &term) {
    const Op &branch = *term.branch;
    auto inside = [&] {
      inlineBlock(branch.region(0));
      return Values{lookup(term.guarded)};
    };
    Value *padded = ifElse(lookup(branch.operands[0]), inside,
                           [&] { return Values{integer(term.guarded->type.scalar, 0)}; })[0];
    for (const Op *needed : sliceWithin(*branch.parent->parent, *term.weight))
      if (needed->parent == &branch.region(0))
        clone(*needed);
    return create(Opcode::Mul, {padded, lookup(term.weight->result())}, padded->type,
                  term.product->attributes)[0];
  }

  std::optional<GuardedProduct> narrowed_;
};

} // namespace

void narrowGuards(Function &function) {
  bool any = false;
  walk(*function.body, [&](const Op &op) { any |= productToNarrow(op).has_value(); });
  if (!any)
    return;
  GuardNarrower().rewrite(function);
  removeDeadCode(*function.body);
}

} // namespace dslc::passes::lifting
