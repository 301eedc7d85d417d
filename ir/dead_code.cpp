// Liveness spreads backward from the effects, so a loop's value that feeds only itself is dead too.
#include "ir/analysis.h"

#include <llvm/ADT/DenseMap.h>

#include <atomic>

namespace dslc::ir {
namespace {

/// Whether each result of the operation lives or dies alone.
bool hasSeparateResults(const Op &op) {
  return isLoop(op) || op.opcode == Opcode::If || op.opcode == Opcode::Map ||
         op.opcode == Opcode::Accumulate;
}

/// How many of a loop's arguments, and of its yields, come before the carried values.
int leadingArguments(const Op &op) { return op.opcode == Opcode::For ? 1 : 0; }
int leadingYields(const Op &op) { return op.opcode == Opcode::Loop ? 1 : 0; }

class Liveness {
public:
  explicit Liveness(const Block &body) {
    walk(body, [&](const Op &op) {
      if (op.is(Accumulates))
        additions_[op.operands[0]].push_back(&op);
      else if (op.regions.empty() ? effectsOf(op) & lastingEffects : op.is(Writes))
        keep(op);
    });
    need(body.yields);
    while (!pending_.empty()) {
      const Value *value = pending_.pop_back_val();
      value->op ? needResult(*value->op, value->position) : needArgument(value);
    }
  }

  bool isLive(const Op &op) const { return op.liveIn == round_; }
  bool isLive(const Value *value) const { return value->liveIn == round_; }

private:
  void need(ValueRange values) {
    for (const Value *value : values)
      if (std::exchange(value->liveIn, round_) != round_)
        pending_.push_back(value);
  }

  void keep(const Op &op) {
    if (std::exchange(op.liveIn, round_) == round_)
      return;
    if (op.parent->parent)
      keep(*op.parent->parent);
    if (op.opcode == Opcode::Loop)
      need(op.region().yields[0]);
    if (op.opcode != Opcode::Accumulate)
      need(isLoop(op) ? ValueRange(op.operands[0]) : ValueRange(op.operands));
    if (!hasSeparateResults(op))
      for (const auto &region : op.regions)
        need(region->yields);
  }

  void needResult(const Op &op, size_t position) {
    keep(op);
    if (isLoop(op)) {
      need({op.operands[1 + position], op.region().yields[leadingYields(op) + position]});
    } else if (op.opcode == Opcode::Accumulate && position < op.operands.size()) {
      Value *accumulator = op.region().arguments[position];
      need({op.operands[position], accumulator});
      for (const Op *addition : additions_.lookup(accumulator))
        keep(*addition);
    } else if (op.opcode == Opcode::Accumulate) {
      need(op.region().yields[position - op.operands.size()]);
    } else if (hasSeparateResults(op)) {
      for (const auto &region : op.regions)
        need(region->yields[position]);
    }
  }

  void needArgument(const Value *argument) {
    const Op *op = argument->argumentOf->parent;
    if (!op || !(isLoop(*op) || op->opcode == Opcode::Accumulate))
      return;
    if (int position = argument->position - leadingArguments(*op); position >= 0)
      need(op->results[position]);
  }

  static inline std::atomic<uint32_t> rounds;
  uint32_t round_ = ++rounds;
  llvm::DenseMap<const Value *, llvm::SmallVector<const Op *>> additions_;
  llvm::SmallVector<const Value *> pending_;
};

void removeResult(Op &op, size_t position) {
  auto erase = [](auto &list, size_t at) { list.erase(list.begin() + at); };
  Block &body = op.region();
  if (isLoop(op)) {
    erase(op.operands, 1 + position);
    erase(body.yields, leadingYields(op) + position);
    body.arguments.erase(leadingArguments(op) + position);
  } else if (op.opcode == Opcode::Accumulate && position < op.operands.size()) {
    erase(op.operands, position);
    body.arguments.erase(position);
  } else if (op.opcode == Opcode::Accumulate) {
    erase(body.yields, position - op.operands.size());
  } else {
    for (auto &region : op.regions)
      erase(region->yields, position);
    if (op.opcode == Opcode::Map)
      erase(op.attributes.combine, position);
  }
  op.results.erase(position);
}

void sweep(Block &block, const Liveness &liveness) {
  std::erase_if(block.ops, [&](const auto &op) { return !liveness.isLive(*op); });
  for (auto &op : block.ops) {
    for (auto &region : op->regions)
      sweep(*region, liveness);
    if (hasSeparateResults(*op))
      for (size_t position = op->results.size(); position-- > 0;)
        if (!liveness.isLive(op->results[position]))
          removeResult(*op, position);
  }
}

} // namespace

void removeDeadCode(Block &body) { sweep(body, Liveness(body)); }

} // namespace dslc::ir
