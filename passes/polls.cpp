#include "passes/polls.h"

#include "passes/lanes/work.h"
#include "passes/nests.h"

namespace dslc::passes {
namespace {

using namespace ir;

/// Operations between two polls. Reading the clock then costs a thousandth of the time.
constexpr double workOfPoll = 2e5;

class Poller : public Rewriter {
  void visit(const Op &op) override {
    if (!isLoop(op)) {
      clone(op);
      return;
    }
    bool invokes = false, isOpen = op.opcode == Opcode::Loop, isNest = isOpen;
    walk(op, [&](const Op &inner) {
      invokes |= inner.opcode == Opcode::Invoke || inner.opcode == Opcode::Parallel;
      isNest |= &inner != &op && isLoop(inner);
      isOpen |= inner.opcode == Opcode::Loop ||
                (inner.opcode == Opcode::For && boundOf(inner.operands[0]) == INT32_MAX);
    });
    // An innermost loop over a range ends within seconds, unless its turns are long.
    bool mayLast = isNest ? isOpen || workOf(op) > 16 * workOfPoll : workOf(op.region()) > 16 * 16;
    if (!invokes && !mayLast) {
      clone(op);
      return;
    }
    Value *zero = real(Scalar::F32, 0), *enough = real(Scalar::F32, workOfPoll);
    Value *ofTurn = invokes ? enough : convert(workOfElement(*this, op), Scalar::F32);
    auto turn = [&](ValueRange carried) {
      Values yields = inlineBlock(op.region(), carried.drop_back());
      Value *done = add(carried.back(), ofTurn), *isDue = le(enough, done);
      ifThen(isDue, [&] { check(call("dsl_goes_on", {}, {Scalar::Bool})[0], ""); });
      block().ops.back()->attributes.likelihood = -1;
      return join({yields, select(isDue, zero, done)});
    };
    Value *control = lookup(op.operands[0]);
    Values initial = join({lookup(op.operandsFrom(1)), zero});
    Values results =
        op.opcode == Opcode::For ? forLoop(control, initial, turn) : loop(control, initial, turn);
    block().ops.back()->attributes = op.attributes;
    bind(op.results, ValueRange(results).drop_back());
  }
};

} // namespace

void addPolls(Module &module, const Options &) {
  for (std::vector<Function> *functions : {&module.functions, &module.kernels})
    for (Function &function : *functions)
      Poller().rewrite(function);
}

} // namespace dslc::passes
