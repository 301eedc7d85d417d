// Runs the body of a map for several elements at once, as ISPC does. A value is a scalar if all
// lanes share it and a vector if not, and a mask says which lanes are running. Some lane always is,
// so whatever is uniform runs unmasked. An idle lane's values mean nothing.
#pragma once

#include "ir/machine.h"
#include "ir/rewriter.h"
#include "passes/lanes/variance.h"

namespace dslc::passes {

class Widener : public ir::Rewriter {
public:
  /// `body` comes from `prepareForLanes`. The code is appended to `place`.
  Widener(ir::Block &place, const ir::Block &body, const Variance &variance, int lanes,
          const ir::MachineModel &machine);

  /// `index` is that of lane 0, and `end` bounds the last axis, unless it is null. Gives a vector
  /// for each yield, which holds `idle` in the lanes past the end.
  ir::Values run(ir::ValueRange index, ir::Value *end, ir::ValueRange idle);

  ir::Values inlineBlock(const ir::Block &block, ir::ValueRange arguments = {}) override;

  /// Whether consecutive loads and stores ask for the same place in a later row.
  bool prefetchesRows = false;

protected:
  void visit(const ir::Op &op) override;

private:
  /// An integer that is `first + stride * lane`.
  struct Ramp {
    ir::Value *first;
    int64_t stride;
  };

  /// A ramp of stride 1 that was clamped or wrapped, and so is straight away from the borders.
  struct NearRamp {
    ir::Value *first;
    ir::Value *isUnitStride; ///< a scalar
  };

  /// What depends on such a ramp's side of a bound, and so is the same in all lanes away from it.
  struct NearUniform {
    ir::Value *scalar;
    ir::Value *isUniform;
  };

  /// A vector that is `old` outside these lanes.
  struct Change {
    ir::Value *old;
    ir::Value *lanes;
  };

  static bool isVector(const ir::Value *value) { return value->type.lanes > 1; }

  // widener.cpp
  ir::Value *widen(ir::Value *value);
  ir::Values widen(ir::ValueRange values);
  /// Widens the new values whose old `shapes` vary.
  ir::Values widenLike(ir::ValueRange values, ir::ValueRange shapes);
  ir::Value *splat(ir::Scalar scalar, int64_t value) { return widen(integer(scalar, value)); }
  ir::Value *laneNumbers(ir::Scalar scalar);
  ir::Value *laneOf(ir::Value *value, ir::Value *lane);
  ir::Value *inFirstRunning(ir::Value *value);
  ir::Value *mask();
  /// The running lanes in which `test` holds.
  ir::Value *where(ir::Value *test);
  ir::Value *any(ir::Value *lanes);
  ir::Value *ifRunning(ir::Value *value, ir::Value *otherwise);
  void widenElementwise(const ir::Op &op);
  void widenCheck(const ir::Op &op);
  void widenRanks(const ir::Op &op);
  /// Calls `body` with the number of each running lane, and collects its scalars into vectors.
  ir::Values laneByLane(llvm::ArrayRef<ir::Type> results,
                        llvm::function_ref<ir::Values(ir::Value *lane)> body);
  void runLaneByLane(const ir::Op &op);

  // ramps.cpp
  std::optional<Ramp> rampOf(ir::Value *value) const;
  std::optional<Ramp> deriveRamp(const ir::Op &op, ir::ValueRange operands);
  std::optional<NearRamp> nearRampOf(ir::Value *value);
  std::optional<NearRamp> deriveNearRamp(const ir::Op &op, ir::ValueRange operands,
                                         ir::Value *result);
  std::optional<NearRamp> shiftOrChoice(const ir::Op &op, ir::ValueRange operands);
  std::optional<NearUniform> nearUniformOf(ir::Value *value);
  std::optional<NearUniform> deriveNearUniform(const ir::Op &op, ir::ValueRange operands);
  /// Finds out from the vector itself.
  NearRamp measureNearRamp(ir::Value *vector);

  // control.cpp
  ir::Values underMask(ir::Value *lanes, const ir::Block &block, ir::ValueRange arguments = {});
  /// A `select`, unless `changed` already is `old` in the other lanes.
  ir::Value *blend(ir::Value *lanes, ir::Value *changed, ir::Value *old);
  ir::Values widenUniformIf(const ir::Op &op);
  ir::Values widenVaryingIf(const ir::Op &op);
  ir::Values runGuarded(const ir::Op &op, ir::ValueRange conjuncts);
  ir::Values runBothArms(const ir::Op &op, ir::Value *test);
  ir::Values widenUniformLoop(const ir::Op &op);
  ir::Values widenDivergentLoop(const ir::Op &op);

  // memory.cpp
  void widenLocal(const ir::Op &op);
  /// The pointer and offset of an access, as `load_lanes` takes them.
  ir::Values addressOf(const ir::Op &op);
  /// Calls `consecutive` with the first offset if the lanes' addresses turn out to be so.
  ir::Values ifConsecutive(ir::ValueRange address,
                           llvm::function_ref<ir::Values(ir::Value *first)> consecutive, Arm apart);
  /// Asks for a packet's lines, so many bytes after its address.
  void prefetch(ir::ValueRange address, ir::Scalar scalar, ir::Value *bytesAhead);
  void prefetchRow(const ir::Op &access, ir::ValueRange address, ir::Scalar scalar);
  /// Runs ahead of a tile's load from a panel that is too large for the first cache.
  void prefetchPanel(const ir::Op &load, ir::ValueRange address);
  void widenLoad(const ir::Op &op);
  void widenStore(const ir::Op &op);
  /// Stores the values one after another. In memory, a computed lane is one load away.
  ir::Value *spill(ir::ValueRange values);
  void addInTurn(llvm::ArrayRef<const ir::Op *> row);
  void widenStoreAdd(const ir::Op &op);
  void widenRows(const ir::Op &op);
  void widenCandidates(const ir::Op &op);

  // add_rows.cpp
  void widenAddRows(const ir::Op &op);

  // short_rows.cpp
  /// Whether the access is done together with its neighbours in memory.
  bool loadWithRow(const ir::Op &op);
  bool storeWithRow(const ir::Op &op);

  const ir::Block &body_;
  const Variance &variance_;
  int lanes_;
  const ir::MachineModel &machine_;
  ir::Value *mask_ = nullptr;                                 ///< null while every lane runs
  llvm::DenseMap<const ir::Value *, ir::Value *> outerMasks_; ///< what each mask is a part of
  llvm::DenseMap<const ir::Value *, Change> changes_;
  llvm::DenseMap<const ir::Value *, Ramp> ramps_;
  llvm::DenseMap<const ir::Value *, NearRamp> nearRamps_;
  llvm::DenseMap<const ir::Value *, NearUniform> nearUniforms_;
  /// The mask under which each interleaved local was made.
  llvm::DenseMap<const ir::Value *, ir::Value *> owners_;
  ir::Values queries_; ///< to be freed as their blocks end
  llvm::DenseSet<const ir::Op *> loadedEarly_;
  llvm::DenseMap<const ir::Op *, std::vector<const ir::Op *>> storedLater_; ///< each with its row
  /// The earlier additions to a row, which are made together with this one.
  llvm::DenseMap<const ir::Op *, std::vector<const ir::Op *>> waitingAdditions_;
};

} // namespace dslc::passes
