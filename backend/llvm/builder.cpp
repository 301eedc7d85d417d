#include "backend/llvm/builder.h"

#include <llvm/IR/MDBuilder.h>

namespace dslc::backend::codegen {

llvm::Type *memoryType(llvm::LLVMContext &context, const ir::Type &type) {
  llvm::Type *scalar = llvm::Type::getIntNTy(context, 8 * ir::byteSize(type.scalar));
  if (type.scalar == ir::Scalar::F32)
    scalar = llvm::Type::getFloatTy(context);
  else if (type.scalar == ir::Scalar::F64)
    scalar = llvm::Type::getDoubleTy(context);
  else if (type.scalar == ir::Scalar::Str || type.scalar == ir::Scalar::Ptr)
    scalar = llvm::PointerType::getUnqual(context);
  return type.lanes == 1 ? scalar : llvm::FixedVectorType::get(scalar, type.lanes);
}

llvm::Type *registerType(llvm::LLVMContext &context, const ir::Type &type) {
  llvm::Type *stored = memoryType(context, type);
  return type.scalar == ir::Scalar::Bool ? stored->getWithNewBitWidth(1) : stored;
}

int lanesOf(const Value *value) {
  auto *vector = llvm::dyn_cast<llvm::FixedVectorType>(value->getType());
  return vector ? static_cast<int>(vector->getNumElements()) : 1;
}

Builder::Builder(llvm::Function &function, const Target &target)
    : IRBuilder(function.getContext()), function(function), target(target) {
  SetInsertPoint(newBlock("entry"));
}

llvm::BasicBlock *Builder::newBlock(const llvm::Twine &name) {
  return llvm::BasicBlock::Create(Context, name, &function);
}

void Builder::enter(llvm::BasicBlock *block) {
  if (block != &function.back())
    block->moveAfter(&function.back());
  SetInsertPoint(block);
}

Values Builder::ifElse(Value *test, llvm::function_ref<Values()> then,
                       llvm::function_ref<Values()> otherwise, int likelihood) {
  llvm::BasicBlock *blocks[] = {newBlock("then"), newBlock("else")};
  llvm::BasicBlock *join = newBlock("join");
  llvm::MDBuilder weights(Context);
  CreateCondBr(test, blocks[0], blocks[1],
               likelihood > 0   ? weights.createLikelyBranchWeights()
               : likelihood < 0 ? weights.createUnlikelyBranchWeights()
                                : nullptr);
  Values yields[2];
  for (int arm = 0; arm < 2; ++arm) {
    enter(blocks[arm]);
    yields[arm] = arm == 0 ? then() : otherwise();
    blocks[arm] = GetInsertBlock();
    CreateBr(join);
  }
  enter(join);
  Values results;
  for (auto [first, second] : llvm::zip_equal(yields[0], yields[1])) {
    llvm::PHINode *phi = CreatePHI(first->getType(), 2);
    phi->addIncoming(first, blocks[0]);
    phi->addIncoming(second, blocks[1]);
    results.push_back(phi);
  }
  return results;
}

Values Builder::loop(Value *go, ValueRange initial, llvm::function_ref<Values(ValueRange)> body) {
  auto iterate = [&] {
    llvm::BasicBlock *before = GetInsertBlock();
    llvm::BasicBlock *head = newBlock("loop");
    CreateBr(head);
    enter(head);
    Values carried;
    for (Value *value : initial) {
      llvm::PHINode *phi = CreatePHI(value->getType(), 2);
      phi->addIncoming(value, before);
      carried.push_back(phi);
    }
    Values yields = body(carried);
    Values next(ValueRange(yields).drop_front());
    for (auto [phi, value] : llvm::zip_equal(carried, next))
      llvm::cast<llvm::PHINode>(phi)->addIncoming(value, GetInsertBlock());
    llvm::BasicBlock *done = newBlock("done");
    CreateCondBr(yields[0], head, done);
    enter(done);
    return next;
  };
  if (go == getTrue())
    return iterate();
  return ifElse(go, iterate, [&] { return Values(initial); });
}

Value *Builder::stackSlot(llvm::Type *type, llvm::Align alignment) {
  llvm::BasicBlock &entry = function.getEntryBlock();
  llvm::AllocaInst *slot = llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(type);
  slot->setAlignment(alignment);
  return slot;
}

llvm::CallInst *Builder::callC(llvm::StringRef name, llvm::Type *result, ValueRange arguments) {
  llvm::SmallVector<llvm::Type *> types;
  for (Value *argument : arguments)
    types.push_back(argument->getType());
  llvm::CallInst *call = CreateCall(
      module().getOrInsertFunction(name, llvm::FunctionType::get(result, types, false)), arguments);
  call->setDoesNotThrow();
  for (auto [position, type] : llvm::enumerate(types))
    if (type->isIntegerTy(1))
      call->addParamAttr(position, llvm::Attribute::ZExt);
  return call;
}

Value *Builder::mulAdd(Value *a, Value *b, Value *c) {
  return CreateIntrinsic(llvm::Intrinsic::fmuladd, {a->getType()}, {a, b, c});
}

Value *Builder::toMemory(Value *value) {
  llvm::Type *type = value->getType();
  return type->isIntOrIntVectorTy(1) ? CreateZExt(value, type->getWithNewBitWidth(8)) : value;
}

Value *Builder::fromMemory(Value *value, ir::Scalar scalar) {
  return scalar == ir::Scalar::Bool ? CreateIsNotNull(value) : value;
}

Value *Builder::spread(Value *value, int lanes) {
  return lanes == 1 || value->getType()->isVectorTy() ? value : CreateVectorSplat(lanes, value);
}

Value *Builder::lane(Value *value, int number) {
  return value->getType()->isVectorTy() ? CreateExtractElement(value, number) : value;
}

Value *Builder::eachLane(ValueRange operands, llvm::function_ref<Value *(ValueRange)> compute) {
  int lanes = lanesOf(operands[0]);
  if (lanes == 1)
    return compute(operands);
  Value *result = nullptr;
  for (int number = 0; number < lanes; ++number) {
    Values scalars;
    for (Value *operand : operands)
      scalars.push_back(lane(operand, number));
    Value *scalar = compute(scalars);
    if (!result)
      result = llvm::PoisonValue::get(llvm::FixedVectorType::get(scalar->getType(), lanes));
    result = CreateInsertElement(result, scalar, number);
  }
  return result;
}

Value *Builder::shuffle(Value *a, Value *b, int lanes, llvm::function_ref<int(int)> source) {
  llvm::SmallVector<int, 16> sources;
  for (int number = 0; number < lanes; ++number)
    sources.push_back(source(number));
  return b ? CreateShuffleVector(a, b, sources) : CreateShuffleVector(a, sources);
}

Value *Builder::concatenate(ValueRange vectors) {
  if (vectors.size() == 1)
    return vectors[0];
  size_t half = llvm::PowerOf2Ceil(vectors.size()) / 2;
  Value *low = concatenate(vectors.take_front(half));
  Value *high = concatenate(vectors.drop_front(half));
  int lowLanes = lanesOf(low);
  int highLanes = lanesOf(high);
  if (highLanes < lowLanes)
    high = shuffle(high, nullptr, lowLanes, [&](int i) { return i % highLanes; });
  return shuffle(low, high, lowLanes + highLanes, [](int i) { return i; });
}

/// A sum of 64 bits as its other terms and its constant one, which is null if it has none.
static std::pair<Value *, Value *> splitConstantOff(Builder &b, Value *offset, int depth = 2) {
  auto *sum = llvm::dyn_cast<llvm::BinaryOperator>(offset);
  if (!sum || sum->getOpcode() != llvm::Instruction::Add || !sum->getType()->isIntegerTy(64) ||
      depth == 0)
    return {offset, nullptr};
  if (llvm::isa<llvm::ConstantInt>(sum->getOperand(1)))
    return {sum->getOperand(0), sum->getOperand(1)};
  auto [rest, constant] = splitConstantOff(b, sum->getOperand(1), depth - 1);
  return {constant ? b.CreateAdd(sum->getOperand(0), rest) : offset, constant};
}

Value *Builder::address(Value *pointer, Value *offset, ir::Scalar scalar) {
  // `instcombine` would turn each of these into this form, and look again at all the slot's uses.
  auto *slot = llvm::dyn_cast<llvm::AllocaInst>(pointer);
  auto *known = llvm::dyn_cast<llvm::ConstantInt>(offset);
  uint64_t size = ir::byteSize(scalar);
  if (slot && known &&
      known->getZExtValue() < *slot->getAllocationSize(module().getDataLayout()) / size)
    return CreateInBoundsPtrAdd(slot, getInt64(known->getZExtValue() * size));
  llvm::Type *type = memoryType(Context, scalar);
  // The neighbours of an element then share its address, and the instructions add the rest.
  if (auto [rest, constant] = splitConstantOff(*this, offset); constant)
    return CreateGEP(type, CreateGEP(type, pointer, rest), constant);
  return CreateGEP(type, pointer, offset);
}

} // namespace dslc::backend::codegen
