// Intel's divider is slow on AVX-512's registers. Where a loop divides by one number d, the
// quotient of x comes from r = 1 / d instead: q = x r, and then q - (q d - x) r. With fused
// multiply-adds that is the correctly rounded quotient (Brisebarre, Muller and Raina, 2004), as
// long as nothing overflows or underflows. A packet in which something might goes to the divider.
#include "backend/llvm/builder.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <cmath>

namespace dslc::backend::codegen {
namespace {

using llvm::Instruction;

/// The power of two that bounds d, so that q and its correction are normal even in float32.
constexpr int divisorRange = 30;
/// A run costs two blocks, and so time to compile.
constexpr size_t mostRuns = 48;
/// A run's dividends and quotients all wait in registers for its guard.
constexpr size_t longestRun = 4;

struct Division {
  Instruction *quotient;
  Value *divisor;
  Instruction *beforeLoop;
};

/// Divisions whose quotients are not used before the last is made. They share one guard, which
/// would otherwise cost more than their arithmetic.
using Run = llvm::SmallVector<Division, longestRun>;

Value *powerOfTwo(Value *model, int exponent) {
  return llvm::ConstantFP::get(model->getType(), std::ldexp(1.0, exponent));
}

/// NaN for a divisor that does not suit: a negative one would give a zero the wrong sign.
Value *reciprocalFor(const Division &division) {
  llvm::IRBuilder<> b(division.beforeLoop);
  Value *d = division.divisor;
  Value *suits = b.CreateAnd(b.CreateFCmpOGE(d, powerOfTwo(d, -divisorRange)),
                             b.CreateFCmpOLE(d, powerOfTwo(d, divisorRange)));
  Value *r = b.CreateSelect(suits, b.CreateFDiv(powerOfTwo(d, 0), d),
                            llvm::ConstantFP::getNaN(d->getType()));
  return b.CreateVectorSplat(lanesOf(division.quotient), r);
}

/// NaN wherever something overflows.
Value *correctedProduct(llvm::IRBuilder<> &b, Value *x, Value *d, Value *r) {
  auto fma = [&](Value *first, Value *second, Value *third) {
    return b.CreateIntrinsic(llvm::Intrinsic::fma, x->getType(), {first, second, third});
  };
  Value *q = b.CreateFMul(x, r);
  return fma(b.CreateFNeg(fma(q, d, b.CreateFNeg(x))), r, q);
}

/// The lanes that are 0 or beyond 2^-63 (2^-511 for float64). In the bits of those, less one, one
/// of the exponent's two highest is set.
Value *lanesSafeFromUnderflow(llvm::IRBuilder<> &b, Value *x) {
  unsigned width = x->getType()->getScalarSizeInBits();
  llvm::Type *type = x->getType()->getWithNewType(b.getIntNTy(width));
  Value *lessOne = b.CreateSub(b.CreateBitCast(x, type), llvm::ConstantInt::get(type, 1));
  return b.CreateIsNotNull(b.CreateAnd(lessOne, uint64_t{3} << (width - 3)));
}

/// A root is 0 or at least 2^-75, which leaves room enough.
bool isSquareRoot(Value *x) {
  using namespace llvm::PatternMatch;
  return match(x, m_Sqrt(m_Value()));
}

void replace(const Run &run) {
  Instruction *next = run.back().quotient->getNextNode();
  llvm::IRBuilder<> b(run.back().quotient);
  Values products, conditions;
  for (const Division &division : run) {
    Value *x = division.quotient->getOperand(0), *d = division.quotient->getOperand(1);
    products.push_back(correctedProduct(b, x, d, reciprocalFor(division)));
    if (!isSquareRoot(x))
      conditions.push_back(lanesSafeFromUnderflow(b, x));
  }
  for (size_t first = 0; first < run.size(); first += 2)
    conditions.push_back(
        b.CreateFCmpORD(products[first], products[std::min(first + 1, run.size() - 1)]));
  Value *exact = b.CreateBitCast(b.CreateAnd(conditions), b.getIntNTy(lanesOf(products[0])));

  llvm::BasicBlock *usual = b.GetInsertBlock();
  Instruction *rare = llvm::SplitBlockAndInsertIfThen(
      b.CreateICmpNE(exact, llvm::Constant::getAllOnesValue(exact->getType())), next, false,
      llvm::MDBuilder(b.getContext()).createUnlikelyBranchWeights());
  b.SetInsertPoint(next->getParent(), next->getParent()->begin());
  for (auto [division, product] : llvm::zip(run, products)) {
    llvm::PHINode *either = b.CreatePHI(product->getType(), 2);
    division.quotient->replaceAllUsesWith(either);
    division.quotient->moveBefore(rare);
    either->addIncoming(product, usual);
    either->addIncoming(division.quotient, rare->getParent());
  }
}

/// The number that `instruction` divides whole registers by, if it stays the same in `loop`.
Value *fixedDivisor(const Instruction &instruction, const llvm::Loop &loop) {
  if (instruction.getOpcode() != Instruction::FDiv ||
      instruction.getType()->getPrimitiveSizeInBits() < 512)
    return nullptr;
  Value *divisor = llvm::getSplatValue(instruction.getOperand(1));
  return divisor && loop.isLoopInvariant(divisor) ? divisor : nullptr;
}

void findRuns(llvm::BasicBlock &block, const llvm::Loop &loop, std::vector<Run> &runs) {
  bool isOpen = false;
  for (Instruction &instruction : block) {
    isOpen = isOpen && llvm::none_of(runs.back(), [&](const Division &division) {
               return llvm::is_contained(instruction.operands(), division.quotient);
             });
    Value *divisor = fixedDivisor(instruction, loop);
    if (!divisor)
      continue;
    if (!isOpen || runs.back()[0].quotient->getType() != instruction.getType())
      runs.emplace_back();
    runs.back().push_back({&instruction, divisor, loop.getLoopPredecessor()->getTerminator()});
    isOpen = runs.back().size() < longestRun;
  }
}

} // namespace

void divideByReciprocals(llvm::Function &function, const Target &target) {
  if (!target.dividesSlowly || function.isDeclaration())
    return;
  llvm::LoopInfo loops{llvm::DominatorTree(function)};
  std::vector<Run> runs;
  for (llvm::BasicBlock &block : function)
    if (llvm::Loop *loop = loops.getLoopFor(&block); loop && loop->getLoopPredecessor())
      findRuns(block, *loop, runs);
  if (runs.size() <= mostRuns)
    llvm::for_each(runs, replace);
}

} // namespace dslc::backend::codegen
