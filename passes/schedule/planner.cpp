#include "passes/schedule/planner.h"

#include "passes/lanes/lanes.h"
#include "passes/outlines.h"
#include <llvm/ADT/Sequence.h>

namespace dslc::passes::scheduling {

using namespace ir;

namespace {

/// Candidates come in order of the code that they make, and a later one must gain this much: the
/// model is no more exact.
constexpr double leastGain = 0.03;

void keepCheaper(Plan &best, Plan tried, double gain = leastGain) {
  if (tried.cycles < (1 - gain) * best.cycles)
    best = std::move(tried);
}

/// A multiple of `unit` near `wanted` that cuts the extent into even blocks.
int evenBlock(const Value *extent, double wanted, int64_t unit) {
  auto size = static_cast<int64_t>(std::max(wanted, 1.0));
  if (auto known = extent->integer())
    size = static_cast<int64_t>(llvm::divideCeil(std::max<int64_t>(*known, 1),
                                                 std::max<int64_t>((*known + size / 2) / size, 1)));
  return static_cast<int>(llvm::alignTo(size, unit));
}

/// Whether the program sets no bound to an extent of the nest, which all its elements share.
bool isOpenEnded(const Op &map) {
  bool is = false;
  walk(map, [&](const Op &op) {
    for (const Value *counter : op.regions.empty() ? ValueRange() : op.region().arguments.all())
      if (const Value *extent = extentOf(counter))
        is |= boundOf(extent) == INT32_MAX && !isDefinedWithin(extent, map.region());
  });
  return is;
}

/// Whether only loops enclose the map, and it has the same extents in all their turns.
bool keepsItsSize(const Op &map) {
  for (const Op *outer = map.parent->parent; outer; outer = outer->parent->parent)
    if (outer->opcode == Opcode::Map ||
        (isLoop(*outer) && llvm::any_of(map.operands, [&](const Value *extent) {
           return isDefinedWithin(extent, outer->region());
         })))
      return false;
  return true;
}

} // namespace

double Planner::cyclesUnder(const Op &map, const Schedule &schedule) const {
  if (whyIllegal(map, schedule, {}))
    return INFINITY;
  return CostModel(map, schedule.laneAxis, options_).evaluate(schedule).cycles;
}

void Planner::findTwins(const Block &body) {
  auto isStaticArray = [](const Value *input) {
    return input->type.isArray() && input->type.isStatic();
  };
  EqualNests equal;
  for (const auto &op : body.ops)
    if (op->opcode == Opcode::Map)
      if (Outline own(*op); llvm::all_of(own.inputs, isStaticArray))
        if (const Op *first = equal.add(std::move(own))[0].nest; first != op.get())
          twins_[op.get()] = first;
}

Plan Planner::planOfTwin(const Op &map, const Op &twin) {
  Plan plan = planFor(twin);
  llvm::SmallVector<const Op *, 32> ours, its;
  walk(map, [&](const Op &op) { ours.push_back(&op); });
  walk(twin, [&](const Op &op) { its.push_back(&op); });
  for (auto &[op, schedule] : plan.schedules)
    op = ours[llvm::find(its, op) - its.begin()];
  return plan;
}

const Plan &Planner::planFor(const Op &map) {
  if (auto known = plans_.find(&map); known != plans_.end())
    return known->second;
  if (const Op *twin = twins_.lookup(&map))
    return plans_[&map] = planOfTwin(map, *twin);
  Plan best;
  if (isMarked(map))
    return plans_[&map] = {.cycles = workOf(map) / options_.lanesFor(Scalar::F32)};
  Plan dotProducts;
  tryWithoutLanes(map, best, dotProducts);
  for (int axis = static_cast<int>(map.operands.size()); axis-- > 0;)
    if (turnsOf(map.operands[axis]) >= 2 && !whyIllegal(map, {.laneAxis = axis, .lanes = 2}, {}))
      tryLanes(map, axis, best);
  keepCheaper(best, std::move(dotProducts));
  return plans_[&map] = std::move(best);
}

void Planner::tryWithoutLanes(const Op &map, Plan &best, Plan &dotProducts) {
  auto planInner = [&](const Op &inner) -> const Plan & { return planFor(inner); };
  CostModel model(map, planInner, options_);
  Schedule plain;
  // Each part of a table that the first cache cannot hold then enters it once for each block.
  // Ranks divide only the maps that stay whole.
  const MachineModel &machine = options_.machine;
  if (auto search = options_.mpi ? std::nullopt : searchOf(map);
      search && search->tableBytes > machine.firstCacheBytes &&
      planFor(*search->parts).schedules[0].second == Schedule()) {
    int64_t rows = std::min<int64_t>(
        machine.lineBytes, machine.secondCacheBytes / std::max<int64_t>(search->bytesPerRow, 1));
    plain.searchRows = rows > 1 && turnsOf(map.operands[0]) > 1 ? static_cast<int>(rows) : 0;
  }
  dotProducts = best = model.evaluate(plain);
  if (plain.searchRows == 0)
    tryDotProducts(map, model, dotProducts);
}

/// Lanes along the sum, and several elements at once so that they share loads and hide latency.
void Planner::tryDotProducts(const Op &map, CostModel &scalar, Plan &best) {
  const Op *sum =
      canJam(map) && cheapSums(map.region()).size() == 1 ? cheapSums(map.region())[0] : nullptr;
  int last = sum ? static_cast<int>(sum->operands.size()) - 1 : 0;
  if (!sum || whyIllegal(*sum, {.laneAxis = last, .lanes = 2}, {}))
    return;
  const MachineModel &machine = options_.machine;
  double elements = tripsOf(map),
         rest = std::max(best.cycles - elements * planFor(*sum).cycles, 0.0);
  CostModel model(*sum, last, options_);
  Schedule common;
  Values arrays = arraysOf(map), transposed;
  for (auto [number, array] : llvm::enumerate(arrays))
    if (!array->constant() && summedAxisOf(map, array)) {
      common.transposed.push_back(static_cast<int>(number));
      transposed.push_back(array);
      double copied = 1;
      for (auto [axis, extent] : llvm::enumerate(array->type.shape)) {
        std::optional<Stretch> read = stretchOf(map, array, axis);
        copied *= read ? tripsOf(read->extent) : countOf(Type(Scalar::Bool, extent));
      }
      rest += copied * machine.gatherPerLane;
    }
  model.assumeTransposed(transposed);

  auto axes = llvm::to_vector(llvm::seq(static_cast<int>(map.operands.size())));
  auto along = [&](int axis) { return &scalar.dependentsOf(map.region().arguments[axis]); };
  auto tryJam = [&](Schedule jam, int registers) {
    jam.transposed = common.transposed;
    if (jam.apart || whyIllegal(map, jam, {}) || along(jam.jamAxis)->containsAny(sum->operands) ||
        (jam.width > 0 && along(jam.secondJamAxis)->containsAny(sum->operands)))
      return;
    int width = std::max(jam.width, 1);
    Plan tried =
        model.evaluate({.laneAxis = last, .lanes = registers * model.nativeLanes()},
                       {along(jam.jamAxis), jam.height, false, along(jam.secondJamAxis), width});
    double turns = tripsOf(map.operands[jam.jamAxis]);
    tried.cycles = rest + tried.cycles * elements / turns * std::ceil(turns / jam.height) / width;
    // Each row of a tile that may end short has its index clamped, and its result guarded.
    constexpr double guardCycles = 2;
    if (!map.operands[jam.jamAxis]->constant())
      tried.cycles += guardCycles * elements / width;
    tried.schedules.emplace(tried.schedules.begin(), &map, jam);
    keepCheaper(best, std::move(tried));
  };
  for (int registers : {1, 2})
    for (const Schedule &jam : scalar.jamsFor(map, axes, registers))
      tryJam(jam, registers);
  for (Schedule jam : scalar.jamsFor(map, axes, 1))
    for (int axis : llvm::drop_begin(axes, jam.jamAxis + 1))
      for (jam.secondJamAxis = axis, jam.width = 2;
           (jam.height + 1) * (jam.width + 1) <= machine.registers + jam.width; ++jam.width)
        if (map.operands[axis]->integer().value_or(1) % jam.width == 0)
          tryJam(jam, 1);
}

void Planner::tryLanes(const Op &map, int axis, Plan &best) {
  CostModel model(map, axis, options_);
  double turns = turnsOf(map.operands[axis]), privateBytes = 0;
  walk(map.region(), [&](const Op &op) {
    for (const Value *result : op.results)
      if (result->type.isArray() && model.packet().isPrivate(result) && !isView(op) &&
          op.opcode != Opcode::Update && op.opcode != Opcode::If)
        privateBytes += static_cast<double>(result->type.bytes());
  });
  int native = model.nativeLanes(),
      widest = native * options_.machine.arithmeticPorts * options_.machine.floatLatency;
  // Part of a register serves a short axis.
  int narrowest =
      turns < native ? static_cast<int>(std::bit_ceil(static_cast<unsigned>(turns))) : native;
  std::vector<llvm::SmallVector<int, 2>> insides = insideAxesFor(map, axis, model);
  // Where an axis shares whole loads, as the output channels of a convolution do, that is jammed.
  auto axes = llvm::seq(static_cast<int>(map.operands.size()));
  bool maySlide = !(effectsOf(map) & Faults) && llvm::none_of(axes, [&](int other) {
    return other != axis && sharesLoadsAlong(map, other, model);
  });
  Plan own;
  for (int lanes = narrowest;
       lanes <= std::min(widest, mostLanes) && (lanes < 2 * turns || lanes == narrowest);
       lanes *= 2) {
    if (privateBytes * lanes > 2.0 * static_cast<double>(options_.machine.secondCacheBytes))
      break;
    Plan ofWidth;
    for (const auto &inside : insides) {
      std::vector<Schedule> tiles = model.jamsFor(map, inside, std::max(lanes / native, 1));
      tiles.insert(tiles.begin(), Schedule());
      for (Schedule schedule : tiles) {
        schedule.laneAxis = axis;
        schedule.lanes = lanes;
        schedule.inside = inside;
        chooseBlocks(map, model, schedule);
        if (Plan tried = withCopies(map, model, schedule); tried.cycles < ofWidth.cycles)
          ofWidth = std::move(tried);
      }
    }
    tryTail(map, model, ofWidth);
    bool isTiled = insides.size() > 1;
    for (int rows : axes)
      for (Schedule schedule : maySlide &&rows != axis
                                   ? model.slidingJamsFor(rows, std::max(lanes / native, 1))
                                   : std::vector<Schedule>()) {
        schedule.laneAxis = axis;
        schedule.lanes = lanes;
        schedule.inside = {rows};
        schedule.rows = schedule.height;
        keepCheaper(ofWidth, model.evaluate(schedule),
                    ofWidth.schedules[0].second.sliding ? 0 : leastGain);
      }
    // A tile is little code however wide it is. Any other code must earn each doubling, but
    // for a sum's, which then also has fewer runs to end.
    bool isSum = llvm::is_contained(map.attributes.combine, Combine::Add);
    int doublings =
        own.schedules.empty() || isSum ? 1 : std::ilogb(lanes / own.schedules[0].second.lanes);
    keepCheaper(own, std::move(ofWidth), isTiled ? 0 : leastGain * doublings);
  }
  keepCheaper(best, std::move(own));
}

/// Whether most of the lanes' loads are the same for each element along the axis.
bool Planner::sharesLoadsAlong(const Op &map, int axis, CostModel &model) {
  if (tripsOf(map.operands[axis]) < 2)
    return false;
  const Dependents &along = model.dependentsOf(map.region().arguments[axis]);
  double balance = 0;
  walkWithTrips(map.region(), [&](const Op &op, double trips) {
    if (op.opcode == Opcode::Extract && model.packet().varying().contains(op.result()))
      balance += along.contains(op.result()) ? -trips : trips;
  });
  return balance > 0;
}

std::vector<llvm::SmallVector<int, 2>> Planner::insideAxesFor(const Op &map, int laneAxis,
                                                              CostModel &model) const {
  std::vector<llvm::SmallVector<int, 2>> choices{{}};
  if (effectsOf(map) & Faults)
    return choices;
  std::optional<Contraction> contraction = canJam(map) ? Contraction::of(map) : std::nullopt;
  bool gathers = llvm::any_of(map.region().ops, [&](const auto &op) {
    return isAccess(*op) && model.packet().accessOf(*op) == Access::Gathered;
  });
  // The axes along which the lanes' operands stay the same, as a product's rows, share a panel.
  llvm::SmallVector<int, 2> sharing;
  double rows = 1;
  for (const Value *counter : llvm::reverse(map.region().arguments)) {
    int axis = counter->position;
    // An unrolled contraction has no loop, but its rows still share their loads.
    auto shared = llvm::count_if(map.region().ops, [&](const auto &op) {
      return op->opcode == Opcode::Extract && model.packet().varying().contains(op->result()) &&
             !model.dependentsOf(counter).contains(op->result());
    });
    if (axis == laneAxis || tripsOf(map.operands[axis]) < 2 ||
        (!contraction && !gathers && shared < 2))
      continue;
    choices.push_back({axis});
    bool shares = contraction && llvm::none_of(contraction->loads, [&](const Op *load) {
                    return model.packet().varying().contains(load->result()) &&
                           model.dependentsOf(counter).contains(load->result());
                  });
    if (shares && rows <= unknownTrips) {
      sharing.insert(sharing.begin(), axis);
      rows *= static_cast<double>(boundOf(map.operands[axis]));
    }
  }
  if (sharing.size() > 1)
    choices.push_back(sharing);
  return choices;
}

/// The analytical model of BLIS: a panel stays in a cache while a block of rows goes past it.
void Planner::chooseBlocks(const Op &map, CostModel &model, Schedule &schedule) const {
  if (schedule.inside.empty())
    return;
  const MachineModel &machine = options_.machine;
  double registers = std::max(1.0, 1.0 * schedule.lanes / model.nativeLanes()),
         packetBytes = registers * options_.vectorBits / 8;
  int first = schedule.inside[0];
  const Dependents &alongRows = model.dependentsOf(map.region().arguments[first]);
  bool sharesLoads = false, gathers = false;
  walk(map.region(), [&](const Op &op) {
    if (op.opcode != Opcode::Extract || !model.packet().varying().contains(op.result()))
      return;
    sharesLoads |= !alongRows.contains(op.result());
    gathers |= model.packet().accessOf(op) == Access::Gathered;
  });
  // A transposition goes through squares of whole lines. Rows that share nothing, as a stencil's,
  // stream best one tile at a time. Fetching what rows share must take no longer than the model's
  // error.
  double rows =
      gathers || schedule.height == 0 ? static_cast<double>(machine.lineBytes) / sizeof(float) : 1;
  if (sharesLoads)
    rows = (machine.outerLine + machine.secondCacheLine) * machine.arithmeticPorts *
           options_.vectorBits / 8 / static_cast<double>(machine.lineBytes) / leastGain;
  for (int axis : llvm::drop_begin(schedule.inside))
    rows /= tripsOf(map.operands[axis]);
  schedule.rows = evenBlock(map.operands[first], rows,
                            schedule.jamAxis == first ? std::max(schedule.height, 1) : 1);

  const Op *sum = schedule.height > 0 ? splittableSumOf(map) : nullptr;
  // Blocks of the first axis bound no panel if another is open-ended.
  if (!sum || (sum->opcode == Opcode::Map && llvm::any_of(sum->operandsFrom(1), [](Value *extent) {
                 return boundOf(extent) == INT32_MAX;
               })))
    return;
  double termsThatFit = static_cast<double>(machine.secondCacheBytes) / 4 / packetBytes;
  double perTurn = 1, loads = 0;
  walkWithTrips(sum->region(), [&](const Op &op, double trips) {
    loads +=
        op.opcode == Opcode::Extract && model.packet().varying().contains(op.result()) ? trips : 0;
  });
  perTurn = std::max(loads, 1.0) * tripsOf(*sum) / tripsOf(sum->operands[0]);
  if (static_cast<double>(boundOf(sum->operands[0])) * perTurn > 1.5 * termsThatFit)
    schedule.terms = evenBlock(sum->operands[0], termsThatFit / perTurn, shortRow);
  if (schedule.terms > 0 && whyIllegal(map, schedule, {}))
    schedule.terms = 0;
}

/// Narrow tiles for the elements that would leave most of a wide one idle.
void Planner::tryTail(const Op &map, CostModel &model, Plan &best) const {
  Schedule schedule = best.schedules[0].second;
  std::optional<int64_t> extent = map.operands[schedule.laneAxis]->integer();
  if (schedule.inside.empty() || schedule.lanes <= model.nativeLanes() ||
      (extent && (*extent < schedule.lanes || *extent % schedule.lanes == 0)))
    return;
  // A constant that the lanes read is laid out for their number.
  bool hasPanels = false;
  walk(map.region(), [&](const Op &op) {
    hasPanels |= op.opcode == Opcode::Extract && model.packet().varying().contains(op.result()) &&
                 isLargeConstant(op.operands[0], options_.machine);
  });
  if (hasPanels)
    return;
  Plan cheapest;
  for (int registers = 1; registers * model.nativeLanes() < schedule.lanes; registers *= 2) {
    Plan ofWidth;
    for (const Schedule &narrow : schedule.height > 0
                                      ? model.jamsFor(map, schedule.jamAxis, registers)
                                      : std::vector<Schedule>(1)) {
      schedule.tailLanes = registers * model.nativeLanes();
      schedule.tailHeight = narrow.height;
      if (narrow.apart == schedule.apart)
        keepCheaper(ofWidth, model.evaluate(schedule), 0);
    }
    double least = std::min(cheapest.cycles, ofWidth.cycles);
    double tailShare = schedule.lanes / 2.0 / tripsOf(map.operands[schedule.laneAxis]);
    keepCheaper(cheapest, std::move(ofWidth), extent ? 0 : leastGain * std::min(tailShare, 1.0));
    cheapest.cycles = least; // so that this preference does not decide between the wide tiles
  }
  // An extent that is not known may be far shorter than the guess, and a narrow tail then gains
  // more.
  keepCheaper(best, std::move(cheapest), extent || schedule.height == 0 ? leastGain : -leastGain);
}

/// Packs each array, and gives the lanes copies of each accumulator, for which that pays.
Plan Planner::withCopies(const Op &map, CostModel &model, Schedule schedule) const {
  Plan best = model.evaluate(schedule);
  auto tryAdding = [&](llvm::SmallVector<int, 2> &list, int number) {
    list.push_back(number);
    Plan tried = model.evaluate(schedule);
    if (tried.cycles < best.cycles)
      best = std::move(tried);
    else
      list.pop_back();
  };
  for (int array : model.packableArrays())
    tryAdding(schedule.packed, array);
  for (auto [number, accumulator] : llvm::enumerate(model.accumulators()))
    if (schedule.inside.empty() && canPrivatize(map, accumulator, schedule.lanes))
      tryAdding(schedule.privatized, static_cast<int>(number));
  return best;
}

void Planner::addThreads(const Op &map, bool repeats, Schedule &schedule) {
  /// Enough for the cores of a large machine to finish together.
  constexpr double mostTasks = 64;
  /// All the partial results must stay a modest amount of memory.
  constexpr double mostPartialBytes = 1 << 28;
  const Plan &plan = planFor(map);
  double cycles = plan.cycles, wake = options_.machine.threadWake;
  /// To find at run time that a map is too small to share.
  constexpr double sizingCycles = 100;
  // A map of unknown size may be huge. A wrong guess costs little unless it is made often, about a
  // map that is likely to be short.
  if (isOpenEnded(map) &&
      (!repeats || (keepsItsSize(map) && (stacksAll(map) || leastGain * cycles > sizingCycles))))
    cycles *= mostTasks * mostTasks;
  if (cycles < 2 * wake || !mayOverlap(map) ||
      tripsOf(map) <= std::max(plan.schedules[0].second.lanes, 1) ||
      (!map.results.empty() && fillOf(map.result())))
    return;
  const MachineModel &machine = options_.machine;
  // Each line of a task's partial results is cleared, and later added up.
  auto merging = [&](double bytes) {
    bool isFar = bytes > static_cast<double>(machine.secondCacheBytes);
    return 2 * (isFar ? machine.outerLine : machine.secondCacheLine) * bytes /
           static_cast<double>(machine.lineBytes);
  };
  auto tasksWith = [&](double bytes) {
    double tasks = std::min({mostTasks, 2 * cycles / wake, mostPartialBytes / bytes,
                             leastGain * cycles / merging(bytes)});
    return tasks < 2 ? 0 : 1 << std::ilogb(tasks);
  };
  // Partial results of unknown size limit the tasks at run time.
  auto bytesOf = [](const Type &type) {
    return type.isStatic() ? static_cast<double>(type.bytes()) : 0;
  };
  double totals = 1, copies = 0;
  bool isUnknown = false;
  for (auto [result, how] : llvm::zip(map.results, map.attributes.combine))
    totals += how == Combine::Stack ? 0 : bytesOf(result->type);
  for (const Value *accumulator : sharedAccumulators(map)) {
    copies += bytesOf(accumulator->type);
    isUnknown |= !accumulator->type.isStatic();
  }
  schedule.tasks = isUnknown && repeats ? 0 : tasksWith(totals + copies);
  // All threads clear and add their copies at once. Ranks must agree on the number of copies.
  if ((isUnknown || schedule.tasks < tasksWith(totals)) && cycles > 2 * merging(copies) &&
      !options_.mpi && canPool(map)) {
    schedule.tasks = tasksWith(totals);
    schedule.pooled = schedule.tasks > 0;
  }
}

} // namespace dslc::passes::scheduling
