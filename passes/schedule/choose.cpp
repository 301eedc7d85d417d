#include "passes/schedule/choose.h"

#include "passes/schedule/planner.h"
#include "passes/schedule/random.h"
#include "passes/schedule/remarks.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/SaveAndRestore.h>

namespace dslc::passes {

using namespace ir;
using namespace scheduling;

namespace {

bool isCold(const Op &op) {
  return op.parent->parent && (shareOf(*op.parent) == 0 || isCold(*op.parent->parent));
}

class Chooser {
public:
  explicit Chooser(const Options &options) : options_(options), planner_(options) {
    if (options.randomSchedules)
      random_.emplace(*options.randomSchedules);
  }

  /// Hands a schedule from the command line to the costliest map of its line. What follows a `/` is
  /// for the costliest map within that one.
  void give(Module &module, int line, llvm::StringRef text) {
    Op *map = nullptr;
    auto consider = [&](const Op &op) {
      if (op.opcode == Opcode::Map && !isCold(op) && (!map || workOf(op) > workOf(*map)))
        map = const_cast<Op *>(&op);
    };
    // An exported function comes before its form for batches, which has a further axis.
    for (Function &function : module.functions)
      if (!map)
        walk(*function.body, [&](const Op &op) {
          if (isOnLine(op.location, line))
            consider(op);
        });
    for (llvm::StringRef steps : llvm::split(text, '/')) {
      if (!map)
        return options_.refuse({}, "--schedule names a loop over a tensor that line " +
                                       std::to_string(line) + " does not have");
      map->attributes.schedule = intern(steps.trim());
      walk(std::exchange(map, nullptr)->region(), consider);
    }
  }

  void visit(Block &block, Surroundings around) {
    for (auto &op : block.ops) {
      Schedule schedule = op->opcode == Opcode::Map ? choose(*op, around) : Schedule();
      if (options_.explain && op->opcode == Opcode::Map && !inMap_)
        outermost_.push_back(op.get());
      llvm::SaveAndRestore repeats(repeats_, repeats_ || tripsOf(*op) > 1);
      llvm::SaveAndRestore inMap(inMap_, inMap_ || op->opcode == Opcode::Map);
      for (auto &region : op->regions)
        if (shareOf(*region) > 0)
          visit(*region, around.within(*op, schedule));
    }
  }

  void findTwins(const Block &body) { planner_.findTwins(body); }

  void explain() {
    for (const Op *map : std::exchange(outermost_, {}))
      explainSchedule(*map, planner_.planFor(*map).cycles, options_);
  }

private:
  Schedule choose(Op &map, Surroundings around) {
    if (map.attributes.schedule)
      return checked(map, around);
    Schedule schedule;
    if (isMarked(map))
      return schedule;
    if (random_) {
      schedule = random_->draw(map, around);
    } else if (!around.inLanes || planned_.contains(&map)) {
      if (!planned_.contains(&map) && !around.inJam)
        for (const auto &[inner, its] : planner_.planFor(map).schedules)
          planned_[inner] = its;
      schedule = planned_.lookup(&map);
      if (!around.inLanes && !around.inThreads && !around.inJam)
        planner_.addThreads(map, repeats_, schedule);
    }
    // The plan may not have foreseen a schedule that was given to a map around this one.
    if (whyIllegal(map, schedule, around))
      schedule = {};
    setSchedule(map.attributes, schedule);
    return schedule;
  }

  Schedule checked(Op &map, Surroundings around) {
    llvm::Expected<Schedule> given = Schedule::parse(*map.attributes.schedule);
    const char *illegal = given ? whyIllegal(map, *given, around) : nullptr;
    if (given && !illegal)
      return *given;
    options_.refuse(map.location, "cannot use the schedule '" + *map.attributes.schedule + "': " +
                                      (given ? illegal : llvm::toString(given.takeError())));
    map.attributes.schedule = nullptr;
    return {};
  }

  const Options &options_;
  Planner planner_;
  std::optional<RandomSchedules> random_;
  llvm::DenseMap<const Op *, Schedule> planned_;
  std::vector<const Op *> outermost_;
  bool repeats_ = false, inMap_ = false;
};

} // namespace

void chooseSchedules(Module &module, const Options &options) {
  if (options.vectorBits == 0)
    return;
  Chooser chooser(options);
  for (const auto &[line, text] : options.givenSchedules)
    chooser.give(module, line, text);
  for (Function &function : module.functions) {
    chooser.findTwins(*function.body);
    chooser.visit(*function.body, {});
    chooser.explain();
  }
}

} // namespace dslc::passes
