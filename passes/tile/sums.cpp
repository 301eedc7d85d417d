// A float sum stays accurate if no total takes more than a short run of additions.
#include "ir/analysis.h"
#include "passes/contraction.h"
#include "passes/nests.h"
#include "passes/tile/nest_builder.h"
#include "passes/tile/steps.h"

#include <llvm/Support/SaveAndRestore.h>

namespace dslc::passes::scheduling {

using namespace ir;

namespace {

/// How many terms one lane adds in a row: the length aimed at, and the most that is left unsplit.
constexpr int64_t runLength = 16;
constexpr int64_t longestRun = 32;
/// A sum with no more operations than this is cheap to build twice.
constexpr int64_t smallBody = 8;

/// The terms that one lane adds, or some number above `longestRun`.
int64_t termsOf(llvm::ArrayRef<int64_t> bounds, int64_t lanes) {
  int64_t run = bounds.empty() ? 1 : (bounds.back() + lanes - 1) / lanes;
  for (int64_t bound : bounds.drop_back(bounds.empty() ? 0 : 1))
    run = std::min(run, longestRun + 1) * bound;
  return run;
}

bool isShort(llvm::ArrayRef<int64_t> bounds, int64_t lanes) {
  return termsOf(bounds, lanes) <= longestRun;
}

/// Whether it is a sum of a matrix product, with so few terms that BLAS would not split it either.
bool isShortContraction(const Op &sum, llvm::ArrayRef<int64_t> bounds) {
  return bounds.size() == 1 && bounds[0] <= longestBlasSum && !sum.operands[0]->constant() &&
         llvm::all_of(sum.region().yields, [](const Value *term) {
           return term->definedBy(Opcode::Mul) && term->op->has(Bilinear);
         });
}

/// Whether it sums products over several axes, of which the last has a length that is known only at
/// run time, as a convolution's window may. Each short row would be a run of its own.
bool isOpenWindow(const Op &sum, const Op &lanes) {
  const Value *last = sum.operands.back();
  return sum.operands.size() > 1 && boundOf(last) == INT32_MAX &&
         !isDefinedWithin(last, lanes.region()) && sumsProducts(sum);
}

class SumSplitter : public NestBuilder {
public:
  explicit SumSplitter(bool ofArraysOnly) : ofArraysOnly_(ofArraysOnly) {}

private:
  void visit(const Op &op) override {
    if (op.opcode != Opcode::Map) {
      clone(op);
      return;
    }
    Attributes attributes = reductionsOf(op);
    const Op *around = inLanes_;
    if (around)
      attributes.lanes = 0;
    llvm::SaveAndRestore inLanes(inLanes_, attributes.lanes > 0 ? &op : around);
    bool hasSum = false, widens = true;
    for (auto [result, how] : llvm::zip(op.results, op.attributes.combine)) {
      if (how == Combine::Add && isFloat(result->type.scalar)) {
        hasSum |= !ofArraysOnly_ || result->type.isArray();
        widens &= result->type == Scalar::F32;
      }
    }
    Shape bounds;
    for (const Value *extent : op.operands)
      bounds.push_back(boundOf(extent));
    if (!hasSum || op.has(Unsplit) || op.has(Threads) ||
        isShort(bounds, std::max(attributes.lanes, 1)) || isShortContraction(op, bounds)) {
      clone(op);
      block().ops.back()->attributes.schedule = nullptr;
      return;
    }
    attributes.flags |= Unsplit;
    // Sums of products need only the accuracy of BLAS, which spares most short ones a second run.
    bool isOfProducts = llvm::all_of(
        op.region().yields, [](const Value *term) { return term->definedBy(Opcode::Mul); });
    // A tile's totals fill the registers, so that each end of a run costs it dearly.
    llvm::SaveAndRestore run(runLength_, around && sumsProducts(op)           ? longestBlasSum / 4
                                         : std::ssize(op.results) > runLength ? longestRun
                                         : isOfProducts && bounds.back() == INT32_MAX
                                             ? longestRunningSum
                                             : runLength);
    restructure(op, [&](Body element) {
      Values extents = lookup(op.operands);
      // On the short rows of a sparse matrix, counting runs costs more than widening each term.
      if (widens && !around && attributes.lanes == 0 && llvm::all_of(op.operands, isIrregular))
        return sumWidened(extents, attributes, element);
      auto split = [&] { return sumOver(extents, bounds, attributes, widens, element); };
      // Many short rows would spend as long on counting runs as on adding.
      if (bounds == Shape{INT32_MAX} && attributes.lanes > 0 && sizeOf(op.region()) <= smallBody)
        return ifElse(
            le(extents[0], i32(std::max(runLength_, longestRun) * attributes.lanes)),
            [&] { return map(extents, element, attributes); }, split);
      if (!around || !isOpenWindow(op, *around))
        return split();
      Value *terms = real(Scalar::F64, 1);
      for (Value *extent : extents)
        terms = mul(terms, convert(extent, Scalar::F64));
      return ifElse(
          le(terms, real(Scalar::F64, longestBlasSum)),
          [&] { return map(extents, element, attributes); }, split);
    });
  }

  /// Sums runs, and then their totals. A run is the short last axes, and a block of the one before.
  Values sumOver(Values extents, Shape bounds, const Attributes &attributes, bool widens,
                 Body element) {
    int64_t lanes = std::max(attributes.lanes, 1);
    if (isShort(bounds, lanes))
      return map(extents, element, attributes);
    Values whole;
    Shape wholeBounds;
    for (wholeBounds = {bounds.back()}; isShort(wholeBounds, lanes);
         wholeBounds.insert(wholeBounds.begin(), bounds.back())) {
      whole.insert(whole.begin(), extents.pop_back_val());
      bounds.pop_back();
    }
    int64_t unit = whole.empty() ? lanes : 1,
            terms = std::max<int64_t>(termsOf(llvm::ArrayRef(wholeBounds).drop_front(), lanes), 1);
    int64_t size = blockSizeFor(extents.back(), runLength_ * unit / terms, unit);
    Blocks runs = cut(extents.back(), size);
    extents.back() = runs.count;
    bounds.back() = (bounds.back() + size - 1) / size;
    auto sumRun = [&](ValueRange outer) {
      auto term = [&](ValueRange inner) {
        return element(
            join({outer.drop_back(), indexIn(runs, outer.back(), inner[0]), inner.drop_front()}));
      };
      return map(join({lengthOf(runs, outer.back()), whole}), term, attributes);
    };
    Attributes ofTotals = attributes;
    ofTotals.lanes = 0;
    if (widens && !isShort(bounds, 1))
      return sumWidened(extents, ofTotals, sumRun);
    return sumOver(extents, bounds, ofTotals, false, sumRun);
  }

  Values sumWidened(ValueRange extents, const Attributes &attributes, Body element) {
    Types types;
    auto widened = [&](ValueRange indices) {
      Values shares = element(indices);
      types = typesOf(shares);
      for (auto [share, how] : llvm::zip(shares, attributes.combine))
        if (how == Combine::Add && share->type == Scalar::F32)
          share = convert(share, Scalar::F64);
      return shares;
    };
    Values totals = map(extents, widened, attributes);
    for (auto [total, type] : llvm::zip(totals, types))
      total = convert(total, type.scalar);
    return totals;
  }

  bool ofArraysOnly_;
  const Op *inLanes_ = nullptr; ///< the map that has the lanes
  int64_t runLength_ = runLength;
};

} // namespace

void splitSums(Function &function, bool ofArraysOnly) {
  SumSplitter(ofArraysOnly).rewrite(function);
}

} // namespace dslc::passes::scheduling
