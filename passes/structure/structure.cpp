// Variables become SSA values: a branch yields, and a loop carries, just those that it sets.
#include "passes/structure/structure.h"

#include "ir/analysis.h"
#include "ir/rewriter.h"
#include "passes/structure/jumps.h"

#include <llvm/ADT/SetVector.h>

namespace dslc::passes {

using namespace ir;

namespace {

class VariableRemover : public Rewriter {
public:
  explicit VariableRemover(const Block &body) { findAssignments(body); }

protected:
  /// A variable is bound to its current value.
  void visit(const Op &op) override {
    switch (op.opcode) {
    case Opcode::Var: return bind(op.result(), lookup(op.operands[0]));
    case Opcode::Set: return bind(op.operands[0], lookup(op.operands[1]));
    case Opcode::Get: return bind(op.result(), lookup(op.operands[0]));
    case Opcode::If: return rewriteIf(op);
    case Opcode::For:
    case Opcode::Loop: return rewriteLoop(op);
    default: clone(op);
    }
  }

private:
  /// The variables from outside that a block sets.
  Values findAssignments(const Block &block) {
    llvm::SmallSetVector<Value *, 8> outside;
    for (const auto &op : block.ops) {
      llvm::SmallSetVector<Value *, 8> own;
      if (op->opcode == Opcode::Set)
        own.insert(op->operands[0]);
      for (const auto &region : op->regions)
        for (Value *variable : findAssignments(*region))
          own.insert(variable);
      for (Value *variable : own)
        if (variable->block() != &block)
          outside.insert(variable);
      if (!op->regions.empty())
        assigned_[op.get()].assign(own.begin(), own.end());
    }
    return Values(outside.getArrayRef());
  }

  /// The operation's own results come first, then the variables that it sets.
  void bindResults(const Op &op, ValueRange variables, ValueRange results) {
    bind(op.results, results.take_front(op.results.size()));
    bind(variables, results.drop_front(op.results.size()));
  }

  void rewriteIf(const Op &op) {
    Values variables = assigned_[&op], before = lookup(variables);
    auto arm = [&](int number) {
      bind(variables, before);
      Values yields = inlineBlock(op.region(number));
      return join({yields, lookup(variables)});
    };
    bindResults(op, variables,
                ifElse(lookup(op.operands[0]), [&] { return arm(0); }, [&] { return arm(1); }));
  }

  void rewriteLoop(const Op &op) {
    Values variables = assigned_[&op];
    Values initial = join({lookup(op.operandsFrom(1)), lookup(variables)});
    auto turn = [&](ValueRange arguments) {
      bind(variables, arguments.take_back(variables.size()));
      Values yields = inlineBlock(op.region(), arguments.drop_back(variables.size()));
      return join({yields, lookup(variables)});
    };
    Value *control = lookup(op.operands[0]);
    bindResults(op, variables,
                op.opcode == Opcode::For ? forLoop(control, initial, turn)
                                         : loop(control, initial, turn));
  }

  llvm::DenseMap<const Op *, Values> assigned_;
};

} // namespace

void structure(Module &module, const Options &) {
  for (Function &function : module.functions) {
    removeJumps(function);
    if (contains(*function.body, Opcode::Var))
      VariableRemover(*function.body).rewrite(function);
    removeDeadCode(*function.body);
  }
}

} // namespace dslc::passes
