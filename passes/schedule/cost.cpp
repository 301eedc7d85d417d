#include "passes/schedule/cost.h"

#include "passes/lanes/lanes.h"
#include <llvm/ADT/Sequence.h>

namespace dslc::passes::scheduling {

using namespace ir;

namespace {

double turnsOf(const Op &loop) {
  double turns = loop.opcode == Opcode::Loop ? tripsOf(loop) : 1;
  for (const Value *counter : loop.region().arguments)
    turns *= extentOf(counter) ? scheduling::turnsOf(extentOf(counter)) : 1;
  return turns;
}

/// Whether the one addition that takes the product fuses with it.
bool isAbsorbed(const Op &op) {
  if (op.opcode != Opcode::Mul || !isFloat(op.result()->type.scalar))
    return false;
  return op.has(Fusable) ||
         (isReduction(*op.parent->parent) && llvm::is_contained(op.parent->yields, op.result()));
}

} // namespace

int nativeLanesOf(const Op &map, const Options &options) {
  double balance = 0;
  walkWithTrips(map.region(), [&](const Op &op, double trips) {
    for (const Value *result : op.results)
      if (isFloat(result->type.scalar))
        balance += result->type.scalar == Scalar::F64 ? trips : -trips;
  });
  return options.lanesFor(balance > 0 ? Scalar::F64 : Scalar::F32);
}

bool isLargeConstant(const Value *array, const MachineModel &machine) {
  return array->constant() && 4 * array->type.bytes() > machine.secondCacheBytes;
}

double turnsOf(const Value *extent) {
  constexpr double irregularTurns = 16;
  return isIrregular(extent) ? irregularTurns : tripsOf(extent);
}

double shareOf(const Block &region) {
  const Op &op = *region.parent;
  if (op.opcode != Opcode::If)
    return 1;
  if (op.attributes.likelihood != 0)
    return &region == &op.region(op.attributes.likelihood > 0 ? 0 : 1) ? 1 : 0;
  bool isBorder = op.operands[0]->definedBy(Opcode::InRange) && &region == &op.region(1);
  return isBorder ? 0.1 : 1;
}

CostModel::CostModel(const Op &map, InnerPlanner planInner, const Options &options)
    : map_(map), options_(options), machine_(options.machine), planInner_(planInner),
      native_(nativeLanesOf(map, options)) {}

CostModel::CostModel(const Op &map, int laneAxis, const Options &options)
    : CostModel(map, nullptr, options) {
  packet_.emplace(map, laneAxis);
  panels_ = packet_->panels(map.region());
  arrays_ = arraysOf(map);
  accumulators_ = sharedAccumulators(map);
  splittable_ = splittableSumOf(map);
}

llvm::SmallVector<int> CostModel::packableArrays() const {
  llvm::SmallVector<int> numbers;
  for (auto [number, array] : llvm::enumerate(arrays_))
    if (!array->constant() &&
        llvm::any_of(panels_, [&](const Panel &panel) { return panel.array == array; }))
      numbers.push_back(static_cast<int>(number));
  return numbers;
}

const Dependents &CostModel::dependentsOf(const Value *counter) {
  return dependents_.try_emplace(counter, *counter->argumentOf, counter).first->second;
}

const Overlap &CostModel::overlapOf(int axis) {
  return overlaps_.try_emplace(axis, map_, axis).first->second;
}

double CostModel::widthOf(const Value *value) const {
  if (!varies(value))
    return 1;
  return std::max(1.0, 8.0 * schedule_.lanes * std::max(byteSize(value->type.scalar), 4) /
                           options_.vectorBits);
}

/// The turns of a loop for one packet of lanes.
double CostModel::turnsWithin(const Value *counter) const {
  double turns = turnsOf(extentOf(counter));
  if (counter->argumentOf == &map_.region())
    return !llvm::is_contained(schedule_.inside, counter->position) ? 1
           : counter->position == schedule_.inside[0] ? std::min<double>(turns, schedule_.rows)
                                                      : turns;
  bool isSplit = schedule_.terms > 0 && counter == splittable_->region().arguments[0];
  return isSplit ? std::min<double>(turns, schedule_.terms) : turns;
}

Plan CostModel::evaluate(const Schedule &schedule, Jam outer) {
  if (schedule.lanes == 0)
    return evaluate(schedule, 0, outer);
  const Value *extent = map_.operands[schedule.laneAxis];
  bool isKnown = extent->constant() || isBlockLength(extent);
  // Of an unknown number of elements, the last packet is half full on average.
  // Of a constant one, the registers that it leaves idle are dead code, unless a loop carries them.
  bool trims = extent->constant() && stacksAll(map_) &&
               llvm::none_of(map_.region().ops, [](const auto &op) { return tripsOf(*op) > 1; });
  auto packetsFor = [&](double elements, int lanes) {
    int unit = trims ? std::min(lanes, native_) : lanes;
    return isKnown ? std::ceil(elements / unit) * unit / lanes
                   : std::max(1.0, elements / lanes + 0.5);
  };
  double turns = turnsOf(extent);
  if (schedule.tailLanes == 0)
    return evaluate(schedule, packetsFor(turns, schedule.lanes), outer);
  double left = isKnown ? std::fmod(turns, schedule.lanes) : std::min(turns, schedule.lanes / 2.0);
  Schedule narrow = schedule.ofTail();
  bool halves = !extent->constant() && narrow.lanes > native_;
  double tail =
      evaluate(narrow, halves ? left / narrow.lanes : packetsFor(left, narrow.lanes), outer).cycles;
  if (halves) {
    narrow.lanes /= 2;
    tail += evaluate(narrow, 0.5, outer).cycles;
  }
  Plan plan = evaluate(schedule, (turns - left) / schedule.lanes, outer);
  plan.cycles += tail;
  return plan;
}

Plan CostModel::evaluate(const Schedule &schedule, double packets, Jam outer) {
  schedule_ = schedule;
  packed_.clear();
  for (const Panel &panel : panels_)
    if (llvm::is_contained(schedule.packed, llvm::find(arrays_, panel.array) - arrays_.begin()) &&
        sizeOf(panel) <= mostPrivateScalars && isWorthACopy(panel))
      for (const Panel::Load &load : panel.loads)
        packed_[load.op] = &panel;

  Plan plan{.schedules = {{&map_, schedule}}};
  double elements = turnsOf(map_), perRun = 0;
  if (schedule.lanes > 0) {
    elements *= packets / std::max(turnsOf(map_.operands[schedule.laneAxis]), 1.0);
    for (auto [total, how] : llvm::zip(map_.region().yields, map_.attributes.combine))
      if (how != Combine::Stack && !total->type.isArray())
        perRun += (widthOf(total) + 2 * llvm::Log2_32(schedule.lanes)) * outer.copiesOf(total) /
                  machine_.arithmeticPorts;
    int registers = schedule.lanes / native_;
    for (int number : schedule.privatized)
      perRun +=
          2 * countOf(accumulators_[number]->type) * (registers + llvm::Log2_32(schedule.lanes));
  }
  plan.cycles = perRun + (schedule.height > 0 ? jammedCycles(map_, schedule, elements, plan)
                                              : loopCycles(map_, elements, outer, plan));

  double rows = 1;
  for (int axis : schedule.inside)
    rows *= turnsWithin(map_.region().arguments[axis]);
  double blocks = schedule.terms > 0 ? turnsOf(splittable_->operands[0]) /
                                           turnsWithin(splittable_->region().arguments[0])
                                     : 1;
  plan.cycles += elements / rows * blocks * packCycles();
  for (const auto &op : map_.region().ops)
    if (staysAlongInside(*op))
      plan.cycles += elements / rows * usageOf(*op).cycles(machine_);
  if (schedule.terms > 0) // each block adds to the totals in memory
    plan.cycles += elements * blocks * widthOf(splittable_->result()) * 3 / machine_.loadPorts;
  return plan;
}

double CostModel::jammedCycles(const Op &map, const Schedule &schedule, double elements,
                               Plan &plan) {
  const Value *counter = map.region().arguments[schedule.jamAxis];
  if (schedule.sliding) {
    // The rows after the last whole tile run one by one.
    const Value *rows = extentOf(counter);
    double left = rows->constant() || isBlockLength(rows)
                      ? std::fmod(turnsOf(rows), schedule.height)
                      : schedule.height / 2.0,
           alone = elements * std::min(1.0, left / std::max(turnsOf(rows), 1.0));
    Jam tile{.moving = &dependentsOf(counter),
             .height = schedule.height,
             .overlap = &overlapOf(schedule.jamAxis)};
    return loopCycles(map, (elements - alone) / schedule.height, tile, plan) +
           loopCycles(map, alone, {.moving = tile.moving}, plan);
  }
  double turns =
      &map == &map_ && schedule.lanes > 0 ? turnsWithin(counter) : turnsOf(extentOf(counter));
  // The last tile repeats some elements.
  double tiles = elements / std::max(turns, 1.0) * std::ceil(turns / schedule.height);
  return loopCycles(map, tiles, {&dependentsOf(counter), schedule.height, schedule.apart}, plan);
}

double CostModel::loopCycles(const Op &loop, double turns, Jam jam, Plan &plan) {
  const Block &body = loop.region();
  Usage usage = usageOf(body, jam, plan);
  if (loop.opcode == Opcode::Map)
    usage += resultsUsage(loop, jam);
  usage += spillUsage(body, usage, jam);
  const Paths &paths = paths_.try_emplace(&body, body, machine_).first->second;
  ValueRange control =
      loop.opcode == Opcode::Map ? ValueRange(loop.operands) : ValueRange(loop.operands[0]);
  double exit = loop.opcode == Opcode::Loop || llvm::any_of(control, isIrregular)
                    ? machine_.misprediction
                    : 0;
  // Whether a partial packet follows the whole ones is as hard to predict as where they end. Lanes
  // that load in order are worth that, as they gain manyfold if the rows turn out long.
  if (&loop == &map_ && schedule_.lanes > 0 && isIrregular(loop.operands[schedule_.laneAxis]) &&
      llvm::is_contained(llvm::make_second_range(accesses_), Access::Gathered))
    exit += machine_.misprediction;
  // Lanes whose loops differ in length all wait for the longest, which is log n times the mean of n
  // lengths that are as uneven as chance makes them.
  bool diverges = loop.opcode == Opcode::Loop
                      ? varies(body.yields[0])
                      : llvm::any_of(control, [&](Value *count) { return varies(count); });
  if (diverges)
    turns *= loop.opcode == Opcode::Loop ? 1 + 0.1 * llvm::Log2_32(schedule_.lanes)
                                         : std::log(schedule_.lanes + 1);
  // The chain of a short inner loop waits in the window while the next one starts, unless the
  // loop's end waits for it too.
  double waiting = turns * usage.arithmetic,
         exposed = loop.opcode == Opcode::Loop ? 1 : std::min(1.0, waiting / machine_.window);
  return turns * usage.cycles(machine_, paths.chain, paths.recurrence * exposed) + exit;
}

std::vector<Schedule> CostModel::jamsFor(const Op &map, llvm::ArrayRef<int> axes,
                                         int registersPerValue) {
  std::vector<Schedule> jams;
  auto [jammable, isNew] = jammable_.try_emplace(&map);
  if (isNew)
    jammable->second = canJam(map);
  if (!jammable->second)
    return jams;
  int totals = 1;
  for (Contraction contraction = *Contraction::of(map);
       const Op *reduction : contraction.reductions)
    totals = std::max(totals, static_cast<int>(reduction->results.size()));
  for (int axis : llvm::reverse(axes))
    for (bool apart : {false, true}) {
      // The operands of a product need one value's registers and one more.
      int room =
          (machine_.registers - registersPerValue - 1) / (registersPerValue * (apart ? 1 : totals));
      // Each row has a pointer, and this many chains keep both ports busy.
      int tallest = std::min(room, machine_.arithmeticPorts * machine_.floatLatency);
      for (int height = 2;
           height <= tallest && height <= turnsOf(map.operands[axis]) && (!apart || totals > 1);
           ++height)
        jams.push_back({.jamAxis = axis, .height = height, .apart = apart});
    }
  return jams;
}

std::vector<Schedule> CostModel::slidingJamsFor(int axis, int registersPerValue) {
  // Each row is a stream for the prefetchers, which is worth it only if half of the loads go.
  constexpr double mostLoadsLeft = 0.5;
  // Each row has a total and a load, and they share a weight and one more load.
  int tallest = std::min(machine_.registers / registersPerValue / 2 - 1,
                         machine_.arithmeticPorts * machine_.floatLatency);
  std::vector<Schedule> jams;
  for (int height = 2; height <= tallest && height <= turnsOf(map_.operands[axis]); ++height)
    if (overlapOf(axis).shareLeft(height) <= mostLoadsLeft)
      jams.push_back({.jamAxis = axis, .height = height, .sliding = true});
  return !jams.empty() && canSlide(map_, axis) ? jams : std::vector<Schedule>();
}

double CostModel::innerMapCycles(const Op &map, Jam jam, Plan &plan) {
  if (!packet_) {
    const Plan &inner = planInner_(map);
    llvm::append_range(plan.schedules, inner.schedules);
    return inner.cycles;
  }
  Plan best;
  best.cycles = loopCycles(map, turnsOf(map), jam, best);
  auto axes = llvm::to_vector(llvm::seq(static_cast<int>(map.operands.size())));
  for (const Schedule &tile : jam.moving
                                  ? std::vector<Schedule>()
                                  : jamsFor(map, axes, std::max(schedule_.lanes / native_, 1))) {
    Plan tried{.schedules = {{&map, tile}}};
    tried.cycles = jammedCycles(map, tile, turnsOf(map), tried);
    if (tried.cycles < best.cycles)
      best = std::move(tried);
  }
  llvm::append_range(plan.schedules, best.schedules);
  return best.cycles;
}

bool CostModel::staysAlongInside(const Op &op) {
  return !schedule_.inside.empty() && (op.is(Elementwise) || op.opcode == Opcode::Extract) &&
         llvm::none_of(schedule_.inside, [&](int axis) {
           return dependentsOf(map_.region().arguments[axis]).contains(op.result());
         });
}

bool CostModel::staysAlongRow(const Op &op) {
  auto isOfCounters = [&](const Value *value) {
    return value->op && value->op->parent == op.parent ? ofCounters_.contains(value->op)
                                                       : !varies(value);
  };
  if (!packet_ || !op.is(Elementwise) || !llvm::all_of(op.operands, isOfCounters))
    return false;
  ofCounters_.insert(&op);
  return schedule_.inside.empty() && schedule_.laneAxis + 1 == std::ssize(map_.operands);
}

Usage CostModel::usageOf(const Block &block, Jam jam, Plan &plan) {
  Usage usage;
  double kept = 0; ///< registers' worth
  for (const auto &op : block.ops) {
    double copies = op->results.empty() ? jam.height * jam.width : jam.copiesOf(op->results);
    if (jam.overlap)
      copies = jam.overlap->copiesOf(*op, jam.height).value_or(copies);
    bool moves = jam.moving && (op->results.empty() || jam.moving->containsAny(op->results));
    if (op->regions.empty()) {
      Usage own = usageOf(*op);
      double fetch =
          own.fetch * (moves && own.fetch > 0 ? linesApart(*op, jam) / jam.height : 1) * copies;
      (own = own * copies).fetch = fetch;
      // What no inside axis changes is computed once for all the rows.
      if (&block == &map_.region() && staysAlongInside(*op)) {
        own = {};
        kept += varies(op->result()) && op->opcode == Opcode::Extract ? widthOf(op->result()) : 0;
      }
      if (&block == &map_.region() && staysAlongRow(*op))
        own = own * std::min(1.0, schedule_.lanes / turnsOf(map_.operands.back()));
      usage += own;
      continue;
    }
    // Within a jam, inner maps that do not run in step get no jam of their own.
    Jam alone{.moving = jam.moving};
    if (op->opcode != Opcode::Map && !isLoop(*op)) {
      for (const auto &region : op->regions)
        if (double share = shareOf(*region); share > 0)
          usage += usageOf(*region, alone, plan) * (share * copies);
      continue;
    }
    bool inStep = moves && (isReduction(*op) || op->opcode == Opcode::For) &&
                  !jam.moving->containsAny(
                      ValueRange(op->operands).take_front(isLoop(*op) ? 1 : op->operands.size()));
    double loops = inStep && jam.apart ? static_cast<double>(op->results.size()) : 1;
    Jam inner =
        inStep ? Jam{jam.moving, jam.height, false, jam.across, jam.width, jam.overlap} : alone;
    double cycles = 0;
    if (op->opcode == Opcode::Map && (packet_ || !jam.moving))
      cycles = innerMapCycles(*op, inner, plan);
    else
      cycles = loopCycles(*op, turnsOf(*op), inner, plan);
    // Loops that are apart each read the shared operands again.
    usage.serial += cycles * (inStep ? 1 + 0.1 * (loops - 1) : copies);
  }
  usage.memory += std::max(0.0, kept - machine_.registers);
  return usage;
}

Usage CostModel::usageOf(const Op &op) {
  if (isAccess(op) && !isView(op))
    return accessUsage(op);
  // A value of the type that the operation works on.
  const Value *sample = op.opcode == Opcode::Splat ? ProbeView(op).scalar
                        : op.results.empty() || op.is(Compares)
                            ? (op.operands.empty() ? nullptr : op.operands[0])
                            : op.result();
  bool isWide = packet_ && packet_->varying().containsAny(op.operands);
  if (op.opcode == Opcode::Load && !isView(op)) {
    Access how = !isWide                                           ? Access::Uniform
                 : packet_->varying().slopeOf(op.operands[1]) == 1 ? Access::Consecutive
                                                                   : Access::Gathered;
    return transferUsage(how, op.result()->type.scalar, false) * countOf(op.result()->type);
  }
  if (!sample || isView(op) || isAbsorbed(op))
    return {};
  double operations =
      costOf(op, isWide ? std::min(schedule_.lanes, native_) : 1, machine_).operations;
  // An index that moves in step with the lanes is one scalar, and mostly part of an address.
  bool isIndex = sample->type == Scalar::I32 && !op.is(Compares) && !op.results.empty() &&
                 (!isWide || packet_->varying().slopeOf(op.result()));
  if (isIndex)
    return {.integer = op.opcode == Opcode::Add ? operations / 2 : operations};
  if (!isWide && !isFloat(sample->type.scalar))
    return {.integer = operations};
  double registers =
      isWide ? std::max(1.0, varies(sample) ? widthOf(sample) : 1.0 * schedule_.lanes / native_)
             : 1;
  bool divides =
      isFloat(sample->type.scalar) && (op.opcode == Opcode::Div || op.opcode == Opcode::Sqrt);
  return {.arithmetic = operations * registers,
          .dividing = divides ? (operations - 1) * registers : 0};
}

Usage CostModel::resultsUsage(const Op &map, Jam jam) {
  Usage usage;
  bool isOwn = &map == &map_ && packet_;
  for (auto [element, result, how] :
       llvm::zip(map.region().yields, map.results, map.attributes.combine)) {
    double count = countOf(element->type) * jam.copiesOf(element);
    Scalar scalar = element->type.scalar;
    if (how != Combine::Stack) {
      usage.arithmetic += count * widthOf(element) *
                          (isOwn && element->type.isArray() ? 2 * llvm::Log2_32(native_) : 1);
    } else if (!isOwn) {
      usage +=
          transferUsage(varies(element) ? Access::Consecutive : Access::Uniform, scalar, true) *
          count;
    } else {
      double stride = countOf(result->type.element(schedule_.laneAxis + 1));
      bool inOrder = stride == 1;
      Access apart = stride <= widestStride ? Access::Strided : Access::Gathered;
      Usage store = transferUsage(inOrder ? Access::Consecutive : apart, scalar, true);
      double bytes = countOf(result->type) * byteSize(scalar);
      if (bytes > static_cast<double>(machine_.secondCacheBytes))
        store.fetch = schedule_.lanes * byteSize(scalar) * lineCycles(bytes, true) /
                      static_cast<double>(machine_.lineBytes);
      // Unless an inside axis goes on along the same lines, each lane's store needs a line.
      if (!inOrder && !llvm::is_contained(schedule_.inside, std::ssize(map.operands) - 1) &&
          !element->type.isArray())
        store.fetch = schedule_.lanes * lineCycles(bytes, false);
      usage += store * count;
    }
  }
  return usage;
}

/// Values that do not fit the registers are stored and loaded again.
Usage CostModel::spillUsage(const Block &body, const Usage &usage, Jam jam) {
  if (!packet_)
    return {};
  int totals = isReduction(*body.parent) ? static_cast<int>(body.yields.size()) : 0;
  auto [known, isNew] = pressures_.try_emplace(&body);
  if (isNew)
    known->second = pressureIn(body);
  Pressure pressure = known->second;
  double width = std::max(1.0, 1.0 * schedule_.lanes / native_),
         needed = (pressure.own + totals * jam.height * jam.width) * width,
         excess = needed - machine_.registers;
  Usage spills;
  if (excess > 0)
    spills = {.memory = 3 * excess + usage.arithmetic * excess / needed, .serial = excess};
  // What comes from outside the loop is never stored again.
  spills.memory +=
      std::max(0.0, pressure.outerVectors * width + pressure.outerScalars + std::min(excess, 0.0));
  return spills;
}

CostModel::Pressure CostModel::pressureIn(const Block &body) const {
  llvm::DenseSet<const Value *> live, outer;
  auto use = [&](ValueRange values) {
    for (Value *value : values) {
      bool isReal = isFloat(value->type.scalar);
      if (value->type.isArray() ||
          (!isReal && (!varies(value) || packet_->varying().slopeOf(value))))
        continue;
      if (value->block() != &body && !value->constant())
        outer.insert(value);
      else if (varies(value))
        live.insert(value);
    }
  };
  Pressure pressure;
  if (!isReduction(*body.parent))
    use(body.yields);
  for (const auto &op : llvm::reverse(body.ops)) {
    for (const Value *result : op->results)
      live.erase(result);
    use(op->regions.empty() ? op->operands : usedValues(*op));
    // A probe holds the weights of four taps along each axis, and a function a few temporaries.
    int own = op->opcode == Opcode::Probe || op->opcode == Opcode::Splat
                  ? 4 * static_cast<int>(op->attributes.orders.size() + 1)
              : op->is(Costly) ? 3
                               : 0;
    pressure.own = std::max(pressure.own, static_cast<int>(live.size()) + own);
  }
  for (const Value *value : outer)
    ++(varies(value) ? pressure.outerVectors : pressure.outerScalars);
  return pressure;
}

} // namespace dslc::passes::scheduling
