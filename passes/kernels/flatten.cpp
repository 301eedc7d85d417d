// A short last axis, such as the colours of an image, would leave lanes idle. Short rows of a
// product, such as those of a 7 × 7 image, would leave part of each tile idle.
#include "ir/analysis.h"
#include "ir/index/sizes.h"
#include "ir/rewriter.h"
#include "passes/contraction.h"
#include "passes/kernels/kernels.h"
#include "passes/nests.h"

#include <llvm/Support/SaveAndRestore.h>

namespace dslc::passes {

using namespace ir;

namespace {

class Flattener : public Rewriter {
public:
  explicit Flattener(const Options &options) : lanes_(options.lanesFor(Scalar::F32)) {}

private:
  /// Neighbouring axes of a map, and how many follow them.
  struct Run {
    size_t axes = 1, after = 0;

    ValueRange in(ValueRange all) const { return all.drop_back(after).take_back(axes); }
  };

  /// The axis from which the load has the run's counters, if they span its array there. Those that
  /// end the map must end the load.
  std::optional<size_t> placeInOrder(const Op &load, const Op &map, Run run) {
    Value *array = load.operands[0];
    if (load.opcode != Opcode::Extract || isView(load) || isDefinedWithin(array, map.region()))
      return std::nullopt;
    ValueRange indices = indicesOf(load), counters = run.in(map.region().arguments);
    size_t first = llvm::find(indices, counters[0]) - indices.begin();
    ValueRange others = indices.drop_front(std::min(first + run.axes, indices.size()));
    int axis = static_cast<int>(first);
    bool is = indices.drop_front(first).take_front(run.axes) == counters &&
              (run.after > 0 || others.empty()) && !sharesAny(others, counters) &&
              !sharesAny(indices.take_front(first), counters) &&
              llvm::all_of(run.in(map.operands), [&](Value *count) {
                return sizes_.agree(sizes_.of(count), sizes_.of(array, axis++), map);
              });
    return is ? std::optional(first) : std::nullopt;
  }

  static bool sharesAny(ValueRange values, ValueRange counters) {
    return llvm::any_of(values, [&](Value *value) { return llvm::is_contained(counters, value); });
  }

  bool canMerge(const Op &map, Run run) {
    ValueRange counters = run.in(map.region().arguments);
    bool can = true;
    walk(map, [&](const Op &op) {
      can &= !sharesAny(op.operands, counters) || placeInOrder(op, map, run);
      for (const auto &region : op.regions)
        can &= !sharesAny(region->yields, counters);
    });
    return can;
  }

  /// Rows that are not read in order must be found by division, which pays if they are short and
  /// the sums long.
  Run rowsToMerge(const Op &map) {
    constexpr int64_t longestDividedRow = 64;
    Run run{1, 1};
    auto isLong = [](const Value *extent) { return extent->integer() > 1; };
    while (run.axes + 2 <= map.operands.size() &&
           llvm::all_of(Run{run.axes + 1, 1}.in(map.operands), isLong) &&
           tripsOf(map) <= INT32_MAX && Contraction::of(map)) {
      Run wider{run.axes + 1, 1};
      int64_t row = *run.in(map.operands)[0]->integer();
      bool isShort =
          run.axes == 1 && row <= longestDividedRow &&
          tripsOf(*Contraction::of(map)->reductions[0]) >= 4.0 * static_cast<double>(row);
      if (!canMerge(map, wider) && !(isShort && sharesOperand(map, wider)))
        break;
      run = wider;
    }
    return run;
  }

  /// Whether all the rows of the run read the same part of a constant, as pixels do of the weights.
  static bool sharesOperand(const Op &map, Run run) {
    Contraction contraction = *Contraction::of(map);
    auto moves = [&](const Op *load, const Value *counter) {
      return Dependents(map.region(), counter).contains(load->result());
    };
    return llvm::all_of(contraction.loads, [&](const Op *load) {
      if (!moves(load, map.region().arguments.all().back()))
        return true;
      return load->operands[0]->constant() &&
             llvm::none_of(run.in(map.region().arguments),
                           [&](const Value *counter) { return moves(load, counter); });
    });
  }

  size_t axesToMerge(const Op &map) {
    size_t axes = 1;
    bool isDynamic = !map.operands.back()->constant();
    int64_t length = map.operands.back()->integer().value_or(1); // of the static axes
    for (; axes < map.operands.size() && length > 0; ++axes) {
      std::optional<int64_t> next = map.operands[map.operands.size() - 1 - axes]->integer();
      bool gains = isDynamic || (next ? length % (4 * lanes_) != 0 : length < 4 * lanes_);
      isDynamic |= !next;
      length *= next.value_or(1);
      // The test of a run-time length would be costly within another map, and would hide a fill.
      bool mayTest = !inMap_ && !map.region().ops.empty();
      if (!gains || (isDynamic && !mayTest) || length > INT32_MAX || !canMerge(map, {axes + 1}))
        break;
    }
    return axes;
  }

  void visit(const Op &op) override {
    if (merged_ && op.opcode == Opcode::Extract)
      if (std::optional<size_t> first = placeInOrder(op, *merged_, run_))
        return bind(op.result(), mergedLoad(op, *first));
    llvm::SaveAndRestore inLanes(inLanes_, inLanes_ || op.attributes.lanes > 0);
    bool isOpen = op.opcode == Opcode::Map && !merged_ && !inLanes_ && !op.has(Threads);
    Run run{isOpen ? axesToMerge(op) : 1};
    if (isOpen && run.axes == 1 && !op.attributes.schedule)
      run = rowsToMerge(op);
    llvm::SaveAndRestore inMap(inMap_, inMap_ || op.opcode == Opcode::Map);
    if (run.axes == 1) {
      clone(op);
      return;
    }
    Values extents = lookup(run.in(op.operands));
    if (llvm::all_of(extents, [](const Value *extent) { return extent->constant(); }))
      return bind(op.results, merge(op, run, extents));
    Value *length = real(Scalar::F64, 1);
    for (Value *extent : extents)
      length = mul(length, convert(extent, Scalar::F64));
    Value *fits = both(lt(real(Scalar::F64, 0), length), le(length, real(Scalar::F64, INT32_MAX)));
    bind(op.results,
         ifElse(fits, [&] { return merge(op, run, extents); }, [&] { return asItIs(op); }));
    block().ops.back()->attributes.likelihood = 1;
  }

  /// For more elements than an extent can count. That is rare, so its code is kept short.
  Values asItIs(const Op &map) {
    llvm::SaveAndRestore inLanes(inLanes_, true);
    Values results = clone(map);
    if (stacksAll(map) && (effectsOf(map) & orderedEffects & ~Faults) == 0) {
      block().ops.back()->attributes.flags |= Threads;
      block().ops.back()->attributes.lanes = 1;
    }
    return results;
  }

  Values merge(const Op &op, Run run, ValueRange extents) {
    llvm::SaveAndRestore merged(merged_, &op);
    run_ = run;
    int64_t known = 1;
    for (const Value *extent : extents)
      known *= extent->integer().value_or(1);
    length_ = i32(known);
    for (Value *extent : extents)
      if (!extent->constant())
        length_ = length_->integer() == 1 ? extent : apply(Opcode::Mul, {extent, length_}, NoWrap);
    auto element = [&](ValueRange counters) {
      Values indices(counters);
      Value *rest = counter_ = Run{1, run.after}.in(counters)[0];
      indices.insert(indices.end() - run.after, run.axes - 1, rest);
      for (size_t axis = run.axes; axis-- > 0; rest = div(rest, extents[axis]))
        indices[indices.size() - run.after - run.axes + axis] =
            axis ? rem(rest, extents[axis]) : rest;
      return inlineBlock(op.region(), indices);
    };
    Values all = lookup(op.operands);
    Values results = map(join({ValueRange(all).drop_back(run.axes + run.after), length_,
                               ValueRange(all).take_back(run.after)}),
                         element, op.attributes);
    for (auto [old, flat] : llvm::zip(op.results, results))
      if (flat->type != old->type)
        flat = reshape(flat, old->type.shape, lookup(elementExtents(old)));
    return results;
  }

  Value *mergedLoad(const Op &load, size_t first) {
    Value *array = lookup(load.operands[0]);
    Builder outside(*mapBlock());
    Type type = array->type;
    Values extents, indices = lookup(indicesOf(load));
    for (int axis = 0; axis < type.rank(); ++axis)
      extents.push_back(type.shape[axis] == dynamicExtent ? outside.extent(array, axis) : nullptr);
    auto collapse = [&](auto &list, auto merged) {
      list.erase(list.begin() + first + 1, list.begin() + first + run_.axes);
      list[first] = merged;
    };
    collapse(type.shape, length_->integer().value_or(dynamicExtent));
    collapse(extents, length_);
    collapse(indices, counter_);
    return extract(outside.reshape(array, type.shape, onDynamicAxes(type, extents)), indices);
  }

  Block *mapBlock() const {
    const Block *body = lookup(merged_->region().arguments[0])->block();
    return *std::prev(llvm::find(openBlocks(), body));
  }

  int64_t lanes_;
  Sizes sizes_;
  const Op *merged_ = nullptr;
  bool inLanes_ = false, inMap_ = false;
  Run run_;
  Value *length_ = nullptr, *counter_ = nullptr;
};

} // namespace

void flattenAxes(Module &module, const Options &options) {
  for (Function &function : module.functions) {
    bool hasAxes = false;
    walk(*function.body,
         [&](const Op &op) { hasAxes |= op.opcode == Opcode::Map && op.operands.size() > 1; });
    if (!hasAxes || options.vectorBits == 0)
      continue;
    Flattener(options).rewrite(function);
    removeDeadCode(*function.body);
  }
}

} // namespace dslc::passes
