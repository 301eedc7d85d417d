#include "passes/static_eval.h"

#include "ir/analysis.h"
#include "ir/diagnostics.h"
#include "ir/evaluator.h"
#include "ir/rewriter.h"
#include "passes/layouts/transposition.h"

#include <llvm/ADT/DenseSet.h>

namespace dslc::passes {
namespace {

using namespace ir;

// Compiled code is far quicker than the evaluator, so folding pays only while it is short, or where
// the result serves many calls, as the packed weights of an exported function do.
constexpr int64_t programSteps = 2'000'000;
constexpr int64_t exportStepsPerConstantByte = 8;

constexpr size_t smallArrayBytes = 256;
constexpr size_t tableBytes = 1 << 20;
constexpr int64_t tableStepsPerByte = 4;

size_t bytesOf(llvm::ArrayRef<Constant> constants) {
  size_t bytes = 0;
  for (const Constant &constant : constants)
    bytes += constant.byteCount();
  return bytes;
}

/// A fill or a broadcast is better left as a map, which fuses into its readers and takes no room.
bool isWorthStoring(size_t bytes, size_t operandBytes, int64_t steps) {
  bool isCostlyTable =
      bytes <= tableBytes && steps >= static_cast<int64_t>(bytes) * tableStepsPerByte;
  return bytes <= std::max(smallArrayBytes, operandBytes) || isCostlyTable;
}

class Folder : public Rewriter {
public:
  Folder(const Module &module, const Options &options, bool isExported)
      : module_(module), options_(options), isExported_(isExported),
        limit_(options.staticSteps > 0 ? options.staticSteps : defaultStaticSteps) {}

  /// A model's weights are laid out in several steps, of which only the last may stay in memory.
  void run(Function &function) {
    if (options_.optimize &&
        llvm::any_of(module_.ports, [](const Port &port) { return port.fixed.has_value(); }))
      for (const auto &op : function.body->ops)
        for (const Value *value : usedValues(*op))
          lastUser_[value] = op.get();
    for (const Value *value : function.body->yields)
      lastUser_.erase(value);
    rewrite(function);
  }

private:
  struct Known {
    Constant value;
    bool isStored = true; ///< whether the new code holds it as a constant
  };

  void visit(const Op &op) override {
    if (op.opcode == Opcode::Const) {
      remember(op.result(), {*op.attributes.constant});
      clone(op);
    } else if (op.opcode == Opcode::Input || op.opcode == Opcode::InputGiven) {
      readPort(op);
    } else if (!options_.optimize || !(takeBranch(op) || layOut(op) || fold(op))) {
      clone(op);
    }
    if (!lastUser_.empty() && !op.parent->parent)
      dropSpent(op);
  }

  void dropSpent(const Op &op) {
    for (; scanned_ < block().ops.size(); ++scanned_)
      for (const Value *value : usedValues(*block().ops[scanned_]))
        used_.insert(value);
    for (Value *old : usedValues(op)) {
      if (lastUser_.lookup(old) != &op || !known_.erase(old) || !isOnlyName_.contains(old))
        continue;
      if (Value *stored = lookup(old);
          stored->constant() && stored->type.isArray() && !used_.contains(stored)) {
        stored->op->opcode = Opcode::Undefined;
        stored->op->attributes = {};
      }
    }
  }

  void remember(const Value *old, Known known) {
    if (isExported_ && (old->constant() || old->definedBy(Opcode::Input)))
      allowed_ += static_cast<int64_t>(known.value.byteCount()) * exportStepsPerConstantByte;
    known_[old] = std::move(known);
  }

  void store(const Op &op, llvm::ArrayRef<Constant> values) {
    location = op.location;
    for (auto [result, value] : llvm::zip(op.results, values)) {
      bind(result, cast(constant(value), result->type));
      remember(result, {value});
      isOnlyName_.insert(result);
    }
  }

  void readPort(const Op &op) {
    int64_t steps = defaultStaticSteps;
    Evaluation leaves = runOperation(module_, op, {}, steps);
    if (leaves)
      return store(op, leaves.values);
    if (leaves.failure->kind != Failure::Kind::UnfixedInput) {
      if (!options_.refuse)
        internalError(leaves.failure->message);
      options_.refuse(module_.ports[op.attributes.port].location, leaves.failure->message);
    }
    clone(op);
  }

  bool takeBranch(const Op &op) {
    auto test = op.opcode == Opcode::If ? known_.find(op.operands[0]) : known_.end();
    if (test == known_.end())
      return false;
    const Block &arm = op.region(test->second.value.asBool() ? 0 : 1);
    for (const Value *yielded : arm.yields)
      isOnlyName_.erase(yielded);
    bind(op.results, inlineBlock(arm));
    for (auto [result, yielded] : llvm::zip(op.results, arm.yields))
      if (auto found = known_.find(yielded); found != known_.end())
        remember(result, found->second);
    return true;
  }

  /// This takes no steps, as it is no more than a copy.
  bool layOut(const Op &op) {
    std::optional<Transposition> order = Transposition::of(&op);
    auto source = order ? known_.find(order->source) : known_.end();
    if (source == known_.end() || !source->second.isStored)
      return false;
    store(op, order->applyTo(source->second.value));
    return true;
  }

  bool fold(const Op &op) {
    auto isKnown = [&](const Value *value) { return known_.contains(value); };
    if (!llvm::all_of(op.operands, isKnown) || op.opcode == Opcode::Var ||
        (effectsOf(op) & orderedEffects & ~Faults) != 0)
      return false;
    std::vector<Constant> used;
    size_t storedBytes = 0;
    for (const Value *value : usedValues(op)) {
      auto found = known_.find(value);
      if (found == known_.end())
        return false;
      used.push_back(found->second.value);
      storedBytes += found->second.isStored ? used.back().byteCount() : 0;
    }

    // One endless loop must leave something for the operations after it.
    int64_t share = (std::min(allowed_, limit_) - spent_) / 2;
    int64_t left = share;
    Evaluation results = runOperation(module_, op, used, left);
    spent_ += share - left;
    if (!results)
      return false;
    if (op.opcode != Opcode::Undefined &&
        isWorthStoring(bytesOf(results.values), storedBytes, share - left)) {
      store(op, results.values);
      return true;
    }
    clone(op);
    for (auto [result, value] : llvm::zip(op.results, results.values))
      remember(result, {value, false});
    return true;
  }

  const Module &module_;
  const Options &options_;
  bool isExported_;
  int64_t limit_;
  int64_t allowed_ = programSteps;
  int64_t spent_ = 0;
  llvm::DenseMap<const Value *, Known> known_;         ///< by the values of the old code
  llvm::DenseMap<const Value *, const Op *> lastUser_; ///< of the function's own block
  llvm::DenseSet<const Value *> isOnlyName_; ///< old values whose constant no other stands for
  llvm::DenseSet<const Value *> used_;       ///< by the first `scanned_` operations of the new code
  size_t scanned_ = 0;
};

} // namespace

void staticEval(Module &module, const Options &options) {
  for (Function &function : module.functions) {
    Folder(module, options, function.exported).run(function);
    if (options.optimize)
      removeDeadCode(*function.body);
  }
  for (const Port &port : module.ports)
    if (port.fixed)
      port.leaves.reset();
}

} // namespace dslc::passes
