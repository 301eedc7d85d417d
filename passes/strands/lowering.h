// The lowering of one `strands` operation. Its methods build code; the values that it holds are
// variables of that code.
#pragma once

#include "ir/rewriter.h"
#include "passes/passes.h"
#include "passes/strands/blocks.h"
#include "passes/strands/model.h"
#include "passes/strands/table.h"
#include "passes/strands/worklist.h"

namespace dslc::passes {

class StrandLowering : public ir::Rewriter {
public:
  /// Appends to `main`, which no longer holds the operation.
  StrandLowering(ir::Block &main, const ir::Op &strands, const ir::Module &module,
                 const Options &options);
  void run();

protected:
  void visit(const ir::Op &op) override;

private:
  using RowBody = llvm::function_ref<void(ir::Value *)>;

  // strands.cpp: the requests, and what both ways of running share
  void countStrands();
  void serve(ir::Value *request);
  ir::Values initialState(ir::ValueRange coordinates);
  void createAll();
  ir::Value *statusValue(ir::StrandStatus status);
  ir::Value *hasStatus(ir::Value *status, ir::StrandStatus wanted);
  ir::Value *loadStatus(ir::Value *row);
  void storeStatus(ir::Value *row, ir::Value *status);
  ir::Values loadState(ir::Value *row);
  /// `replaces` says whether the row has blocks to free; null stands for yes.
  void storeState(ir::Value *row, ir::ValueRange state, const Leaves &leaves,
                  ir::Value *replaces = nullptr);
  void freeBlocks(ir::ValueRange blocks);
  ir::Values stabilizeIfStable(ir::Value *status, ir::ValueRange state);
  /// Runs a method of one strand, if it is active.
  void runMethod(ir::StrandRegion method, ir::Value *row);
  ir::Attributes parallelAttributes() const;
  void forEachInParallel(ir::Value *count, RowBody body);
  void forEach(ir::Value *count, RowBody body);
  void increase(ir::Value *counter, ir::Value *amount);
  ir::Value *lengthOfRun(ir::Value *firstRow);
  void recount();
  void stopStrands(ir::StrandStatus status);

  // independent.cpp
  void runIndependently(ir::Value *steps);
  /// Gives the most steps that one of the block's strands took.
  ir::Value *runBlock(const Blocks &blocks, ir::Value *number, ir::Value *steps);
  /// Likewise for the strand at one place of the block, which has a GPU's work item to itself.
  ir::Value *runAlone(const Blocks &blocks, ir::Value *number, ir::Value *place, ir::Value *steps);
  ir::Values emptyLane();
  /// These three take and give the values of a `Lane`.
  ir::Values takeStrand(ir::ValueRange lane, ir::ValueRange coordinates);
  ir::Values advance(ir::ValueRange lane, ir::Value *steps, ir::Value *fewestLanes);
  ir::Values retire(ir::ValueRange lane, ir::Value *steps);

  // lock_step.cpp
  void runInLockStep(ir::Value *steps);
  void superStep();
  /// From row `first` on. Unless `inOrder`, which any other first row needs, neighbours share a
  /// packet.
  void forEachStrand(ir::Value *first, bool inOrder, RowBody body);
  /// Every active strand, and perhaps others.
  void forEachActive(bool inOrder, RowBody body);
  bool prefetches() const { return lanes_ > 1 && !onGpu_; }
  /// A packet runs for so long that the CPU does not see its walk along the slots, and the rows
  /// that it will write are scattered.
  void prefetchForPacket();
  void shareState();
  void unshareState();
  ir::Value *nearby(ir::Value *centre, ir::Value *radius);
  ir::Value *stateOfOther(size_t leaf, ir::Value *handle);
  void spawn(ir::ValueRange arguments);
  void removeDead();
  void addNewborn(ir::Value *parents);

  // renewal.cpp: deaths and births for a GPU, in maps over all rows
  struct Starts {
    ir::Value *block; ///< for each row and after the last, the sum of the amounts before it
    ir::Value *total;
  };
  Starts startsOf(ir::Value *rows, llvm::function_ref<ir::Value *(ir::Value *row)> amount);
  bool canRenewInMaps() const;
  /// Runs the methods with room for their births.
  void runWithNursery(llvm::function_ref<void()> methods);
  void putInNursery(ir::ValueRange state);
  void renew();

  // ranks.cpp
  bool canDivide(const Options &options) const;
  /// These go before, within and after a map that updates strands.
  void divideStrands();
  ir::Value *isOurs(ir::Value *row);
  void gatherStrands(Leaves leaves);

  // outputs.cpp
  ir::Value *strandsWhere(llvm::function_ref<ir::Value *(ir::Value *status)> test,
                          bool areActive = false);
  ir::Value *strandSet(int status);
  void publish(ir::Value *isFinal);
  /// The dynamic extents, from `firstAxis` on, that all these rows must have in an output.
  ir::Values commonExtents(int port, size_t leaf, ir::Value *rows, int firstAxis);
  void publishSequences(int port, const Leaves &leaves, ir::Value *rows);

  const ir::Module &module_;
  StrandModel model_;
  bool isGrid_;
  int lanes_;
  bool onGpu_;
  /// Strands are created by the first map that runs them, so their state may never be stored.
  bool createsLazily_;
  ir::Values extents_;
  StateTable table_;   ///< the state's leaves, then the status as a byte
  ir::Value *count_;   ///< rows in use
  ir::Value *started_; ///< rows before this one have run their `start` method
  ir::Value *active_;
  ir::Value *stable_;
  ir::Value *steps_;
  ir::Value *uncreated_;
  ir::Value *index_; ///< the spatial index of the last step
  std::optional<Worklist> worklist_;
  bool divides_;
  std::optional<Ownership> ownership_;

  /// During a super-step: what strands see of each other, by slot of the spatial index. A last
  /// column gives each row's slot.
  std::optional<StateTable> shared_;
  ir::Value *rowOfSlot_ = nullptr;
  ir::Value *newborn_ = nullptr; ///< for each row, a list of the strands that it has made
  /// In their place for a GPU: all the newborn, and for each row where its own start and how many
  /// it has made.
  std::optional<StateTable> nursery_;
  ir::Value *cradles_ = nullptr, *births_ = nullptr;
  ir::Value *row_ = nullptr; ///< of the running strand
  ir::Value *slot_ = nullptr;
};

} // namespace dslc::passes
