// A loop that changes a large array in place must not store a copy of it for each turn. It stores
// the elements that it reads instead, and the reverse sweep takes them from that log.
#pragma once

#include "passes/differentiate/copier.h"

#include <llvm/ADT/DenseSet.h>

namespace dslc::passes::derivatives {

/// The reads of one loop, and of the loops and branches within it, that go through a log.
struct LoggedReads {
  /// An `extract` of a scalar, an `extent`, or an `append`, whose first operand's length is read.
  struct Read {
    size_t log;
    size_t cursor; ///< the reads of one block share a cursor
  };
  struct Cursor {
    const ir::Op *last;                     ///< it moves on after this operation
    llvm::SmallVector<const ir::Op *> maps; ///< around its block, outermost first
  };

  explicit LoggedReads(const ir::Op &loop);

  llvm::DenseMap<const ir::Op *, Read> reads;
  std::vector<const ir::Op *> ops; ///< the read of each log
  std::vector<Cursor> cursors;
  /// The loop, and each loop, branch and outermost map within it that holds a read.
  llvm::DenseSet<const ir::Op *> holders;
};

/// Copies code while it counts, records or replays logged reads.
class LoggingCopier : public Copier {
public:
  using Copier::Copier;

protected:
  struct Log {
    enum Mode : uint8_t { Count, Record, Replay };
    std::shared_ptr<const LoggedReads> plan;
    Mode mode = Count;
    ir::Values cursors; ///< i64 while counting, otherwise i32
    ir::Values arrays;
  };
  /// What a copy of a loop carries besides its own values, given the number of the turn.
  using Extra = llvm::function_ref<ir::Values(ir::Value *turn, ir::ValueRange extra)>;

  void visit(const ir::Op &op) override;
  bool isLogged(const ir::Op &op) const { return log.plan && log.plan->holders.contains(&op); }
  /// Moves on to the next mode, or starts to count.
  void startCounting(std::shared_ptr<const LoggedReads> plan);
  void startRecording();
  void startReplaying();

  /// Copies a loop, and gives its results and then the last extra values. With `turns` it becomes
  /// a `for` of that many. `extra` runs at the start of each turn, with the arguments bound, and
  /// `finish` at its end, on what `extra` gave.
  ir::Values copyLoop(const ir::Op &op, ir::Value *turns, ir::ValueRange initial, Extra extra,
                      Extra finish = nullptr);
  /// The length of the first operand of an `append` that has been copied.
  ir::Value *lengthBefore(const ir::Op &append) const { return lengths_.lookup(&append); }

  Log log;

private:
  ir::Values threaded() const;
  ir::ValueRange takeThreaded(ir::ValueRange values);
  ir::Value *logRead(const ir::Op &op, ir::Value *value);
  void copyBranch(const ir::Op &op);
  void copyMap(const ir::Op &op);
  void advanceCursors(const ir::Op &op);

  llvm::DenseMap<const ir::Op *, ir::Value *> lengths_;
};

} // namespace dslc::passes::derivatives
