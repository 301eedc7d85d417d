#include "passes/lift/unnest.h"

#include "ir/analysis.h"
#include "ir/index/sizes.h"
#include "passes/contraction.h"
#include "passes/heap.h"
#include "passes/lift/lifter.h"
#include "passes/nests.h"
#include <llvm/Support/SaveAndRestore.h>

namespace dslc::passes {

using namespace ir;
using namespace lifting;

namespace {

/// With fewer, lanes across the rows do better than lanes across the columns.
constexpr double fewestColumns = 32;
constexpr double fewestRows = 16;
constexpr double fewestTerms = 16;

/// Whether `op` multiplies a vector that differs between the rows by a matrix that does not.
bool isRowProduct(const Op &op, const Op &rows) {
  if (!isSteadyMap(op, rows) || !stacksAll(op) || tripsOf(op) < fewestColumns)
    return false;
  Dependents byColumn(op.region(), op.region().arguments.all().back());
  std::vector<Dependents> byRow;
  for (const Value *counter : rows.region().arguments)
    byRow.emplace_back(rows.region(), counter);
  return llvm::any_of(cheapSums(op.region()), [&](const Op *sum) {
    bool hasMatrix = false, hasVector = false;
    for (Contraction product(op, sum); const Op *load : product.loads) {
      auto moves = [&](const Dependents &along) { return along.contains(load->result()); };
      hasMatrix |= moves(byColumn) && llvm::none_of(byRow, moves);
      hasVector |= !moves(byColumn) && llvm::any_of(byRow, moves);
    }
    return hasMatrix && hasVector && tripsOf(*sum) >= fewestTerms;
  });
}

/// Whether the rows hold such a product whose size is known only at run time. One of static size
/// needs no help if only the number of rows is unknown, since its lanes can run across the rows.
bool hasDynamicProduct(const Op &rows) {
  return rows.opcode == Opcode::Map && llvm::any_of(rows.region().ops, [&](const auto &op) {
           return !isStaticMap(*op) && isRowProduct(*op, rows);
         });
}

bool hasCheapChecks(const Op &map) {
  constexpr int64_t mostOps = 1000;
  constexpr double leastWork = 1 << 12, largestShare = 0.1;
  return map.opcode == Opcode::Map && !isMarked(map) && sizeOf(map.region()) <= mostOps &&
         (isStaticMap(map) || hasDynamicProduct(map)) &&
         (effectsOf(map) & orderedEffects) == Faults && workOf(map) >= leastWork &&
         contains(map.region(), Opcode::Map) && !contains(map.region(), Opcode::Loop) &&
         workOfChecks(map.region()) <= largestShare * workOf(map.region());
}

class CheckSplitter : public Rewriter {
  void visit(const Op &op) override {
    if (isChecked_ && op.opcode == Opcode::Check)
      return;
    if (!isSplitting_ && hasCheapChecks(op)) {
      isSplitting_ = true;
      clone(op); // only its checks outlive `removeDeadCode`
      isChecked_ = true;
      clone(op);
      isSplitting_ = isChecked_ = false;
    } else {
      clone(op);
    }
  }

  bool isSplitting_ = false;
  bool isChecked_ = false;
};

void splitOffChecks(Function &function) {
  bool any = false;
  walk(*function.body, [&](const Op &op) { any |= hasCheapChecks(op); });
  if (!any)
    return;
  CheckSplitter().rewrite(function);
  removeDeadCode(*function.body);
}

/// The map of a matrix that the rows add up, as in `sum{ v ⊗ v | … }`.
const Op *summedMatrixOf(const Op &rows) {
  const Op *term = rows.results.size() == 1 ? rows.region().yields[0]->op : nullptr;
  bool isMatrix = term && term->parent == &rows.region() && isStaticMap(*term) &&
                  stacksAll(*term) && term->operands.size() > 1 &&
                  !contains(term->region(), Opcode::Map);
  return isMatrix && rows.attributes.combine[0] == Combine::Add ? term : nullptr;
}

class Unnester : public Lifter {
  bool looksInto(const Op &rows) const override {
    return isWorthLiftingFrom(rows) && (isStaticMap(rows) || hasDynamicProduct(rows));
  }

  /// With run-time sizes, the map stays as it is for a run in which its tables would be too large.
  void visit(const Op &op) override {
    if (hasRoom_ || !looksInto(op) || !hasDynamicProduct(op))
      return Lifter::visit(op);
    auto split = [&] {
      llvm::SaveAndRestore hasRoom(hasRoom_, true);
      Lifter::visit(op);
      return lookup(op.results);
    };
    auto whole = [&] {
      Rewriter copier(block());
      copier.location = location;
      Values used = usedValues(op);
      copier.bind(used, lookup(used));
      return copier.clone(op);
    };
    bind(op.results, ifElse(tablesFit(op), split, whole));
  }

  Value *tablesFit(const Op &rows) {
    constexpr double mostScalars = 1 << 24;
    Value *scalars = real(Scalar::F64, 0);
    for (const auto &op : rows.region().ops)
      for (const Value *array : op->results)
        if (array->type.isArray() && !isView(*op) && isSizedOutside(rows.region(), array)) {
          Values extents = allExtents(*this, array->type, lookup(elementExtents(array)));
          Value *count = byteCount(*this, Scalar::U8, join({lookup(rows.operands), extents}));
          scalars = add(scalars, convert(count, Scalar::F64));
        }
    Value *fit = le(scalars, real(Scalar::F64, mostScalars));
    for (Value *extent : lookup(rows.operands))
      fit = both(fit, lt(i32(0), extent));
    return fit;
  }

  void chooseWithin(const Op &rows) override {
    if (tripsOf(rows) < fewestRows)
      return;
    for (const auto &op : rows.region().ops)
      if (isRowProduct(*op, rows) && liftOperands(rows, *op))
        tryLift(rows, *op);
    if (const Op *matrix = summedMatrixOf(rows))
      liftOperands(rows, *matrix);
  }

  bool tryLift(const Op &rows, const Op &op) {
    if (auto table = planTable(rows, op))
      lift(rows, std::move(*table));
    return isLifted(op);
  }

  /// Lifts the arrays that each row computes for `op`. False if one cannot be.
  bool liftOperands(const Op &rows, const Op &op) {
    return llvm::all_of(usedValues(op), [&](const Value *used) {
      while (used->op && isView(*used->op))
        used = used->op->operands[0];
      bool isComputed = used->type.isArray() && used->op && used->block() == &rows.region();
      return !isComputed || tryLift(rows, *used->op);
    });
  }
};

} // namespace

void unnest(Module &module, const Options &options) {
  if (options.vectorBits == 0)
    return;
  for (Function &function : module.functions) {
    splitOffChecks(function);
    Unnester().run(function);
  }
}

} // namespace dslc::passes
