// A matrix product with `lanes 1 16; inside 0 by 384; split 512; pack 1; jam 0 6` comes out as
//
//   map (block of rows, column) lanes=16 {
//     for (block of terms) {
//       panel = map (k) { b[k, column] }
//       map (row) "jam 0 6" { totals[row] += sum over k of a[row, k] * panel[k] }
//     }
//     map (row) { c[row, column] = totals[row] }
//   }
#include "passes/tile/nest_builder.h"
#include "passes/tile/steps.h"

#include <llvm/Support/SaveAndRestore.h>

namespace dslc::passes::scheduling {

using namespace ir;

namespace {

class LaneBinder : public NestBuilder {
public:
  explicit LaneBinder(const Options &options) : options_(options) {}

private:
  /// The inside axes for one packet of lanes.
  struct Rows {
    const Op &map;
    const Schedule &schedule;
    Values indices; ///< of every axis of the map
    Values extents; ///< of the inside axes
    Value *first;   ///< where the first of them starts
  };

  void visit(const Op &op) override {
    if (&op == summed_)
      return bind(op.result(), total_);
    Schedule schedule = scheduleOf(op);
    if (schedule.lanes == 0) {
      clone(op);
      return;
    }
    Values arrays = lookup(arraysOf(op)), packed;
    for (int array : schedule.packed)
      packed.push_back(arrays[array]);
    scope_ = nullptr;
    if (schedule.inside.empty() && schedule.terms == 0 &&
        schedule.laneAxis + 1 == std::ssize(op.operands)) {
      clone(op);
      return finish(schedule, packed);
    }
    restructure(op, [&](Body element) {
      Values totals = reorder(op, schedule, element);
      finish(schedule, packed);
      return totals;
    });
  }

  Values reorder(const Op &op, const Schedule &schedule, Body element) {
    Values extents = lookup(op.operands);
    llvm::SmallVector<int> outer;
    for (int axis = 0; axis < std::ssize(extents); ++axis)
      if (axis != schedule.laneAxis && !llvm::is_contained(schedule.inside, axis))
        outer.push_back(axis);
    Values sizes;
    for (int axis : outer)
      sizes.push_back(extents[axis]);
    std::optional<Blocks> blocks;
    if (!schedule.inside.empty() && boundOf(op.operands[schedule.inside[0]]) > schedule.rows) {
      blocks = cut(extents[schedule.inside[0]], schedule.rows);
      sizes.push_back(blocks->count);
    }
    sizes.push_back(extents[schedule.laneAxis]);

    auto packet = [&](ValueRange counters) {
      Rows rows{op, schedule, Values(extents.size())};
      for (auto [axis, counter] : llvm::zip(outer, counters))
        rows.indices[axis] = counter;
      rows.indices[schedule.laneAxis] = counters.back();
      for (int axis : schedule.inside)
        rows.extents.push_back(extents[axis]);
      if (blocks) {
        rows.extents[0] = lengthOf(*blocks, counters[outer.size()]);
        rows.first = indexIn(*blocks, counters[outer.size()], i32(0));
      }
      return schedule.terms > 0 ? runInBlocksOfTerms(rows, element) : runRows(rows, element);
    };
    return map(sizes, packet, reductionsOf(op));
  }

  Values indicesAt(const Rows &rows, ValueRange counters) {
    Values indices = rows.indices;
    for (auto [axis, counter] : llvm::zip(rows.schedule.inside, counters))
      indices[axis] = rows.first && axis == rows.schedule.inside[0]
                          ? apply(Opcode::Add, {rows.first, counter}, NoWrap)
                          : counter;
    return indices;
  }

  static Attributes withJam(Attributes attributes, const Schedule &schedule) {
    auto axis =
        static_cast<int>(llvm::find(schedule.inside, schedule.jamAxis) - schedule.inside.begin());
    if (schedule.height > 0)
      setSchedule(attributes,
                  {.jamAxis = axis, .height = schedule.height, .apart = schedule.apart});
    return attributes;
  }

  Values runRows(const Rows &rows, Body element) {
    return map(
        rows.extents, [&](ValueRange counters) { return element(indicesAt(rows, counters)); },
        withJam(reductionsOf(rows.map), rows.schedule));
  }

  Values runInBlocksOfTerms(const Rows &rows, Body element) {
    const Op &sum = *splittableSumOf(rows.map);
    Values room;
    for (int axis : rows.schedule.inside)
      room.push_back(i32(std::min<int64_t>(boundOf(rows.map.operands[axis]),
                                           room.empty() ? rows.schedule.rows : INT32_MAX)));
    Blocks terms = cut(lookup(sum.operands[0]), rows.schedule.terms);
    Value *totals =
        accumulate(filled(room, integer(sum.result()->type.scalar, 0)), [&](ValueRange running) {
          forLoop(terms.count, {}, [&](ValueRange block) {
            Value *length = lengthOf(terms, block[0]), *start = indexIn(terms, block[0], i32(0));
            auto addBlock = [&](ValueRange counters) {
              addAt(running[0], counters,
                    sumOfBlock(sum, indicesAt(rows, counters), start, length));
              return Values();
            };
            return map(rows.extents, addBlock, withJam({}, rows.schedule));
          });
          scope_ = block().ops.back().get();
          return Values();
        })[0];
    auto finishRow = [&](ValueRange counters) {
      llvm::SaveAndRestore summed(summed_, &sum);
      total_ = extract(totals, counters);
      return element(indicesAt(rows, counters));
    };
    return map(rows.extents, finishRow, reductionsOf(rows.map));
  }

  Value *sumOfBlock(const Op &sum, ValueRange indices, Value *start, Value *length) {
    const Block &body = *sum.parent;
    bind(body.arguments, indices);
    llvm::DenseSet<const Value *> needed;
    for (const Op *op : sliceOf(body, needed, &sum))
      visit(*op);
    Values extents = lookup(sum.operands);
    extents[0] = length;
    auto term = [&](ValueRange offsets) {
      return inlineBlock(sum.region(), join({apply(Opcode::Add, {start, offsets[0]}, NoWrap),
                                             offsets.drop_front()}));
    };
    return map(extents, term, sum.attributes)[0];
  }

  /// Marks the map that was just built.
  void finish(const Schedule &schedule, ValueRange packed) {
    Op &map = *block().ops.back();
    map.attributes.lanes = schedule.lanes;
    setSchedule(map.attributes, {.privatized = schedule.privatized, .tasks = schedule.tasks});
    if (!packed.empty())
      packPanels(map, scope_ ? *scope_ : map, packed);
    layOutConstants(map, options_.machine);
    relaxProducts(map);
    // A dot product within a map is an element of a product of matrices.
    if (openBlocks().size() > 1 && sumsProducts(map) && !contains(map.region(), Opcode::Scale) &&
        tripsOf(map) <= longestBlasSum &&
        llvm::all_of(map.operands, [](Value *extent) { return boundOf(extent) <= longestBlasSum; }))
      map.attributes.flags |= Unsplit;
  }

  const Options &options_;
  Op *scope_ = nullptr; ///< the loop over blocks of terms
  const Op *summed_ = nullptr;
  Value *total_ = nullptr;
};

} // namespace

void bindLanes(Function &function, const Options &options) {
  LaneBinder(options).rewrite(function);
}

} // namespace dslc::passes::scheduling
