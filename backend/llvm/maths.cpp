// The costly functions. Scalars call the C library, and vectors libmvec or else go lane by lane.
#include "backend/llvm/builder.h"

#include <llvm/IR/IntrinsicsX86.h>

#include <cmath>

namespace dslc::backend::codegen {
namespace {

using ir::Opcode;

Value *callPure(Builder &b, const std::string &name, ValueRange operands) {
  llvm::CallInst *call = b.callC(name, operands[0]->getType(), operands);
  call->setDoesNotAccessMemory();
  call->addFnAttr(llvm::Attribute::WillReturn);
  return call;
}

/// Pads the vectors to one whole register, or cuts them into several.
Value *eachRegister(Builder &b, ValueRange operands,
                    llvm::function_ref<Value *(ValueRange parts, int bits)> compute) {
  int lanes = lanesOf(operands[0]);
  int scalarBits = static_cast<int>(operands[0]->getType()->getScalarSizeInBits());
  int bits =
      std::clamp<int>(llvm::PowerOf2Ceil(lanes) * scalarBits, 128, b.target.model.vectorBits);
  int width = bits / scalarBits;
  Values results;
  for (int first = 0; first < lanes; first += width) {
    Values parts;
    for (Value *operand : operands)
      parts.push_back(
          b.shuffle(operand, nullptr, width, [&](int i) { return (first + i) % lanes; }));
    results.push_back(compute(parts, bits));
  }
  return b.shuffle(b.concatenate(results), nullptr, lanes, [](int i) { return i; });
}

Value *callLibmvec(Builder &b, const std::string &name, ValueRange operands) {
  return eachRegister(b, operands, [&](ValueRange parts, int bits) {
    std::string prefix = bits == 512 ? "_ZGVeN" : bits == 256 ? "_ZGVdN" : "_ZGVbN";
    return callPure(
        b, prefix + std::to_string(lanesOf(parts[0])) + std::string(parts.size(), 'v') + "_" + name,
        parts);
  });
}

/// libmvec leaves a base of 0, as in `max(0, x)^y` or an idle lane, to slow scalar code.
Value *powerByLibmvec(Builder &b, const std::string &name, Value *x, Value *y) {
  llvm::Type *type = x->getType();
  Value *zero = llvm::ConstantFP::get(type, 0);
  Value *bits = b.CreateBitCast(x, type->getWithNewType(b.getIntNTy(type->getScalarSizeInBits())));
  Value *isEasy = b.CreateAnd(b.CreateIsNull(bits), b.CreateFCmpOGE(y, zero));
  Value *power =
      callLibmvec(b, name, {b.CreateSelect(isEasy, llvm::ConstantFP::get(type, 1), x), y});
  return b.CreateSelect(b.CreateAnd(isEasy, b.CreateFCmpOGT(y, zero)), zero, power);
}

/// x^±0.5 and x^±1.5 by a square root; null for any other exponent.
Value *halfPower(Builder &b, Value *x, Value *exponents) {
  auto *known = llvm::dyn_cast<llvm::Constant>(exponents);
  auto *splat = known ? llvm::dyn_cast_or_null<llvm::ConstantFP>(known->getSplatValue()) : nullptr;
  double exponent = splat ? splat->getValue().convertToDouble() : 0;
  if (std::abs(exponent) != 0.5 && std::abs(exponent) != 1.5)
    return nullptr;
  auto real = [&](double value) { return llvm::ConstantFP::get(x->getType(), value); };
  // `pow` takes -0 for 0, and -∞ for ∞.
  x = b.CreateSelect(b.CreateFCmpOEQ(x, real(-INFINITY)), real(INFINITY), b.CreateFAdd(x, real(0)));
  Value *root = b.CreateUnaryIntrinsic(llvm::Intrinsic::sqrt, x);
  if (exponent < 0)
    root = b.CreateFDiv(real(1), root);
  if (std::abs(exponent) == 0.5)
    return root;
  return b.CreateFMul(root, exponent < 0 ? b.CreateFMul(root, root) : x);
}

bool isInLibmvec(const Target &target, Opcode opcode) {
  return target.libmvec == Libmvec::Complete ||
         (target.libmvec == Libmvec::Basic &&
          (opcode == Opcode::Sin || opcode == Opcode::Cos || opcode == Opcode::Pow));
}

} // namespace

Value *emitLdexp(Builder &b, ValueRange operands) {
  using namespace llvm::Intrinsic;
  if (!b.target.model.hasLdexp || !operands[0]->getType()->isVectorTy())
    notLowered(Opcode::Ldexp);
  static constexpr ID byTypeAndWidth[2][3] = {
      {x86_avx512_mask_scalef_ps_128, x86_avx512_mask_scalef_ps_256, x86_avx512_mask_scalef_ps_512},
      {x86_avx512_mask_scalef_pd_128, x86_avx512_mask_scalef_pd_256,
       x86_avx512_mask_scalef_pd_512}};
  return eachRegister(b, operands, [&](ValueRange parts, int bits) {
    constexpr int usualRounding = 4;
    Value *allLanes = lanesOf(parts[0]) == 16 ? b.getInt16(UINT16_MAX) : b.getInt8(UINT8_MAX);
    Values arguments{parts[0], parts[1], parts[0], allLanes};
    if (bits == 512)
      arguments.push_back(b.getInt32(usualRounding));
    bool isDouble = parts[0]->getType()->getScalarType()->isDoubleTy();
    return b.CreateIntrinsic(byTypeAndWidth[isDouble][bits / 256], {}, arguments);
  });
}

Value *emitMaths(Builder &b, Opcode opcode, ValueRange operands) {
  llvm::Type *type = operands[0]->getType();
  std::string name = ir::infoOf(opcode).name;
  if (type->getScalarType()->isFloatTy())
    name += 'f';
  if (type->isVectorTy()) {
    if (Value *power = opcode == Opcode::Pow ? halfPower(b, operands[0], operands[1]) : nullptr)
      return power;
    if (isInLibmvec(b.target, opcode))
      return opcode == Opcode::Pow ? powerByLibmvec(b, name, operands[0], operands[1])
                                   : callLibmvec(b, name, operands);
  }
  return b.eachLane(operands, [&](ValueRange scalars) { return callPure(b, name, scalars); });
}

} // namespace dslc::backend::codegen
