// The operations across lanes, and masked memory. Where the target lacks a masked instruction LLVM
// would branch on each lane; instead, idle lanes are pointed at a harmless place.
#include "backend/llvm/builder.h"

namespace dslc::backend::codegen {
namespace {

using ir::Opcode;

Value *iota(Builder &b, int lanes) {
  if (lanes == 1)
    return b.getInt32(0);
  llvm::SmallVector<llvm::Constant *, 16> numbers;
  for (int number = 0; number < lanes; ++number)
    numbers.push_back(b.getInt32(number));
  return llvm::ConstantVector::get(numbers);
}

Value *maskBits(Builder &b, Value *mask) {
  return b.CreateBitCast(mask, b.getIntNTy(lanesOf(mask)));
}

Value *allLanes(Builder &b, Value *mask) { return b.CreateIsNull(b.CreateNot(maskBits(b, mask))); }

Value *firstLane(Builder &b, Value *mask) {
  Value *bits = maskBits(b, mask);
  Value *first = b.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, bits, b.getTrue());
  return b.CreateSelect(b.CreateIsNull(bits), b.getInt32(0),
                        b.CreateZExtOrTrunc(first, b.getInt32Ty()));
}

/// Folds the upper half onto the lower until one lane is left.
Value *reduceLanes(Builder &b, Value *vector, Opcode opcode, ir::Scalar scalar) {
  int lanes = lanesOf(vector);
  if (lanes == 1)
    return b.lane(vector, 0);
  int half = lanes / 2;
  Value *low = b.shuffle(vector, nullptr, half, [](int i) { return i; });
  Value *high = b.shuffle(vector, nullptr, half, [&](int i) { return half + i; });
  Value *result = reduceLanes(b, emitBinary(b, opcode, scalar, low, high), opcode, scalar);
  return lanes % 2 ? emitBinary(b, opcode, scalar, result, b.lane(vector, lanes - 1)) : result;
}

class MaskedAccess {
public:
  MaskedAccess(Builder &builder, const ir::Type &type, Value *pointer, Value *offset, Value *mask)
      : b(builder), scalar_(type.scalar), type_(memoryType(b.getContext(), type)),
        alignment_(ir::byteSize(type.scalar)), address_(b.address(pointer, offset, type.scalar)),
        mask_(b.spread(mask, type.lanes)) {}

  Value *load() {
    auto whole = [&] { return Values{b.CreateAlignedLoad(type_, address_, alignment_)}; };
    if (!isConsecutive())
      return gather();
    if (isFull())
      return whole()[0];
    if (hasMaskedMoves())
      return b.CreateMaskedLoad(type_, address_, alignment_, mask_, zeros());
    return b.ifElse(allLanes(b, mask_), whole, [&] { return Values{gather()}; })[0];
  }

  void store(Value *vector) {
    auto whole = [&] {
      b.CreateAlignedStore(vector, address_, alignment_);
      return Values{};
    };
    auto some = [&] {
      if (isConsecutive() && hasMaskedMoves())
        b.CreateMaskedStore(vector, address_, alignment_, mask_);
      else
        scatter(vector);
      return Values{};
    };
    if (isConsecutive() && isFull())
      whole();
    else if (llvm::isa<llvm::Constant>(mask_) && !b.target.hasAvx512)
      b.CreateMaskedScatter(vector, addresses(), alignment_, mask_); // becomes plain stores
    else if (!isConsecutive() || b.target.hasAvx512)
      some();
    else // AVX2's masked store takes tens of cycles on AMD.
      b.ifElse(allLanes(b, mask_), whole, some);
  }

private:
  bool isConsecutive() const { return !address_->getType()->isVectorTy(); }
  bool isFull() const { return mask_ == llvm::Constant::getAllOnesValue(mask_->getType()); }
  bool isWide() const { return alignment_.value() >= 4; }
  bool hasMaskedMoves() const { return b.target.hasAvx512 || (b.target.hasAvx2 && isWide()); }
  Value *zeros() const { return llvm::Constant::getNullValue(type_); }

  Value *addresses() {
    return isConsecutive() ? b.address(address_, iota(b, lanesOf(mask_)), scalar_) : address_;
  }

  Value *addressesOr(Value *idle) {
    return b.CreateSelect(mask_, addresses(), b.spread(idle, lanesOf(mask_)));
  }

  Value *gather() {
    if (llvm::isa<llvm::Constant>(mask_) || (b.target.hasAvx2 && isWide() && lanesOf(mask_) >= 4))
      return b.CreateMaskedGather(type_, addresses(), alignment_, mask_, zeros());
    llvm::Constant *zero = b.module().getOrInsertGlobal("lane.zero", b.getInt64Ty(), [&] {
      return new llvm::GlobalVariable(b.module(), b.getInt64Ty(), true,
                                      llvm::GlobalValue::PrivateLinkage, b.getInt64(0), "lane.zero");
    });
    return b.CreateMaskedGather(type_, addressesOr(zero), alignment_);
  }

  void scatter(Value *vector) {
    if (b.target.hasAvx512 && isWide())
      b.CreateMaskedScatter(vector, addresses(), alignment_, mask_);
    else
      b.CreateMaskedScatter(vector, addressesOr(b.stackSlot(b.getInt64Ty(), llvm::Align(8))),
                            alignment_);
  }

  Builder &b;
  ir::Scalar scalar_;
  llvm::Type *type_;
  llvm::Align alignment_;
  Value *address_;
  Value *mask_;
};

bool isMask(const Value &value) {
  return value.getType()->isVectorTy() && value.getType()->isIntOrIntVectorTy(1);
}

} // namespace

Value *emitLaneOperation(Builder &b, const ir::Op &op, ValueRange operands) {
  switch (op.opcode) {
  case Opcode::Broadcast:
    return b.spread(operands[0], op.result()->type.lanes);
  case Opcode::Iota:
    return iota(b, op.result()->type.lanes);
  case Opcode::Lane:
    return b.CreateExtractElement(operands[0], operands[1]);
  case Opcode::WithLane:
    return b.CreateInsertElement(operands[0], operands[2], operands[1]);
  case Opcode::Any:
    return b.CreateIsNotNull(maskBits(b, operands[0]));
  case Opcode::FirstLane:
    return firstLane(b, operands[0]);
  case Opcode::ReduceLanes:
    return reduceLanes(b, operands[0], ir::opcodeOf(op.attributes.combine[0]),
                       op.result()->type.scalar);
  case Opcode::LoadLanes: {
    const ir::Type &type = op.result()->type;
    return b.fromMemory(MaskedAccess(b, type, operands[0], operands[1], operands[2]).load(),
                        type.scalar);
  }
  case Opcode::StoreLanes:
    MaskedAccess(b, op.operands[2]->type, operands[0], operands[1], operands[3])
        .store(b.toMemory(operands[2]));
    return nullptr;
  default:
    notLowered(op.opcode);
  }
}

// Without mask registers, LLVM packs a vector of i1 into 128 bits at the end of each block, and
// unpacks it in the next. A lane of all ones is what comparisons give and blends take.
void widenMasks(llvm::Function &function, const Target &target) {
  if (target.hasAvx512)
    return;
  llvm::SmallVector<llvm::Instruction *> masks;
  for (llvm::BasicBlock &block : function)
    for (llvm::Instruction &instruction : block)
      if (isMask(instruction))
        masks.push_back(&instruction);

  llvm::IRBuilder<> b(function.getContext());
  auto wideType = [&](Value *mask) {
    return mask->getType()->getWithNewBitWidth(lanesOf(mask) * 64 <= target.unit.bits ? 64 : 32);
  };
  llvm::DenseMap<Value *, Value *> wide;
  auto widened = [&](Value *mask) {
    if (llvm::isa<llvm::Constant>(mask))
      return b.CreateSExt(mask, wideType(mask));
    auto [entry, isNew] = wide.try_emplace(mask);
    if (isNew) {
      auto *instruction = llvm::cast<llvm::Instruction>(mask);
      bool isPhi = llvm::isa<llvm::PHINode>(mask);
      b.SetInsertPoint(isPhi ? instruction : instruction->getNextNode());
      entry->second = isPhi ? b.CreatePHI(wideType(mask), 2) : b.CreateSExt(mask, wideType(mask));
    }
    return entry->second;
  };

  for (llvm::Instruction *mask : masks) {
    auto *phi = llvm::dyn_cast<llvm::PHINode>(mask);
    if (phi)
      for (auto [value, block] : llvm::zip(phi->incoming_values(), phi->blocks()))
        llvm::cast<llvm::PHINode>(widened(phi))->addIncoming(widened(value), block);
    for (llvm::Use *use : llvm::to_vector(llvm::make_pointer_range(mask->uses()))) {
      auto *user = llvm::cast<llvm::Instruction>(use->getUser());
      if (llvm::isa<llvm::PHINode>(user) || (!phi && user->getParent() == mask->getParent()))
        continue;
      Value *lanes = widened(mask);
      b.SetInsertPoint(user);
      use->set(b.CreateIsNeg(lanes));
    }
  }
  llvm::erase_if(masks, [](Value *mask) { return !llvm::isa<llvm::PHINode>(mask); });
  for (llvm::Instruction *phi : masks)
    phi->dropAllReferences();
  for (llvm::Instruction *phi : masks)
    phi->eraseFromParent();
}

} // namespace dslc::backend::codegen
