// A contraction over a long axis takes it in blocks, so that a block's panels stay in the cache.
#include "ir/analysis.h"
#include "passes/schedule/nest_builder.h"
#include "passes/schedule/packet.h"
#include "passes/schedule/steps.h"

namespace dslc::passes::scheduling {

using namespace ir;

namespace {

constexpr int64_t termsPerBlock = 512;
constexpr double fewestBlockedTerms = 2500;

/// The one long sum of a map with rows and columns.
const Op *longSumOf(const Op &map) {
  if (map.has(Threads) || map.operands.size() < 2 || !canJam(map) ||
      (effectsOf(map) & orderedEffects) || tightSums(map.region()).size() != 1)
    return nullptr;
  const Op *sum = tightSums(map.region())[0];
  bool isFixed = llvm::none_of(
      sum->operands, [&](const Value *extent) { return isDefinedWithin(extent, map.region()); });
  bool isLong = tripsOf(*sum) >= fewestBlockedTerms || boundOf(sum->operands[0]) == INT32_MAX;
  bool isProduct = sum->results.size() == 1 && sum->attributes.combine[0] == Combine::Add &&
                   (sum->has(Plain) || sum->region().yields[0]->definedBy(Opcode::Mul));
  return isFixed && isLong && isProduct && sharingAxesOf(map, *sum) >= 2 ? sum : nullptr;
}

class Blocker : public NestBuilder {
  void visit(const Op &op) override {
    if (&op == sum_ && totals_)
      return bind(op.result(), extract(totals_, lookup(op.parent->arguments)));
    if (op.attributes.lanes > 0)
      return keep(op);
    const Op *sum = sum_ ? nullptr : longSumOf(op);
    if (!sum) {
      clone(op);
      return;
    }
    sum_ = sum;
    totals_ = sumInBlocks(op);
    if (op.results.size() == 1 && stacksAll(op) && op.region().yields[0] == sum->result())
      bind(op.result(), cast(totals_, op.result()->type));
    else
      clone(op);
    sum_ = nullptr;
    totals_ = nullptr;
  }

  Value *sumInBlocks(const Op &op) {
    Value *extent = lookup(sum_->operands[0]);
    double termsPerIndex = tripsOf(*sum_) / tripsOf(sum_->operands[0]);
    Value *size = i32(blockSizeFor(extent, static_cast<int64_t>(termsPerBlock / termsPerIndex), 1));
    Value *zeros = filled(lookup(op.operands), integer(sum_->result()->type.scalar, 0));
    return accumulate(zeros, [&](ValueRange totals) {
      auto known = extent->integer();
      Value *left = known ? i32(*known % *size->integer()) : rem(extent, size);
      Value *whole = known ? i32(*known / *size->integer()) : div(extent, size);
      forLoop(whole, {}, [&](ValueRange block) {
        addBlock(op, totals[0], apply(Opcode::Mul, {block[0], size}, NoWrap), size);
        return Values();
      });
      if (left->integer() != 0)
        addBlock(op, totals[0], sub(extent, left), left);
      return Values();
    })[0];
  }

  void addBlock(const Op &op, Value *totals, Value *start, Value *length) {
    map(lookup(op.operands), [&](ValueRange place) {
      bind(op.region().arguments, place);
      for (const auto &before : op.region().ops) {
        if (before.get() == sum_)
          break;
        clone(*before);
      }
      Values extents = lookup(sum_->operands);
      extents[0] = length;
      auto term = [&](ValueRange offsets) {
        Values indices(offsets);
        indices[0] = apply(Opcode::Add, {start, offsets[0]}, NoWrap);
        return inlineBlock(sum_->region(), indices);
      };
      addAt(totals, place, map(extents, term, sum_->attributes)[0]);
      return Values();
    });
  }

  const Op *sum_ = nullptr;
  Value *totals_ = nullptr;
};

} // namespace

void blockLongSums(Function &function) {
  bool any = false;
  walk(*function.body, [&](const Op &op) { any |= longSumOf(op) != nullptr; });
  if (!any)
    return;
  Blocker().rewrite(function);
  removeDeadCode(*function.body);
}

} // namespace dslc::passes::scheduling
