// A map that reduces, or whose elements add to one place, is cut into tasks with partial results.
#include "ir/analysis.h"
#include "ir/index/sizes.h"
#include "passes/heap.h"
#include "passes/lanes/work.h"
#include "passes/nests.h"
#include "passes/tile/nest_builder.h"
#include "passes/tile/steps.h"

#include <cmath>

namespace dslc::passes::scheduling {

using namespace ir;

namespace {

/// However few elements there turn out to be, a task must be worth waking a thread for.
constexpr double leastTaskWork = 1 << 17;

class ThreadBinder : public NestBuilder {
  void visit(const Op &op) override {
    Schedule schedule = scheduleOf(op);
    int tasks = std::exchange(schedule.tasks, 0);
    Values shared = tasks > 0 ? sharedAccumulators(op) : Values();
    bool isWhole = stacksAll(op) && shared.empty();
    if (tasks > 0 && !isWhole)
      return splitIntoTasks(op, shared, tasks, schedule);
    clone(op);
    if (tasks > 0) {
      Attributes &attributes = block().ops.back()->attributes;
      attributes.flags |= isWhole ? Threads : 0U;
      setSchedule(attributes, schedule);
    }
  }

  /// The scalars in a task's partial results of dynamic shape, as an f64. Null if it has none.
  Value *dynamicPartials(const Op &op, ValueRange shared) {
    Value *total = nullptr;
    auto count = [&](ValueRange extents) {
      Value *scalars = convert(byteCount(*this, Scalar::U8, extents), Scalar::F64);
      total = add(total ? total : real(Scalar::F64, 1), scalars);
    };
    for (Value *accumulator : lookup(shared))
      if (!accumulator->type.isStatic())
        count(extents(accumulator));
    for (auto [result, how] : llvm::zip(op.results, op.attributes.combine))
      if (how != Combine::Stack && !result->type.isStatic())
        count(allExtents(*this, result->type, lookup(elementExtents(result))));
    return total;
  }

  /// As many as keep the partial results modest, in memory and beside the work.
  Value *affordableTasks(const Op &op, Value *partials, int64_t tasks) {
    constexpr double mostScalars = 1 << 25, workPerScalar = 64;
    auto number = [&](double value) { return real(Scalar::F64, value); };
    Value *work = workOfElement(*this, op);
    for (Value *extent : lookup(op.operands))
      work = mul(work, convert(extent, Scalar::F64));
    Value *most = min(div(number(mostScalars), partials),
                      div(work, max(mul(partials, number(workPerScalar)), number(leastTaskWork))));
    return max(min(convert(most, Scalar::I32), i32(tasks)), i32(1));
  }

  Blocks cutIntoTasks(const Op &op, ValueRange shared, size_t axis, int64_t tasks) {
    Value *extent = lookup(op.operands[axis]);
    int64_t unit = axis + 1 == op.operands.size() ? std::max(op.attributes.lanes, 1) : 1;
    if (Value *partials = dynamicPartials(op, shared)) {
      Value *units = cut(cut(extent, unit).count, affordableTasks(op, partials, tasks)).count;
      return cut(extent, mul(max(units, i32(1)), i32(unit)));
    }
    if (auto known = extent->integer())
      return cut(extent, blockSizeFor(extent, (*known + tasks - 1) / tasks + unit - 1, unit));
    double perIndex = std::max(workOf(op) / tripsOf(op.operands[axis]), 1.0);
    auto fewestUnits = static_cast<int64_t>(leastTaskWork / perIndex) / unit + 1;
    return cut(extent, mul(max(cut(extent, tasks * unit).count, i32(fewestUnits)), i32(unit)));
  }

  void splitIntoTasks(const Op &op, ValueRange shared, int64_t tasks, const Schedule &rest) {
    size_t axis = 0;
    while (axis + 1 < op.operands.size() && op.operands[axis]->integer() == 1)
      ++axis;
    Blocks blocks = cutIntoTasks(op, shared, axis, tasks);
    Attributes attributes = reductionsOf(op);
    setSchedule(attributes, rest);
    Values accumulators = lookup(shared);

    restructure(op, [&](Body element) {
      auto runTask = [&](ValueRange task) {
        Values extents = lookup(op.operands), zeros;
        extents[axis] = lengthOf(blocks, task[0]);
        auto shifted = [&](ValueRange offsets) {
          Values indices(offsets);
          indices[axis] = indexIn(blocks, task[0], offsets[axis]);
          return element(indices);
        };
        auto run = [&](ValueRange own) {
          bind(shared, own);
          return map(extents, shifted, attributes);
        };
        for (Value *accumulator : accumulators)
          zeros.push_back(zerosLike(accumulator));
        return zeros.empty() ? run({}) : accumulate(zeros, run);
      };
      Values partials = map(blocks.count, runTask, {.flags = Threads});
      bind(shared, accumulators);
      for (auto [accumulator, parts] : llvm::zip(accumulators, partials))
        addPartials(accumulator, parts, attributes.lanes);
      auto partialsOfTask = [&](ValueRange task) {
        Values shares;
        for (Value *parts : ValueRange(partials).drop_front(shared.size()))
          shares.push_back(extract(parts, task));
        return shares;
      };
      if (attributes.combine.empty())
        return Values();
      return map(blocks.count, partialsOfTask, {.combine = attributes.combine});
    });
  }

  void addPartials(Value *accumulator, Value *parts, int lanes) {
    auto addOne = [&](ValueRange place) {
      auto part = [&](ValueRange task) { return Values{extract(parts, join({task, place}))}; };
      addAt(accumulator, place,
            map(extent(parts, 0), part, {.flags = Unsplit, .combine = {Combine::Add}})[0]);
      return Values();
    };
    map(extents(accumulator), addOne, {.lanes = lanes});
  }
};

} // namespace

void bindThreads(Function &function) { ThreadBinder().rewrite(function); }

} // namespace dslc::passes::scheduling
