// Branches and loops in lanes.
#include "ir/analysis.h"
#include "passes/lanes/widener.h"

namespace dslc::passes {

using namespace ir;

namespace {

/// Whether an arm is harmless with no lane running, and quicker to run than to skip.
bool runsUnguarded(const Block &arm) {
  constexpr int heaviest = 16;
  int weight = 0;
  for (const auto &op : arm.ops) {
    if (op->opcode == Opcode::Const || op->opcode == Opcode::Undefined)
      continue;
    if (!op->is(Elementwise) || op->is(Costly) || op->opcode == Opcode::Rem ||
        op->operands[0]->type.scalar == Scalar::Str)
      return false;
    weight += op->opcode == Opcode::Div || op->opcode == Opcode::Sqrt ? 12 : 1;
  }
  return weight <= heaviest;
}

void collectConjuncts(Value *test, Values &conjuncts) {
  constexpr size_t most = 16;
  const Op *both = conjuncts.size() < most ? test->definedBy(Opcode::And) : nullptr;
  if (!both)
    return conjuncts.push_back(test);
  for (Value *operand : both->operands)
    collectConjuncts(operand, conjuncts);
}

} // namespace

Values Widener::underMask(Value *lanes, const Block &block, ValueRange arguments) {
  Value *outer = std::exchange(mask_, lanes);
  Values yields = inlineBlock(block, arguments);
  mask_ = outer;
  return yields;
}

Value *Widener::blend(Value *lanes, Value *changed, Value *old) {
  auto liesWithin = [&](Value *mask) {
    while (mask && mask != lanes)
      mask = outerMasks_.lookup(mask);
    return mask != nullptr;
  };
  Value *source = changed;
  while (source != old && liesWithin(changes_.lookup(source).lanes))
    source = changes_.lookup(source).old;
  return source == old ? changed : select(lanes, changed, old);
}

Values Widener::widenUniformIf(const Op &op) {
  auto arm = [&](int number) { return widenLike(inlineBlock(op.region(number)), op.results); };
  Values results = ifElse(lookup(op.operands[0]), [&] { return arm(0); }, [&] { return arm(1); });
  block().ops.back()->attributes = op.attributes;
  return results;
}

/// What the lanes share of a guard, such as whether a row lies in the picture, stays a plain
/// branch. The mask then often depends on the columns alone, and is a constant.
Values Widener::widenVaryingIf(const Op &op) {
  Values conjuncts;
  if (op.region(1).ops.empty() && !runsUnguarded(op.region(0)))
    collectConjuncts(op.operands[0], conjuncts);
  Value *shared = nullptr;
  Values own;
  for (Value *conjunct : lookup(conjuncts))
    if (isVector(conjunct))
      own.push_back(conjunct);
    else
      shared = shared ? both(shared, conjunct) : conjunct;
  auto run = [&] { return runGuarded(op, own); };
  Values results = own.empty() ? runBothArms(op, lookup(op.operands[0]))
                   : shared
                       ? ifElse(shared, run, [&] { return widen(lookup(op.region(1).yields)); })
                       : run();
  for (const auto &arm : op.regions)
    for (auto [result, yield] : llvm::zip(results, lookup(arm->yields)))
      if (nearRamps_.contains(yield) && !nearRamps_.contains(result))
        nearRamps_.try_emplace(result, measureNearRamp(result));
  return results;
}

/// Away from the borders all lanes pass, and a short arm then runs without a mask.
Values Widener::runGuarded(const Op &op, ValueRange conjuncts) {
  constexpr int64_t longestRepeatedArm = 12;
  auto masked = [&] {
    Value *test = conjuncts[0];
    for (Value *conjunct : conjuncts.drop_front())
      test = both(test, conjunct);
    return runBothArms(op, test);
  };
  if (mask_ || sizeOf(op.region(0)) > longestRepeatedArm ||
      !llvm::all_of(conjuncts, [&](Value *test) { return nearUniforms_.contains(test); }))
    return masked();
  Value *allPass = boolean(true);
  for (Value *conjunct : conjuncts) {
    NearUniform test = nearUniforms_.lookup(conjunct);
    allPass = both(allPass, both(test.isUniform, test.scalar));
  }
  return ifElse(allPass, [&] { return widen(inlineBlock(op.region(0))); }, masked);
}

/// One arm runs, and then the other replaces the results in its own lanes.
Values Widener::runBothArms(const Op &op, Value *test) {
  auto runArm = [&](int number, ValueRange earlier) {
    const Block &arm = op.region(number);
    Value *takes = number == 0 ? test : invert(test), *lanes = where(takes);
    bool isGuarded = !runsUnguarded(arm);
    auto run = [&] {
      Values results = widen(underMask(lanes, arm));
      for (auto [result, other] : llvm::zip(results, earlier))
        result = blend(isGuarded ? lanes : takes, result, other);
      return results;
    };
    auto skip = [&] {
      Values results(earlier);
      for (const Value *result : op.results.all().drop_front(earlier.size()))
        results.push_back(widen(constant(Constant::zeros(result->type))));
      return results;
    };
    if (!isGuarded)
      return run();
    Values results = ifElse(any(lanes), run, skip);
    for (auto [result, other] : llvm::zip(results, earlier))
      changes_[result] = {other, lanes};
    block().ops.back()->attributes.likelihood =
        number == 0 ? op.attributes.likelihood : -op.attributes.likelihood;
    return results;
  };
  // The rare arm goes last, so that the usual one has nothing to blend with.
  int first = runsUnguarded(op.region(1)) ? 1 : 0;
  return runArm(1 - first, runArm(first, {}));
}

Values Widener::widenUniformLoop(const Op &op) {
  const Block &body = op.region();
  Values initial = widenLike(lookup(op.operandsFrom(1)), op.results);
  auto turn = [&](ValueRange arguments) {
    Values yields = inlineBlock(body, arguments);
    ValueRange all = yields;
    return join(
        {all.drop_back(initial.size()), widenLike(all.take_back(initial.size()), op.results)});
  };
  Value *control = lookup(op.operands[0]);
  return op.opcode == Opcode::For ? forLoop(control, initial, turn) : loop(control, initial, turn);
}

/// It turns while any lane is left. It carries the mask, a counter, the old carried values, and for
/// each of those that is uniform but wanted afterwards, what it was as each lane left.
Values Widener::widenDivergentLoop(const Op &op) {
  const Block &body = op.region();
  bool counted = op.opcode == Opcode::For;
  size_t count = op.results.size();
  ValueRange oldCarried = body.arguments.all().take_back(count);
  Value *control = widen(lookup(op.operands[0]));
  Values initial = widenLike(lookup(op.operandsFrom(1)), oldCarried);
  llvm::SmallVector<size_t> captured;
  for (size_t i = 0; i < count; ++i)
    if (variance_.isUsed(op.results[i]) && !variance_.varies(oldCarried[i])) {
      captured.push_back(i);
      initial.push_back(widen(initial[i]));
    }

  Value *entering = where(counted ? lt(splat(Scalar::I32, 0), control) : control);
  Values last = loop(any(entering), join({{entering, i32(0)}, initial}), [&](ValueRange carried) {
    Value *running = carried[0], *turn = add(carried[1], i32(1));
    ValueRange before = carried.drop_front(2);
    Values yields =
        underMask(running, body, join({carried.slice(1, counted), before.take_front(count)}));
    Value *goesOn = counted ? lt(widen(turn), control) : yields[0], *allGoOn = boolean(true);
    // A uniform part of the test ends the loop for all lanes, and so need not enter the mask.
    const Op *test = counted ? nullptr : body.yields[0]->definedBy(Opcode::And);
    if (test && variance_.varies(test->operands[0]) != variance_.varies(test->operands[1])) {
      bool secondVaries = variance_.varies(test->operands[1]);
      goesOn = lookup(test->operands[secondVaries]);
      allGoOn = lookup(test->operands[!secondVaries]);
    }
    Values after = widenLike(ValueRange(yields).take_back(count), oldCarried);
    for (size_t i = 0; i < count; ++i)
      if (variance_.isUsed(op.results[i]) && variance_.varies(oldCarried[i]))
        after[i] = blend(running, after[i], before[i]);
    for (size_t i : captured)
      after.push_back(select(running, widen(after[i]), before[after.size()]));
    Value *staying = select(running, widen(goesOn), splat(Scalar::Bool, 0));
    return join({{both(allGoOn, any(staying)), staying, turn}, after});
  });

  Values results = widen(ValueRange(last).slice(2, count));
  for (auto [number, i] : llvm::enumerate(captured))
    results[i] = last[2 + count + number];
  return results;
}

} // namespace dslc::passes
