#include "passes/simplify/conditions.h"

#include "ir/analysis.h"
#include "ir/rewriter.h"

#include <llvm/ADT/DenseSet.h>

namespace dslc::passes {

using namespace ir;

namespace {

/// An empty arm of the first branch, which leads to an empty arm of the second.
struct ShortCut {
  const Op *second;
  const Block *from, *to;
};
using ShortCuts = llvm::DenseMap<const Op *, ShortCut>;

std::optional<ShortCut> shortCutInto(const Op &second) {
  const Op *first =
      second.opcode == Opcode::If ? second.operands[0]->definedBy(Opcode::If) : nullptr;
  auto isArray = [](const Value *value) { return value->type.isArray(); };
  if (!first || llvm::any_of(join({first->results, second.results}), isArray))
    return std::nullopt;
  for (const auto &from : first->regions) {
    std::optional<int64_t> test = from->yields[second.operands[0]->position]->integer();
    if (from->ops.empty() && test && second.region(*test ? 0 : 1).ops.empty())
      return ShortCut{&second, from.get(), &second.region(*test ? 0 : 1)};
  }
  return std::nullopt;
}

/// A branch joins one pair at most, so that a long chain of tests does not become a deep nest.
void findShortCuts(const Block &block, ShortCuts &found) {
  const Op *previous = nullptr;
  for (const auto &op : block.ops) {
    std::optional<ShortCut> cut = shortCutInto(*op);
    bool isPair = cut && cut->from->parent == previous;
    if (isPair)
      found.try_emplace(previous, *cut);
    previous = isPair ? nullptr : op.get();
    for (const auto &region : op->regions)
      findShortCuts(*region, found);
  }
}

class Nester : public Rewriter {
public:
  explicit Nester(const ShortCuts &shortCuts) : shortCuts_(shortCuts) {}

protected:
  void visit(const Op &op) override {
    if (auto cut = shortCuts_.find(&op); cut != shortCuts_.end())
      nest(op, cut->second);
    else if (!moved_.contains(&op))
      clone(op);
  }

private:
  void nest(const Op &first, const ShortCut &cut) {
    auto arm = [&](const Block &old) {
      Values own = inlineBlock(old);
      bind(first.results, own);
      return join({own, &old == cut.from ? lookup(cut.to->yields) : clone(*cut.second)});
    };
    Values results = ifElse(
        lookup(first.operands[0]), [&] { return arm(first.region(0)); },
        [&] { return arm(first.region(1)); });
    block().ops.back()->attributes = first.attributes;
    bind(join({first.results, cut.second->results}), results);
    moved_.insert(cut.second);
  }

  const ShortCuts &shortCuts_;
  llvm::DenseSet<const Op *> moved_;
};

} // namespace

void nestConditions(Function &function) {
  ShortCuts shortCuts;
  findShortCuts(*function.body, shortCuts);
  if (shortCuts.empty())
    return;
  Nester(shortCuts).rewrite(function);
  removeDeadCode(*function.body);
}

} // namespace dslc::passes
