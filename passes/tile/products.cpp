// Sums of products, which are the inner loops of contractions and convolutions.
#include "ir/analysis.h"
#include "passes/schedule/packet.h"
#include "passes/tile/nest_builder.h"
#include "passes/tile/steps.h"

namespace dslc::passes::scheduling {

using namespace ir;

namespace {

class Relaxer : public NestBuilder {
  void visit(const Op &op) override {
    if (outermost_ && op.opcode == Opcode::Scale && isTerm(op))
      return bind(op.result(), mul(lookup(op.operands[0]), lookup(op.operands[1])));
    if (!sumsProducts(op)) {
      clone(op);
      return;
    }
    if (!outermost_)
      outermost_ = &op;
    Values totals = clone(op);
    int64_t terms = 1;
    for (const Value *extent : op.operands)
      terms = std::min(terms, longestBlasSum + 1) * boundOf(extent);
    if (terms <= longestBlasSum)
      block().ops.back()->attributes.flags |= Unsplit;
    if (outermost_ != &op)
      return;
    outermost_ = nullptr;
    if (!contains(op.region(), Opcode::Scale))
      return;

    // `scale` differs from `mul` only where that gives NaN, which then reaches the total.
    Value *isNan = boolean(false);
    for (Value *total : totals)
      isNan = either(isNan, ne(total, total));
    auto again = [&] {
      keep(op);
      return lookup(op.results);
    };
    bind(op.results, ifElse(isNan, again, [&] { return totals; }));
  }

  /// Whether the value reaches the outermost sum's totals through additions alone.
  bool isTerm(const Op &op) const {
    const Op &sum = *op.parent->parent;
    bool only = op.results.size() == 1 && sumsProducts(sum) && (&sum == outermost_ || isTerm(sum));
    for (const auto &user : op.parent->ops)
      if (only && llvm::is_contained(usedValues(*user), op.result()))
        only = user->opcode == Opcode::Add && isTerm(*user);
    return only;
  }

  const Op *outermost_ = nullptr;
};

} // namespace

void relaxProducts(Op &map) {
  bool any = false;
  walk(map.region(), [&](const Op &op) { any |= sumsProducts(op); });
  if (any)
    setBody(map, Relaxer().cloneBlock(map.region()));
}

} // namespace dslc::passes::scheduling
