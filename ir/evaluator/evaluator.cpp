#include "ir/evaluator.h"

#include "ir/analysis.h"
#include "ir/evaluator/machine.h"

#include <llvm/ADT/DenseSet.h>

namespace dslc::ir {
namespace {

Failure notStatic(const Value *value, const Op *user) {
  std::string name = value->name ? "'" + *value->name + "'" : "a value";
  return {.message = "it reads " + name + ", which is not known while compiling",
          .location = user ? user->location : Location(),
          .value = value};
}

/// Variables, accumulators and labels belong to the code around them, which is not being run.
bool canBeComputed(const Value *value) { return value->op && value->type.role == Role::Data; }

} // namespace

Evaluation runOperation(const Module &module, const Op &op, llvm::ArrayRef<Constant> used,
                        int64_t &steps, std::string *printed) {
  if (op.opcode == Opcode::Const)
    return {{*op.attributes.constant}};
  if (op.is(Elementwise) && op.result()->type.lanes == 1 && used.size() == op.operands.size())
    return {{evaluateScalar(op.opcode, op.result()->type.scalar, used)}};
  eval::Planner planner;
  eval::Routine routine = planner.plan(op, usedValues(op));
  // A single operation on scalars is free, so it folds whatever is left of the budget.
  if (op.is(Elementwise))
    routine.steps = 0;
  return eval::Machine(module, planner, steps, printed).call(routine, op.results, used);
}

Evaluation runFunction(const Module &module, const Function &function,
                       llvm::ArrayRef<Constant> arguments, std::string &printed, int64_t steps) {
  eval::Planner planner;
  eval::Routine routine = planner.plan(*function.body);
  return eval::Machine(module, planner, steps, &printed)
      .call(routine, function.body->yields, arguments);
}

/// Finds all that `root` needs before it runs any of it, so no steps go to what is not static.
std::optional<Failure> Evaluator::runSlice(const Op &root, int64_t &steps) {
  struct Visit {
    const Op *op;
    Values used;
    size_t next = 0;
  };
  std::vector<Visit> path{{&root, usedValues(root)}};
  std::vector<Visit> order;
  llvm::DenseSet<const Op *> seen;
  while (!path.empty()) {
    Visit &visit = path.back();
    if (visit.next == visit.used.size()) {
      order.push_back(std::move(visit));
      path.pop_back();
      continue;
    }
    const Value *value = visit.used[visit.next++];
    if (known_.contains(value))
      continue;
    if (!canBeComputed(value))
      return notStatic(value, visit.op);
    if (seen.insert(value->op).second)
      path.push_back({value->op, usedValues(*value->op)});
  }

  for (const Visit &visit : order) {
    std::vector<Constant> used;
    for (const Value *value : visit.used)
      used.push_back(known_.at(value));
    Evaluation evaluation = runOperation(module_, *visit.op, used, steps);
    if (!evaluation)
      return evaluation.failure;
    for (auto [result, constant] : llvm::zip(visit.op->results, evaluation.values))
      known_.try_emplace(result, std::move(constant));
  }
  return std::nullopt;
}

Evaluation Evaluator::evaluate(ValueRange values) {
  Evaluation evaluation;
  int64_t steps = steps_;
  for (const Value *value : values) {
    if (!known_.contains(value)) {
      std::optional<Failure> failure =
          canBeComputed(value) ? runSlice(*value->op, steps) : notStatic(value, value->op);
      if (failure)
        return {.failure = std::move(failure)};
    }
    evaluation.values.push_back(known_.at(value));
  }
  return evaluation;
}

std::optional<Failure> Evaluator::runChecks(const Block &block, size_t first) {
  int64_t steps = steps_;
  for (const auto &op : llvm::drop_begin(block.ops, first)) {
    bool hasRun = !op->results.empty() && known_.contains(op->result());
    if (hasRun || (effectsOf(*op) & Faults) == 0)
      continue;
    if (std::optional<Failure> failure = runSlice(*op, steps))
      return failure;
  }
  return std::nullopt;
}

} // namespace dslc::ir
