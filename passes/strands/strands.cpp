#include "passes/strands/strands.h"

#include "passes/strands/lowering.h"
#include "stdlib/runtime/abi.h"

namespace dslc::passes {

using namespace ir;

namespace {

/// Leaves room to round the count up to whole blocks.
constexpr int64_t mostStrands = 2'000'000'000;

std::vector<StateTable::Leaf> leavesWithStatus(Builder &builder, const StrandModel &model) {
  std::vector<StateTable::Leaf> leaves;
  for (size_t leaf : model.all) {
    leaves.push_back({model.state[leaf]});
    for (Size size : model.sharedExtentsOf(leaf))
      leaves.back().extents.push_back(size.build(builder));
  }
  leaves.push_back({Scalar::U8});
  return leaves;
}

} // namespace

StrandLowering::StrandLowering(Block &main, const Op &strands, const Module &module,
                               const Options &options)
    : Rewriter(main), module_(module), model_(strands),
      isGrid_(module.strands == Module::Strands::Grid), lanes_(options.lanesFor(model_.real)),
      onGpu_(options.gpu),
      createsLazily_(!model_.lockStep && !model_.has(GlobalStart) && !model_.has(StrandStart) &&
                     !model_.prints({StrandArguments, StrandInitialize})),
      table_(*this, leavesWithStatus(*this, model_)), count_(variable(i32(0))),
      started_(variable(i32(0))), active_(variable(i32(0))), stable_(variable(i32(0))),
      steps_(variable(i32(0))), uncreated_(variable(boolean(createsLazily_))),
      index_(variable(integer(Scalar::Ptr, 0))), divides_(canDivide(options)) {
  location = strands.location;
}

void StrandLowering::visit(const Op &op) {
  int status = op.attributes.status;
  Values operands = lookup(op.operands);
  switch (op.opcode) {
  case Opcode::Spawn: return spawn(operands);
  case Opcode::StrandSelf: return bind(op.result(), slot_ ? slot_ : i32(-1));
  case Opcode::StrandState: return bind(op.result(), stateOfOther(op.attributes.leaf, operands[0]));
  case Opcode::Nearby: return bind(op.result(), nearby(operands[0], operands[1]));
  case Opcode::StrandSet: return bind(op.result(), strandSet(status));
  case Opcode::StopStrands: return stopStrands(static_cast<StrandStatus>(status));
  case Opcode::StrandCount:
    return bind(op.result(), status < 0 ? add(get(active_), get(stable_))
                             : status == static_cast<int>(StrandStatus::Active) ? get(active_)
                                                                                : get(stable_));
  default: clone(op);
  }
}

void StrandLowering::run() {
  countStrands();
  table_.allocate(get(count_));
  if (!createsLazily_)
    createAll();
  // Searches and births go through the whole table at each step anyway, and a GPU does so quickly.
  if (model_.lockStep && !model_.queries && !model_.spawns && !onGpu_)
    worklist_.emplace(*this, get(count_));
  Value *begun = variable(boolean(false));
  loop(boolean(true), {}, [&](ValueRange) {
    Value *request =
        call("dsl_next_request", {get(steps_), get(active_), get(stable_)}, {Scalar::I32})[0];
    ifThen(both(lt(i32(0), request), invert(get(begun))), [&] {
      set(begun, boolean(true));
      inlineBlock(model_.region(GlobalStart));
    });
    Value *aborts = eq(request, i32(DSL_REQUEST_ABORT));
    ifThen(invert(aborts), [&] { serve(request); });
    return Values{both(invert(aborts), ne(request, i32(DSL_REQUEST_FINISH)))};
  });
}

void StrandLowering::serve(Value *request) {
  Value *steps = max(request, i32(0));
  Value *hasWork = both(lt(i32(0), steps), lt(i32(0), get(active_)));
  ifThen(either(hasWork, get(uncreated_)),
         [&] { model_.lockStep ? runInLockStep(steps) : runIndependently(steps); });
  ifThen(le(request, i32(0)), [&] { publish(eq(request, i32(DSL_REQUEST_FINISH))); });
}

void StrandLowering::countStrands() {
  Value *count = real(Scalar::F64, 1);
  for (Value *extent : model_.op.operands) {
    extents_.push_back(max(extent, i32(0)));
    count = mul(count, convert(extents_.back(), Scalar::F64));
  }
  check(le(count, real(Scalar::F64, mostStrands)),
        "too many strands: {}, where the limit is " + std::to_string(mostStrands), count);
  set(count_, convert(count, Scalar::I32, NoWrap));
  set(active_, get(count_));
  if (isGrid_)
    for (auto [axis, extent] : llvm::enumerate(extents_))
      call("dsl_grid_extent", {i32(static_cast<int64_t>(axis)), extent});
}

Values StrandLowering::initialState(ValueRange coordinates) {
  Values arguments = inlineBlock(model_.region(StrandArguments), coordinates);
  return inlineBlock(model_.region(StrandInitialize), arguments);
}

void StrandLowering::createAll() {
  forEachInParallel(get(count_), [&](Value *row) {
    storeState(row, initialState(coordinatesOf(*this, extents_, row)), model_.all, boolean(false));
    storeStatus(row, statusValue(StrandStatus::Active));
  });
}

Value *StrandLowering::statusValue(StrandStatus status) { return i32(static_cast<int>(status)); }

Value *StrandLowering::hasStatus(Value *status, StrandStatus wanted) {
  return eq(status, statusValue(wanted));
}

Value *StrandLowering::loadStatus(Value *row) {
  return convert(table_.load(model_.state.size(), row), Scalar::I32);
}

void StrandLowering::storeStatus(Value *row, Value *status) {
  table_.store(model_.state.size(), row, convert(status, Scalar::U8));
}

Values StrandLowering::loadState(Value *row) {
  Values state;
  for (size_t leaf : model_.all)
    state.push_back(table_.load(leaf, row));
  return state;
}

void StrandLowering::storeState(Value *row, ValueRange state, const Leaves &leaves,
                                Value *replaces) {
  Values earlier = table_.blocksOf(leaves, row);
  for (size_t leaf : leaves)
    table_.store(leaf, row, state[leaf]);
  // Last, since one leaf's new value may be a view of another's old block.
  ifThen(replaces ? replaces : boolean(true), [&] { freeBlocks(earlier); });
}

void StrandLowering::freeBlocks(ValueRange blocks) {
  for (Value *block : blocks)
    call("dsl_free", block);
}

Values StrandLowering::stabilizeIfStable(Value *status, ValueRange state) {
  return ifElse(
      hasStatus(status, StrandStatus::Stable),
      [&] { return inlineBlock(model_.region(StrandStabilize), state); },
      [&] { return Values(state); });
}

void StrandLowering::runMethod(StrandRegion method, Value *row) {
  // Rows are scattered when neighbours share a SIMD vector, so each access saved counts.
  bool isFirstMethod = method == StrandStart || !model_.has(StrandStart);
  Value *isActive = ifElse(
      both(boolean(isFirstMethod), eq(get(active_), get(count_))),
      [&] { return Values{boolean(true)}; },
      [&] { return Values{hasStatus(loadStatus(row), StrandStatus::Active)}; })[0];
  ifThen(isActive, [&] {
    Values state = loadState(row);
    if (shared_ && isFirstMethod)
      for (size_t leaf : model_.shared)
        state[leaf] = stateOfOther(leaf, slot_);
    Leaves changed = model_.changedBy(method);
    for (size_t leaf : changed)
      if (table_.leaves()[leaf].ownsBlock())
        state[leaf] = table_.take(leaf, row);
    Values results = inlineBlock(model_.region(method), state);
    state = stabilizeIfStable(results[0], ValueRange(results).drop_front());
    storeState(row, state, changed, boolean(false));
    ifThen(invert(hasStatus(results[0], StrandStatus::Active)),
           [&] { storeStatus(row, results[0]); });
  });
}

Attributes StrandLowering::parallelAttributes() const {
  return {.flags = Threads, .lanes = lanes_ > 1 ? lanes_ : 0};
}

void StrandLowering::forEachInParallel(Value *count, RowBody body) {
  auto element = [&](ValueRange index) {
    body(index[0]);
    return Values();
  };
  map(count, element, parallelAttributes());
}

void StrandLowering::forEach(Value *count, RowBody body) {
  forLoop(count, {}, [&](ValueRange index) {
    body(index[0]);
    return Values();
  });
}

void StrandLowering::increase(Value *counter, Value *amount) {
  set(counter, add(get(counter), amount));
}

Value *StrandLowering::lengthOfRun(Value *firstRow) {
  return min(sub(get(count_), firstRow), i32(Worklist::runLength));
}

void StrandLowering::recount() {
  Attributes attributes = parallelAttributes();
  attributes.combine = {Combine::Add};
  auto countFrom = [&](Value *first, Value *rows) {
    auto classify = [&](ValueRange offset) {
      Value *status = loadStatus(apply(Opcode::Add, {first, offset[0]}, NoWrap));
      return Values{convert(hasStatus(status, StrandStatus::Active), Scalar::I32),
                    convert(hasStatus(status, StrandStatus::Dead), Scalar::I32)};
    };
    return map(rows, classify, attributes);
  };
  Values counts;
  if (worklist_) {
    attributes.flags &= ~Threads;
    counts =
        worklist_->filter(2, [&](Value *first) { return countFrom(first, lengthOfRun(first)); });
  } else {
    counts = countFrom(i32(0), get(count_));
  }
  set(active_, counts[0]);
  set(stable_, sub(sub(get(count_), counts[0]), counts[1]));
}

void StrandLowering::stopStrands(StrandStatus status) {
  bool runsMethod = status == StrandStatus::Stable && model_.has(StrandStabilize);
  bool shares = runsMethod && model_.queries;
  if (shares)
    shareState();
  forEachStrand(i32(0), model_.prints({StrandStabilize}), [&](Value *row) {
    ifThen(hasStatus(loadStatus(row), StrandStatus::Active), [&] {
      if (runsMethod)
        storeState(row, inlineBlock(model_.region(StrandStabilize), loadState(row)),
                   model_.changedBy(StrandStabilize));
      storeStatus(row, statusValue(status));
    });
  });
  if (shares)
    unshareState();
  if (worklist_)
    worklist_->reset(get(count_));
  recount();
}

void lowerStrands(Module &module, const Options &options) {
  for (Function &function : module.functions) {
    Block &body = *function.body;
    if (body.ops.empty() || body.ops.back()->opcode != Opcode::Strands)
      continue;
    std::unique_ptr<Op> strands = std::move(body.ops.back());
    body.ops.pop_back();
    StrandLowering(body, *strands, module, options).run();
  }
}

} // namespace dslc::passes
