#include "passes/lanes/bodies.h"

#include "ir/analysis.h"
#include "passes/lanes/lanes.h"
#include "passes/nests.h"

namespace dslc::passes {

using namespace ir;

bool fitsInLanes(const Block &body) {
  bool fits = true;
  walk(body, [&](const Op &op) {
    fits &= op.opcode != Opcode::Local || !op.operands.empty() ||
            op.attributes.type->count() <= mostPrivateScalars;
  });
  return fits;
}

bool hasFewAddresses(const Block &body) {
  constexpr int most = 3;
  int accesses = 0;
  walk(body,
       [&](const Op &op) { accesses += op.opcode == Opcode::Load || op.opcode == Opcode::Store; });
  return accesses <= most;
}

bool waitsOnItself(const Block &body) {
  constexpr int largeProbeRows = 16;
  constexpr int fewestSlowOps = 8;
  int slowOps = 0;
  bool isBusy = false;
  walk(body, [&](const Op &op) {
    slowOps += op.opcode == Opcode::Sqrt ||
               (op.opcode == Opcode::Div && isFloat(op.result()->type.scalar));
    isBusy |= op.opcode == Opcode::Rows &&
              op.attributes.rows[0] * op.attributes.rows[1] >= largeProbeRows;
  });
  return slowOps >= fewestSlowOps && !isBusy;
}

bool isPlainChain(const Block &body) {
  Dependents varying(body, body.arguments.all().back());
  auto isPlain = [&](const auto &op) {
    if (op->opcode == Opcode::Load || op->opcode == Opcode::Store)
      return !varying.contains(op->operands[1]) || varying.slopeOf(op->operands[1]) == 1;
    return op->is(Elementwise) || op->opcode == Opcode::Const;
  };
  auto isCostly = [&](const auto &op) { return op->is(Costly) && varying.contains(op->result()); };
  return llvm::all_of(body.ops, isPlain) && llvm::any_of(body.ops, isCostly);
}

} // namespace dslc::passes
