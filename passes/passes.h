// What every pass is told. Each has a header of its own with one entry point:
//
//   void name(ir::Module &, const Options &);
//
// docs/ir.md gives their order.
#pragma once

#include "ir/ir.h"
#include "ir/kernel_shape.h"
#include "ir/machine.h"

#include <functional>

namespace dslc::passes {

struct Options {
  bool optimize = true; ///< false with -O0
  int vectorBits = 0;   ///< the target's SIMD width; 0 for one lane
  ir::MachineModel machine;
  int64_t staticSteps = 0;  ///< the evaluator's budget, from --static-steps; 0 for its default
  int64_t maxStack = 65536; ///< bytes of buffers that a function may keep on the stack
  bool mpi = false;
  bool gpu = false;         ///< the host then has one lane
  int64_t gpuLeastWork = 0; ///< the operations that make a map worth a launch
  /// The source of a kernel, for a function as passes/gpu/kernel_builder.h describes it.
  std::function<std::string(ir::Function &, const ir::KernelShape &)> writeKernel;
  std::vector<std::pair<int, std::string>> givenSchedules; ///< by source line
  std::optional<uint64_t> randomSchedules;                 ///< the seed, if they are to be drawn
  /// Reports an error in the user's program. The pipeline stops after the pass.
  std::function<void(const ir::Location &, const std::string &message)> refuse;

  /// With --explain, takes what the passes have to say about a place.
  std::function<void(const ir::Location &, const std::string &remark)> explain;

  /// Whether the elements of a map run side by side, so that it is better than a loop.
  bool hasParallelMaps() const { return vectorBits > 0 || gpu; }

  /// How many scalars of this type fill a register; at least 1.
  int lanesFor(ir::Scalar scalar) const {
    return vectorBits == 0 ? 1 : vectorBits / (8 * ir::byteSize(scalar));
  }
};

} // namespace dslc::passes
