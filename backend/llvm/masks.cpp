// On a target with no mask registers, LLVM packs a vector of i1 into 128 bits to combine it with
// another or to pass it between blocks, and unpacks it for each use. Comparisons give lanes of all
// ones, and blends take them, so this keeps masks in that form from the one to the other.
#include "backend/llvm/builder.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/CFG.h>

namespace dslc::backend::codegen {
namespace {

using llvm::Instruction;

bool isMask(const Value *value) {
  return value->getType()->isVectorTy() && value->getType()->isIntOrIntVectorTy(1);
}

/// Whether the instruction makes a mask from other masks, or from one bool.
bool combinesMasks(const Instruction &instruction) {
  return isMask(&instruction) &&
         (instruction.isBitwiseLogicOp() || llvm::getSplatValue(&instruction) ||
          llvm::isa<llvm::PHINode, llvm::SelectInst, llvm::FreezeInst>(instruction));
}

class MaskWidener {
public:
  MaskWidener(llvm::Function &function, const Target &target)
      : function_(function), target_(target), b(function.getContext()) {}

  void run() {
    llvm::SmallVector<Instruction *> combiners, others;
    for (llvm::BasicBlock *block : llvm::ReversePostOrderTraversal<llvm::Function *>(&function_))
      for (Instruction &instruction : *block)
        (combinesMasks(instruction) ? combiners : others).push_back(&instruction);

    for (Instruction *combiner : combiners) {
      b.SetInsertPoint(combiner);
      Value *combined = combine(*combiner);
      wide_[combiner] = combined;
    }
    for (Instruction *combiner : combiners)
      if (auto *phi = llvm::dyn_cast<llvm::PHINode>(combiner))
        for (auto [value, block] : llvm::zip(phi->incoming_values(), phi->blocks()))
          llvm::cast<llvm::PHINode>(wide(phi))->addIncoming(wide(value), block);
    for (Instruction *user : others)
      narrowOperands(*user);
    for (Instruction *combiner : combiners) {
      combiner->replaceAllUsesWith(llvm::PoisonValue::get(combiner->getType()));
      combiner->eraseFromParent();
    }
  }

private:
  llvm::Type *wideType(const Value *mask) const {
    return mask->getType()->getWithNewBitWidth(lanesOf(mask) * 64 <= target_.model.vectorBits ? 64
                                                                                              : 32);
  }

  Value *wide(Value *mask) {
    if (llvm::isa<llvm::Constant>(mask))
      return b.CreateSExt(mask, wideType(mask));
    if (Value *known = wide_.lookup(mask))
      return known;
    llvm::IRBuilder<> after(llvm::cast<Instruction>(mask)->getNextNode());
    if (!isNegation(mask))
      return wide_[mask] = hide(after, after.CreateSExt(mask, wideType(mask)));
    // Outside the fence, the inversion joins the `and` that uses it.
    auto *test = llvm::cast<llvm::ICmpInst>(mask);
    Value *opposite =
        after.CreateICmp(test->getInversePredicate(), test->getOperand(0), test->getOperand(1));
    return wide_[mask] = after.CreateNot(hide(after, after.CreateSExt(opposite, wideType(mask))));
  }

  /// Whether it is a comparison that x86 makes by inverting another.
  bool isNegation(const Value *mask) const {
    using Test = llvm::ICmpInst;
    const auto *test = llvm::dyn_cast<Test>(mask);
    return target_.isX86 && test &&
           llvm::is_contained(
               {Test::ICMP_NE, Test::ICMP_SGE, Test::ICMP_SLE, Test::ICMP_ULT, Test::ICMP_UGT},
               test->getPredicate());
  }

  /// A fence costs no instruction, and keeps instruction selection from narrowing the lanes again.
  static Value *hide(llvm::IRBuilder<> &b, Value *lanes) {
    llvm::Type *type = lanes->getType();
    llvm::Type *real =
        type->getWithNewType(type->isIntOrIntVectorTy(64) ? b.getDoubleTy() : b.getFloatTy());
    return b.CreateBitCast(b.CreateArithmeticFence(b.CreateBitCast(lanes, real), real), type);
  }

  Value *combine(Instruction &instruction) {
    llvm::Type *type = wideType(&instruction);
    auto operand = [&](unsigned number) { return wide(instruction.getOperand(number)); };
    if (auto *phi = llvm::dyn_cast<llvm::PHINode>(&instruction))
      return b.CreatePHI(type, phi->getNumIncomingValues());
    if (Value *scalar = llvm::getSplatValue(&instruction))
      return b.CreateVectorSplat(lanesOf(&instruction),
                                 b.CreateSExt(scalar, type->getScalarType()));
    if (llvm::isa<llvm::FreezeInst>(instruction))
      return operand(0);
    if (auto *logic = llvm::dyn_cast<llvm::BinaryOperator>(&instruction))
      return b.CreateBinOp(logic->getOpcode(), operand(0), operand(1));
    Value *test = instruction.getOperand(0), *yes = operand(1), *no = operand(2);
    if (!isMask(test))
      return b.CreateSelect(test, yes, no);
    if (yes == llvm::Constant::getAllOnesValue(type))
      return b.CreateOr(operand(0), no);
    if (no == llvm::Constant::getNullValue(type))
      return b.CreateAnd(operand(0), yes);
    if (no == llvm::Constant::getAllOnesValue(type))
      return b.CreateOr(b.CreateNot(operand(0)), yes);
    return b.CreateOr(b.CreateAnd(operand(0), yes), b.CreateAnd(b.CreateNot(operand(0)), no));
  }

  /// A comparison in the user's own block stays, so that patterns such as `min` are still found.
  void narrowOperands(Instruction &user) {
    for (llvm::Use &use : user.operands()) {
      auto *mask = llvm::dyn_cast<Instruction>(use.get());
      if (!mask || !isMask(mask) ||
          (!combinesMasks(*mask) && mask->getParent() == user.getParent()))
        continue;
      Value *lanes = wide(mask);
      b.SetInsertPoint(&user);
      use.set(b.CreateIsNeg(lanes));
    }
  }

  llvm::Function &function_;
  const Target &target_;
  llvm::IRBuilder<> b;
  llvm::DenseMap<Value *, Value *> wide_;
};

} // namespace

void widenMasks(llvm::Function &function, const Target &target) {
  if (!target.hasAvx512 && !function.isDeclaration())
    MaskWidener(function, target).run();
}

} // namespace dslc::backend::codegen
