// Sums of products of narrow integers, a register at a time.
#include "backend/llvm/builder.h"

#include <llvm/IR/IntrinsicsAArch64.h>
#include <llvm/IR/IntrinsicsX86.h>

namespace dslc::backend::codegen {
namespace {

namespace Intrinsic = llvm::Intrinsic;

/// The field of so many bits from bit `low` on, in each word.
Value *field(Builder &b, Value *words, int low, int bits, bool isSigned) {
  Value *top = b.CreateShl(words, 32 - low - bits);
  return isSigned ? b.CreateAShr(top, 32 - bits) : b.CreateLShr(top, 32 - bits);
}

Value *fieldByField(Builder &b, const ir::Op &op, Value *x, Value *y, Value *total) {
  int bits = op.opcode == ir::Opcode::DotBytes ? 8 : 16;
  bool isSigned = ir::isSigned(op.result()->type.scalar);
  for (int low = 0; low < 32; low += bits)
    total = b.CreateAdd(
        total, b.CreateMul(field(b, x, low, bits, isSigned), field(b, y, low / bits * 8, 8, true)));
  return total;
}

/// Null if the target has no instruction for a register of this width.
Value *inOneRegister(Builder &b, const ir::Op &op, Value *x, Value *y, Value *total) {
  int lanes = lanesOf(x);
  auto parts = [&](Value *words, int bits) {
    return b.CreateBitCast(words, llvm::FixedVectorType::get(b.getIntNTy(bits), lanes * 32 / bits));
  };
  auto byWidth = [&](Intrinsic::ID four, Intrinsic::ID eight, Intrinsic::ID sixteen) {
    return lanes == 4 ? four : lanes == 8 ? eight : sixteen;
  };
  if (op.opcode == ir::Opcode::DotPairs) {
    if (!b.target.isX86)
      return nullptr;
    Intrinsic::ID multiply = byWidth(Intrinsic::x86_sse2_pmadd_wd, Intrinsic::x86_avx2_pmadd_wd,
                                     Intrinsic::x86_avx512_pmaddw_d_512);
    Value *halves = parts(x, 16);
    Value *bytes = b.CreateBitCast(b.CreateTrunc(y, y->getType()->getWithNewBitWidth(16)),
                                   halves->getType()->getWithNewBitWidth(8));
    return b.CreateAdd(
        total, b.CreateIntrinsic(multiply, {}, {halves, b.CreateSExt(bytes, halves->getType())}));
  }
  bool isSigned = ir::isSigned(op.result()->type.scalar);
  if (b.target.model.byteDot != (isSigned ? ir::ByteDot::Signed : ir::ByteDot::Unsigned))
    return nullptr;
  if (isSigned)
    return b.CreateIntrinsic(total->getType(), Intrinsic::aarch64_neon_sdot,
                             {total, parts(x, 8), parts(y, 8)});
  return b.CreateIntrinsic(byWidth(Intrinsic::x86_avx512_vpdpbusd_128,
                                   Intrinsic::x86_avx512_vpdpbusd_256,
                                   Intrinsic::x86_avx512_vpdpbusd_512),
                           {}, {total, x, y});
}

} // namespace

Value *emitDot(Builder &b, const ir::Op &op, ValueRange operands, Value *total) {
  constexpr int narrowest = 4;
  int lanes = lanesOf(total), width = std::min(lanes, b.target.model.vectorBits / 32);
  Values registers;
  for (int first = 0; first < lanes && width >= narrowest; first += width) {
    auto part = [&](Value *whole) {
      return b.shuffle(whole, nullptr, width, [&](int lane) { return first + lane; });
    };
    registers.push_back(inOneRegister(b, op, part(operands[0]), part(operands[1]), part(total)));
  }
  if (registers.empty() || !registers[0])
    return fieldByField(b, op, operands[0], operands[1], total);
  return b.concatenate(registers);
}

} // namespace dslc::backend::codegen
