#include "passes/simplify/simplify.h"

#include "ir/analysis.h"
#include "passes/simplify/conditions.h"
#include "passes/simplify/simplifier.h"

namespace dslc::passes {

using namespace ir;

/// To share or hoist an operation takes a walk over all that it holds. One with more levels than
/// this within it stays where it is, or deep nesting would take quadratic time.
constexpr int tallestMoved = 24;

void Simplifier::open(Block &block) {
  depths_[&block] = levels_.size();
  bool isDifferentiated = !levels_.empty() && levels_.back().isDifferentiated;
  levels_.push_back({.assumptions = known_.mark(), .isDifferentiated = isDifferentiated});
  Rewriter::open(block);
}

void Simplifier::close() {
  available_.removeAll(block());
  known_.forget(levels_.back().assumptions);
  heights_[&block()] = levels_.back().height;
  levels_.pop_back();
  Rewriter::close();
}

std::unique_ptr<Block> Simplifier::makeLevel(Level level, llvm::ArrayRef<Type> arguments,
                                             Body body) {
  return makeBlock(arguments, [&](ValueRange values) {
    level.assumptions = levels_.back().assumptions;
    level.isDifferentiated = levels_.back().isDifferentiated || level.kind == Level::Derivative;
    levels_.back() = level;
    return body(values);
  });
}

const Block &Simplifier::retire(std::unique_ptr<Block> block) {
  return *retiredBlocks_.emplace_back(std::move(block));
}

void Simplifier::visit(const Op &op) {
  switch (op.opcode) {
  case Opcode::If: return bind(op.results, simplifyIf(op));
  case Opcode::For:
  case Opcode::Loop: return bind(op.results, simplifyLoop(op));
  case Opcode::Map: return bind(op.results, simplifyMap(op));
  default: break;
  }
  if (op.regions.empty())
    clone(op);
  else
    bind(op.results, simplifyRegions(op));
}

std::optional<Values> Simplifier::fold(Op &op) {
  if (op.regions.empty())
    for (Value *&operand : op.operands)
      if (operand->type == Type(Scalar::Bool) && !operand->constant())
        if (auto truth = known_.truthOf(operand))
          operand = boolean(*truth);
  for (Value *&operand : op.operands)
    operand = known_.representative(operand);
  if (op.opcode == Opcode::Check && op.operands[0]->integer() == 1)
    return Values();
  if (!op.is(Elementwise))
    return foldArrayOp(op);
  Value *simpler = foldScalar(op);
  return simpler ? std::optional(Values{simpler}) : std::nullopt;
}

Values Simplifier::insert(std::unique_ptr<Op> op) {
  if (auto simpler = fold(*op))
    return *simpler;
  int height = 0;
  for (const auto &region : op->regions)
    height = std::max(height, heights_.lookup(region.get()) + 1);
  if (height > tallestMoved) {
    levels_.back().height = std::max(levels_.back().height, height);
    levels_.back().effects |= orderedEffects;
    return Values(block().append(std::move(op))->results.all());
  }
  unsigned effects = effectsOf(*op);
  // A check that has passed once passes again, so work that may fault is still shared.
  bool shareable = (effects & orderedEffects & ~Faults) == 0;
  Values used = op->regions.empty() || !shareable ? op->operands : usedValues(*op);
  unsigned hash = shareable ? AvailableOps::hashOf(*op, used) : 0;
  if (const Op *twin = shareable ? available_.find(*op, hash) : nullptr) {
    if (!op->regions.empty())
      retiredOps_.push_back(std::move(op));
    return Values(twin->results.all());
  }
  Destination destination =
      shareable ? destinationOf(*op, used, effects) : Destination{levels_.size() - 1};
  size_t level = destination.level;
  if (!destination.guards.empty()) {
    op = guarded(std::move(op), destination);
    hash = AvailableOps::hashOf(*op, usedValues(*op));
  }
  const Op &placed = *openBlocks()[level]->append(std::move(op));
  levels_[level].effects |= effects;
  levels_[level].height = std::max(levels_[level].height, height);
  if (shareable)
    available_.add(placed, hash);
  if (placed.opcode == Opcode::Extent)
    extents_[{placed.operands[0], placed.attributes.axis}] = placed.result();
  if (placed.opcode == Opcode::Check) {
    known_.assume(placed.operands[0], true);
    std::vector<const Op *> equalities;
    addEqualities(placed.operands[0], equalities);
    for (const Op *equality : equalities)
      assumeEqual(equality->operands[0], equality->operands[1], level);
  }
  for (const Value *result : placed.results)
    if (result->type == Scalar::I32)
      serials_.try_emplace(result, serials_.size() + 1);
  // Asking now, while its operands' ranges are known, keeps long chains from recursing deeply.
  if (placed.is(Elementwise) && isInteger(placed.result()->type.scalar))
    known_.rangeOf(placed.result(), Knowledge::Anywhere);
  return Values(placed.results.all());
}

void simplify(Function &function) {
  constexpr int mostRounds = 4;
  for (int round = 0; round < mostRounds; ++round) {
    Simplifier simplifier;
    simplifier.rewrite(function);
    removeDeadCode(*function.body);
    if (!simplifier.unfinished)
      break;
  }
  nestConditions(function);
}

void simplify(Module &module, const Options &) {
  for (Function &function : module.functions)
    simplify(function);
}

} // namespace dslc::passes
