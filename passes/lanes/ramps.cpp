// Finds the integers that are affine in the lane number (ramps, as in Halide), so that their loads
// need no gather. A `NearRamp` is a clamped or wrapped unit-stride index, with a run-time test of
// whether its lanes are still consecutive. What this builds is dead unless an address needs it.
#include "ir/index/polynomial.h"
#include "passes/lanes/lanes.h"
#include "passes/lanes/widener.h"

namespace dslc::passes {

using namespace ir;

// `factor` is a power of two, so wrapping does no harm.
bool isMultiple(Value *value, int64_t factor) {
  Polynomial sum = polynomialOf(value);
  return sum.constant % factor == 0 && llvm::all_of(sum.terms, [&](const Polynomial::Term &term) {
           return term.coefficient % factor == 0;
         });
}

namespace {

bool isOffset(const Value *value) {
  return value->type.scalar == Scalar::I32 || value->type.scalar == Scalar::I64;
}

} // namespace

std::optional<Widener::Ramp> Widener::rampOf(Value *value) const {
  if (!isVector(value))
    return Ramp{value, 0};
  auto found = ramps_.find(value);
  return found == ramps_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Widener::Ramp> Widener::deriveRamp(const Op &op, ValueRange operands) {
  constexpr int64_t steepest = 1 << 20;
  auto a = rampOf(operands.front()), b = rampOf(operands.back());
  if (!a || !b || !isOffset(op.result()) || !isOffset(operands[0]))
    return std::nullopt;
  int64_t stride = 0;
  switch (op.opcode) {
  case Opcode::Add: stride = a->stride + b->stride; break;
  case Opcode::Sub: stride = a->stride - b->stride; break;
  case Opcode::Neg: stride = -a->stride; break;
  case Opcode::Convert: stride = a->stride; break;
  case Opcode::Shr: // an index divided by the vector width, and its remainder
  case Opcode::And: {
    int64_t wanted = op.opcode == Opcode::Shr ? llvm::Log2_32(lanes_) : lanes_ - 1;
    if (a->stride != 1 || !llvm::isPowerOf2_32(lanes_) || operands[1]->integer() != wanted ||
        !isMultiple(a->first, lanes_))
      return std::nullopt;
    stride = op.opcode == Opcode::And ? 1 : 0;
    break;
  }
  case Opcode::Mul: {
    auto factor = operands[isVector(operands[0])]->integer();
    if (!factor || *factor < -steepest || *factor > steepest)
      return std::nullopt;
    stride = (a->stride + b->stride) * *factor;
    break;
  }
  default: return std::nullopt;
  }
  if (std::abs(stride) > steepest)
    return std::nullopt;
  Values firsts{a->first, b->first};
  firsts.resize(operands.size());
  return Ramp{create(op.opcode, firsts, op.result()->type, op.attributes)[0], stride};
}

std::optional<Widener::NearRamp> Widener::nearRampOf(Value *value) {
  if (auto ramp = rampOf(value); ramp && ramp->stride == 1)
    return NearRamp{ramp->first, boolean(true)};
  auto found = nearRamps_.find(value);
  return found == nearRamps_.end() ? std::nullopt : std::optional(found->second);
}

Widener::NearRamp Widener::measureNearRamp(Value *vector) {
  Value *firsts = sub(vector, laneNumbers(vector->type.scalar));
  Value *first =
      laneOf(firsts, mask_ ? create(Opcode::FirstLane, mask_, {Scalar::I32})[0] : i32(0));
  return {first, invert(any(where(ne(firsts, widen(first)))))};
}

std::optional<Widener::NearUniform> Widener::nearUniformOf(Value *value) {
  if (!isVector(value))
    return NearUniform{value, boolean(true)};
  auto found = nearUniforms_.find(value);
  return found == nearUniforms_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Widener::NearUniform> Widener::deriveNearUniform(const Op &op, ValueRange operands) {
  if (isFloat(op.result()->type.scalar) || isFloat(operands.back()->type.scalar))
    return std::nullopt;
  Values scalars(operands);
  auto result = [&] { return create(op.opcode, scalars, op.result()->type)[0]; };
  size_t moving = llvm::find_if(operands, isVector) - operands.begin();
  bool bounds = op.opcode == Opcode::Lt || op.opcode == Opcode::Le ||
                (op.opcode == Opcode::InRange && moving == 0);
  if (bounds && llvm::count_if(operands, isVector) == 1)
    if (std::optional<NearRamp> ramp = nearRampOf(operands[moving])) {
      Value *last = add(ramp->first, integer(ramp->first->type.scalar, lanes_ - 1));
      scalars[moving] = ramp->first;
      Value *atFirst = result();
      scalars[moving] = last;
      Value *agree = op.opcode == Opcode::InRange ? both(atFirst, result()) : eq(atFirst, result());
      return NearUniform{atFirst, both(both(ramp->isUnitStride, lt(ramp->first, last)), agree)};
    }
  if (!llvm::all_of(operands, [&](Value *x) { return !isVector(x) || nearUniforms_.contains(x); }))
    return std::nullopt;
  Value *isUniform = boolean(true);
  for (Value *&operand : scalars) {
    NearUniform near = *nearUniformOf(operand);
    operand = near.scalar;
    isUniform = both(isUniform, near.isUniform);
  }
  return NearUniform{result(), isUniform};
}

/// `i + (n if i < 0 else 0)` and `i + n if i < 0 else i`, which need only scalar tests.
std::optional<Widener::NearRamp> Widener::shiftOrChoice(const Op &op, ValueRange operands) {
  if (op.opcode == Opcode::Select) {
    auto test = nearUniformOf(operands[0]);
    auto a = nearRampOf(operands[1]), b = nearRampOf(operands[2]);
    if (!test || !a || !b)
      return std::nullopt;
    return NearRamp{select(test->scalar, a->first, b->first),
                    both(test->isUniform, select(test->scalar, a->isUnitStride, b->isUnitStride))};
  }
  size_t shift = op.opcode == Opcode::Add && nearUniforms_.contains(operands[0]) ? 0 : 1;
  if ((op.opcode != Opcode::Add && op.opcode != Opcode::Sub) ||
      !nearUniforms_.contains(operands[shift]))
    return std::nullopt;
  NearUniform by = nearUniforms_.lookup(operands[shift]);
  std::optional<NearRamp> ramp = nearRampOf(operands[1 - shift]);
  if (!ramp)
    return std::nullopt;
  return NearRamp{apply(op.opcode, {ramp->first, by.scalar}),
                  both(ramp->isUnitStride, by.isUniform)};
}

std::optional<Widener::NearRamp> Widener::deriveNearRamp(const Op &op, ValueRange operands,
                                                         Value *result) {
  bool chooses = llvm::is_contained({Opcode::Min, Opcode::Max, Opcode::Select}, op.opcode);
  bool shifts = llvm::is_contained({Opcode::Add, Opcode::Sub, Opcode::Convert}, op.opcode);
  bool folds = op.opcode == Opcode::Abs || op.opcode == Opcode::Rem;
  if (!isOffset(result) || !(chooses || shifts || folds))
    return std::nullopt;
  if (auto moved = shiftOrChoice(op, operands))
    return moved;
  if (llvm::count_if(operands, isVector) > 1 || op.opcode == Opcode::Select) {
    bool mayBe =
        chooses && llvm::any_of(operands, [&](Value *x) { return nearRampOf(x).has_value(); });
    return mayBe ? std::optional(measureNearRamp(result)) : std::nullopt;
  }
  size_t moving = llvm::find_if(operands, isVector) - operands.begin();
  bool mayBe = moving == 0 || (moving == 1 && (chooses || op.opcode == Opcode::Add));
  std::optional<NearRamp> source = mayBe ? nearRampOf(operands[moving]) : std::nullopt;
  if (!source)
    return std::nullopt;
  auto resultAt = [&](Value *value) {
    Values scalars(operands);
    scalars[moving] = value;
    return create(op.opcode, scalars, op.result()->type)[0];
  };
  Value *first = resultAt(source->first);
  if (shifts)
    return NearRamp{first, source->isUnitStride};
  // No step of these is over 1, so if the ends are as far apart as the lanes then every step is 1.
  Value *span = integer(first->type.scalar, lanes_ - 1);
  Value *last = resultAt(add(source->first, span));
  return NearRamp{first, both(source->isUnitStride, eq(sub(last, first), span))};
}

} // namespace dslc::passes
