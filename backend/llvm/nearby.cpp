#include "backend/llvm/nearby.h"

#include <llvm/Analysis/VectorUtils.h>

namespace dslc::backend::codegen {
namespace {

/// What each lane of a vector of integers has beyond a part that all share. It may wrap.
using Distances = llvm::SmallVector<uint64_t, 16>;

std::optional<Distances> distancesOf(Value *vector, int depth = 12) {
  Distances distances(lanesOf(vector));
  if (llvm::getSplatValue(vector))
    return distances;
  if (auto *known = llvm::dyn_cast<llvm::ConstantDataVector>(vector)) {
    for (auto [lane, distance] : llvm::enumerate(distances))
      distance = known->getElementAsAPInt(lane).getSExtValue();
    return distances;
  }
  auto *op = llvm::dyn_cast<llvm::Instruction>(vector);
  if (!op || depth == 0)
    return std::nullopt;
  if (llvm::isa<llvm::SExtInst>(op))
    return op->getOperand(0)->getType()->isIntOrIntVectorTy(32)
               ? distancesOf(op->getOperand(0), depth - 1)
               : std::nullopt;
  bool adds = op->getOpcode() == llvm::Instruction::Add;
  if (!adds && op->getOpcode() != llvm::Instruction::Mul)
    return std::nullopt;
  auto *factor = llvm::dyn_cast_or_null<llvm::ConstantInt>(llvm::getSplatValue(op->getOperand(1)));
  auto a = adds || factor ? distancesOf(op->getOperand(0), depth - 1) : std::nullopt;
  auto b = a ? distancesOf(op->getOperand(1), depth - 1) : std::nullopt;
  if (!b)
    return std::nullopt;
  for (auto [distance, x, y] : llvm::zip(distances, *a, *b))
    distance = adds ? x + y : x * factor->getSExtValue();
  return distances;
}

/// One lane of a vector that has distances, in scalar arithmetic of 64 bits, in which a loop's
/// counter can become a pointer.
Value *inLane(Builder &b, Value *vector, int lane) {
  llvm::Type *wide = b.getInt64Ty();
  if (Value *shared = llvm::getSplatValue(vector))
    return b.CreateSExt(shared, wide);
  if (auto *known = llvm::dyn_cast<llvm::Constant>(vector))
    return b.CreateSExt(known->getAggregateElement(lane), wide);
  auto *op = llvm::cast<llvm::Instruction>(vector);
  Value *first = inLane(b, op->getOperand(0), lane);
  if (llvm::isa<llvm::SExtInst>(op))
    return first;
  Value *exact = b.CreateBinOp(llvm::cast<llvm::BinaryOperator>(op)->getOpcode(), first,
                               inLane(b, op->getOperand(1), lane));
  return op->hasNoSignedWrap()
             ? exact
             : b.CreateSExt(b.CreateTrunc(exact, op->getType()->getScalarType()), wide);
}

} // namespace

Value *loadNearby(Builder &b, llvm::Type *vector, ir::Scalar scalar, Value *pointer, Value *offsets,
                  Value *mask) {
  auto *running = llvm::dyn_cast<llvm::Constant>(mask);
  if (!running || lanesOf(pointer) > 1 || lanesOf(offsets) == 1)
    return nullptr;
  std::optional<Distances> distances = distancesOf(offsets);
  if (!distances)
    return nullptr;
  int lanes = lanesOf(offsets), lowest = -1, highest = -1;
  auto runs = [&](int lane) { return running->getAggregateElement(lane)->isOneValue(); };
  auto at = [&](int lane) { return static_cast<int64_t>((*distances)[lane]); };
  for (int lane = 0; lane < lanes; ++lane) {
    lowest = runs(lane) && (lowest < 0 || at(lane) < at(lowest)) ? lane : lowest;
    highest = runs(lane) && (highest < 0 || at(lane) > at(highest)) ? lane : highest;
  }
  if (lowest < 0 || (*distances)[highest] - (*distances)[lowest] >= static_cast<uint64_t>(lanes))
    return nullptr;

  int length = static_cast<int>(at(highest) - at(lowest)) + 1;
  llvm::Align alignment(ir::byteSize(scalar));
  Value *start = b.address(pointer, inLane(b, offsets, lowest), scalar), *row = nullptr;
  auto source = [&](int lane) { return static_cast<int>(at(lane) - at(lowest)); };
  bool hasMaskedMoves = b.target.hasAvx512 || (b.target.hasAvx2 && alignment.value() >= 4);
  if (llvm::isPowerOf2_32(length) || !hasMaskedMoves) {
    row = b.CreateAlignedLoad(llvm::FixedVectorType::get(vector->getScalarType(), length), start,
                              alignment);
  } else {
    llvm::SmallVector<llvm::Constant *, 16> wanted;
    for (int lane = 0; lane < lanes; ++lane)
      wanted.push_back(b.getInt1(lane < length));
    row = b.CreateMaskedLoad(vector, start, alignment, llvm::ConstantVector::get(wanted),
                             llvm::Constant::getNullValue(vector));
  }
  // The idle lanes go on with the row, so that a repeated one is a broadcast.
  return b.shuffle(row, nullptr, lanes,
                   [&](int lane) { return runs(lane) ? source(lane) : lane % length; });
}

} // namespace dslc::backend::codegen
