// What happens in a map's body when one of its axes runs in SIMD lanes.
#pragma once

#include "passes/nests.h"

#include <llvm/ADT/STLFunctionalExtras.h>

namespace dslc::passes::scheduling {

enum class Access : uint8_t {
  Uniform,
  Consecutive,
  Close, ///< a few scalars apart, or consecutive but for a border
  Scattered
};

/// The part of an array from outside that each lane's inner loops read.
struct Slab {
  /// The indices that it covers on one axis.
  struct Window {
    ir::Value *start = nullptr; ///< null for 0
    int64_t length = 0;         ///< 0 if the axis is dropped, and `start` its only index
    auto operator<=>(const Window &) const = default;
  };

  ir::Value *array;
  std::vector<Window> windows;
  Access access;
  double size = 1;
  double reads = 0;
  std::vector<const ir::Op *> loads;

  /// Whether a copy pays, if the loops run `repeats` times.
  bool isWorthStaging(double repeats = 1) const;
};

class Packet {
public:
  Packet(const ir::Op &map, int axis);

  const Dependents &varying() const { return varying_; }
  /// How the lanes' addresses lie in an `extract`, an `update` or an `add_at`.
  Access accessOf(const ir::Op &access) const;
  /// The only index that differs between lanes, if it goes up in steps of one.
  std::optional<size_t> steppingIndex(const ir::Op &access) const;
  std::vector<Slab> slabs() const;
  /// Accumulators in which the lanes would collide, and that are small enough to copy for each.
  ir::Values accumulatorsToCopy(int lanes) const;

private:
  /// Whether each lane has its own, which then lies interleaved with the others'.
  bool isPrivate(const ir::Value *array) const;
  std::optional<Slab> slabOf(const ir::Op &load) const;

  const ir::Op &map_;
  Dependents varying_;
};

/// The index within a window that has a start.
ir::Value *counterOf(const ir::Value *index, const Slab::Window &window);
/// Visits each operation with how often it runs for one run of the block.
void walkWithTrips(const ir::Block &block, llvm::function_ref<void(const ir::Op &, double)> visit,
                   double trips = 1);
/// Whether several elements of the map can share the loops of its tight sums.
bool canJam(const ir::Op &map);

} // namespace dslc::passes::scheduling
