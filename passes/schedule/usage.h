// What code asks of a core, and how long the core takes over it.
#pragma once

#include "ir/ir.h"
#include "ir/machine.h"
#include <cmath>

namespace dslc::passes::scheduling {

/// The demands of one turn of a loop. The core works on all of them at once.
struct Usage {
  double arithmetic = 0; ///< operations on floats and on vectors
  double memory = 0;     ///< loads, and stores twice
  double integer = 0;    ///< scalar operations on integers, which have ports of their own
  double fetch = 0;      ///< cycles for which lines come from beyond the first cache
  double serial = 0; ///< cycles of inner loops and of mispredictions, which overlap with nothing
  double dividing =
      0; ///< the part of `arithmetic` that is time in the divider, and no instructions

  Usage &operator+=(const Usage &other);
  Usage operator*(double times) const;

  /// `chain` is the turn's longest path in cycles, and `recurrence` the longest that the next turn
  /// must wait for.
  double cycles(const ir::MachineModel &machine, double chain = 0, double recurrence = 0) const;
};

/// An operation on one register, or on one scalar.
struct OpCost {
  double operations;
  double latency;
};

/// For anything but memory and regions. `lanes` is how many a register holds, or 1.
OpCost costOf(const ir::Op &op, int lanes, const ir::MachineModel &machine);

/// The longest paths through a block, in cycles, leaving out its inner loops.
struct Paths {
  Paths(const ir::Block &body, const ir::MachineModel &machine);

  double chain = 0;
  double recurrence = 0;
};

} // namespace dslc::passes::scheduling
