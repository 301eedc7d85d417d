// A vector times a large matrix, or the sums of its columns. Lanes that went down the columns would
// take a few lines from every page, so the rows are read whole instead, a group at a time:
//
//   map (band, stretch of columns) { for (group) { map (j) { partials[band, j] += 8 terms } } }
//   map (j) { the sum of partials[:, j] + the terms that are left over }
#include "passes/contraction.h"
#include "passes/partition/steps.h"
#include "passes/schedule/planner.h"
#include "passes/tile/nest_builder.h"

#include <llvm/Support/SaveAndRestore.h>

namespace dslc::passes::partitioning {

using namespace ir;
using namespace scheduling;

namespace {

/// As many streams as the prefetchers follow.
constexpr int groupRows = 8;
/// A band is long enough to make its partials cheap, and short enough to keep their rounding small.
constexpr int fewestGroups = 4, mostGroups = 32, wantedBands = 16;
/// A band's partials for so many columns stay in the first cache.
constexpr int stretchColumns = 4096;
/// Smaller matrices, in second caches, are read as quickly either way.
constexpr int64_t leastCaches = 8;
/// Lanes already read most of a shorter row at once.
constexpr int64_t leastRowBytes = 1024;

class Bander : public NestBuilder {
public:
  explicit Bander(const MachineModel &machine)
      : leastBytes_(static_cast<double>(leastCaches * machine.secondCacheBytes)) {}

  llvm::DenseMap<const Op *, const Op *> sums; ///< of the maps to cut

  /// Whether the matrix is large enough, or may be.
  bool mayGain(const Op &product, const Op &sum) const {
    auto rows = static_cast<double>(boundOf(sum.operands[0]));
    auto rowBytes = static_cast<double>(boundOf(product.operands.back()) * scalarBytes(sum));
    return rows >= wantedBands * groupRows && rowBytes >= leastRowBytes &&
           rows * rowBytes > leastBytes_;
  }

private:
  static int64_t scalarBytes(const Op &sum) { return byteSize(sum.result()->type.scalar); }

  void visit(const Op &op) override {
    if (&op == summed_)
      return bind(op.result(), addUp_());
    const Op *sum = sums.lookup(&op);
    if (!sum) {
      clone(op);
      return;
    }
    Value *rows = lookup(sum->operands[0]), *columns = lookup(op.operands.back());
    if (rows->integer() && columns->integer()) {
      runInBands(op, *sum, [&] { return clone(op); });
      return;
    }
    Value *rowBytes = mul(convert(columns, Scalar::F64), integer(Scalar::F64, scalarBytes(*sum)));
    Value *gains =
        both(both(le(i32(wantedBands * groupRows), rows),
                  le(integer(Scalar::F64, leastRowBytes), rowBytes)),
             lt(real(Scalar::F64, leastBytes_), mul(convert(rows, Scalar::F64), rowBytes)));
    restructure(op, [&](Body element) {
      auto whole = [&] { return map(lookup(op.operands), element, reductionsOf(op)); };
      return ifElse(gains, [&] { return runInBands(op, *sum, whole); }, whole);
    });
  }

  /// `finish` builds the product's own map, in which the sum then comes from the partials.
  Values runInBands(const Op &product, const Op &sum, Arm finish) {
    Value *rows = lookup(sum.operands[0]), *columns = lookup(product.operands.back());
    std::optional<int64_t> known = rows->integer();
    Value *height = i32(groupRows);
    Value *groups = known ? i32(*known / groupRows) : div(rows, height);
    Value *left = known ? i32(*known % groupRows) : rem(rows, height);
    Value *each =
        known ? i32(std::clamp<int64_t>(*known / groupRows / wantedBands, fewestGroups, mostGroups))
              : min(max(div(groups, i32(wantedBands)), i32(fewestGroups)), i32(mostGroups));
    Blocks bands = cut(groups, each), stretches = cut(columns, stretchColumns);
    if (boundOf(columns) <= stretchColumns)
      stretches = {columns, columns, i32(1)};
    auto termAt = [&](Value *group, Value *row) {
      return inlineBlock(sum.region(), indexIn({rows, height, groups}, group, row))[0];
    };
    auto totalOf = [&](Value *group, Value *column) {
      Values place(product.operands.size(), i32(0));
      place.back() = column;
      bind(product.region().arguments, place);
      llvm::DenseSet<const Value *> needed;
      for (const Op *op : sliceOf(product.region(), needed, &sum))
        clone(*op);
      Value *total = termAt(group, i32(0));
      for (int row = 1; row < groupRows; ++row)
        total = add(total, asTermOfSum(*this, termAt(group, i32(row))));
      return total;
    };
    auto runBand = [&](Value *partials, Value *band, Value *stretch) {
      Value *width = stretches.size == columns ? columns : lengthOf(stretches, stretch);
      return forLoop(lengthOf(bands, band), {}, [&](ValueRange turn) {
        return map(width, [&](ValueRange at) {
          Values place{band, indexIn(stretches, stretch, at[0])};
          Value *total = totalOf(indexIn(bands, band, turn[0]), place[1]);
          storeAt(partials, place, add(readAt(partials, place), total));
          return Values();
        });
      });
    };
    Value *zeros = filled({bands.count, columns}, real(sum.result()->type.scalar, 0));
    Value *partials = accumulate(zeros, [&](ValueRange running) {
      return map({bands.count, stretches.count},
                 [&](ValueRange at) { return runBand(running[0], at[0], at[1]); });
    })[0];

    auto addUp = [&] {
      Value *column = lookup(product.region().arguments.all().back());
      Value *total = reduce(Combine::Add, bands.count, [&](ValueRange band) {
        return Values{extract(partials, {band[0], column})};
      })[0];
      if (left->integer() == 0)
        return total;
      auto last = [&](ValueRange row) { return Values{termAt(groups, row[0])}; };
      return add(total, map(left, last, sum.attributes)[0]);
    };
    llvm::SaveAndRestore summed(summed_, &sum);
    addUp_ = addUp;
    return finish();
  }

  double leastBytes_;
  const Op *summed_ = nullptr;
  llvm::function_ref<Value *()> addUp_;
};

/// The map's one sum, if that goes down the columns of a matrix which no other row of the map
/// reads.
const Op *sumDownColumnsOf(const Op &map, const Options &options) {
  auto isOne = [](const Value *extent) { return extent->integer() == 1; };
  if (!llvm::all_of(llvm::drop_end(map.operands), isOne) || effectsOf(map) & orderedEffects)
    return nullptr;
  const Op *sum = splittableSumOf(map);
  if (!sum || sum->opcode != Opcode::Map || sum->operands.size() > 1 ||
      !isFloat(sum->result()->type.scalar))
    return nullptr;
  Dependents across(map.region(), map.region().arguments.all().back());
  Dependents down(sum->region(), sum->region().arguments[0]);
  bool hasMatrix = false;
  for (const Op *load : Contraction(map, sum).loads) {
    ValueRange indices = load->operandsFrom(1);
    if (!across.contains(load->result()) || !down.contains(load->result()))
      continue;
    // A constant is laid out to suit the lanes instead.
    if (across.slopeOf(indices.back()) != 1 || across.containsAny(indices.drop_back()) ||
        down.contains(indices.back()) || isLargeConstant(load->operands[0], options.machine))
      return nullptr;
    hasMatrix = true;
  }
  return hasMatrix ? sum : nullptr;
}

} // namespace

void sumInBands(Function &function, const Options &options) {
  Bander bander(options.machine);
  for (const Op *map : openMapsOf(function, options))
    if (const Op *sum = sumDownColumnsOf(*map, options); sum && bander.mayGain(*map, *sum))
      bander.sums[map] = sum;
  if (!bander.sums.empty())
    bander.rewrite(function);
}

} // namespace dslc::passes::partitioning
