// Reverse mode. Each block is swept forward and then walked back. A region is swept once more just
// before its reverse sweep, so a map or a branch stores nothing; only a loop keeps a tape.
#pragma once

#include "ir/index/sizes.h"
#include "passes/differentiate/corners.h"
#include "passes/differentiate/read_log.h"

namespace dslc::passes::derivatives {

class Reverser : public LoggingCopier {
public:
  Reverser(ir::Block &into, const ir::Block &body, const Activity &activity,
           const Corners &corners);

  /// Gives the body's yields, and then the adjoint of each argument.
  ir::Values run(ir::ValueRange arguments, ir::ValueRange cotangents);

private:
  /// For each old value its adjoint so far, or an accumulator that takes it. Zero is absent.
  using Adjoints = llvm::DenseMap<const ir::Value *, ir::Value *>;

  /// A part of an array, which has no adjoint of its own.
  struct Place {
    ir::Value *array;
    ir::Values indices; ///< old values
  };

  /// One carried value of a loop, at the start of each turn.
  struct Tape {
    ir::Value *elements = nullptr; ///< one for each turn; or all scalars, if the shape changes
    ir::Value *shapes = nullptr;   ///< then, for each turn, the offset and the dynamic extents
  };
  struct LoopRecord {
    ir::Value *turns = nullptr;
    std::vector<Tape> tapes;
    ir::Values costly, costlyTapes; ///< old values within a turn that are stored, not recomputed
    ir::Values cursorTapes;
    Log log;
  };

  /// The adjoint of a value from outside a long loop is a running sum. To keep it accurate, it
  /// moves to an `f64` total every `period` turns.
  struct WideTotal {
    ir::Value *value; ///< the old one
    ir::Value *zeros;
    ir::Value *period;
  };

  // reverse.cpp
  ir::Values sweep(const ir::Block &block, ir::ValueRange arguments);
  void sweepAgain(const ir::Block &block, ir::ValueRange arguments);
  void walkBack(const ir::Block &block);
  void reverse(const ir::Op &op);
  void reverseScalar(const ir::Op &op);
  void reverseSplat(const ir::Op &op);
  void reverseArray(const ir::Op &op, ir::Value *adjoint);
  void reverseRule(const ir::Op &op);
  ir::Value *ruleByUnitVectors(const ir::Op &op, size_t operand);
  void reverseBranch(const ir::Op &op);
  void reverseMap(const ir::Op &op);
  void reverseAccumulate(const ir::Op &op);

  // adjoints.cpp
  void findViewsAndGrowth();
  Place placeOf(ir::Value *old) const;
  ir::Value *adjointOf(const ir::Value *old) const { return adjoints_.lookup(old); }
  /// From the earliest values that hold them, so that no array is kept only for its shape.
  ir::Values extentsOf(ir::Value *old);
  ir::Value *adjointOrZeros(ir::Value *old);
  void addAdjoint(ir::Value *old, ir::Value *part, ir::ValueRange indices = {});
  void passAdjoint(const ir::Value *from, ir::Value *to, ir::Value *adjoint);
  ir::Value *trimmed(const ir::Value *old, ir::Value *adjoint, ir::Value *like);
  ir::Value *slice(ir::Value *array, ir::Value *start, ir::ValueRange sizes);
  void scatter(ir::Value *accumulator, ir::ValueRange indices, ir::Value *part);
  /// Runs `emit` while each of `arrays` has an accumulator, and gives what it gives.
  ir::Values withAccumulators(ir::ValueRange arrays, Arm emit);
  /// The outer values to whose adjoints the regions add, but for those with an accumulator.
  ir::Values outerValues(const ir::Op &op) const;
  /// Runs `emit`, and then restores the adjoints of `values`.
  ir::Values inRegion(ir::ValueRange values, Arm emit);
  void setAdjoints(ir::ValueRange old, ir::ValueRange adjoints);
  ir::Values adjointsOrZeros(ir::ValueRange old);

  // reverse_loops.cpp
  void sweepLoop(const ir::Op &op);
  /// Room for so many values like each of these. A dynamic shape must be that of an old value.
  ir::Values emptyTapes(ir::Value *turns, ir::ValueRange like);
  ir::Values record(ir::ValueRange tapes, ir::Value *turn, ir::ValueRange values);
  ir::Value *scalarCount(ir::Value *array, ir::Scalar type);
  ir::Values recordDynamic(ir::Value *array, ir::Value *turn, ir::ValueRange state);
  ir::Value *readTape(const Tape &tape, ir::Value *turn, const ir::Type &type);
  std::vector<WideTotal> wideTotalsFor(const ir::Op &loop, ir::ValueRange outer, ir::Value *turns);
  /// The operations in a block of the loop, as an f64. It counts one turn of a loop that varies.
  ir::Value *workWithin(const ir::Op &loop, const ir::Block &block);
  ir::Value *addWide(ir::Value *sum, ir::Value *part, ir::Scalar result);
  ir::Value *flush(const WideTotal &total, ir::Value *sum, ir::Value *turn);
  void reverseLoop(const ir::Op &op);

  const ir::Block &body_;
  const Activity &activity_;
  const Corners &corners_;
  Adjoints adjoints_;
  ir::Sizes sizes_; ///< of old values
  bool inLoop_ = false;
  llvm::DenseSet<const ir::Value *> views_;
  /// Sequences that a loop appends to. Their adjoints may be too long, with unused elements at the
  /// end, which spares the reverse sweep a copy in each turn.
  llvm::DenseSet<const ir::Value *> growing_;
  llvm::DenseMap<const ir::Op *, LoopRecord> loops_;
  llvm::DenseMap<const ir::Op *, ir::Value *> taped_; ///< for the next sweep that meets them
  llvm::DenseMap<const ir::Op *, ir::Values> cursorsBefore_;
};

} // namespace dslc::passes::derivatives
