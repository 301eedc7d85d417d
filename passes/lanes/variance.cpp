#include "passes/lanes/variance.h"

#include "ir/analysis.h"

namespace dslc::passes {

using namespace ir;

Variance::Variance(const Block &body, bool isGang) {
  used_.insert(body.yields.begin(), body.yields.end());
  walk(body, [&](const Op &op) {
    used_.insert(op.operands.begin(), op.operands.end());
    for (const auto &region : op.regions) {
      used_.insert(region->yields.begin(), region->yields.end());
      escaping_.insert(region->yields.begin(), region->yields.end());
    }
    bool accesses = op.opcode == Opcode::Load || op.opcode == Opcode::Store ||
                    op.opcode == Opcode::StoreAdd || op.opcode == Opcode::Release;
    for (const Value *operand : op.operandsFrom(accesses))
      if (operand->type.scalar == Scalar::Ptr)
        escaping_.insert(operand);
  });
  mark(body.arguments.all().back(), !isGang);
  for (size_t known = SIZE_MAX; known != varying_.size();) {
    known = varying_.size();
    spread(body);
  }
}

bool Variance::anyVaries(ValueRange values) const {
  return llvm::any_of(values, [&](const Value *value) { return varies(value); });
}

bool Variance::diverges(const Op &loop) const {
  return varies(loop.operands[0]) ||
         (loop.opcode == Opcode::Loop && varies(loop.region().yields[0]));
}

bool Variance::isInterleaved(const Value *pointer) const {
  return varies(pointer) && pointer->definedBy(Opcode::Local) && !escaping_.contains(pointer);
}

void Variance::mark(const Value *value, bool varying) {
  if (varying)
    varying_.insert(value);
}

void Variance::spread(const Block &block) {
  for (const auto &op : block.ops) {
    if (isLoop(*op)) {
      spreadThroughLoop(*op);
    } else if (op->opcode == Opcode::If) {
      spread(op->region(0));
      spread(op->region(1));
      for (const Value *result : op->results)
        mark(result, anyVaries({op->operands[0], op->region(0).yields[result->position],
                                op->region(1).yields[result->position]}));
    } else if (op->opcode == Opcode::RankLanes) {
      mark(op->results[0], true);
    } else if (op->opcode != Opcode::Candidates && op->opcode != Opcode::OneLane) {
      // Each lane has memory of its own, and makes its own calls of the runtime.
      bool isPrivate =
          op->opcode == Opcode::Local || (op->opcode == Opcode::Call && !op->has(Extern));
      for (const Value *result : op->results)
        mark(result, isPrivate || anyVaries(op->operands));
    }
  }
}

/// The lanes that are still in a loop have all taken the same number of turns, so a carried value
/// can be uniform inside although the loop's result is not.
void Variance::spreadThroughLoop(const Op &op) {
  const Block &body = op.region();
  size_t count = op.results.size();
  ValueRange carried = body.arguments.all().take_back(count);
  ValueRange next = ValueRange(body.yields).take_back(count);
  for (size_t i = 0; i < count; ++i)
    mark(carried[i], varies(op.operands[1 + i]));
  spread(body);
  for (size_t i = 0; i < count; ++i) {
    mark(carried[i], varies(next[i]));
    mark(op.results[i], varies(carried[i]) || diverges(op));
  }
}

} // namespace dslc::passes
