// IR prepared for running: each value has a numbered slot, and each array a known last use, after
// which it is moved or dropped. That lets `update` and `append` work in place.
#pragma once

#include "ir/scalar.h"

#include <llvm/ADT/DenseMap.h>

namespace dslc::ir::eval {

/// Scalars and arrays are numbered apart.
struct Slot {
  int number = 0;
  bool isArray = false;
  bool isLastUse = false;
};
using Slots = llvm::SmallVector<Slot, 3>;

struct Routine;

struct Instruction {
  const Op *op = nullptr;
  Opcode opcode = Opcode::Const;
  bool isElementwise = false;
  ScalarOperation scalar;
  Slots operands; ///< padded to three if it is elementwise
  Slots results;
  Slots dropped; ///< arrays that are dead afterwards
  std::vector<Routine> regions;
};

struct Routine {
  Slots arguments;
  Slots dropped; ///< arrays that are dead from the start
  std::vector<Instruction> instructions;
  Slots yields;
  int64_t steps = 1; ///< for one pass, without the work on arrays and in regions
  bool mayLeave = false;
};

class Planner {
public:
  /// A routine that takes `arguments`, runs the operation and yields its results.
  Routine plan(const Op &op, ValueRange arguments);
  Routine plan(const Block &block) { return plan(block, {}); }

  int scalarSlots = 0;
  int arraySlots = 0;
  /// To be loaded once, before the run.
  std::vector<std::pair<Slot, const Constant *>> constants;

private:
  /// The block may move the arrays that it defines, and those `inherited` from outside.
  Routine plan(const Block &block, ValueRange inherited);
  Instruction planOperation(const Op &op, ValueRange dying);
  Slot slotOf(const Value *value);
  Slots slotsOf(ValueRange values);

  llvm::DenseMap<const Value *, Slot> slots_;
};

} // namespace dslc::ir::eval
