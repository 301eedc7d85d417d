#include "passes/heap.h"

#include "ir/analysis.h"
#include "ir/rewriter.h"

#include <llvm/ADT/MapVector.h>

#include <deque>

namespace dslc::passes {

using namespace ir;

Value *byteCount(Builder &b, Scalar scalar, ValueRange extents) {
  if (extents.size() == 1)
    return b.apply(Opcode::Mul, {b.convert(extents[0], Scalar::I64), b.i64(byteSize(scalar))},
                   NoWrap);
  // The product is exact in an f64 for any size that memory could hold. The bound after each factor
  // keeps it finite, so that a later extent of 0 still gives 0.
  Value *bytes = b.integer(Scalar::F64, byteSize(scalar));
  for (Value *extent : extents)
    bytes = b.min(b.mul(bytes, b.convert(extent, Scalar::F64)), b.real(Scalar::F64, 0x1p62));
  return b.convert(bytes, Scalar::I64);
}

void checkAllocated(Builder &b, Value *block, ValueRange extents) {
  std::string text = "out of memory for an array of size {}";
  for (size_t axis = 1; axis < extents.size(); ++axis)
    text += " x {}";
  b.check(b.ne(block, b.integer(Scalar::Ptr, 0)), text, extents);
}

Value *allocateArray(Builder &b, Scalar scalar, ValueRange extents) {
  Value *block = b.call("dsl_alloc", {byteCount(b, scalar, extents)}, {Scalar::Ptr})[0];
  checkAllocated(b, block, extents);
  return block;
}

Values allExtents(Builder &b, const Type &type, ValueRange dynamicExtents) {
  Values all;
  const auto *next = dynamicExtents.begin();
  for (int64_t extent : type.shape)
    all.push_back(extent == dynamicExtent ? *next++ : b.i32(extent));
  return all;
}

namespace {

bool isDynamicLocal(const Op &op) { return op.opcode == Opcode::Local && !op.operands.empty(); }

/// The outermost loop of its thread in which the local always has one size, or null.
const Op *keeperOf(const Op &local) {
  const Op *keeper = nullptr;
  for (const Op *op = local.parent->parent; op && op->opcode != Opcode::Parallel;
       op = op->parent->parent) {
    if (!isLoop(*op))
      continue;
    if (llvm::any_of(local.operands, [&](const Value *extent) {
          return !extent->constant() && isDefinedWithin(extent, op->region());
        }))
      break;
    keeper = op;
  }
  return keeper;
}

class HeapPlacer : public Rewriter {
public:
  Values inlineBlock(const Block &block, ValueRange arguments) override {
    size_t outer = living_.size();
    Values yields = Rewriter::inlineBlock(block, arguments);
    while (living_.size() > outer)
      release(living_.back().first);
    return yields;
  }

private:
  /// A cell with the address of a block, which locals of one size use one after another.
  struct Slot {
    const Op *firstUser;
    Value *cell;
    bool isBusy = false;
  };
  struct OpenLoop {
    const Op *op;
    Block *before; ///< the block that the loop's copy will join
    std::deque<Slot> slots;
  };

  void visit(const Op &op) override {
    if (isDynamicLocal(op))
      return bind(op.result(), acquire(op));
    if (op.opcode == Opcode::Release && isDynamicLocal(*op.operands[0]->op))
      return release(op.operands[0]);
    if (isLoop(op))
      loops_.push_back({&op, &block()});
    clone(op);
    if (!isLoop(op))
      return;
    for (const Slot &slot : loops_.back().slots)
      call("dsl_free", load(Scalar::Ptr, slot.cell, i32(0)));
    loops_.pop_back();
  }

  Slot &slotFor(const Op &local, OpenLoop &loop) {
    for (Slot &slot : loop.slots)
      if (!slot.isBusy && slot.firstUser->operands == local.operands &&
          slot.firstUser->attributes == local.attributes)
        return slot;
    Builder b(*loop.before);
    b.location = location;
    Value *cell = b.create(Opcode::Local, {}, {Scalar::Ptr}, {.type = Type(Scalar::Ptr, {1})})[0];
    b.store(cell, b.i32(0), b.integer(Scalar::Ptr, 0));
    return loop.slots.emplace_back(Slot{&local, cell});
  }

  Value *acquire(const Op &local) {
    const Type &type = *local.attributes.type;
    auto allocate = [&] {
      return allocateArray(*this, type.scalar, allExtents(*this, type, lookup(local.operands)));
    };
    const Op *keeper = keeperOf(local);
    Slot *&slot = living_[local.result()];
    if (!keeper)
      return allocate();
    slot = &slotFor(local, *llvm::find_if(loops_, [&](auto &loop) { return loop.op == keeper; }));
    slot->isBusy = true;
    ifThen(eq(load(Scalar::Ptr, slot->cell, i32(0)), integer(Scalar::Ptr, 0)),
           [&] { store(slot->cell, i32(0), allocate()); });
    block().ops.back()->attributes.likelihood = -1;
    return load(Scalar::Ptr, slot->cell, i32(0));
  }

  void release(Value *local) {
    if (Slot *slot = living_.lookup(local))
      slot->isBusy = false;
    else
      call("dsl_free", lookup(local));
    living_.erase(local);
  }

  std::deque<OpenLoop> loops_;
  llvm::MapVector<Value *, Slot *> living_; ///< a null slot stands for a block of its own
};

} // namespace

void placeLocalsOnHeap(Function &function) {
  bool any = false;
  walk(*function.body, [&](const Op &op) { any |= isDynamicLocal(op); });
  if (any)
    HeapPlacer().rewrite(function);
}

} // namespace dslc::passes
