// A short last axis, such as the colours of an image, would leave lanes idle.
#include "ir/analysis.h"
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
  static bool walksInOrder(const Op &load, const Op &map, size_t axes) {
    const Value *array = load.operands[0];
    if (load.opcode != Opcode::Extract || isView(load) || isDefinedWithin(array, map.region()) ||
        !array->type.isStatic() || indicesOf(load).size() < axes ||
        indicesOf(load).take_back(axes) != map.region().arguments.all().take_back(axes))
      return false;
    for (auto [extent, count] : llvm::zip(llvm::ArrayRef(array->type.shape).take_back(axes),
                                          ValueRange(map.operands).take_back(axes)))
      if (count->integer() != extent)
        return false;
    return true;
  }

  static bool canMerge(const Op &map, size_t axes) {
    ValueRange counters = map.region().arguments.all().take_back(axes);
    auto uses = [&](ValueRange values) {
      return llvm::any_of(values,
                          [&](Value *value) { return llvm::is_contained(counters, value); });
    };
    bool can = llvm::all_of(map.operands, [](const Value *extent) { return extent->integer(); }) &&
               tripsOf(map) <= INT32_MAX;
    walk(map, [&](const Op &op) {
      if (uses(op.operands))
        can &= walksInOrder(op, map, axes) && !uses(indicesOf(op).drop_back(axes));
      for (const auto &region : op.regions)
        can &= !uses(region->yields);
    });
    return can;
  }

  void visit(const Op &op) override {
    if (merged_ && op.opcode == Opcode::Extract && walksInOrder(op, *merged_, axes_))
      return bind(op.result(), mergedLoad(op));
    llvm::SaveAndRestore inLanes(inLanes_, inLanes_ || op.attributes.lanes > 0);
    size_t axes = 1;
    int64_t length =
        op.opcode == Opcode::Map && !merged_ && !inLanes_ ? boundOf(op.operands.back()) : 0;
    while (length > 0 && length % (4 * lanes_) != 0 && axes < op.operands.size() &&
           !op.has(Threads) && canMerge(op, axes + 1))
      length *= boundOf(op.operands[op.operands.size() - ++axes]);
    if (axes == 1) {
      clone(op);
      return;
    }
    merged_ = &op;
    axes_ = axes;
    length_ = length;
    auto element = [&](ValueRange counters) {
      Values indices(counters);
      indices.append(axes - 1, counters.back());
      return inlineBlock(op.region(), indices);
    };
    Values extents = join({lookup(ValueRange(op.operands).drop_back(axes)), i32(length)});
    for (auto [old, flat] : llvm::zip(op.results, map(extents, element, op.attributes))) {
      // An axis may be dynamic in the type although its extent has since become a constant.
      Values dynamicExtents = lookup(onDynamicAxes(old->type, op.operands));
      bind(old, flat->type == old->type ? flat : reshape(flat, old->type.shape, dynamicExtents));
    }
    merged_ = nullptr;
  }

  Value *mergedLoad(const Op &load) {
    Shape shape = load.operands[0]->type.shape;
    shape.pop_back_n(axes_);
    shape.push_back(length_);
    Builder outside(*mapBlock());
    return extract(outside.reshape(lookup(load.operands[0]), shape),
                   lookup(indicesOf(load).drop_back(axes_ - 1)));
  }

  Block *mapBlock() const {
    const Block *body = lookup(merged_->region().arguments[0])->block();
    return *std::prev(llvm::find(openBlocks(), body));
  }

  int64_t lanes_;
  const Op *merged_ = nullptr;
  bool inLanes_ = false;
  size_t axes_ = 0;
  int64_t length_ = 0;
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
