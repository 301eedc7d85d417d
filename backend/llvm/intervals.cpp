#include "backend/llvm/intervals.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/PatternMatch.h>

namespace dslc::backend::codegen {
namespace {

using namespace llvm::PatternMatch;

/// Positive floats lie in the order of their bits, and all others, NaNs too, lie above them.
Value *testInterval(Builder &b, Value *lower, Value *upper) {
  llvm::FCmpInst::Predicate below{}, above{};
  const llvm::APFloat *low = nullptr;
  Value *x = nullptr, *highs = nullptr;
  if (!match(lower, m_FCmp(below, m_APFloat(low), m_Value(x))) ||
      !match(upper, m_FCmp(above, m_Specific(x), m_Value(highs))) ||
      below != llvm::FCmpInst::FCMP_OLT || above != below || low->isNegative() || !low->isFinite())
    return nullptr;
  Value *high = llvm::getSplatValue(highs);
  if (!high)
    return nullptr;
  Value *first = b.getInt(low->bitcastToAPInt() + 1);
  llvm::Type *bits = first->getType();
  Value *count = b.CreateSelect(b.CreateFCmpOLT(llvm::ConstantFP::get(high->getType(), *low), high),
                                b.CreateSub(b.CreateBitCast(high, bits), first),
                                llvm::Constant::getNullValue(bits));
  int lanes = lanesOf(x);
  Value *own = b.CreateBitCast(x, llvm::FixedVectorType::get(bits, lanes));
  return b.CreateICmpULT(b.CreateSub(own, b.spread(first, lanes)), b.spread(count, lanes));
}

} // namespace

Value *conjoinMasks(Builder &b, Value *first, Value *second) {
  if (b.target.hasAvx512 && lanesOf(first) > 1) {
    Value *earlier = nullptr, *lower = first;
    match(first, m_And(m_Value(earlier), m_Value(lower)));
    if (Value *within = testInterval(b, lower, second))
      return earlier ? b.CreateAnd(earlier, within) : within;
  }
  return b.CreateAnd(first, second);
}

} // namespace dslc::backend::codegen
