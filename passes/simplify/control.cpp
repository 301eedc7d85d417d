// Rules for branches, loops and maps. Each builds the simplified region first, and then decides
// from what it holds whether to keep it or to copy it out in line.
#include "ir/analysis.h"
#include "ir/ops/transposes.h"
#include "passes/nests.h"
#include "passes/simplify/simplifier.h"

namespace dslc::passes {

using namespace ir;

namespace {

constexpr int64_t longestUnrolledAxis = 8;
constexpr int64_t mostUnrolledTurns = 36;
constexpr int64_t mostUnrolledOps = 2500;
/// Products of geometry's short vectors cancel exactly, so they are rounded before they are added.
constexpr size_t longestExactSum = 4;
constexpr int64_t tooLong = 1 << 24;
/// An arm of at most this weight runs unconditionally, and its results are selected.
constexpr int cheapArmWeight = 10;

bool isPositive(const Value *count) { return count->integer().value_or(0) > 0; }

/// Whether it is a term of a convolution over channels and a window. Unrolled, that would be one
/// long chain of additions, where a loop gets register tiles.
bool isTermOfLayer(const Block &body, ValueRange extents, llvm::ArrayRef<Combine> combine) {
  auto readsLargeArray = [](const Value *factor) {
    const Op *load = factor->definedBy(Opcode::Extract);
    return load && countOf(load->operands[0]->type) > mostUnrolledTurns;
  };
  const Op *product =
      combine == llvm::ArrayRef(Combine::Add) ? body.yields[0]->definedBy(Opcode::Mul) : nullptr;
  return product && llvm::all_of(product->operands, readsLargeArray) &&
         llvm::count_if(extents, [](const Value *extent) { return extent->integer() != 1; }) > 2;
}

} // namespace

bool Simplifier::isCheapArm(const Block &arm) const {
  // Under a derivative, an arm that is not taken must contribute nothing, not even a NaN.
  bool differentiated = levels_.back().isDifferentiated;
  int weight = 0;
  for (const auto &op : arm.ops) {
    if (op->opcode == Opcode::Array || op->opcode == Opcode::Undefined)
      continue;
    if (!op->is(Elementwise) || op->is(Costly) || op->opcode == Opcode::PowInt ||
        op->opcode == Opcode::Rem || (differentiated && isFloat(op->result()->type.scalar)))
      return false;
    weight += op->opcode == Opcode::Div || op->opcode == Opcode::Sqrt ? 5 : 1;
  }
  return weight <= cheapArmWeight &&
         llvm::none_of(arm.yields, [](const Value *value) { return value->type.isArray(); });
}

/// A result for which neither arm computes anything.
Value *Simplifier::resultWithoutBranch(Value *test, const Block &then, const Block &otherwise,
                                       size_t position) {
  Value *a = then.yields[position], *b = otherwise.yields[position];
  if (a == b)
    return a;
  bool outside = a->block() != &then && b->block() != &otherwise;
  return outside && !a->type.isArray() ? select(test, a, b) : nullptr;
}

Values Simplifier::simplifyIf(const Op &op) {
  Value *test = lookup(op.operands[0]);
  if (auto taken = known_.truthOf(test))
    return inlineBlock(op.region(*taken ? 0 : 1));
  Forms forms = formsOf(op.results);
  Types wholes;
  for (const Form &form : forms)
    wholes.push_back(form.type);
  auto makeArm = [&](int number) {
    return makeLevel({.kind = Level::Branch, .control = {test}}, {}, [&](ValueRange) {
      known_.assume(test, number == 0);
      return splitSmall(conform(inlineBlock(op.region(number)), forms));
    });
  };
  auto then = makeArm(0), otherwise = makeArm(1);

  Values results;
  if (isCheapArm(*then) && isCheapArm(*otherwise)) {
    Values a = inlineBlock(retire(std::move(then))), b = inlineBlock(retire(std::move(otherwise)));
    for (auto [x, y] : llvm::zip(a, b))
      results.push_back(select(test, x, y));
    return castLike(joinSmall(results, wholes), op.results);
  }
  for (size_t position = 0; position < then->yields.size(); ++position)
    results.push_back(resultWithoutBranch(test, *then, *otherwise, position));
  Types types = typesOf(then->yields);
  Values joined = create(Opcode::If, {test}, types, op.attributes,
                         regionsOf(std::move(then), std::move(otherwise)));
  for (auto [result, fromBranch] : llvm::zip(results, joined))
    result = result ? result : fromBranch;
  return castLike(joinSmall(results, wholes), op.results);
}

Values Simplifier::simplifyRegions(const Op &op) {
  bool accumulates = op.opcode == Opcode::Accumulate;
  Forms results = formsOf(op.results);
  llvm::ArrayRef<Form> yields = llvm::ArrayRef(results).slice(accumulates ? op.operands.size() : 0,
                                                              op.region().yields.size());
  Values operands = lookup(op.operands);
  for (auto [operand, form] : llvm::zip(operands, formsOf(op.region().arguments)))
    operand = conform(operand, {form.type.withRole(Role::Data), form.extents});
  Regions regions;
  for (const auto &region : op.regions) {
    bool turns = isTranspose(*region);
    Forms forms = turns ? results : formsOf(region->arguments);
    Forms given = turns ? formsOf(op.region().arguments) : Forms(yields.begin(), yields.end());
    Types types;
    for (const Form &form : forms)
      types.push_back(form.type);
    Level level{.kind = accumulates ? Level::Once : Level::Derivative};
    regions.push_back(makeLevel(level, types, [&](ValueRange arguments) {
      for (auto [argument, form] : llvm::zip(arguments, forms))
        assumeForm(argument, form);
      return conform(inlineBlock(*region, castLike(Values(arguments), region->arguments)), given);
    }));
  }
  // A tangent is like an argument, and a cotangent like a yield.
  ValueRange arguments = regions[0]->arguments;
  for (auto [number, operand] : llvm::enumerate(operands))
    operand =
        retyped(operand, op.opcode == Opcode::Vjp && number >= arguments.size()
                             ? yields[number - arguments.size()].type
                             : arguments[number % arguments.size()]->type.withRole(Role::Data));
  Types types;
  for (const Form &form : results)
    types.push_back(form.type);
  return castLike(create(op.opcode, operands, types, op.attributes, std::move(regions)),
                  op.results);
}

/// The most turns that a loop with these counts may take, or `tooLong`.
int64_t Simplifier::turnsOf(ValueRange counts) {
  int64_t turns = 1;
  for (const Value *count : counts) {
    int64_t most = known_.rangeOf(count, Knowledge::Anywhere).high;
    turns *= std::max<int64_t>(most, 0);
    if (most > longestUnrolledAxis || turns > mostUnrolledTurns)
      return tooLong;
  }
  return turns;
}

int64_t Simplifier::unrolledSize(const Block &block) {
  int64_t size = 0;
  for (const auto &op : block.ops) {
    int64_t inner = 0;
    for (const auto &region : op->regions)
      inner += unrolledSize(*region);
    switch (op->opcode) {
    case Opcode::Loop: return tooLong;
    case Opcode::For: inner *= turnsOf(op->operands[0]); break;
    case Opcode::Map: inner = std::max<int64_t>(inner, 1) * turnsOf(op->operands); break;
    case Opcode::Print:
    case Opcode::AddRows:
    case Opcode::StoreAddRows:
    case Opcode::Rows: inner = 400; break;
    // The probes of one point share their work, but each further point is a body of its own.
    case Opcode::Probe:
    case Opcode::Splat: {
      ValueRange point = op->operandsFrom(3).take_front(op->attributes.orders.size());
      bool moves = llvm::any_of(point, [&](const Value *x) { return x->block() == &block; });
      inner = moves ? 400 : 4;
      break;
    }
    default: break;
    }
    size = std::min(size + 1 + inner, tooLong);
  }
  return size;
}

bool Simplifier::shouldUnroll(const Block &body, ValueRange counts) {
  if (!llvm::all_of(counts, isPositive))
    return false;
  int64_t turns = turnsOf(counts);
  return turns == 1 || turns * std::max<int64_t>(unrolledSize(body), 1) <= mostUnrolledOps;
}

Values Simplifier::simplifyLoop(const Op &op) {
  bool counted = op.opcode == Opcode::For;
  Value *control = known_.representative(lookup(op.operands[0]));
  Values initial = lookup(op.operandsFrom(1));
  if (control->integer().value_or(1) <= 0)
    return initial;
  Forms forms = formsOf(op.results);
  initial = conform(initial, forms);
  const Block &old = op.region();
  Types types = typesOf(initial);
  ValueRange oldCarried = old.arguments.all().drop_front(counted);
  ValueRange oldNext = ValueRange(old.yields).drop_front(!counted);
  auto keepUnchanged = [&](Values values) {
    for (size_t i = 0; i < values.size(); ++i)
      if (oldNext[i] == oldCarried[i] || oldNext[i] == op.operands[1 + i])
        values[i] = initial[i];
    return values;
  };

  Values operands = join({control, splitSmall(initial)});
  Level level{.kind = Level::Loop,
              .surelyRuns = known_.rangeOf(control, Knowledge::Here).low > 0,
              .control = {control}};
  Types arguments = typesOf(ValueRange(operands).drop_front(!counted));
  auto body = makeLevel(level, arguments, [&](ValueRange values) {
    if (counted) {
      known_.addCounter(values[0], control);
      known_.assumeRuns(control);
    }
    Values carried = keepUnchanged(joinSmall(values.drop_front(counted), types));
    for (auto [array, start, form] : llvm::zip(carried, initial, forms))
      if (array != start)
        assumeForm(array, form);
    carried = withInductions(op, castLike(carried, oldCarried), [&] { return values[0]; });
    return splitSmall(
        conform(inlineBlock(old, join({values.take_front(counted), carried})), forms));
  });

  Values state(ValueRange(operands).drop_front());
  if (counted && shouldUnroll(*body, control)) {
    const Block &turn = retire(std::move(body));
    for (int64_t i = 0; i < *control->integer(); ++i)
      state = inlineBlock(turn, join({i32(i), state}));
  } else if (!counted && isPositive(control) && body->yields[0]->integer() == 0) {
    state = inlineBlock(retire(std::move(body)), state);
    state.erase(state.begin());
  } else {
    for (size_t i = 0; i < state.size(); ++i)
      unfinished |= body->yields[i + !counted] == body->arguments[i + counted];
    state = create(op.opcode, operands, typesOf(state), op.attributes, regionsOf(std::move(body)));
  }
  return withInductions(op, castLike(keepUnchanged(joinSmall(state, types)), op.results),
                        [&] { return max(control, i32(0)); });
}

Values Simplifier::withInductions(const Op &loop, Values values,
                                  llvm::function_ref<Value *()> turns) {
  LoopView view(loop);
  for (auto [value, initial, carried, next] :
       llvm::zip(values, view.initial, view.carried, view.next)) {
    const Op *sum =
        view.counter && isInteger(next->type.scalar) ? next->definedBy(Opcode::Add) : nullptr;
    Value *step = sum && llvm::is_contained(sum->operands, carried)
                      ? sum->operands[sum->operands[0] == carried]
                      : nullptr;
    if (!step || (!step->constant() && isDefinedWithin(step, loop.region())))
      continue;
    step = step->constant() ? constant(*step->constant()) : lookup(step);
    value = add(mul(convert(turns(), step->type.scalar), step), lookup(initial));
  }
  return values;
}

Values Simplifier::unrollMap(const Block &body, ValueRange extents,
                             llvm::ArrayRef<Combine> combine) {
  Shape shape;
  for (const Value *extent : extents)
    shape.push_back(*extent->integer());
  auto count = static_cast<size_t>(Type(Scalar::I32, shape).count());
  std::vector<Values> stacked(combine.size());
  Values results(combine.size());
  // The totals of a tile take each term side by side, so that none waits for its own additions.
  auto take = [&](size_t position, Value *element) {
    Combine how = combine[position];
    if (how == Combine::Stack)
      return stacked[position].push_back(element);
    Value *&total = results[position];
    total = total ? total : constant(identityOf(how, element->type.scalar));
    bool isLong = how == Combine::Add && count > longestExactSum;
    total = apply(opcodeOf(how), {total, isLong ? asTermOfSum(*this, element) : element});
  };
  for (int64_t flat = 0; flat < static_cast<int64_t>(count); ++flat) {
    Values index(shape.size());
    for (int64_t axis = std::ssize(shape) - 1, rest = flat; axis >= 0; rest /= shape[axis--])
      index[axis] = i32(rest % shape[axis]);
    for (auto [position, element] : llvm::enumerate(inlineBlock(body, index)))
      take(position, element);
  }
  for (auto [result, parts] : llvm::zip(results, stacked))
    result = result ? result : assemble(parts, shape);
  return results;
}

Values Simplifier::simplifyMap(const Op &op) {
  Values extents = lookup(op.operands);
  for (Value *&extent : extents)
    extent = known_.representative(extent);
  if (op.results.empty() &&
      llvm::any_of(extents, [](const Value *extent) { return extent->integer() == 0; }))
    return {};
  Forms forms = formsOf(op.results);
  for (auto [form, how] : llvm::zip(forms, op.attributes.combine))
    if (int axes = how == Combine::Stack ? static_cast<int>(extents.size()) : 0)
      form = {form.type.element(axes), Values(ValueRange(form.extents).drop_front(axes))};
  Attributes attributes = op.attributes;
  attributes.combine.clear();
  bool canUnroll = true, marked = op.has(Threads) || attributes.lanes > 0;
  // A reduction of small arrays becomes a reduction for each scalar.
  Level level{
      .kind = Level::Loop,
      .surelyRuns = llvm::all_of(
          extents, [&](Value *extent) { return known_.rangeOf(extent, Knowledge::Here).low > 0; }),
      .control = extents};
  std::vector<Values> elementSizes;
  auto body = makeLevel(level, typesOf(extents), [&](ValueRange counters) {
    Values index(counters);
    for (auto [counter, extent] : llvm::zip(index, extents)) {
      known_.addCounter(counter, extent);
      known_.assumeRuns(extent);
      if (extent->integer() == 1 && !marked)
        counter = i32(0);
    }
    Values yields;
    for (auto [how, value, form] :
         llvm::zip(op.attributes.combine, inlineBlock(op.region(), index), forms)) {
      Value *element = retyped(value, form.type);
      yields.append(how == Combine::Stack ? Values{element} : splitSmall(element));
      attributes.combine.resize(yields.size(), how);
      elementSizes.resize(yields.size(), onDynamicAxes(form.type, form.extents));
      canUnroll &= how == Combine::Stack ? form.type.isStatic() : !yields.back()->type.isArray();
    }
    return yields;
  });
  for (auto [position, sizes] : llvm::enumerate(elementSizes))
    if (!llvm::is_contained(sizes, nullptr))
      sizeElement(*body, position, sizes);

  Values results;
  if (!marked && canUnroll && shouldUnroll(*body, extents) &&
      !isTermOfLayer(*body, extents, attributes.combine)) {
    results = unrollMap(retire(std::move(body)), extents, attributes.combine);
  } else {
    Shape axes;
    for (const Value *extent : extents)
      axes.push_back(std::max(extent->integer().value_or(dynamicExtent), dynamicExtent));
    Types types = typesOf(body->yields);
    for (auto [type, how] : llvm::zip(types, attributes.combine))
      type = how == Combine::Stack ? type.stacked(axes) : type;
    Values elements = body->yields;
    results = create(Opcode::Map, extents, types, attributes, regionsOf(std::move(body)));
    // Merged maps may have computed the same thing.
    for (size_t position = 0; position < elements.size(); ++position) {
      size_t first = llvm::find(elements, elements[position]) - elements.begin();
      if (attributes.combine[first] == attributes.combine[position])
        results[position] = results[first];
    }
  }

  Values originals;
  ValueRange rest = results;
  for (auto [how, form] : llvm::zip(op.attributes.combine, forms)) {
    bool scattered = how != Combine::Stack && isSmall(form.type);
    originals.push_back(scattered ? joinSmall(rest, form.type)[0] : rest[0]);
    rest = rest.drop_front(scattered ? form.type.count() : 1);
  }
  return castLike(originals, op.results);
}

} // namespace dslc::passes
