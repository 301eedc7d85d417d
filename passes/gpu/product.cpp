#include "passes/gpu/product.h"

#include "passes/gpu/kernel_builder.h"
#include "passes/nests.h"

#include <llvm/ADT/SetVector.h>

#include <cmath>

namespace dslc::passes::gpu {

using namespace ir;

namespace {

/// A set of the map's axes. The last bit stands for those of the sum.
using Axes = uint32_t;
constexpr Axes ofTerms = Axes{1} << 31;

class Dependence {
public:
  Dependence(const Op &map, const Op &sum) {
    for (const Value *counter : map.region().arguments)
      if (map.operands[counter->position]->integer() != 1)
        axes_[counter] = Axes{1} << counter->position;
    for (const Value *counter : sum.region().arguments)
      axes_[counter] = ofTerms;
    for (const Block *block : {&map.region(), &sum.region()})
      for (const auto &op : block->ops)
        for (const Value *result : op->results)
          axes_[result] = of(*op);
  }

  Axes of(const Value *value) const { return axes_.lookup(value); }
  Axes of(const Op &op) const {
    Axes axes = 0;
    for (const Value *used : usedValues(op))
      axes |= of(used);
    return axes;
  }

private:
  llvm::DenseMap<const Value *, Axes> axes_;
};

/// The axes of the sum's loads, without those that are part of another's.
llvm::SmallVector<Axes> widestLoadsOf(const Op &sum, const Dependence &dependence) {
  llvm::SmallVector<Axes> widest;
  for (const auto &op : sum.region().ops) {
    Axes own = dependence.of(*op) & ~ofTerms;
    if (!(effectsOf(*op) & Reads) || llvm::any_of(widest, [&](Axes a) { return !(own & ~a); }))
      continue;
    llvm::erase_if(widest, [&](Axes other) { return !(other & ~own); });
    widest.push_back(own);
  }
  return widest;
}

bool liesAlongTerms(const Op &map, const Op &sum, const Product::Side &side) {
  Dependents along(sum.region(), sum.region().arguments.all().back());
  Dependents across(map.region(), map.region().arguments[side.axes.back()]);
  llvm::DenseSet<const Value *> needed(side.factors.begin(), side.factors.end());
  bool lies = false;
  for (const Op *part : sliceOf(sum.region(), needed))
    walk(*part, [&](const Op &op) {
      if (op.opcode == Opcode::Load)
        lies |= along.slopeOf(op.operands[1]) == 1 &&
                std::abs(across.slopeOf(op.operands[1]).value_or(INT32_MAX)) > 2;
    });
  return lies;
}

double guessOf(const Op &map, llvm::ArrayRef<size_t> axes, double unknown) {
  double count = 1;
  bool isKnown = true;
  for (size_t axis : axes) {
    isKnown &= map.operands[axis]->constant() != nullptr;
    count *= static_cast<double>(map.operands[axis]->integer().value_or(1));
  }
  return isKnown ? count : std::max(count, unknown);
}

int64_t bytesOf(ValueRange values) {
  int64_t bytes = 0;
  for (const Value *value : values)
    bytes += std::max(byteSize(value->type.scalar), 4);
  return bytes;
}

// The facts of a large GPU that the choice of a tile rests on. Times are in cycles for one term.
constexpr double computeUnits = 128, warp = 32, schedulers = 4, latencyOfTerm = 40;
constexpr double unknownSide = 1024, workOfStaging = 12;
constexpr int64_t mostBytesOfTotals = 256, mostStagedBytes = 16 << 10, mostBytesOfTerm = 64;
constexpr int mostTerms = 16;

} // namespace

std::optional<Product> Product::of(const Op &map) {
  const Op *sum = map.operands.size() < 31 ? sumToStage(map) : nullptr;
  if (!sum)
    return std::nullopt;
  Dependence dependence(map, *sum);
  llvm::SmallVector<Axes> loads = widestLoadsOf(*sum, dependence);
  if (loads.size() != 2)
    return std::nullopt;
  Axes rows = loads[0] & ~loads[1], columns = loads[1] & ~loads[0];
  if (rows > columns)
    std::swap(rows, columns);
  Product product{sum};
  for (size_t axis = 0; axis < map.operands.size(); ++axis)
    (rows >> axis & 1      ? product.sides[0].axes
     : columns >> axis & 1 ? product.sides[1].axes
                           : product.batchAxes)
        .push_back(axis);

  auto joinsSides = [&](Axes axes) { return (axes & rows) && (axes & columns); };
  llvm::SetVector<Value *> inputs(sum->region().yields.begin(), sum->region().yields.end());
  for (const auto &op : sum->region().ops) {
    if (!joinsSides(dependence.of(*op)))
      continue;
    if (!op->is(Elementwise))
      return std::nullopt;
    product.core.push_back(op.get());
    inputs.insert(op->operands.begin(), op->operands.end());
  }
  for (Value *input : inputs) {
    Axes axes = dependence.of(input);
    if (!isDefinedWithin(input, map.region()) || llvm::is_contained(product.core, input->op))
      continue;
    if (joinsSides(axes) || input->type.scalar == Scalar::Ptr)
      return std::nullopt;
    if (input->constant())
      product.core.insert(product.core.begin(), input->op);
    else
      product.sides[(axes & columns) != 0].factors.push_back(input);
  }
  for (Side &side : product.sides) {
    if (side.factors.empty() || bytesOf(side.factors) > mostBytesOfTerm)
      return std::nullopt;
    side.liesAlongTerms = gpu::liesAlongTerms(map, *sum, side);
  }
  return bytesOf(sum->results) <= mostBytesOfTotals / 4 ? std::optional(product) : std::nullopt;
}

TileShape TileShape::of(const Op &map, const Product &product) {
  const auto &[rows, columns] = product.sides;
  double height = guessOf(map, rows.axes, unknownSide),
         width = guessOf(map, columns.axes, unknownSide);
  double batch = guessOf(map, product.batchAxes, 1), work = 0;
  for (const Op *op : product.core)
    work += weightOf(*op);
  auto stagedBytes = [&](const TileShape &shape) {
    return shape.side(0) * bytesOf(rows.factors) + shape.side(1) * bytesOf(columns.factors);
  };
  auto cyclesOf = [&](const TileShape &shape) {
    double groups = batch * std::ceil(height / shape.side(0)) * std::ceil(width / shape.side(1));
    // The rows of an item lie together, so four of them load at once.
    double loads = std::ceil(shape.each[0] / 4.0) * static_cast<double>(rows.factors.size()) +
                   static_cast<double>(shape.each[1] * columns.factors.size());
    double ofGroup =
        largestGroup / warp * (shape.each[0] * shape.each[1] * work / schedulers + loads) +
        static_cast<double>(stagedBytes(shape)) / 4 / warp * workOfStaging / schedulers;
    return std::max(groups / computeUnits * ofGroup, ofGroup + latencyOfTerm);
  };
  TileShape best{{16, 16}, {1, 1}};
  for (int down : {16, 8, 4, 32})
    for (int tall : {1, 2, 4, 8})
      for (int wide : {1, 2, 4, 8}) {
        TileShape shape{{down, largestGroup / down}, {tall, wide}};
        if (bytesOf(product.sum->results) * tall * wide <= mostBytesOfTotals &&
            stagedBytes(shape) * mostTerms / 2 <= mostStagedBytes &&
            cyclesOf(shape) < cyclesOf(best))
          best = shape;
      }
  best.terms = stagedBytes(best) * mostTerms <= mostStagedBytes ? mostTerms : mostTerms / 2;
  // With no short last round, the innermost loop has a constant length.
  auto count = static_cast<int64_t>(std::min(tripsOf(*product.sum), 1e18));
  for (int terms = best.terms; isStaticMap(*product.sum) && 2 * terms > best.terms; --terms)
    if (count % terms == 0) {
      best.terms = terms;
      break;
    }
  return best;
}

} // namespace dslc::passes::gpu
