// Lanes over two axes. With 7 columns and 16 lanes, each column takes two terms at a time:
//
//   partials = map (i, lane < 14) { sum over k of a[i, 2k + lane % 2] * b[2k + lane % 2, lane / 2]
//   } map (i, j) { partials[i, 2j] + partials[i, 2j + 1] + the term that is left over }
#include "passes/partition/steps.h"
#include "passes/schedule/planner.h"
#include "passes/tile/nest_builder.h"

#include <llvm/Support/SaveAndRestore.h>

namespace dslc::passes::partitioning {

using namespace ir;
using namespace scheduling;

namespace {

/// A second nest is more code, and a pass over memory that the model prices only roughly.
constexpr double leastSaving = 0.2;

struct Fold {
  const Op *sum;
  int terms; ///< that each column takes at a time; a power of two
};

class Folder : public NestBuilder {
public:
  llvm::DenseMap<const Op *, Fold> folds;

  Values fold(const Op &product, Fold how) {
    const Op &sum = *how.sum;
    Values extents = lookup(product.operands);
    extents.back() = i32(*extents.back()->integer() * how.terms);
    Value *count = lookup(sum.operands[0]), *terms = i32(how.terms);
    Value *rounds = count->integer() ? i32(*count->integer() / how.terms) : div(count, terms);
    Value *left = count->integer() ? i32(*count->integer() % how.terms) : rem(count, terms);
    auto termAt = [&](Value *round, Value *place) {
      return inlineBlock(sum.region(), indexIn({count, terms, rounds}, round, place));
    };

    Value *partials = map(extents, [&](ValueRange counters) {
      Value *lane = counters.back(), *place = both(lane, i32(how.terms - 1));
      Value *column = apply(Opcode::Shr, {lane, i32(llvm::Log2_32(how.terms))});
      bind(product.region().arguments, join({counters.drop_back(), column}));
      llvm::DenseSet<const Value *> needed;
      for (const Op *op : sliceOf(product.region(), needed, &sum))
        clone(*op);
      return map(rounds, [&](ValueRange round) { return termAt(round[0], place); }, sum.attributes);
    })[0];

    auto addUp = [&] {
      Values place = lookup(product.region().arguments);
      Value *column = place.back(), *total = nullptr;
      for (int term = 0; term < how.terms; ++term) {
        place.back() = indexIn({count, terms, rounds}, column, i32(term));
        total = total ? add(total, extract(partials, place)) : extract(partials, place);
      }
      if (left->integer() == 0)
        return total;
      auto last = [&](ValueRange at) { return termAt(rounds, at[0]); };
      return add(total, map(left, last, sum.attributes)[0]);
    };
    llvm::SaveAndRestore summed(summed_, &sum);
    addUp_ = addUp;
    return clone(product);
  }

private:
  void visit(const Op &op) override {
    if (&op == summed_)
      bind(op.result(), addUp_());
    else if (auto found = folds.find(&op); found != folds.end())
      fold(op, found->second);
    else
      clone(op);
  }

  const Op *summed_ = nullptr;
  llvm::function_ref<Value *()> addUp_;
};

std::optional<Fold> foldOf(const Op &map, const Options &options) {
  int64_t columns = map.operands.back()->integer().value_or(0);
  if (columns < 2 || 2 * columns > options.lanesFor(Scalar::F32) ||
      workOf(map) < options.machine.threadWake * options.lanesFor(Scalar::F32))
    return std::nullopt;
  const Op *sum = effectsOf(map) & orderedEffects ? nullptr : splittableSumOf(map);
  if (!sum || sum->opcode != Opcode::Map || sum->operands.size() > 1 ||
      !isFloat(sum->result()->type.scalar))
    return std::nullopt;
  auto terms = std::bit_floor<uint64_t>(options.lanesFor(sum->result()->type.scalar) / columns);
  if (terms < 2)
    return std::nullopt;

  Fold fold{sum, static_cast<int>(terms)};
  Folder drafter;
  auto draft = drafter.makeBlock({}, [&](ValueRange) { return drafter.fold(map, fold); });
  Planner planner(options);
  double cycles = 0;
  for (const auto &op : draft->ops)
    cycles += op->opcode == Opcode::Map ? planner.planFor(*op).cycles : 0;
  return cycles < (1 - leastSaving) * planner.planFor(map).cycles ? std::optional(fold)
                                                                  : std::nullopt;
}

} // namespace

void foldSums(Function &function, const Options &options) {
  Folder folder;
  for (const Op *map : openMapsOf(function, options))
    if (auto fold = foldOf(*map, options))
      folder.folds[map] = *fold;
  if (!folder.folds.empty())
    folder.rewrite(function);
}

} // namespace dslc::passes::partitioning
