#include "passes/lift/precompute.h"

#include "ir/analysis.h"
#include "passes/contraction.h"
#include "passes/lift/factors.h"
#include "passes/lift/guards.h"
#include "passes/lift/lifter.h"
#include "passes/nests.h"

namespace dslc::passes {

using namespace ir;
using namespace lifting;

namespace {

constexpr double leastReuse = 12;

bool dependsOn(const Table &table, const Value *counter) {
  return llvm::any_of(table.axes, [&](const Linear &axis) {
    return llvm::any_of(axis.terms, [&](Linear::Term term) { return term.counter == counter; });
  });
}

/// Whether a test such as `j <= i` sends a good share of the elements into this arm.
bool isOftenTaken(const Block &arm) {
  constexpr double leastShare = 0.4;
  const Op *test = arm.parent->operands[0]->op;
  if (!test || (test->opcode != Opcode::Lt && test->opcode != Opcode::Le))
    return false;
  auto left = linearOf(test->operands[0]), right = linearOf(test->operands[1]);
  if (!left || !right)
    return false;
  Linear margin = right->plus(*left, -1);
  int64_t taken = &arm == &arm.parent->region(0) ? margin.high() : -margin.low();
  return static_cast<double>(taken) >=
         leastShare * static_cast<double>(margin.high() - margin.low());
}

/// Whether the sum is the dot product of a long row, which wants the lanes for itself.
bool runsAlongRow(const Op &sum) {
  constexpr double fewestTerms = 32;
  bool inOrder = sum.operands.size() == 1 && tripsOf(sum) >= fewestTerms, readsRow = false;
  walk(sum, [&](const Op &op) {
    if (op.opcode != Opcode::Extract)
      return;
    inOrder &= !indicesOf(op).empty() && indicesOf(op).back() == sum.region().arguments[0];
    readsRow |= llvm::is_contained(indicesOf(op), sum.parent->arguments[0]);
  });
  return inOrder && readsRow;
}

/// Whether the elements call functions such as `exp`, and have no loop but the sum.
bool isCostlyBeside(const Op &map, const Op &sum) {
  bool isCostly = false, hasOtherLoop = false;
  walk(map.region(), [&](const Op &op) {
    isCostly |= op.is(Costly);
    hasOtherLoop |= &op != &sum && tripsOf(op) > 1;
  });
  return isCostly && !hasOtherLoop;
}

class Precomputer : public Lifter {
  bool looksInto(const Op &map) const override { return isWorthLiftingFrom(map); }

  void chooseWithin(const Op &map) override {
    seen_.clear();
    for (const auto &op : map.region().ops) {
      if (isSteadyMap(*op, map) && isReduction(*op))
        searchTerms(map, *op);
      else if (op->opcode == Opcode::If && map.operands.size() > 1)
        liftMaskedProducts(map, *op);
    }
    for (const Op *sum : cheapSums(map.region()))
      if (map.operands.size() == 1 && runsAlongRow(*sum) && isCostlyBeside(map, *sum))
        if (auto table = planTable(map, *sum))
          lift(map, std::move(*table));
  }

  void searchTerms(const Op &map, const Op &sum) {
    for (const Value *term : sum.region().yields)
      search(map, term);
  }

  /// Lifts the largest parts of a term that are computed many times over.
  void search(const Op &map, const Value *value) {
    const Op *op = value->op;
    if (!op || op->parent == &map.region() || !isDefinedWithin(value, map.region()) ||
        !isFloat(value->type.scalar) || value->type.isArray() || !seen_.insert(op).second)
      return;
    std::optional<Table> table = planTable(map, *op);
    bool repeats = table && table->reuseWithin(map) >= leastReuse;
    if (repeats && (op->opcode != Opcode::Extract || turnToRows(map, *table)))
      lift(map, std::move(*table));
    else if (isSteadyMap(*op, map))
      searchTerms(map, *op);
    else if (op->is(Elementwise))
      llvm::for_each(op->operands, [&](const Value *operand) { search(map, operand); });
  }

  /// Transposes the table of a load, if it is the left side of a product and a long sum walks down
  /// its columns. Each term would then come from another cache line, and often the same set.
  static bool turnToRows(const Op &map, Table &table) {
    constexpr double fewestTerms = 512, shortestRow = 128, leastColumns = 128;
    const Op &load = *table.op, &sum = *load.parent->parent;
    const Value *array = load.operands[0];
    if (array->constant() || table.axes.size() != 2 || indicesOf(load).size() != 2 ||
        indicesOf(load)[0] != sum.region().arguments.all().back() || tripsOf(sum) < fewestTerms ||
        countOf(array->type.element(1)) < shortestRow || table.reuseWithin(map) < leastColumns ||
        dependsOn(table, map.region().arguments.all().back()))
      return false;
    std::swap(table.axes[0], table.axes[1]);
    return true;
  }

  /// Tiles of a whole product are several times as fast as the dot products of half of it.
  void liftMaskedProducts(const Op &map, const Op &branch) {
    for (const auto &arm : branch.regions)
      for (const Op *sum : isOftenTaken(*arm) ? cheapSums(*arm) : std::vector<const Op *>())
        if (llvm::all_of(sliceWithin(map, *sum), [](const Op *op) { return needsNoGuard(*op); }) &&
            Contraction(map, sum).sharingAxes() >= 2)
          if (auto table = planTable(map, *sum))
            lift(map, std::move(*table));
  }

  llvm::DenseSet<const Op *> seen_;
};

} // namespace

void precompute(Module &module, const Options &options) {
  if (!options.hasParallelMaps())
    return;
  for (Function &function : module.functions) {
    factorSums(function);
    narrowGuards(function);
    Precomputer().run(function);
  }
}

} // namespace dslc::passes
