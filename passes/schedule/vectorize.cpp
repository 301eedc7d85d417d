// Carries out the planner's choices. A matrix product comes out as
//
//   map (block of rows, column) lanes=16 {
//     panel = map (k) { b[k, column] }
//     map (tile of 6 rows) { six sums over k of a[row, k] * panel[k] }
//   }
#include "passes/nests.h"
#include "passes/schedule/nest_builder.h"
#include "passes/schedule/planner.h"
#include "passes/schedule/steps.h"

namespace dslc::passes::scheduling {

using namespace ir;

namespace {

/// Most heights of a tile divide this.
constexpr int64_t rowUnit = 24;

class LaneChooser : public NestBuilder {
public:
  explicit LaneChooser(const Options &options) : options_(options), planner_(options) {}

private:
  void visit(const Op &op) override {
    if (inLanes_ || op.attributes.lanes > 0)
      return keep(op);
    if (op.opcode != Opcode::Map || op.has(Threads) || planner_.planFor(op).lanes == 0) {
      clone(op);
      return;
    }
    const Plan &plan = planner_.planFor(op);
    if (plan.rows.empty() && plan.axis + 1 == static_cast<int>(op.operands.size())) {
      keep(op);
      return finish(plan);
    }
    inLanes_ = true;
    restructure(op, [&](Body element) { return reorder(op, plan, element); });
    inLanes_ = false;
  }

  Values reorder(const Op &op, const Plan &plan, Body element) {
    Values extents = lookup(op.operands), indices(extents.size());
    llvm::SmallVector<int> outer, inner;
    std::optional<Blocks> blocks; // of the first inner axis
    double rows = 1;
    for (int axis : llvm::reverse(plan.rows)) {
      if (blocks || rows > plan.rowsPerBlock / 2)
        break;
      inner.insert(inner.begin(), axis);
      auto wanted = static_cast<int64_t>(plan.rowsPerBlock / rows);
      if (boundOf(extents[axis]) > wanted * 3 / 2)
        blocks = cut(extents[axis], blockSizeFor(extents[axis], wanted,
                                                 rows > 1 || wanted < rowUnit ? 1 : rowUnit));
      rows *= tripsOf(extents[axis]);
    }
    for (int axis = 0; axis < static_cast<int>(extents.size()); ++axis)
      if (axis != plan.axis && !llvm::is_contained(inner, axis))
        outer.push_back(axis);
    if (blocks)
      outer.push_back(inner[0]);
    outer.push_back(plan.axis);

    auto mapOver = [&](llvm::ArrayRef<int> axes, Arm body) {
      Values sizes;
      for (int axis : axes)
        sizes.push_back(extents[axis]);
      auto bindAxes = [&](ValueRange counters) {
        for (auto [axis, counter] : llvm::zip(axes, counters))
          indices[axis] = counter;
        return body();
      };
      return map(sizes, bindAxes, reductionsOf(op));
    };
    if (blocks)
      extents[inner[0]] = blocks->count;
    Values totals = mapOver(outer, [&] {
      Value *block = blocks ? indices[inner[0]] : nullptr;
      if (blocks)
        extents[inner[0]] = lengthOf(*blocks, block);
      return mapOver(inner, [&] {
        if (blocks)
          indices[inner[0]] = indexIn(*blocks, block, indices[inner[0]]);
        return element(indices);
      });
    });
    finish(plan);
    return totals;
  }

  /// Marks the map that was just built.
  void finish(const Plan &plan) {
    Op &map = *block().ops.back();
    map.attributes.lanes = plan.lanes;
    layOutConstants(map);
    stageOperands(map);
    relaxProducts(map);
    int perValue = registersPerValue(map, plan.lanes, options_);
    // The operands of a product need one value's registers and one more.
    jamSums(map, (options_.vectorRegisters - perValue - 1) / perValue);
  }

  const Options &options_;
  Planner planner_;
  bool inLanes_ = false;
};

} // namespace

void chooseLanes(Function &function, const Options &options) {
  LaneChooser(options).rewrite(function);
}

} // namespace dslc::passes::scheduling
