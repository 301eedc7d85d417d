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
    bool isPooled = std::exchange(schedule.pooled, false);
    Values shared = tasks > 0 ? sharedAccumulators(op) : Values();
    bool isWhole = stacksAll(op) && shared.empty();
    if (tasks > 0 && !isWhole)
      return splitIntoTasks(op, shared, tasks, isPooled && !shared.empty(), schedule);
    clone(op);
    if (tasks > 0) {
      Attributes &attributes = block().ops.back()->attributes;
      attributes.flags |= isWhole ? Threads : 0U;
      setSchedule(attributes, schedule);
    }
  }

  /// The scalars in arrays of these extents, and in `total`, as an f64.
  Value *withScalars(Value *total, ValueRange extents) {
    return add(total ? total : real(Scalar::F64, 1),
               convert(byteCount(*this, Scalar::U8, extents), Scalar::F64));
  }

  /// The scalars in a task's partial results of dynamic shape. Null if it has none.
  Value *dynamicPartials(const Op &op, ValueRange shared) {
    Value *total = nullptr;
    for (Value *accumulator : lookup(shared))
      if (!accumulator->type.isStatic())
        total = withScalars(total, extents(accumulator));
    for (auto [result, how] : llvm::zip(op.results, op.attributes.combine))
      if (how != Combine::Stack && !result->type.isStatic())
        total = withScalars(total, allExtents(*this, result->type, lookup(elementExtents(result))));
    return total;
  }

  Value *number(double value) { return real(Scalar::F64, value); }

  Value *workOfAll(const Op &op) {
    Value *work = workOfElement(*this, op);
    for (Value *extent : lookup(op.operands))
      work = mul(work, convert(extent, Scalar::F64));
    return work;
  }

  /// As many as keep the partial results modest, in memory and beside the work.
  Value *affordableTasks(const Op &op, Value *partials, int64_t tasks) {
    constexpr double mostScalars = 1 << 25, workPerScalar = 64;
    Value *most =
        min(div(number(mostScalars), partials),
            div(workOfAll(op), max(mul(partials, number(workPerScalar)), number(leastTaskWork))));
    return max(min(convert(most, Scalar::I32), i32(tasks)), i32(1));
  }

  /// Each thread clears one copy of the accumulators, and adds up as much again.
  Value *affordableThreads(const Op &op, ValueRange accumulators, Value *tasks) {
    constexpr double mostScalars = 1 << 28, workPerScalar = 8;
    Value *scalars = nullptr;
    for (Value *accumulator : accumulators)
      scalars = withScalars(scalars, extents(accumulator));
    Value *most = select(lt(workOfAll(op), mul(scalars, number(workPerScalar))), i32(1),
                         convert(div(number(mostScalars), scalars), Scalar::I32));
    return min(min(most, tasks), call("dsl_threads", {}, {Scalar::I32})[0]);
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

  void splitIntoTasks(const Op &op, ValueRange shared, int64_t tasks, bool isPooled,
                      const Schedule &rest) {
    size_t axis = 0;
    while (axis + 1 < op.operands.size() && op.operands[axis]->integer() == 1)
      ++axis;
    Blocks blocks = cutIntoTasks(op, isPooled ? ValueRange() : shared, axis, tasks);
    Attributes attributes = reductionsOf(op);
    setSchedule(attributes, rest);

    restructure(op, [&](Body element) {
      auto runTask = [&](ValueRange task) {
        Values extents = lookup(op.operands);
        extents[axis] = lengthOf(blocks, task[0]);
        auto shifted = [&](ValueRange offsets) {
          Values indices(offsets);
          indices[axis] = indexIn(blocks, task[0], offsets[axis]);
          return element(indices);
        };
        return map(extents, shifted, attributes);
      };
      Values partials = isPooled ? runPooled(op, shared, blocks.count, runTask)
                                 : runOnCopies(op, shared, blocks.count, runTask, false);
      auto partialsOfTask = [&](ValueRange task) {
        Values shares;
        for (Value *parts : partials)
          shares.push_back(extract(parts, task));
        return shares;
      };
      if (attributes.combine.empty())
        return Values();
      return map(blocks.count, partialsOfTask, {.combine = attributes.combine});
    });
  }

  /// Runs `count` elements on threads, each with its own copy of the accumulators, and adds those
  /// up. Gives the elements' results, stacked.
  Values runOnCopies(const Op &op, ValueRange shared, Value *count, Body run, bool areLarge) {
    Values accumulators = lookup(shared);
    auto runOnOwn = [&](ValueRange number) {
      Values zeros;
      for (Value *accumulator : accumulators)
        zeros.push_back(zerosLike(accumulator));
      return zeros.empty() ? run(number) : accumulate(zeros, [&](ValueRange own) {
        bind(shared, own);
        return run(number);
      });
    };
    Values partials = map(count, runOnOwn, {.flags = Threads});
    bind(shared, accumulators);
    for (auto [accumulator, parts] : llvm::zip(accumulators, partials))
      addPartials(accumulator, parts,
                  {.flags = areLarge ? Threads : 0U, .lanes = op.attributes.lanes});
    return Values(ValueRange(partials).drop_front(shared.size()));
  }

  /// The tasks are the same for any number of threads, and so are the map's own reductions.
  Values runPooled(const Op &op, ValueRange shared, Value *tasks, Body runTask) {
    Values blanks;
    for (auto [result, how] : llvm::zip(op.results, op.attributes.combine))
      if (how != Combine::Stack)
        blanks.push_back(filled(join({tasks, extents(result)}), undefined(result->type.scalar)));
    auto runAll = [&](ValueRange totals) {
      auto runTasks = [&](Value *first, Value *end) {
        return forLoop(sub(end, first), {}, [&](ValueRange turn) {
          Value *task = apply(Opcode::Add, {first, turn[0]}, NoWrap);
          for (auto [all, share] : llvm::zip(totals, runTask(task)))
            storeAt(all, task, share);
          return Values();
        });
      };
      Value *threads = affordableThreads(op, lookup(shared), tasks);
      auto firstOf = [&](Value *thread) { return div(mul(thread, tasks), threads); };
      auto runShare = [&](ValueRange thread) {
        return runTasks(firstOf(thread[0]), firstOf(add(thread[0], i32(1))));
      };
      return ifElse(
          le(threads, i32(1)), [&] { return runTasks(i32(0), tasks); },
          [&] { return runOnCopies(op, shared, threads, runShare, true); });
    };
    return blanks.empty() ? runAll({}) : accumulate(blanks, runAll);
  }

  void addPartials(Value *accumulator, Value *parts, const Attributes &how) {
    auto addOne = [&](ValueRange place) {
      auto part = [&](ValueRange task) { return Values{extract(parts, join({task, place}))}; };
      addAt(accumulator, place,
            map(extent(parts, 0), part, {.flags = Unsplit, .combine = {Combine::Add}})[0]);
      return Values();
    };
    map(extents(accumulator), addOne, how);
  }
};

} // namespace

void bindThreads(Function &function) { ThreadBinder().rewrite(function); }

} // namespace dslc::passes::scheduling
