// The operations across lanes, and masked memory. Where the target lacks a masked instruction LLVM
// would branch on each lane; instead, idle lanes are pointed at a harmless place.
#include "backend/llvm/builder.h"
#include "backend/llvm/nearby.h"

#include <llvm/Analysis/VectorUtils.h>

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

/// The mask, if a reduction only counts its lanes.
Value *countedMask(const ir::Op &op, Value *vector) {
  auto *widened = llvm::dyn_cast<llvm::ZExtInst>(vector);
  bool counts = op.attributes.combine[0] == ir::Combine::Add && widened &&
                widened->getSrcTy()->isIntOrIntVectorTy(1);
  return counts ? widened->getOperand(0) : nullptr;
}

/// Each lane stores its scalars of the vectors in one piece. An idle lane costs nothing, and when
/// strands end at different times, most are.
void storeRunningLanes(Builder &b, Value *addresses, Value *mask, ValueRange vectors) {
  auto spill = [&](Value *lanes) {
    Value *slot = b.stackSlot(lanes->getType(), llvm::Align(64));
    b.CreateStore(lanes, slot);
    return slot;
  };
  Value *places = spill(addresses);
  Value *rows = spill(b.CreateShuffleVector(
      b.concatenate(vectors), llvm::createInterleaveMask(lanesOf(mask), vectors.size())));
  llvm::Type *scalar = vectors[0]->getType()->getScalarType();
  llvm::Type *row =
      vectors.size() > 1 ? llvm::FixedVectorType::get(scalar, vectors.size()) : scalar;
  llvm::Align alignment = b.module().getDataLayout().getABITypeAlign(scalar);
  Value *running = b.CreateZExt(maskBits(b, mask), b.getIntNTy(std::max(lanesOf(mask), 64)));
  b.loop(b.CreateIsNotNull(running), running, [&](ValueRange left) {
    Value *lane = b.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, left[0], b.getTrue());
    auto loadFrom = [&](Value *table, llvm::Type *type) {
      return b.CreateLoad(type, b.CreateGEP(type, table, b.CreateTrunc(lane, b.getInt64Ty())));
    };
    b.CreateAlignedStore(loadFrom(rows, row), loadFrom(places, b.getPtrTy()), alignment);
    Value *rest =
        b.CreateAnd(left[0], b.CreateSub(left[0], llvm::ConstantInt::get(running->getType(), 1)));
    return Values{b.CreateIsNotNull(rest), rest};
  });
}

/// Offsets of the form `first + stride * lane`, where the stride is small enough that whole vectors
/// and a shuffle beat a gather or a scatter. It may be negative.
struct ShortStride {
  Value *first = nullptr;
  int stride = 0;

  explicit ShortStride(Value *offsets) {
    constexpr int widest = 4;
    auto *sum = llvm::dyn_cast<llvm::AddOperator>(offsets);
    auto *steps = llvm::dyn_cast<llvm::ConstantDataVector>(sum ? sum->getOperand(1) : offsets);
    if (!steps || steps->getNumElements() < 2)
      return;
    int64_t start = sum ? 0 : steps->getElementAsAPInt(0).getSExtValue();
    auto stepAt = [&](unsigned lane) {
      return steps->getElementAsAPInt(lane).getSExtValue() - start;
    };
    if (stepAt(1) < -widest || stepAt(1) > widest || stepAt(1) == 0 || stepAt(1) == 1)
      return;
    stride = static_cast<int>(stepAt(1));
    for (unsigned lane = 0; lane < steps->getNumElements(); ++lane)
      if (stepAt(lane) != int64_t{lane} * stride)
        return;
    first = sum ? llvm::getSplatValue(sum->getOperand(0)) : steps->getElementAsConstant(0);
  }
};

class MaskedAccess {
public:
  MaskedAccess(Builder &builder, const ir::Type &type, Value *pointer, Value *offset, Value *mask)
      : b(builder), scalar_(type.scalar), type_(memoryType(b.getContext(), type)),
        alignment_(ir::byteSize(type.scalar)), address_(b.address(pointer, offset, type.scalar)),
        mask_(b.spread(mask, type.lanes)), pointer_(pointer), offset_(offset), steps_(offset) {}

  Value *load() {
    auto whole = [&] { return Values{b.CreateAlignedLoad(type_, address_, alignment_)}; };
    if (isStrided()) {
      auto all = [&] { return Values{loadStrided(false)}; };
      auto some = [&] { return Values{hasMaskedMoves() ? loadStrided(true) : gather()}; };
      return isFull() ? all()[0] : b.ifElse(allLanes(b, mask_), all, some)[0];
    }
    if (!isConsecutive()) {
      Value *shuffled = loadNearby(b, type_, scalar_, pointer_, offset_, mask_);
      return shuffled ? shuffled : gather();
    }
    if (isFull())
      return whole()[0];
    if (hasMaskedMoves())
      return b.CreateMaskedLoad(type_, address_, alignment_, mask_, zeros());
    if (std::optional<int> count = leadingLanes())
      return loadInPieces(*count);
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
    else if (isStrided() && b.target.hasAvx512)
      storeStrided(vector);
    else if (auto count = isConsecutive() && !b.target.hasAvx512 ? leadingLanes() : std::nullopt)
      storeInPieces(vector, *count);
    else if (llvm::isa<llvm::Constant>(mask_) && !b.target.hasAvx512)
      b.CreateMaskedScatter(vector, addresses(), alignment_, mask_); // becomes plain stores
    else if (!isConsecutive() || b.target.hasAvx512)
      some();
    else // AVX2's masked store takes tens of cycles on AMD.
      b.ifElse(allLanes(b, mask_), whole, some);
  }

private:
  bool isConsecutive() const { return !address_->getType()->isVectorTy(); }
  bool isStrided() const { return steps_.first && !pointer_->getType()->isVectorTy(); }
  bool isFull() const { return mask_ == llvm::Constant::getAllOnesValue(mask_->getType()); }
  bool isWide() const { return alignment_.value() >= 4; }
  bool hasMaskedMoves() const { return b.target.hasAvx512 || (b.target.hasAvx2 && isWide()); }
  Value *zeros() const { return llvm::Constant::getNullValue(type_); }

  /// How many lanes run, if the mask is a constant and they are the first.
  std::optional<int> leadingLanes() const {
    auto *known = llvm::dyn_cast<llvm::Constant>(mask_);
    int count = 0;
    for (int lane = 0; known && lane < lanesOf(mask_); ++lane)
      if (!known->getAggregateElement(lane)->isNullValue() && count++ != lane)
        return std::nullopt;
    return known && lanesOf(mask_) > 1 ? std::optional(count) : std::nullopt;
  }

  /// Covers so many lanes with runs whose lengths are powers of two.
  void forEachPiece(int count, llvm::function_ref<void(int start, int length, Value *at)> move) {
    for (int start = 0, length = 0; start < count; start += length) {
      length = static_cast<int>(std::bit_floor(static_cast<unsigned>(count - start)));
      move(start, length, b.address(address_, b.getInt32(start), scalar_));
    }
  }

  Value *loadInPieces(int count) {
    Value *all = zeros();
    int lanes = lanesOf(mask_);
    forEachPiece(count, [&](int start, int length, Value *at) {
      auto *type = llvm::FixedVectorType::get(type_->getScalarType(), length);
      Value *piece = b.CreateShuffleVector(b.CreateAlignedLoad(type, at, alignment_),
                                           llvm::createSequentialMask(0, length, lanes - length));
      all = b.shuffle(all, piece, lanes, [&](int lane) {
        return lane >= start && lane < start + length ? lanes + lane - start : lane;
      });
    });
    return all;
  }

  void storeInPieces(Value *vector, int count) {
    forEachPiece(count, [&](int start, int length, Value *at) {
      b.CreateAlignedStore(
          b.CreateShuffleVector(vector, llvm::createSequentialMask(start, length, 0)), at,
          alignment_);
    });
  }

  Value *addresses() {
    return isConsecutive() ? b.address(address_, iota(b, lanesOf(mask_)), scalar_) : address_;
  }

  Value *addressesOr(Value *idle) {
    return b.CreateSelect(mask_, addresses(), b.spread(idle, lanesOf(mask_)));
  }

  /// The lanes in the order of their addresses, or back again.
  Value *ascending(Value *vector) {
    return steps_.stride < 0 ? b.CreateVectorReverse(vector) : vector;
  }

  /// Where one of the vectors that cover a strided access starts, from its lowest scalar. The last
  /// is moved back, so that it ends at the highest.
  int offsetOfPart(int part) const {
    return std::min(part * lanesOf(mask_), (lanesOf(mask_) - 1) * (std::abs(steps_.stride) - 1));
  }

  Value *addressOfPart(int part) {
    int lowest = std::min(steps_.stride, 0) * (lanesOf(mask_) - 1);
    return b.address(b.address(pointer_, steps_.first, scalar_),
                     b.getInt32(lowest + offsetOfPart(part)), scalar_);
  }

  /// The lanes where they lie in that part, with those of `between` in the gaps.
  Value *spreadOverPart(Value *vector, Value *between, int part) {
    int lanes = lanesOf(mask_), stride = std::abs(steps_.stride), offset = offsetOfPart(part);
    return b.shuffle(ascending(vector), between, lanes, [&](int lane) {
      return (offset + lane) % stride == 0 ? (offset + lane) / stride : lanes;
    });
  }

  Value *maskOfPart(int part) {
    return spreadOverPart(mask_, llvm::Constant::getNullValue(mask_->getType()), part);
  }

  Value *loadStrided(bool isMasked) {
    int lanes = lanesOf(mask_), stride = std::abs(steps_.stride);
    Values parts;
    for (int part = 0; part < stride; ++part)
      if (Value *address = addressOfPart(part); isMasked)
        parts.push_back(b.CreateMaskedLoad(type_, address, alignment_, maskOfPart(part), zeros()));
      else
        parts.push_back(b.CreateAlignedLoad(type_, address, alignment_));
    Value *joined = stride == 1 ? parts[0] : llvm::concatenateVectors(b, parts);
    return ascending(b.shuffle(joined, nullptr, lanes, [&](int lane) {
      int part = lane * stride / lanes;
      return part * lanes + lane * stride - offsetOfPart(part);
    }));
  }

  void storeStrided(Value *vector) {
    for (int part = 0; part < std::abs(steps_.stride); ++part)
      b.CreateMaskedStore(spreadOverPart(vector, llvm::PoisonValue::get(type_), part),
                          addressOfPart(part), alignment_, maskOfPart(part));
  }

  Value *gather() {
    if (llvm::isa<llvm::Constant>(mask_) || (b.target.hasAvx2 && isWide() && lanesOf(mask_) >= 4))
      return b.CreateMaskedGather(type_, addresses(), alignment_, mask_, zeros());
    llvm::Constant *zero = b.module().getOrInsertGlobal("lane.zero", b.getInt64Ty(), [&] {
      return new llvm::GlobalVariable(b.module(), b.getInt64Ty(), true,
                                      llvm::GlobalValue::PrivateLinkage, b.getInt64(0),
                                      "lane.zero");
    });
    return b.CreateMaskedGather(type_, addressesOr(zero), alignment_);
  }

  void scatter(Value *vector) {
    constexpr int manyLanes = 16;
    bool hasInstruction = b.target.hasAvx512 && isWide();
    if (lanesOf(mask_) >= manyLanes && !llvm::isa<llvm::Constant>(mask_) &&
        (!hasInstruction || b.target.scattersSlowly))
      storeRunningLanes(b, addresses(), mask_, vector);
    else if (hasInstruction)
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
  Value *pointer_;
  Value *offset_;
  ShortStride steps_;
};

/// At a border, only the register that crosses it needs a gather.
Value *loadByRegisters(Builder &b, const ir::Type &type, Value *pointer, Value *offsets,
                       Value *mask) {
  int width = b.target.model.vectorBits / 32;
  if (type.lanes <= width)
    return MaskedAccess(b, type, pointer, offsets, mask).load();
  Values parts;
  for (int start = 0; start < type.lanes; start += width) {
    auto partOf = [&](Value *all) {
      return b.shuffle(all, nullptr, width, [&](int lane) { return start + lane; });
    };
    Value *own = partOf(offsets), *running = partOf(mask), *first = b.lane(own, 0);
    Value *ramp = b.CreateAdd(b.spread(first, width), b.CreateSExt(iota(b, width), own->getType()));
    auto loadAt = [&](Value *offset, Value *lanes) {
      return Values{MaskedAccess(b, type.withLanes(width), pointer, offset, lanes).load()};
    };
    // The offsets of idle lanes mean nothing.
    Value *inStep = b.CreateLogicalAnd(running, b.CreateICmpEQ(own, ramp));
    parts.push_back(b.ifElse(
        allLanes(b, b.CreateFreeze(inStep)), [&] { return loadAt(first, b.getTrue()); },
        [&] { return loadAt(own, running); })[0]);
  }
  return b.concatenate(parts);
}

} // namespace

Value *emitLaneOperation(Builder &b, const ir::Op &op, ValueRange operands) {
  switch (op.opcode) {
  case Opcode::Broadcast: return b.spread(operands[0], op.result()->type.lanes);
  case Opcode::Iota: return iota(b, op.result()->type.lanes);
  case Opcode::Lane: return b.CreateExtractElement(operands[0], operands[1]);
  case Opcode::WithLane: return b.CreateInsertElement(operands[0], operands[2], operands[1]);
  case Opcode::Any: return b.CreateIsNotNull(maskBits(b, operands[0]));
  case Opcode::FirstLane: return firstLane(b, operands[0]);
  case Opcode::ReduceLanes:
    if (Value *mask = countedMask(op, operands[0]))
      return b.CreateZExtOrTrunc(b.CreateUnaryIntrinsic(llvm::Intrinsic::ctpop, maskBits(b, mask)),
                                 b.typeOf(op.result()->type));
    return reduceLanes(b, operands[0], ir::opcodeOf(op.attributes.combine[0]),
                       op.result()->type.scalar);
  case Opcode::LoadLanes: {
    const ir::Type &type = op.result()->type;
    bool isMostlyConsecutive = op.attributes.likelihood > 0 && lanesOf(operands[0]) == 1;
    return b.fromMemory(isMostlyConsecutive
                            ? loadByRegisters(b, type, operands[0], operands[1], operands[2])
                            : MaskedAccess(b, type, operands[0], operands[1], operands[2]).load(),
                        type.scalar);
  }
  case Opcode::StoreLanes:
    MaskedAccess(b, op.operands[2]->type, operands[0], operands[1], operands[3])
        .store(b.toMemory(operands[2]));
    return nullptr;
  case Opcode::StoreRow:
    storeRunningLanes(b, b.address(operands[0], operands[1], op.operands[3]->type.scalar),
                      operands[2], operands.drop_front(3));
    return nullptr;
  case Opcode::Prefetch: {
    Value *toRead = b.getInt32(0), *nearest = b.getInt32(3), *isData = b.getInt32(1);
    b.CreateIntrinsic(llvm::Intrinsic::prefetch, b.getPtrTy(),
                      {operands[0], toRead, nearest, isData});
    return nullptr;
  }
  default: notLowered(op.opcode);
  }
}

} // namespace dslc::backend::codegen
