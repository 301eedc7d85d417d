#include "ir/ir.h"

#include <deque>
#include <limits>

namespace dslc::ir {

const OpInfo &infoOf(Opcode opcode) {
  static constexpr OpInfo table[] = {
#define OP(name, text, operands, regions, traits) {text, operands, regions, traits},
#include "ir/ops/ops.def"
  };
  return table[static_cast<int>(opcode)];
}

Opcode opcodeOf(Combine combine) {
  static constexpr Opcode opcodes[] = {Opcode::Array, Opcode::Add, Opcode::Mul, Opcode::Min,
                                       Opcode::Max,   Opcode::And, Opcode::Or};
  return opcodes[static_cast<int>(combine)];
}

Constant identityOf(Combine combine, Scalar scalar) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  uint64_t signBit = uint64_t{1} << (8 * byteSize(scalar) - 1);
  switch (combine) {
  case Combine::Mul: return Constant::integer(scalar, 1);
  case Combine::And: return Constant::integer(scalar, -1);
  case Combine::Min:
    if (isFloat(scalar))
      return Constant::real(scalar, infinity);
    return isSigned(scalar) ? Constant::fromBits(scalar, signBit - 1)
                            : Constant::integer(scalar, -1);
  case Combine::Max:
    if (isFloat(scalar))
      return Constant::real(scalar, -infinity);
    return Constant::fromBits(scalar, isSigned(scalar) ? signBit : 0);
  case Combine::Stack:
  case Combine::Add:
  case Combine::Or: break;
  }
  return Constant::zeros(scalar);
}

const Location *intern(const Location &location) {
  static auto &kept = *new std::deque<Location>;
  if (kept.empty() || kept.back() != location)
    kept.push_back(location);
  return &kept.back();
}

std::string Location::text() const {
  return file ? *file + ":" + std::to_string(line) + ":" + std::to_string(column) : "";
}

Block *Value::block() const { return op ? op->parent : argumentOf; }

Op *Value::definedBy(Opcode opcode) const { return op && op->opcode == opcode ? op : nullptr; }

const Constant *Value::constant() const {
  return definedBy(Opcode::Const) ? &*op->attributes.constant : nullptr;
}

std::optional<int64_t> Value::integer() const {
  const Constant *known = constant();
  if (!known || type.isArray() || !(isInteger(type.scalar) || type.scalar == Scalar::Bool))
    return std::nullopt;
  return known->asInteger();
}

Types typesOf(ValueRange values) {
  Types types;
  for (const Value *value : values)
    types.push_back(value->type);
  return types;
}

Definitions::~Definitions() {
  for (Value *value : values_)
    delete value;
}

Value *Definitions::add(Value value) {
  value.position = static_cast<int>(values_.size());
  return values_.emplace_back(new Value(std::move(value)));
}

void Definitions::erase(size_t position) {
  delete values_[position];
  values_.erase(values_.begin() + position);
  for (size_t later = position; later < values_.size(); ++later)
    --values_[later]->position;
}

Value *Block::addArgument(Type type) {
  return arguments.add({.type = std::move(type), .argumentOf = this});
}

Op *Block::append(std::unique_ptr<Op> op) {
  op->parent = this;
  return ops.emplace_back(std::move(op)).get();
}

Value *Op::addResult(Type type) { return results.add({.type = std::move(type), .op = this}); }

void Op::addRegion(std::unique_ptr<Block> region) {
  region->parent = this;
  regions.push_back(std::move(region));
}

} // namespace dslc::ir
