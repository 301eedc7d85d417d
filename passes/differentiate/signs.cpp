#include "passes/differentiate/signs.h"

#include <cmath>

namespace dslc::passes::derivatives {

using namespace ir;

namespace {

Sign signOf(const Value *value, int &steps) {
  if (std::optional<double> known = numberOf(value))
    return *known > 0 ? Sign::Positive : *known == 0 ? Sign::Square : Sign::Any;
  const Op *op = value->op;
  if (!op || --steps < 0)
    return Sign::Any;
  auto least = [&](ValueRange values) {
    Sign sign = Sign::Positive;
    for (const Value *part : values)
      sign = sign == Sign::Any ? sign : std::min(sign, signOf(part, steps));
    return sign;
  };
  ValueRange x = op->operands;
  switch (op->opcode) {
  case Opcode::Abs:
  case Opcode::Extent: return Sign::Square;
  case Opcode::Exp: return Sign::Positive;
  case Opcode::Sqrt:
  case Opcode::Convert:
  case Opcode::Extract:
  case Opcode::Reshape: return signOf(x[0], steps);
  case Opcode::Pow:
  case Opcode::PowInt:
    return std::fmod(numberOf(x[1]).value_or(1), 2) == 0 ? Sign::Square : Sign::Any;
  case Opcode::Mul: return x[0] == x[1] ? Sign::Square : least(x);
  case Opcode::Div:
  case Opcode::Array: return least(x);
  case Opcode::Add:
  case Opcode::Max: {
    Sign a = signOf(x[0], steps), b = signOf(x[1], steps);
    bool isFloored = op->opcode == Opcode::Max && std::max(a, b) == Sign::Positive;
    return isFloored || std::min(a, b) != Sign::Any ? std::max(a, b) : Sign::Any;
  }
  case Opcode::Select: {
    const Op *test = x[0]->definedBy(Opcode::Eq);
    bool replacesZero = test && test->operands[0] == x[2] && numberOf(test->operands[1]) == 0.0;
    Sign sign = least(x.drop_front());
    return replacesZero && sign != Sign::Any ? signOf(x[1], steps) : sign;
  }
  case Opcode::If:
    return least({op->region(0).yields[value->position], op->region(1).yields[value->position]});
  case Opcode::Map: {
    Sign sign = signOf(op->region().yields[value->position], steps);
    bool stacks = op->attributes.combine[value->position] == Combine::Stack;
    return stacks ? sign : std::min(sign, Sign::Square);
  }
  default: return Sign::Any;
  }
}

} // namespace

std::optional<double> numberOf(const Value *value) {
  if (value->type.isArray() || !value->constant())
    return std::nullopt;
  return value->constant()->asReal();
}

Sign signOf(const Value *value) {
  int steps = 200; // shared terms would make the search exponential
  return signOf(value, steps);
}

} // namespace dslc::passes::derivatives
