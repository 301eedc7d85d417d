#include "passes/buffers/buffers.h"

#include "ir/analysis.h"
#include "passes/buffers/lowering.h"
#include "passes/nests.h"

namespace dslc::passes {

using namespace ir;

namespace {

/// `simplify` shares and hoists equal fills. Whatever changes one in place would then have to copy
/// it, so each gets its own back.
class FillSinker : public Rewriter {
public:
  static bool hasWorkIn(const Block &body) {
    bool found = false;
    walk(body, [&](const Op &op) {
      for (const Value *operand : op.operands)
        found |= changesFill(op, operand);
    });
    return found;
  }

private:
  void visit(const Op &op) override {
    Values operands = lookup(op.operands);
    for (Value *&operand : operands)
      if (changesFill(op, operand))
        operand = madeAgain(operand);
    clone(op);
    block().ops.back()->operands = operands;
  }

  static bool changesFill(const Op &op, const Value *operand) {
    return (isLoop(op) || op.opcode == Opcode::Accumulate || op.opcode == Opcode::Update) &&
           operand->type.isArray() && isFill(operand);
  }

  static bool isFill(const Value *array) {
    const Op *view = array->definedBy(Opcode::Reshape);
    return view ? isFill(view->operands[0]) : array->definedBy(Opcode::Undefined) || fillOf(array);
  }

  Value *madeAgain(const Value *fill) {
    Rewriter copier(block());
    copier.location = fill->op->location;
    if (const Op *view = fill->definedBy(Opcode::Reshape))
      copier.bind(view->operands[0], madeAgain(view->operands[0]));
    return copier.clone(*fill->op)[0];
  }
};

} // namespace

void lowerBuffers(Module &module, const Options &options) {
  for (Function &function : module.functions) {
    if (options.optimize && FillSinker::hasWorkIn(*function.body)) {
      FillSinker().rewrite(function);
      removeDeadCode(*function.body);
    }
    buffers::Lowering(options).lower(function);
  }
}

} // namespace dslc::passes
