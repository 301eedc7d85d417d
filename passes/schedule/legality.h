// Which schedules leave the results of a map as they are.
#pragma once

#include "passes/contraction.h"
#include "passes/passes.h"
#include "passes/schedule/schedule.h"

namespace dslc::passes::scheduling {

/// What the maps around a map have taken.
struct Surroundings {
  bool inLanes = false;
  bool inThreads = false;
  bool inJam = false;
  const ir::Op *searched = nullptr; ///< the loop over the parts of a table

  Surroundings within(const ir::Op &op, const Schedule &schedule) const;
};

/// Null if the map may run so.
const char *whyIllegal(const ir::Op &map, const Schedule &schedule, Surroundings around);

/// Whether the elements may run at the same time, as far as their effects go.
bool mayOverlap(const ir::Op &map);
/// Whether each lane can have its own copy of all that an element makes.
bool fitsInLanes(const ir::Op &map);
/// Whether the tasks of one thread can share their copy of the map's accumulators.
bool canPool(const ir::Op &map);
/// Whether several elements can share the loops of their reductions.
bool canJam(const ir::Op &map);
/// Whether the elements along the axis can share the loads that they have in common, and have any.
bool canSlide(const ir::Op &map, int axis);
/// The sum, or the loop with one total, that `split` cuts into blocks; null if the map has none.
const ir::Op *splittableSumOf(const ir::Op &map);
/// The axis that `transpose` moves to the end: not the last, and the one along which the map's sum
/// runs wherever the array is read.
std::optional<size_t> summedAxisOf(const ir::Op &map, const ir::Value *array);
/// The indices from `start` on, one for each turn of an axis of a map.
struct Stretch {
  ir::Polynomial start;
  ir::Value *extent;

  bool operator==(const Stretch &) const = default;
};
/// What the map reads along an axis of the array, if all its loads agree on one stretch.
std::optional<Stretch> stretchOf(const ir::Op &map, const ir::Value *array, size_t axis);
/// Whether each lane can have a copy of the accumulator.
bool canPrivatize(const ir::Op &map, const ir::Value *accumulator, int lanes);

/// Rows that each search all the parts of a table, as those of a forest do.
struct Search {
  const ir::Op *parts;
  size_t position;    ///< of `parts` among the row's operations
  ir::Values inputs;  ///< what comes from before `parts`, and is used by it or later
  int64_t tableBytes; ///< of the constants read at places that depend on both row and part
  int64_t bytesPerRow;
};
/// That of the largest table.
std::optional<Search> searchOf(const ir::Op &rows);

} // namespace dslc::passes::scheduling
