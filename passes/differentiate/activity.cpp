#include "passes/differentiate/activity.h"

#include "ir/analysis.h"
#include "ir/ops/transposes.h"
#include "passes/differentiate/rules.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/Support/FormatVariadic.h>

namespace dslc::passes::derivatives {

using namespace ir;

namespace {

using Edges = llvm::DenseMap<const Value *, llvm::SmallVector<const Value *, 2>>;

/// Which values pass a derivative to which. Integers take part only so that a real which travels
/// through `bitcast` and back is noticed.
class Flow {
public:
  Edges forward, backward;

  explicit Flow(const Block &block) { scan(block); }

private:
  void link(const Value *from, const Value *to) {
    forward[from].push_back(to);
    backward[to].push_back(from);
  }
  void pass(const Value *from, const Value *to) {
    Scalar a = from->type.scalar, b = to->type.scalar;
    auto isReal = [](Scalar scalar) { return isFloat(scalar) || isHalf(scalar); };
    if ((isReal(a) && isReal(b)) || (isInteger(a) && isInteger(b)))
      link(from, to);
  }
  void passEach(ValueRange from, ValueRange to) {
    for (auto [a, b] : llvm::zip(from, to))
      pass(a, b);
  }
  void passAll(ValueRange from, ValueRange to) {
    for (const Value *a : from)
      for (const Value *b : to)
        pass(a, b);
  }

  void scan(const Block &block) {
    for (const auto &op : block.ops) {
      scan(*op);
      if (op->opcode != Opcode::WithDerivative)
        for (const auto &region : op->regions)
          scan(*region);
    }
  }

  void scan(const Op &op) {
    switch (op.opcode) {
    case Opcode::Floor:
    case Opcode::Ceil:
    case Opcode::Trunc:
    case Opcode::Round:
    case Opcode::Rint:
    case Opcode::Extent:
    case Opcode::StopGradient: return;
    case Opcode::Bitcast: return link(op.operands[0], op.result());
    case Opcode::Extract:
    case Opcode::Reshape: return pass(op.operands[0], op.result());
    case Opcode::Update: return passAll({op.operands[0], op.operands.back()}, op.results);
    case Opcode::AddAt: return pass(op.operands.back(), op.operands[0]);
    case Opcode::Splat: return passAll(op.operandsFrom(2), op.operands[0]);
    case Opcode::If:
    case Opcode::Map:
      for (const auto &region : op.regions)
        passEach(region->yields, op.results);
      return;
    case Opcode::For:
    case Opcode::Loop:
      passEach(op.operandsFrom(1), LoopView(op).carried);
      passEach(LoopView(op).next, LoopView(op).carried);
      return passEach(LoopView(op).carried, op.results);
    case Opcode::Accumulate:
      passEach(op.operands, op.region().arguments);
      passEach(op.region().arguments, op.results);
      return passEach(op.region().yields, op.results.all().drop_front(op.operands.size()));
    case Opcode::WithDerivative: passAll(freeValues(op.region()), op.results); [[fallthrough]];
    default: return passAll(op.operands, op.results);
    }
  }
};

llvm::DenseSet<const Value *> reach(const Edges &edges, ValueRange start,
                                    llvm::function_ref<bool(const Value *)> allowed) {
  llvm::DenseSet<const Value *> reached;
  llvm::SmallVector<const Value *> pending;
  for (const Value *value : start)
    if (isFloat(value->type.scalar))
      pending.push_back(value);
  while (!pending.empty()) {
    const Value *value = pending.pop_back_val();
    if (!allowed(value) || !reached.insert(value).second)
      continue;
    if (auto found = edges.find(value); found != edges.end())
      pending.append(found->second);
  }
  return reached;
}

} // namespace

Activity::Activity(const Block &block, llvm::ArrayRef<Values> inputs, size_t results)
    : block_(block) {
  Flow flow(block);
  auto useful = reach(flow.backward, ValueRange(block.yields).take_front(results),
                      [](const Value *) { return true; });
  for (const Values &varying : inputs)
    active_.push_back(
        reach(flow.forward, varying, [&](const Value *value) { return useful.contains(value); }));

  auto active = [&](const Value *value) { return isActive(value); };
  walk(block, [&](const Op &op) {
    bool adds =
        op.is(Accumulates) && active(op.operands[0]) && llvm::any_of(op.operandsFrom(1), active);
    if (!adds && llvm::none_of(op.results, active))
      return;
    const Op *holder = &op;
    while (ops_.insert(holder).second && holder->parent != &block)
      holder = holder->parent->parent;
  });
}

bool Activity::isActive(const Value *value) const {
  return llvm::any_of(active_, [&](const auto &values) { return values.contains(value); });
}

Activity activityOfRule(const Op &op) {
  return {op.region(1), Values(op.region(1).arguments.all().drop_front(op.operands.size()))};
}

/// Whether the function of a `with_derivative` depends on a varying value that its rule does not
/// cover. It may read one under `stop_gradient`.
static bool variesFromOutside(const Op &op, const Activity &activity) {
  auto varies = [&](const Value *value) { return activity.isActive(value); };
  Values read = freeValues(op.region());
  llvm::erase_if(read, std::not_fn(varies));
  if (read.empty() || llvm::none_of(op.operands, varies))
    return !read.empty();
  Activity within(op.region(), read);
  return llvm::any_of(op.region().yields, [&](const Value *y) { return within.isActive(y); });
}

std::optional<Refusal> Activity::refusalOf(const Op &op) const {
  switch (op.opcode) {
  case Opcode::Call:
    return Refusal{op.location, "cannot differentiate the extern function '" + op.attributes.text +
                                    "'; give it a rule with 'with_derivative'"};
  case Opcode::Bitcast:
    if (op.operands[0]->type == op.result()->type)
      return std::nullopt;
    return Refusal{op.location, "cannot differentiate through 'bitcast'; give the function a rule "
                                "with 'with_derivative', or use 'stop_gradient'"};
  case Opcode::Convert:
    if (!isHalf(op.result()->type.scalar))
      return std::nullopt;
    return Refusal{op.location, "cannot differentiate through a 16-bit float; keep what varies in "
                                "float32, or give the rounding a rule with 'with_derivative'"};
  case Opcode::WithDerivative:
    if (variesFromOutside(op, *this))
      return Refusal{op.location,
                     llvm::formatv("cannot differentiate a function of '{0}' with "
                                   "respect to a value that it reads from outside; "
                                   "its rule covers only its parameters",
                                   isLinearMap(op) ? "with_transpose" : "with_derivative")};
    if (const Op *nonlinear = isLinearMap(op) ? nullptr : activityOfRule(op).findNonlinear())
      return Refusal{nonlinear->location, "the rule given to 'with_derivative' must be linear in "
                                          "its tangents, and this operation is not"};
    return std::nullopt;
  default: return std::nullopt;
  }
}

std::optional<Refusal> Activity::findRefusal() const {
  std::optional<Refusal> first;
  walk(block_, [&](const Op &op) {
    if (!first && isActive(op))
      first = refusalOf(op);
  });
  return first;
}

const Op *Activity::findNonlinear() const {
  auto isLinear = [&](const Op &op) {
    switch (op.opcode) {
    case Opcode::Add:
    case Opcode::Sub:
    case Opcode::Neg:
    case Opcode::Select:
    case Opcode::Convert: return true;
    case Opcode::Mul:
    case Opcode::Scale: return !isActive(op.operands[0]) || !isActive(op.operands[1]);
    case Opcode::Div: return !isActive(op.operands[1]);
    case Opcode::Map:
      return llvm::all_of(op.results, [&](const Value *result) {
        Combine how = op.attributes.combine[result->position];
        return how == Combine::Stack || how == Combine::Add || !isActive(result);
      });
    case Opcode::Probe:
      return llvm::none_of(op.operandsFrom(ProbeView<>::Point),
                           [&](const Value *coordinate) { return isActive(coordinate); });
    default: return !op.is(Elementwise);
    }
  };
  const Op *first = nullptr;
  walk(block_, [&](const Op &op) {
    if (!first && isActive(op) && !isLinear(op))
      first = &op;
  });
  return first;
}

} // namespace dslc::passes::derivatives
