// Runs a plan. Control is in machine.cpp, arrays and maps in arrays.cpp, and probes in images.cpp.
#pragma once

#include "ir/evaluator.h"
#include "ir/evaluator/plan.h"

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/Twine.h>

#include <bit>
#include <cstring>

namespace dslc::ir::eval {

/// An array's element as `Constant::bits`.
inline uint64_t loadBits(const std::byte *data, int64_t index, Scalar scalar) {
  auto load = [&](auto element) {
    std::memcpy(&element, data + index * sizeof element, sizeof element);
    return static_cast<uint64_t>(element);
  };
  switch (scalar) {
  case Scalar::Bool:
  case Scalar::U8: return load(uint8_t());
  case Scalar::I8: return load(int8_t());
  case Scalar::F16:
  case Scalar::BF16:
  case Scalar::U16: return load(uint16_t());
  case Scalar::I16: return load(int16_t());
  case Scalar::U32:
  case Scalar::F32: return load(uint32_t());
  case Scalar::I32: return load(int32_t());
  default: return load(uint64_t());
  }
}

inline double realOf(uint64_t bits, Scalar scalar) {
  return std::bit_cast<double>(ScalarOperation{Opcode::Convert, Scalar::F64, scalar}(bits));
}

inline uint64_t bitsOf(double real, Scalar scalar) {
  return ScalarOperation{Opcode::Convert, scalar, Scalar::F64}(std::bit_cast<uint64_t>(real));
}

class Machine {
public:
  Machine(const Module &module, const Planner &planner, int64_t &steps, std::string *printed);

  Evaluation call(const Routine &routine, ValueRange results, llvm::ArrayRef<Constant> arguments);

private:
  struct Array {
    Constant value;
    size_t capacity = 0; ///< bytes that `append` may fill; 0 if unknown
  };

  // Values
  uint64_t &bits(Slot slot) { return scalars_[slot.number]; }
  int64_t integer(Slot slot) { return static_cast<int64_t>(bits(slot)); }
  Constant &array(Slot slot) { return arrays_[slot.number].value; }
  Constant read(Slot slot, Scalar scalar);
  void write(Slot slot, const Constant &value);
  /// Moves an array at its last use, and shares it otherwise.
  Array take(Slot slot);
  void assign(Slot to, Slot from);
  /// Reads every source before it writes any target.
  void assign(llvm::ArrayRef<Slot> to, llvm::ArrayRef<Slot> from);
  /// The bytes of an array or of a scalar.
  const std::byte *bytesOf(Slot slot);

  // Failure, which is thrown and ends the call
  [[noreturn]] void fail(Failure::Kind kind, const llvm::Twine &message, int port = -1) const;
  [[noreturn]] void outOfSteps() const;
  void spend(int64_t steps) {
    if (steps > steps_)
      outOfSteps();
    steps_ -= steps;
  }
  /// Fails early if so many turns of a routine cannot be paid for.
  void foresee(int64_t turns, const Routine &routine) const;

  // Control and effects. Those that give a bool give false while a `leave` is under way.
  bool run(const Routine &routine);
  bool execute(const Instruction &instruction);
  bool runInto(const Routine &routine, llvm::ArrayRef<Slot> results);
  bool runFor(const Instruction &instruction);
  bool runLoop(const Instruction &instruction);
  bool runScope(const Instruction &instruction);
  void runAccumulate(const Instruction &instruction);
  std::string format(const Instruction &instruction, size_t firstScalar);
  void readPort(const Instruction &instruction);
  void publish(const Instruction &instruction);

  // Arrays
  std::shared_ptr<std::byte[]> allocate(const Type &type, int64_t copies = 1);
  std::byte *writable(Array &array);
  int64_t offsetOf(const Type &type, llvm::ArrayRef<Slot> indices);
  /// The number of scalars in the last operand, which must fit where the indices lead.
  int64_t partSize(const Instruction &instruction, const Constant &whole);
  void makeUndefined(const Instruction &instruction);
  void makeArray(const Instruction &instruction);
  void extract(const Instruction &instruction);
  void update(const Instruction &instruction);
  void addAt(const Instruction &instruction);
  void reshape(const Instruction &instruction);
  void append(const Instruction &instruction);
  void sort(const Instruction &instruction);
  void toBytes(const Instruction &instruction);
  void fromBytes(const Instruction &instruction);
  void runMap(const Instruction &instruction);

  // Images
  /// Gives the offset and weight of each sample under the kernel; the offset is -1 for the fill.
  void forEachTap(const Instruction &instruction, llvm::function_ref<void(int64_t, double)> visit);
  void probe(const Instruction &instruction);
  void splat(const Instruction &instruction);
  void addRows(const Instruction &instruction);
  void sumRows(const Instruction &instruction);

  const Module &module_;
  int64_t &steps_;
  std::string *printed_;
  std::vector<uint64_t> scalars_;
  std::vector<Array> arrays_;
  std::vector<uint64_t> movingScalars_;
  std::vector<Array> movingArrays_;
  /// For each probe, the polynomials of its taps, axis by axis.
  llvm::DenseMap<const Op *, std::vector<std::vector<double>>> polynomials_;
  const Op *current_ = nullptr;
  const Value *leaving_ = nullptr; ///< the label of the jump that is under way
};

} // namespace dslc::ir::eval
