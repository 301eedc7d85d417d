// Intel's divider is slow on AVX-512's registers. Where a loop divides by one number d, the
// quotient of x comes from r = 1 / d instead: q = x r, and then q - (q d - x) r. With fused
// multiply-adds that is the correctly rounded quotient (Brisebarre, Muller and Raina, 2004), as
// long as nothing overflows or underflows. A packet in which something might goes to the divider.
#include "backend/llvm/builder.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <cmath>

namespace dslc::backend::codegen {
namespace {

using llvm::Instruction;

/// The power of two that bounds d, so that q and its correction are normal even in float32.
constexpr int divisorRange = 30;
/// Each costs two blocks, and so time to compile.
constexpr size_t mostDivisions = 48;

struct Division {
  Instruction *quotient;
  Value *divisor;
  Instruction *beforeLoop;
};

Value *powerOfTwo(Value *model, int exponent) {
  return llvm::ConstantFP::get(model->getType(), std::ldexp(1.0, exponent));
}

/// The lanes that are neither 0 nor between 2^-63 and 2^65. For float64 the bounds are 2^-511 and
/// 2^513. Between them, the exponent's two highest bits differ.
Value *extremeLanes(llvm::IRBuilder<> &b, Value *x) {
  unsigned width = x->getType()->getScalarSizeInBits();
  llvm::Type *type = x->getType()->getWithNewType(b.getIntNTy(width));
  Value *bits = b.CreateBitCast(x, type);
  Value *carried = b.CreateAdd(bits, llvm::ConstantInt::get(type, uint64_t{1} << (width - 3)));
  Value *magnitude = b.CreateAnd(bits, llvm::APInt::getSignedMaxValue(width));
  return b.CreateAnd(b.CreateIsNotNull(magnitude),
                     b.CreateIsNull(b.CreateAnd(carried, uint64_t{1} << (width - 2))));
}

void replace(const Division &division) {
  Value *x = division.quotient->getOperand(0), *d = division.divisor;
  llvm::IRBuilder<> b(division.beforeLoop);
  auto spread = [&](Value *scalar) { return b.CreateVectorSplat(lanesOf(x), scalar); };
  Value *r = spread(b.CreateFDiv(powerOfTwo(d, 0), d));
  // A negative divisor would give a zero the wrong sign.
  Value *suits = b.CreateAnd(b.CreateFCmpOGE(d, powerOfTwo(d, -divisorRange)),
                             b.CreateFCmpOLE(d, powerOfTwo(d, divisorRange)));
  Value *always = b.CreateSExt(b.CreateNot(suits), b.getIntNTy(lanesOf(x)));

  b.SetInsertPoint(division.quotient);
  Value *isDoubtful = b.CreateOr(b.CreateBitCast(extremeLanes(b, x), always->getType()), always);
  auto fma = [&](Value *first, Value *second, Value *third) {
    return b.CreateIntrinsic(llvm::Intrinsic::fma, x->getType(), {first, second, third});
  };
  Value *q = b.CreateFMul(x, r);
  Value *corrected =
      fma(b.CreateFNeg(fma(q, division.quotient->getOperand(1), b.CreateFNeg(x))), r, q);

  llvm::BasicBlock *usual = b.GetInsertBlock();
  Instruction *rare = llvm::SplitBlockAndInsertIfThen(
      b.CreateIsNotNull(isDoubtful), division.quotient, false,
      llvm::MDBuilder(b.getContext()).createUnlikelyBranchWeights());
  b.SetInsertPoint(division.quotient);
  llvm::PHINode *either = b.CreatePHI(x->getType(), 2);
  division.quotient->replaceAllUsesWith(either);
  division.quotient->moveBefore(rare);
  either->addIncoming(corrected, usual);
  either->addIncoming(division.quotient, rare->getParent());
}

} // namespace

void divideByReciprocals(llvm::Function &function, const Target &target) {
  if (!target.dividesSlowly || function.isDeclaration())
    return;
  llvm::LoopInfo loops{llvm::DominatorTree(function)};
  std::vector<Division> divisions;
  for (llvm::BasicBlock &block : function) {
    llvm::Loop *loop = loops.getLoopFor(&block);
    llvm::BasicBlock *before = loop ? loop->getLoopPredecessor() : nullptr;
    for (Instruction &instruction : block) {
      if (!before || instruction.getOpcode() != Instruction::FDiv ||
          instruction.getType()->getPrimitiveSizeInBits() < 512)
        continue;
      Value *divisor = llvm::getSplatValue(instruction.getOperand(1));
      if (divisor && loop->isLoopInvariant(divisor))
        divisions.push_back({&instruction, divisor, before->getTerminator()});
    }
  }
  if (divisions.size() <= mostDivisions)
    llvm::for_each(divisions, replace);
}

} // namespace dslc::backend::codegen
