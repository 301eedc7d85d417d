#include "ir/evaluator/machine.h"

#include <algorithm>

namespace dslc::ir::eval {

void Machine::sort(const Instruction &instruction) {
  Array keys = take(instruction.operands[0]);
  Type type = keys.value.type();
  int64_t count = type.count();
  spend(count * std::bit_width(static_cast<uint64_t>(count)));
  std::byte *data = writable(keys);
  auto sortAs = [&]<class Key>(Key *first) { std::sort(first, first + count); };
  if (type.scalar == Scalar::I32)
    sortAs(reinterpret_cast<int32_t *>(data));
  else
    sortAs(reinterpret_cast<int64_t *>(data));
  Slot result = instruction.results[0];
  if (instruction.opcode == Opcode::Sort)
    arrays_[result.number] = std::move(keys);
  else
    bits(result) = loadBits(data, offsetOf(type, instruction.operands[1]), type.scalar);
}

} // namespace dslc::ir::eval
