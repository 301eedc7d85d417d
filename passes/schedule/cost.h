// The cost model: how many cycles a map takes under a schedule, from ir/machine.h alone.
#pragma once

#include "passes/schedule/legality.h"
#include "passes/schedule/overlap.h"
#include "passes/schedule/packet.h"
#include "passes/schedule/usage.h"

namespace dslc::passes::scheduling {

/// Schedules for a map, which comes first, and for the maps within it.
struct Plan {
  double cycles = INFINITY;
  std::vector<std::pair<const ir::Op *, Schedule>> schedules;
};

/// How many scalars of the type that the map mostly computes fill a register.
int nativeLanesOf(const ir::Op &map, const Options &options);
/// Whether a second layout of the array would add much to the program.
bool isLargeConstant(const ir::Value *array, const ir::MachineModel &machine);
/// A guess at how often a map or a `for` turns along an axis.
double turnsOf(const ir::Value *extent);
/// The share of the runs of its operation that a region is taken to get.
double shareOf(const ir::Block &region);

/// Several elements that run in step, each with registers of its own.
struct Jam {
  const Dependents *moving = nullptr;
  int height = 1;
  bool apart = false;
  const Dependents *across = nullptr; ///< along a second axis
  int width = 1;
  const Overlap *overlap = nullptr; ///< if the jam slides

  /// How many versions of these values there are.
  int copiesOf(ir::ValueRange values) const {
    return (moving && moving->containsAny(values) ? height : 1) *
           (across && across->containsAny(values) ? width : 1);
  }
};

/// The costs of the schedules of one map that have their lanes along one axis, or that have none.
class CostModel {
public:
  /// Gives the cheapest plan for an inner map, where the lanes are still free.
  using InnerPlanner = llvm::function_ref<const Plan &(const ir::Op &)>;

  CostModel(const ir::Op &map, int laneAxis, const Options &options);
  CostModel(const ir::Op &map, InnerPlanner planInner, const Options &options);

  /// The jams of inner maps are chosen on the way. `outer` is a jam that encloses the map.
  Plan evaluate(const Schedule &schedule, Jam outer = {});
  /// From now on, the lanes find these arrays' elements side by side.
  void assumeTransposed(ir::ValueRange arrays) { transposed_ = ir::Values(arrays); }

  const Packet &packet() const { return *packet_; }
  /// The numbers of the arrays that have a panel.
  llvm::SmallVector<int> packableArrays() const;
  ir::ValueRange accumulators() const { return accumulators_; }
  int nativeLanes() const { return native_; }
  const Dependents &dependentsOf(const ir::Value *counter);
  /// The jams that are worth trying on a contraction, along these axes.
  std::vector<Schedule> jamsFor(const ir::Op &map, llvm::ArrayRef<int> axes, int registersPerValue);
  /// Likewise on a stencil, along an axis of the model's own map.
  std::vector<Schedule> slidingJamsFor(int axis, int registersPerValue);

private:
  /// The values that want registers in the body of a loop.
  struct Pressure {
    int own = 0; ///< the most vectors that it has made and still needs
    int outerVectors = 0, outerScalars = 0;
  };

  /// For so many packets along the lanes' axis.
  Plan evaluate(const Schedule &schedule, double packets, Jam outer);
  const Overlap &overlapOf(int axis);
  double loopCycles(const ir::Op &loop, double turns, Jam jam, Plan &plan);
  double innerMapCycles(const ir::Op &map, Jam jam, Plan &plan);
  double jammedCycles(const ir::Op &map, const Schedule &schedule, double elements, Plan &plan);
  Usage usageOf(const ir::Block &block, Jam jam, Plan &plan);
  Usage usageOf(const ir::Op &op);
  bool staysAlongInside(const ir::Op &op);
  /// Whether it is arithmetic on the outer counters, which LLVM does once for each row. Ask for the
  /// body's operations in order.
  bool staysAlongRow(const ir::Op &op);
  Usage resultsUsage(const ir::Op &map, Jam jam);
  Usage spillUsage(const ir::Block &body, const Usage &usage, Jam jam);
  Pressure pressureIn(const ir::Block &body) const;

  // traffic.cpp
  Usage accessUsage(const ir::Op &access);
  Usage transferUsage(Access access, ir::Scalar scalar, bool writes) const;
  /// That of each load that a short row for each lane serves.
  Usage shortRowUsage(ir::Scalar scalar) const;
  double fetchCycles(const ir::Op &access, Access how);
  double linesApart(const ir::Op &access, Jam jam) const;
  double lineCycles(double footprint, bool isStream) const;
  bool isWorthACopy(const Panel &panel);
  double packCycles();
  double sizeOf(const Panel &panel) const;

  bool varies(const ir::Value *value) const {
    return packet_ && packet_->varying().contains(value);
  }
  /// The registers that the lanes of a value fill; 1 if it is uniform.
  double widthOf(const ir::Value *value) const;
  double turnsWithin(const ir::Value *counter) const;

  const ir::Op &map_;
  const Options &options_;
  const ir::MachineModel &machine_;
  std::optional<Packet> packet_;
  InnerPlanner planInner_;
  int native_;
  std::vector<Panel> panels_;
  ir::Values arrays_, accumulators_, transposed_;
  const ir::Op *splittable_ = nullptr;
  std::unordered_map<const ir::Value *, Dependents> dependents_;
  std::unordered_map<int, Overlap> overlaps_;
  llvm::DenseMap<const ir::Op *, Access> accesses_;
  llvm::DenseSet<const ir::Op *> inShortRows_, ofCounters_;
  llvm::DenseMap<const ir::Op *, bool> jammable_;
  std::unordered_map<const ir::Block *, Paths> paths_;
  llvm::DenseMap<const ir::Block *, Pressure> pressures_;

  // Of the schedule that is being evaluated:
  Schedule schedule_;
  llvm::DenseMap<const ir::Op *, const Panel *> packed_;
};

} // namespace dslc::passes::scheduling
