// How one map runs, as data. `schedule` decides it and changes nothing else; `tile` carries it
// out. In between it stands on the map as text, such as
//
//   lanes 1 64; inside 0 by 384; split 1024; pack 1; jam 0 6; threads 16
#pragma once

#include "ir/builder.h"

#include <llvm/Support/Error.h>

namespace dslc::passes::scheduling {

/// Axes are the map's own, from 0.
struct Schedule {
  /// `lanes AXIS WIDTH`: the axis runs in SIMD lanes, which may span several registers.
  int laneAxis = 0, lanes = 0;
  /// `inside AXIS... by ROWS`: these axes become loops within the lanes. The first is split, so
  /// that it runs ROWS turns at a time.
  llvm::SmallVector<int, 2> inside;
  int rows = 0;
  /// `split TERMS`: the first axis of a contraction's sum runs in blocks, around the inside axes.
  int terms = 0;
  /// `pack ARRAY...`: what the inner loops read of these arrays, numbered as `arraysOf` lists them,
  /// is first copied to where the lanes find it side by side.
  llvm::SmallVector<int, 2> packed;
  /// `private ACCUMULATOR...`: each lane adds to its own copy of these, which are numbered as
  /// `sharedAccumulators` lists them.
  llvm::SmallVector<int, 2> privatized;
  /// `transpose ARRAY...`: these arrays are first copied so that the axis along which a
  /// contraction's sum runs comes last.
  llvm::SmallVector<int, 2> transposed;
  /// `jam AXIS HEIGHT [AXIS HEIGHT] [apart] [sliding]`: unroll-and-jam. So many elements share the
  /// loops of their reductions, and keep their totals in registers. With `apart`, each result of a
  /// reduction gets a loop of its own. With `sliding`, the rows of a stencil share their loads.
  int jamAxis = 0, height = 0;
  int secondJamAxis = 0, width = 0;
  bool apart = false, sliding = false;
  /// `tail WIDTH [HEIGHT]`: what the last whole packet leaves of the lanes' axis runs in narrower
  /// tiles of this shape. They add the same terms in the same order. If the extent is unknown and
  /// they are wider than a register, a last one may be half as wide.
  int tailLanes = 0, tailHeight = 0;
  /// `threads TASKS [pooled]`: the elements run on several threads. If they reduce or add to one
  /// place, they are cut into so many tasks, each with its own partial results. With `pooled`, the
  /// tasks of a thread add to one copy of each accumulator, and a lone thread needs none.
  int tasks = 0;
  bool pooled = false;
  /// `search ROWS`: up to so many rows go through a large table together, one part at a time.
  int searchRows = 0;

  bool operator==(const Schedule &) const = default;

  /// That of the narrow tiles.
  Schedule ofTail() const;
  std::string text() const;
  static llvm::Expected<Schedule> parse(llvm::StringRef text);
};

/// The schedule that stands on an operation, which must parse. An empty one if there is none.
Schedule scheduleOf(const ir::Op &op);
void setSchedule(ir::Attributes &attributes, const Schedule &schedule);

/// The arrays from outside that a map reads, in order.
ir::Values arraysOf(const ir::Op &map);

/// Whether the operation is on that line of the program. A module's code counts for the line that
/// calls it.
bool isOnLine(const ir::Location &place, int line);

} // namespace dslc::passes::scheduling
