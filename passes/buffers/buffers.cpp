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
  void visit(const Op &op) override {
    bool changes = isLoop(op) || op.opcode == Opcode::Accumulate || op.opcode == Opcode::Update;
    Values operands = lookup(op.operands);
    for (Value *&operand : operands)
      if (changes && operand->type.isArray() &&
          (operand->definedBy(Opcode::Undefined) || fillOf(operand))) {
        Rewriter copier(block());
        copier.location = operand->op->location;
        operand = copier.clone(*operand->op)[0];
      }
    clone(op);
    block().ops.back()->operands = operands;
  }
};

} // namespace

void lowerBuffers(Module &module, const Options &options) {
  for (Function &function : module.functions) {
    if (options.optimize) {
      FillSinker().rewrite(function);
      removeDeadCode(*function.body);
    }
    buffers::Lowering(options).lower(function);
  }
}

} // namespace dslc::passes
