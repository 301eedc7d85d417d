// A short last axis, such as the colours of an image, would leave lanes idle.
#include "ir/analysis.h"
#include "ir/index/sizes.h"
#include "ir/rewriter.h"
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
  /// Whether the load ends with the map's last `axes` counters, and they span its array.
  bool walksInOrder(const Op &load, const Op &map, size_t axes) {
    Value *array = load.operands[0];
    if (load.opcode != Opcode::Extract || isView(load) || isDefinedWithin(array, map.region()) ||
        indicesOf(load).size() < axes ||
        indicesOf(load).take_back(axes) != map.region().arguments.all().take_back(axes))
      return false;
    int axis = array->type.rank() - static_cast<int>(axes);
    return llvm::all_of(ValueRange(map.operands).take_back(axes), [&](Value *count) {
      return sizes_.agree(sizes_.of(count), sizes_.of(array, axis++), map);
    });
  }

  bool canMerge(const Op &map, size_t axes) {
    ValueRange counters = map.region().arguments.all().take_back(axes);
    auto uses = [&](ValueRange values) {
      return llvm::any_of(values,
                          [&](Value *value) { return llvm::is_contained(counters, value); });
    };
    bool can = true;
    walk(map, [&](const Op &op) {
      if (uses(op.operands))
        can &= walksInOrder(op, map, axes) && !uses(indicesOf(op).drop_back(axes));
      for (const auto &region : op.regions)
        can &= !uses(region->yields);
    });
    return can;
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
      if (!gains || (isDynamic && !mayTest) || length > INT32_MAX || !canMerge(map, axes + 1))
        break;
    }
    return axes;
  }

  void visit(const Op &op) override {
    if (merged_ && op.opcode == Opcode::Extract && walksInOrder(op, *merged_, axes_))
      return bind(op.result(), mergedLoad(op));
    llvm::SaveAndRestore inLanes(inLanes_, inLanes_ || op.attributes.lanes > 0);
    bool isOpen = op.opcode == Opcode::Map && !merged_ && !inLanes_ && !op.has(Threads);
    size_t axes = isOpen ? axesToMerge(op) : 1;
    llvm::SaveAndRestore inMap(inMap_, inMap_ || op.opcode == Opcode::Map);
    if (axes == 1) {
      clone(op);
      return;
    }
    Values extents = lookup(ValueRange(op.operands).take_back(axes));
    if (llvm::all_of(extents, [](const Value *extent) { return extent->constant(); }))
      return bind(op.results, merge(op, extents));
    Value *length = real(Scalar::F64, 1);
    for (Value *extent : extents)
      length = mul(length, convert(extent, Scalar::F64));
    Value *fits = both(lt(real(Scalar::F64, 0), length), le(length, real(Scalar::F64, INT32_MAX)));
    bind(op.results, ifElse(fits, [&] { return merge(op, extents); }, [&] { return asItIs(op); }));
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

  Values merge(const Op &op, ValueRange extents) {
    llvm::SaveAndRestore merged(merged_, &op);
    axes_ = extents.size();
    int64_t known = 1;
    for (const Value *extent : extents)
      known *= extent->integer().value_or(1);
    length_ = i32(known);
    for (Value *extent : extents)
      if (!extent->constant())
        length_ = length_->integer() == 1 ? extent : apply(Opcode::Mul, {extent, length_}, NoWrap);
    auto element = [&](ValueRange counters) {
      Values indices(counters);
      indices.append(axes_ - 1, counters.back());
      return inlineBlock(op.region(), indices);
    };
    Values results = map(join({lookup(ValueRange(op.operands).drop_back(axes_)), length_}), element,
                         op.attributes);
    for (auto [old, flat] : llvm::zip(op.results, results))
      if (flat->type != old->type)
        flat = reshape(flat, old->type.shape, lookup(elementExtents(old)));
    return results;
  }

  Value *mergedLoad(const Op &load) {
    Value *array = lookup(load.operands[0]);
    Builder outside(*mapBlock());
    Type type = array->type;
    type.shape.pop_back_n(axes_);
    Values extents;
    for (int axis = 0; axis < type.rank(); ++axis)
      extents.push_back(type.shape[axis] == dynamicExtent ? outside.extent(array, axis) : nullptr);
    type.shape.push_back(length_->integer().value_or(dynamicExtent));
    extents.push_back(length_);
    return extract(outside.reshape(array, type.shape, onDynamicAxes(type, extents)),
                   lookup(indicesOf(load).drop_back(axes_ - 1)));
  }

  Block *mapBlock() const {
    const Block *body = lookup(merged_->region().arguments[0])->block();
    return *std::prev(llvm::find(openBlocks(), body));
  }

  int64_t lanes_;
  Sizes sizes_;
  const Op *merged_ = nullptr;
  bool inLanes_ = false, inMap_ = false;
  size_t axes_ = 0;
  Value *length_ = nullptr;
};

} // namespace

void flattenAxes(Module &module, const Options &options) {
  for (Function &function : module.functions) {
    bool hasAxes = false;
    walk(*function.body,
         [&](const Op &op) { hasAxes |= op.opcode == Opcode::Map && op.operands.size() > 1; });
    if (hasAxes && options.vectorBits > 0)
      Flattener(options).rewrite(function);
  }
}

} // namespace dslc::passes
