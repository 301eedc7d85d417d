#include "passes/halves.h"

#include "ir/analysis.h"
#include "ir/rewriter.h"

namespace dslc::passes {

using namespace ir;

namespace {

bool convertsHalf(const Op &op) {
  return op.opcode == Opcode::Convert &&
         (isHalf(op.operands[0]->type.scalar) || isHalf(op.result()->type.scalar));
}

class HalfLowering : public Rewriter {
public:
  explicit HalfLowering(bool isNative) : isNative_(isNative) {}

private:
  void visit(const Op &op) override {
    if (!convertsHalf(op)) {
      clone(op);
      return;
    }
    Value *value = lookup(op.operands[0]);
    Scalar to = op.result()->type.scalar;
    value = isHalf(value->type.scalar) ? widened(value) : value;
    bind(op.result(), isHalf(to) ? narrowed(convert(value, Scalar::F32), to) : convert(value, to));
  }

  Value *word(uint32_t bits) { return integer(Scalar::I32, bits); }
  Value *shifted(Opcode direction, Value *value, int count) {
    return apply(direction, {value, word(count)});
  }
  Value *reread(Value *value, Scalar as) { return create(Opcode::Bitcast, value, {as})[0]; }

  Value *widened(Value *half) {
    if (half->type.scalar == Scalar::F16 && isNative_)
      return convert(half, Scalar::F32);
    Value *bits = convert(reread(half, Scalar::U16), Scalar::I32);
    if (half->type.scalar == Scalar::BF16)
      return reread(shifted(Opcode::Shl, bits, 16), Scalar::F32);
    Value *rest = shifted(Opcode::Shl, both(bits, word(0x7fff)), 13);
    Value *finite = reread(mul(reread(rest, Scalar::F32), real(Scalar::F32, 0x1p112)), Scalar::I32);
    Value *magnitude = select(lt(rest, word(0x7c00 << 13)), finite, either(rest, word(0x7f800000)));
    return reread(either(magnitude, shifted(Opcode::Shl, both(bits, word(0x8000)), 16)),
                  Scalar::F32);
  }

  Value *narrowed(Value *single, Scalar to) {
    if (to == Scalar::F16 && isNative_)
      return convert(single, to);
    Value *bits = reread(single, Scalar::I32), *magnitude = both(bits, word(0x7fffffff));
    auto rounded = [&](Value *value, int dropped) {
      Value *odd = both(shifted(Opcode::Shr, value, dropped), word(1));
      return shifted(Opcode::Shr, add(add(value, word((1 << (dropped - 1)) - 1)), odd), dropped);
    };
    Value *high = shifted(Opcode::Shr, bits, 16), *isNan = lt(word(0x7f800000), magnitude);
    Value *half = select(isNan, either(high, word(0x40)), rounded(bits, 16));
    if (to == Scalar::F16) {
      Value *aligned = add(reread(magnitude, Scalar::F32), real(Scalar::F32, 0.5));
      half = select(lt(magnitude, word(0x38800000)),
                    sub(reread(aligned, Scalar::I32), word(0x3f000000)),
                    rounded(sub(magnitude, word(0x38000000)), 13));
      half = select(isNan, word(0x7e00), min(half, word(0x7c00)));
      half = either(half, both(high, word(0x8000)));
    }
    return reread(convert(half, Scalar::U16), to);
  }

  bool isNative_;
};

} // namespace

void lowerHalves(Module &module, const Options &options) {
  for (Function &function : llvm::concat<Function>(module.kernels, module.functions)) {
    bool hasHalves = false;
    walk(*function.body, [&](const Op &op) { hasHalves |= convertsHalf(op); });
    if (!hasHalves)
      continue;
    HalfLowering(options.machine.convertsHalves).rewrite(function);
    removeDeadCode(*function.body);
  }
}

} // namespace dslc::passes
