#include "backend/library/footprint.h"

#include "ir/analysis.h"
#include "ir/stack.h"

#include <llvm/ADT/DenseSet.h>

namespace dslc::backend {
namespace {

using ir::Opcode;

/// Saved registers, a return address and alignment.
constexpr int64_t frameBytes = 256;
/// The wrappers and the C library's mathematics; and its `snprintf`, for a message with a real.
constexpr int64_t wrapperBytes = 768, printingBytes = 4096;

int64_t bytesOf(ir::ValueRange values) {
  int64_t bytes = 0;
  for (const ir::Value *value : values)
    bytes += value->type.lanes * std::max(ir::byteSize(value->type.scalar), 4);
  return bytes;
}

/// As if no value were in a register. Blocks that do not enclose each other share their room.
class StackBound {
public:
  explicit StackBound(const ir::Module &module) : module_(module) {}

  bool printsReals = false;

  int64_t ofFunction(const ir::Block &body) {
    int64_t callee = 0, own = ofBlock(body, callee);
    return frameBytes + own + callee;
  }

private:
  int64_t ofBlock(const ir::Block &block, int64_t &callee) {
    int64_t own = bytesOf(block.arguments), inner = 0;
    for (const auto &op : block.ops) {
      own += op->opcode == Opcode::Const ? 0 : bytesOf(op->results);
      own += op->opcode == Opcode::Local ? op->attributes.type->bytes() + 32 : 0;
      printsReals |= op->opcode == Opcode::Check && llvm::any_of(op->operands, [](ir::Value *x) {
                       return ir::isFloat(x->type.scalar);
                     });
      if (op->opcode == Opcode::Parallel || op->opcode == Opcode::Invoke) {
        const ir::Block &body = op->opcode == Opcode::Parallel
                                    ? op->region()
                                    : *module_.kernels[op->attributes.callee].body;
        inner = std::max(inner, 8 * std::ssize(ir::usedValues(*op)));
        callee = std::max(callee, ofFunction(body));
        continue;
      }
      for (const auto &region : op->regions)
        inner = std::max(inner, ofBlock(*region, callee));
    }
    return own + inner;
  }

  const ir::Module &module_;
};

} // namespace

int64_t stackBytes(const ir::Module &module, const ir::Function &function) {
  StackBound bound(module);
  int64_t frames = bound.ofFunction(*function.body);
  return frames + wrapperBytes + (bound.printsReals ? printingBytes : 0);
}

int64_t stackLeft(const ir::Module &module, const ir::Function &function, int64_t maxStack) {
  int64_t left = ir::stackForArrays(maxStack);
  auto take = [&](const ir::Op &op) {
    left -= op.opcode == Opcode::Local ? op.attributes.type->bytes() : 0;
  };
  ir::walk(*function.body, take);
  for (const ir::Function &kernel : module.kernels)
    ir::walk(*kernel.body, take);
  return std::max<int64_t>(left, 0);
}

int64_t constantBytes(const ir::Module &module) {
  llvm::DenseSet<const std::byte *> seen;
  int64_t bytes = 0;
  for (const ir::Function &function :
       llvm::concat<const ir::Function>(module.kernels, module.functions))
    ir::walk(*function.body, [&](const ir::Op &op) {
      if (op.opcode == Opcode::Data && seen.insert(op.attributes.constant->data()).second)
        bytes += op.attributes.constant->type().bytes();
    });
  return bytes;
}

} // namespace dslc::backend
