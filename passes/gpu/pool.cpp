// A kernel's heap: a few blocks in scratch memory, each as large as the largest that it asks for.
#include "passes/gpu/kernel_builder.h"

#include "ir/analysis.h"
#include "passes/gpu/pointers.h"

namespace dslc::passes::gpu {

using namespace ir;

void KernelBuilder::preparePool() {
  Value *bytes = nullptr;
  bool ofGroup = false;
  walk(map_.region(), [&](const Op &op) {
    if (!isCallOf(op, "dsl_alloc"))
      return;
    Value *own = op.operands[0];
    own = own->constant() ? host_.constant(*own->constant()) : host_.lookup(own);
    bytes = bytes ? host_.max(bytes, own) : own;
    ofGroup = isOfGroup(op);
  });
  if (!bytes)
    return;
  for (int left = mostBlocksOf(map_); left > 0; --left)
    pool_.push_back(scratch(bytes, ofGroup));
  taken_ = privateArray(Scalar::U32, 1);
  store(taken_, i32(0), integer(Scalar::U32, 0));
}

Value *KernelBuilder::takeBlock() {
  Value *taken = load(Scalar::U32, taken_, i32(0)), *block = pool_[0];
  Value *next = either(taken, add(taken, integer(Scalar::U32, 1))); // with its lowest free bit set
  Value *bit = sub(next, taken);
  for (size_t number = 1; number < pool_.size(); ++number)
    block = select(eq(bit, integer(Scalar::U32, int64_t{1} << number)), pool_[number], block);
  store(taken_, i32(0), next);
  return block;
}

void KernelBuilder::freeBlock(Value *block) {
  if (pool_.empty())
    return;
  Value *taken = load(Scalar::U32, taken_, i32(0));
  for (auto [number, own] : llvm::enumerate(pool_))
    taken =
        select(eq(block, own), both(taken, integer(Scalar::U32, ~(int64_t{1} << number))), taken);
  store(taken_, i32(0), taken);
}

} // namespace dslc::passes::gpu
