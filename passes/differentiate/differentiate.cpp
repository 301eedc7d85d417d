// Each round expands the derivatives that hold no other, and simplifies. So an outer derivative
// sees ordinary code, in which equal terms are already shared.
#include "passes/differentiate/differentiate.h"

#include "ir/analysis.h"
#include "ir/diagnostics.h"
#include "ir/index/sizes.h"
#include "ir/rewriter.h"
#include "passes/differentiate/forward.h"
#include "passes/differentiate/gather.h"
#include "passes/differentiate/reductions.h"
#include "passes/differentiate/reverse.h"
#include "passes/differentiate/rules.h"
#include "passes/simplify/simplify.h"

namespace dslc::passes {

using namespace ir;
using namespace derivatives;

namespace {

bool isDerivative(const Op &op) { return op.opcode == Opcode::Jvp || op.opcode == Opcode::Vjp; }

bool holdsDerivative(const Block &block) {
  return contains(block, Opcode::Jvp) || contains(block, Opcode::Vjp);
}

bool nestsDerivatives(const Block &block) {
  bool nests = false;
  walk(block,
       [&](const Op &op) { nests = nests || (isDerivative(op) && holdsDerivative(op.region())); });
  return nests;
}

/// Counts a derivative and those around it.
int orderOf(const Op &derivative) {
  int order = 0;
  for (const Op *op = &derivative; op; op = op->parent->parent)
    order += isDerivative(*op);
  return order;
}

/// A `vjp` of a formula from one real to one real.
bool isOfOneReal(const Op &op) {
  auto isReal = [](const Value *value) {
    return !value->type.isArray() && isFloat(value->type.scalar);
  };
  return op.opcode == Opcode::Vjp && op.region().arguments.size() == 1 && op.operands.size() == 2 &&
         op.results.size() == 2 && llvm::all_of(op.operands, isReal) &&
         op.operands[0]->type == op.operands[1]->type && !contains(op.region(), Opcode::For) &&
         !contains(op.region(), Opcode::Loop) && !contains(op.region(), Opcode::Map);
}

/// Nested forward derivatives along one variable share their terms, so their code grows as a power
/// of the order. Nested reverse ones grow exponentially.
class ToForwardMode : public Rewriter {
  void visit(const Op &op) override {
    if (!isOfOneReal(op) || (orderOf(op) == 1 && !holdsDerivative(op.region()))) {
      clone(op);
      return;
    }
    Values operands = lookup(op.operands);
    Values results =
        create(Opcode::Jvp, {operands[0], real(operands[0]->type.scalar, 1)}, typesOf(op.results),
               {.flags = op.attributes.flags, .directions = 1}, regionsOf(cloneBlock(op.region())));
    bind(op.results, Values{results[0], apply(Opcode::Scale, {operands[1], results[1]})});
  }
};

class Expander : public Rewriter {
public:
  std::optional<Refusal> refusal;

private:
  /// The loops around a derivative are still being built, so only the old code shows its sizes.
  Value *withKnownExtents(Value *operand, Value *argument) {
    if (operand->type.isStatic())
      return operand;
    Values extents;
    for (int axis = 0; axis < operand->type.rank(); ++axis) {
      Size size = sizes_.of(argument, axis);
      extents.push_back(Size{lookup(size.source), size.number}.build(*this));
    }
    return withExtents(*this, operand, operand->type, extents);
  }

  /// The arguments that vary, for each direction.
  static std::vector<Values> inputsOf(const Op &op, ValueRange operands, const Block &body) {
    if (op.opcode == Opcode::Vjp)
      return {Values(body.arguments.all())};
    std::vector<Values> inputs(op.attributes.directions);
    for (auto [direction, varying] : llvm::enumerate(inputs))
      for (Value *argument : body.arguments)
        if (!isZero(operands[(direction + 1) * body.arguments.size() + argument->position]))
          varying.push_back(argument);
    return inputs;
  }

  void visit(const Op &op) override {
    if (refusal || !isDerivative(op) || holdsDerivative(op.region())) {
      clone(op);
      return;
    }
    Values operands = lookup(op.operands);
    for (auto [operand, argument] : llvm::zip(operands, op.region().arguments))
      operand = withKnownExtents(operand, argument);
    std::unique_ptr<Block> body = cloneBlock(op.region());
    // The yields of a `vjp` that have no cotangent are only handed on.
    size_t results = op.opcode == Opcode::Vjp ? operands.size() - body->arguments.size() : SIZE_MAX;
    body = withSumsOnly(*body, Activity(*body, inputsOf(op, operands, *body), results));
    Activity activity(*body, inputsOf(op, operands, *body), results);
    if ((refusal = activity.findRefusal())) {
      clone(op);
      return;
    }
    bind(op.results, expand(op, operands, *body, activity));
  }

  /// Where a term may be lost, a sweep of the paths finds the derivatives in doubt. An outermost
  /// derivative runs it only after a wary sweep has given NaN.
  Values expand(const Op &op, ValueRange operands, const Block &body, const Activity &activity) {
    using enum Corners::Sweep;
    int order = orderOf(op);
    Corners corners(op, body, activity, order);
    auto sweep = [&](Corners::Sweep kind) {
      corners.sweep = kind;
      auto mode = op.opcode == Opcode::Jvp ? expandForward : expandReverse;
      return mode(block(), op, operands, body, activity, corners);
    };
    if (!corners.mayLoseTerm())
      return sweep(Usual);

    size_t count = body.yields.size();
    auto derivativesIn = [&](Values results) {
      for (auto [result, old] : llvm::zip(results, op.results))
        result = cast(result, old->type);
      return Values(ValueRange(results).drop_front(count));
    };
    auto examined = [&](const Values &results) {
      Values found = derivativesIn(results), paths = derivativesIn(sweep(Paths));
      for (auto [derivative, path] : llvm::zip(found, paths))
        derivative = withoutDoubtful(*this, derivative, path, order > 1);
      return found;
    };
    Values first = sweep(order > 1 ? Usual : Wary);
    ValueRange values = ValueRange(first).take_front(count);
    if (order > 1)
      return join({values, examined(first)});
    Values wary = derivativesIn(first);
    Values found =
        ifElse(holdsNan(*this, wary), [&] { return examined(sweep(Again)); }, [&] { return wary; });
    block().ops.back()->attributes.likelihood = -1;
    return join({values, found});
  }

  Sizes sizes_; ///< of old values
};

/// Removes what only guided the derivatives.
class Finisher : public Rewriter {
  void visit(const Op &op) override {
    if (op.opcode == Opcode::StopGradient)
      bind(op.results, lookup(op.operands));
    else if (op.opcode == Opcode::WithDerivative)
      bind(op.results, inlineBlock(op.region(), lookup(op.operands)));
    else if (isTapeLength(op))
      bind(op.result(), checkTapeLength(*this, lookup(op.operands[0])));
    else
      clone(op);
  }
};

/// Each order can multiply the code. It is differentiated again only while it has grown less than
/// `mostGrowth` times, or is within `leastLimit` operations.
constexpr int64_t mostGrowth = 20, leastLimit = 100'000;

Refusal refuseSize(const Block &body, int64_t mostOperations) {
  Refusal refusal;
  walk(body, [&](const Op &op) {
    if (isDerivative(op) && !refusal.location.file)
      refusal.location = op.location;
  });
  refusal.message = "derivatives are nested too deeply: the inner ones already take more than " +
                    std::to_string(mostOperations) + " operations";
  return refusal;
}

void differentiate(Function &function, const Options &options) {
  bool expands = holdsDerivative(*function.body), reverses = contains(*function.body, Opcode::Vjp);
  if (!expands && !contains(*function.body, Opcode::StopGradient) &&
      !contains(*function.body, Opcode::WithDerivative))
    return;
  if (nestsDerivatives(*function.body))
    ToForwardMode().rewrite(function);
  int64_t mostOperations = std::max(leastLimit, mostGrowth * sizeOf(*function.body));
  for (bool more = expands; more;) {
    Expander expander;
    if (sizeOf(*function.body) > mostOperations)
      expander.refusal = refuseSize(*function.body, mostOperations);
    else
      expander.rewrite(function);
    if (const auto &refusal = expander.refusal) {
      if (!options.refuse)
        internalError(refusal->message);
      return options.refuse(refusal->location, refusal->message);
    }
    removeDeadCode(*function.body);
    more = holdsDerivative(*function.body);
    // Folding extents frees tapes, and those must go before `Finisher` checks their lengths.
    if (options.optimize && (more || reverses))
      simplify(function);
  }
  Finisher().rewrite(function);
  removeDeadCode(*function.body);
  if (options.optimize && reverses)
    turnScattersIntoGathers(function);
  if (options.optimize)
    simplify(function);
}

} // namespace

void differentiate(Module &module, const Options &options) {
  for (Function &function : module.functions)
    differentiate(function, options);
}

} // namespace dslc::passes
