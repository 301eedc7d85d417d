// What the items of a work group do together.
#include "passes/gpu/kernel_builder.h"

#include "passes/gpu/pointers.h"

#include <llvm/Support/MathExtras.h>

namespace dslc::passes::gpu {

using namespace ir;

namespace {

/// So that neighbouring scalars can be loaded at once.
constexpr int64_t sharedAlignment = 16;
/// A group's totals are first combined into so many.
constexpr int partialTotals = 16;

} // namespace

Value *KernelBuilder::reserveShared(Scalar scalar, int64_t count) {
  int64_t start = kernel_.shape.sharedBytes;
  kernel_.shape.sharedBytes +=
      static_cast<int64_t>(llvm::alignTo(count * byteSize(scalar), sharedAlignment));
  return i32(start / byteSize(scalar));
}

Value *KernelBuilder::loadShared(Scalar scalar, Value *offset) {
  return callHelper("shared", scalar, offset, {scalar})[0];
}

void KernelBuilder::storeShared(Value *offset, Value *value) {
  callHelper("share", value->type.scalar, {offset, value});
}

void KernelBuilder::barrier() {
  if (block().ops.empty() || !isCallOf(*block().ops.back(), "dsl_barrier"))
    call("dsl_barrier", {});
}

Values KernelBuilder::spread(Value *count, llvm::function_ref<Values(Value *)> body,
                             Attributes attributes) {
  Value *steps = nullptr;
  if (auto fixed = count->integer(); fixed && *fixed % groupSize_ == 0) {
    steps = i32(*fixed / groupSize_);
  } else {
    steps = select(lt(item_, count), piecesOf(*this, sub(count, item_), i32(groupSize_)), i32(0));
    if (fixed)
      steps = min(steps, i32((*fixed + groupSize_ - 1) / groupSize_));
  }
  auto turn = [&](ValueRange step) {
    Value *start = apply(Opcode::Mul, {step[0], i32(groupSize_)}, NoWrap);
    return body(apply(Opcode::Add, {start, item_}, NoWrap));
  };
  return map(steps, turn, std::move(attributes));
}

/// Each stage has room of its own, so the next use need not wait for this one's last readers.
Value *KernelBuilder::combineInGroup(Combine how, Value *total) {
  Scalar scalar = total->type.scalar;
  if (!exchange_)
    exchange_ = 8 * *reserveShared(Scalar::I64, groupSize_ + partialTotals)->integer();
  int64_t all = *exchange_ / byteSize(scalar);
  int64_t partial = all + int64_t{8} * groupSize_ / byteSize(scalar);
  auto fold = [&](Value *first, int count, int64_t stride) {
    Values terms;
    for (int number = 0; number < count; ++number)
      terms.push_back(loadShared(scalar, add(first, i32(number * stride))));
    for (int half = count / 2; half > 0; half /= 2)
      for (int number = 0; number < half; ++number)
        terms[number] = apply(opcodeOf(how), {terms[number], terms[number + half]});
    return terms[0];
  };
  Value *own = add(i32(all), item_);
  storeShared(own, total);
  barrier();
  ifThen(lt(item_, i32(partialTotals)), [&] {
    storeShared(add(i32(partial), item_), fold(own, groupSize_ / partialTotals, partialTotals));
  });
  barrier();
  return fold(i32(partial), partialTotals, 1);
}

void KernelBuilder::storeTotals(ValueRange totals) {
  if (totals.empty())
    return;
  ifThen(eq(item_, i32(0)), [&] {
    for (auto [result, total] : llvm::zip(map_.results, totals))
      store(totals_, offsetOfTotal(*this, result, group_, known(kernel_.groups)), total);
  });
}

} // namespace dslc::passes::gpu
