// The elements of one tile of a jam, which run in step.
#pragma once

#include "ir/rewriter.h"
#include "passes/schedule/overlap.h"
#include "passes/schedule/schedule.h"

#include <deque>

namespace dslc::passes::scheduling {

class RegisterTile {
public:
  RegisterTile(ir::Builder &builder, const ir::Op &map, const Schedule &schedule);

  /// For each element, whether it lies within the map; null if it surely does.
  ir::Values guards;
  ir::Rewriter &copy(size_t number) { return copies_[number]; }

  void guarded(size_t number, llvm::function_ref<void()> write);
  void run(const ir::Block &block);
  ir::Value *reduce(ir::Value *element, ir::Combine how);

private:
  struct Load {
    ir::Value *array;
    std::vector<ir::Polynomial> indices;
    ir::Value *result;
  };
  using Ops = llvm::ArrayRef<std::unique_ptr<ir::Op>>;

  void run(const ir::Op &op);
  void runRowByRow(Ops ops);
  void loadOnce(ir::Rewriter &copy, const ir::Op &load);
  void runTogether(const ir::Op &sum, ir::ValueRange wanted);
  void slideTogether(const ir::Op &sum, const ir::Value *window);
  ir::Values addWindow(const ir::Op &sum, const ir::Value *window, ir::Values counters,
                       ir::Values totals);
  void loopTogether(const ir::Op &loop);
  ir::Values cloneFor(ir::Rewriter &copy, const ir::Op &op);
  /// The values of each copy in turn.
  ir::Values ofAll(ir::ValueRange old);
  void bindAll(ir::ValueRange old, ir::ValueRange all);

  ir::Builder &builder_;
  const ir::Block &body_;
  Dependents moving_;
  std::deque<ir::Rewriter> copies_;
  bool oneAtATime_; ///< each total of a sum that has several gets a loop of its own
  std::optional<Overlap> overlap_;
  std::vector<Load> loads_;
};

} // namespace dslc::passes::scheduling
