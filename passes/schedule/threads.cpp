// Threads go to the outermost map that is worth waking them for.
#include "ir/analysis.h"
#include "passes/nests.h"
#include "passes/schedule/nest_builder.h"
#include "passes/schedule/steps.h"

#include <llvm/Support/SaveAndRestore.h>

#include <cmath>

namespace dslc::passes::scheduling {

using namespace ir;

namespace {

/// In scalar instructions, which lanes get through several at a time.
constexpr double leastThreadedWork = 1 << 19;
constexpr double leastTaskWork = 1 << 17;
constexpr double mostTasks = 64;
/// A task does this much work for each scalar of its own partial results.
constexpr double workPerPartialScalar = 256;
constexpr double mostPartialScalars = 1 << 26;

class ThreadChooser : public NestBuilder {
  void visit(const Op &op) override {
    if (op.opcode == Opcode::Map && op.has(Threads))
      return keep(op);
    if (op.opcode == Opcode::Map && !closed_ && mayOverlap(op) && tryThreads(op))
      return;
    llvm::SaveAndRestore repeats(repeats_, repeats_ || tripsOf(op) > 1);
    llvm::SaveAndRestore closed(closed_, closed_ || op.attributes.lanes > 0);
    clone(op);
  }

  bool tryThreads(const Op &op) {
    bool isDynamic = llvm::any_of(op.operands, [](Value *n) { return boundOf(n) == INT32_MAX; });
    double work = workOf(op);
    // A map of unknown size may be huge, and if it runs only once a wrong guess costs little.
    if (isDynamic && !repeats_)
      work *= mostTasks * mostTasks;
    if (work < leastThreadedWork || tripsOf(op) <= std::max(op.attributes.lanes, 1) ||
        fillOf(op.results.empty() ? op.region().arguments[0] : op.result()))
      return false;

    Values shared = sharedAccumulators(op);
    if (stacksAll(op) && shared.empty()) {
      keep(op);
      block().ops.back()->attributes.flags |= Threads;
      return true;
    }
    double partials = 1;
    for (const Value *accumulator : shared) {
      if (!accumulator->type.isStatic())
        return false;
      partials += countOf(accumulator->type);
    }
    for (auto [result, how] : llvm::zip(op.results, op.attributes.combine))
      partials += how == Combine::Stack ? 0 : countOf(result->type);
    double tasks = std::min({mostTasks, work / leastTaskWork, mostPartialScalars / partials,
                             work / (partials * workPerPartialScalar)});
    if (tasks < 2)
      return false;
    splitIntoTasks(op, shared, int64_t{1} << std::ilogb(tasks));
    return true;
  }

  Blocks cutIntoTasks(const Op &op, size_t axis, int64_t tasks) {
    Value *extent = lookup(op.operands[axis]);
    int64_t unit = axis + 1 == op.operands.size() ? std::max(op.attributes.lanes, 1) : 1;
    if (auto known = extent->integer())
      return cut(extent, blockSizeFor(extent, (*known + tasks - 1) / tasks + unit - 1, unit));
    double perIndex = std::max(workOf(op) / tripsOf(op.operands[axis]), 1.0);
    auto fewestUnits = static_cast<int64_t>(leastTaskWork / perIndex) / unit + 1;
    return cut(extent, mul(max(cut(extent, tasks * unit).count, i32(fewestUnits)), i32(unit)));
  }

  void splitIntoTasks(const Op &op, ValueRange shared, int64_t tasks) {
    llvm::SaveAndRestore closed(closed_, true);
    size_t axis = 0;
    while (axis + 1 < op.operands.size() && op.operands[axis]->integer() == 1)
      ++axis;
    Blocks blocks = cutIntoTasks(op, axis, tasks);
    Attributes attributes = reductionsOf(op);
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
            map(extent(parts, 0), part, {.flags = Plain, .combine = {Combine::Add}})[0]);
      return Values();
    };
    map(extents(accumulator), addOne, {.lanes = lanes});
  }

  bool repeats_ = false;
  bool closed_ = false; ///< within threads or lanes
};

} // namespace

void chooseThreads(Function &function) { ThreadChooser().rewrite(function); }

} // namespace dslc::passes::scheduling
