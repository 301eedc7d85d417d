// LLVM's builder with what our translation adds, and the translations that need nothing else.
#pragma once

#include "backend/llvm/target.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

namespace dslc::backend::codegen {

using llvm::Value;
using Values = llvm::SmallVector<Value *, 4>;
using ValueRange = llvm::ArrayRef<Value *>;

/// A bool is an i1 in a register and an i8 in memory. Strings are pointers.
llvm::Type *registerType(llvm::LLVMContext &, const ir::Type &);
llvm::Type *memoryType(llvm::LLVMContext &, const ir::Type &);
int lanesOf(const Value *); ///< 1 for a scalar

class Builder : public llvm::IRBuilder<> {
public:
  /// Starts the body of `function`.
  Builder(llvm::Function &function, const Target &target);

  llvm::Function &function;
  const Target &target;

  llvm::Module &module() const { return *function.getParent(); }
  llvm::Type *typeOf(const ir::Type &type) { return registerType(Context, type); }
  llvm::BasicBlock *newBlock(const llvm::Twine &name);
  /// Continues in `block`, which it moves to the end so that the text reads in source order.
  void enter(llvm::BasicBlock *block);
  Values ifElse(Value *test, llvm::function_ref<Values()> then,
                llvm::function_ref<Values()> otherwise, int likelihood = 0);
  /// A loop that tests at its end, behind a test of `go`. `body` yields go, then what it carries.
  Values loop(Value *go, ValueRange initial, llvm::function_ref<Values(ValueRange)> body);
  Value *stackSlot(llvm::Type *type, llvm::Align alignment);

  /// Calls a C function, whose type is taken from the call.
  llvm::CallInst *callC(llvm::StringRef name, llvm::Type *result, ValueRange arguments);
  Value *mulAdd(Value *a, Value *b, Value *c);
  Value *toMemory(Value *value);
  Value *fromMemory(Value *value, ir::Scalar scalar);
  /// A scalar in every lane. A vector, or anything when `lanes` is 1, stays as it is.
  Value *spread(Value *value, int lanes);
  /// One lane of a vector; a scalar stands for all its lanes.
  Value *lane(Value *value, int number);
  /// Applies a scalar computation to each lane of the operands.
  Value *eachLane(ValueRange operands, llvm::function_ref<Value *(ValueRange)> compute);
  /// Lane i of the result is lane `source(i)` of `a` and `b` laid end to end. `b` may be null.
  Value *shuffle(Value *a, Value *b, int lanes, llvm::function_ref<int(int)> source);
  Value *concatenate(ValueRange vectors);
  /// `pointer` moved by `offset` scalars. Either may be a vector.
  Value *address(Value *pointer, Value *offset, ir::Scalar scalar);
};

// scalars.cpp
Value *emitElementwise(Builder &, const ir::Op &, ValueRange operands);
Value *emitBinary(Builder &, ir::Opcode, ir::Scalar, Value *a, Value *b);
Value *emitConvert(Builder &, Value *value, ir::Scalar from, ir::Scalar to, bool fits = false);
// dots.cpp: `total` plus a `dot_bytes` or a `dot_pairs`
Value *emitLdexp(Builder &, ValueRange operands);
Value *emitDot(Builder &, const ir::Op &, ValueRange operands, Value *total);
// maths.cpp: the Costly elementwise operations
Value *emitMaths(Builder &, ir::Opcode, ValueRange operands);
// lanes.cpp: the operations from `broadcast` to `prefetch`; null for those with no result
Value *emitLaneOperation(Builder &, const ir::Op &, ValueRange operands);
// masks.cpp: rewrites an optimised function so that its masks fill whole lanes
void widenMasks(llvm::Function &, const Target &);
// divisions.cpp: rewrites an optimised function so that its loops seldom need the divider
void divideByReciprocals(llvm::Function &, const Target &);
// rows.cpp
Values emitRows(Builder &, const ir::Op &, llvm::function_ref<Value *(const ir::Value *)> lookup);

} // namespace dslc::backend::codegen
