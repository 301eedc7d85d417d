#include "passes/schedule/remarks.h"

#include "passes/schedule/cost.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>

namespace dslc::passes::scheduling {

using namespace ir;

namespace {

std::string nameOf(const Value *array) {
  return (array->name ? "'" + *array->name + "' " : "") + array->type.withRole(Role::Data).text();
}

std::string extentsOf(const Op &map) {
  std::vector<std::string> extents;
  for (const Value *extent : map.operands)
    extents.push_back(extent->integer() ? std::to_string(*extent->integer()) : "?");
  return llvm::join(extents, " x ");
}

std::string along(int count, int axis) {
  return std::to_string(count) + " along axis " + std::to_string(axis);
}

void describe(const Op &map, bool isOutermost, std::vector<std::string> &parts) {
  Schedule schedule = scheduleOf(map);
  std::string where = isOutermost ? ""
                                  : std::string(" in the inner ") +
                                        (isReduction(map) ? "reduction" : "loop") + " over " +
                                        extentsOf(map);
  if (map.attributes.lanes > 0)
    parts.push_back(std::to_string(map.attributes.lanes) + " lanes" + where);
  if (schedule.lanes > 0)
    parts.push_back(std::to_string(schedule.lanes) + " lanes along axis " +
                    std::to_string(schedule.laneAxis) + where);
  if (schedule.height > 0)
    parts.push_back(
        (schedule.sliding ? "sliding tiles of " : "tiles of ") +
        along(schedule.height, schedule.jamAxis) +
        (schedule.width > 0 ? " and " + along(schedule.width, schedule.secondJamAxis) : "") +
        where);
  if (schedule.tailLanes > 0)
    parts.push_back("ends with " + std::to_string(schedule.tailLanes) + " lanes");
  for (int array : schedule.transposed)
    parts.push_back("transposes " + nameOf(arraysOf(map)[array]));
  if (schedule.terms > 0)
    parts.push_back("sums in blocks of " + std::to_string(schedule.terms));
  for (int array : schedule.packed)
    parts.push_back("packs " + nameOf(arraysOf(map)[array]));
  if (schedule.searchRows > 0)
    parts.push_back("searches for " + std::to_string(schedule.searchRows) + " rows at a time");
  if (schedule.tasks > 0 || map.has(Threads))
    parts.push_back("threads" + where);
}

bool makesBlank(const Op &map) {
  const Value *fill = map.results.empty() ? nullptr : fillOf(map.results[0]);
  return fill && fill->definedBy(Opcode::Undefined);
}

} // namespace

void explainSchedule(const Op &map, double cycles, const Options &options) {
  for (const Op *outer = map.parent->parent; outer; outer = outer->parent->parent)
    cycles *= tripsOf(*outer);
  bool isOpenEnded =
      llvm::any_of(map.operands, [](const Value *extent) { return boundOf(extent) == INT32_MAX; });
  constexpr double fewestCycles = 1000;
  if ((cycles < fewestCycles && !isOpenEnded) || makesBlank(map))
    return;
  std::vector<std::string> parts;
  llvm::SetVector<const Value *> stored, updated;
  bool hasLanes = false, hasThreads = false;
  walk(map, [&](const Op &op) {
    if (op.opcode == Opcode::Map && !makesBlank(op))
      describe(op, &op == &map, parts);
    hasLanes |= op.attributes.lanes > 0 || scheduleOf(op).lanes > 0;
    hasThreads |= op.has(Threads) || scheduleOf(op).tasks > 0;
    if (op.is(Accumulates) && !isDefinedWithin(op.operands[0], map.region()))
      updated.insert(op.operands[0]);
  });
  if (!hasLanes) {
    const char *reason =
        whyIllegal(map, {.laneAxis = static_cast<int>(map.operands.size()) - 1, .lanes = 2}, {});
    parts.insert(parts.begin(),
                 std::string("no lanes, as ") + (reason ? reason : "they would be slower"));
  }
  if (!hasThreads)
    parts.emplace_back("one thread");
  for (const Value *result : map.results)
    if (result->type.isArray())
      parts.push_back("stores " + nameOf(result));
  for (const Value *accumulator : updated)
    parts.push_back("updates " +
                    nameOf(accumulator->argumentOf->parent->results[accumulator->position]) +
                    " in place");
  options.explain(map.location, extentsOf(map) + " elements: " + llvm::join(parts, "; "));
}

} // namespace dslc::passes::scheduling
