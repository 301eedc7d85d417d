#include "passes/lanes/work.h"

#include "passes/nests.h"

namespace dslc::passes {

using namespace ir;

namespace {

constexpr double mostWork = 1e30;

class WorkCounter {
public:
  WorkCounter(Rewriter &writer, const Block &body) : b_(writer), body_(body) {}

  /// Null if no size from outside changes it.
  Value *workIn(const Block &block) {
    double fixed = 0;
    Value *work = nullptr;
    for (const auto &op : block.ops) {
      if (Value *own = workIn(*op))
        work = work ? b_.add(work, own) : own;
      else
        fixed += workOf(*op);
    }
    return work ? b_.add(work, number(fixed)) : nullptr;
  }

  Value *number(double value) { return b_.real(Scalar::F64, std::min(value, mostWork)); }

private:
  Value *workIn(const Op &op) {
    Values inner, turns;
    bool isSized = false;
    for (const auto &region : op.regions)
      isSized |= inner.emplace_back(workIn(*region)) != nullptr;
    ValueRange extents = op.opcode == Opcode::Map   ? ValueRange(op.operands)
                         : op.opcode == Opcode::For ? ValueRange(op.operands[0])
                                                    : ValueRange();
    for (Value *extent : extents) {
      bool readsSize = false;
      Value *first = inFirstTurn(extent, readsSize);
      isSized |= turns.emplace_back(readsSize ? first : nullptr) != nullptr;
    }
    if (!isSized)
      return nullptr;
    Value *work = number(1);
    for (auto [region, own] : llvm::zip(op.regions, inner))
      work = b_.max(work, own ? own : number(workOf(*region)));
    for (auto [extent, count] : llvm::zip(extents, turns))
      work = b_.mul(work, count ? b_.convert(b_.max(count, b_.i32(0)), Scalar::F64)
                                : number(tripsOf(extent)));
    return op.opcode == Opcode::Loop ? b_.mul(work, number(tripsOf(op))) : work;
  }

  /// The integer while every counter is 0, which is when blocks are longest. Null if it needs more
  /// than a little arithmetic.
  Value *inFirstTurn(Value *value, bool &readsSize, int depth = 8) {
    if (value->constant())
      return b_.constant(*value->constant());
    if (!isDefinedWithin(value, body_)) {
      readsSize = true;
      return b_.lookup(value);
    }
    if (extentOf(value))
      return b_.i32(0);
    const Op *op = value->op;
    if (!op || !op->is(Elementwise) || isFloat(value->type.scalar) || depth == 0)
      return nullptr;
    Values operands;
    for (Value *operand : op->operands)
      if (!operands.emplace_back(inFirstTurn(operand, readsSize, depth - 1)))
        return nullptr;
    return b_.create(op->opcode, operands, value->type)[0];
  }

  Rewriter &b_;
  const Block &body_;
};

} // namespace

Value *workOfElement(Rewriter &writer, const Op &map) {
  WorkCounter counter(writer, map.region());
  Value *work = counter.workIn(map.region());
  return work ? work : counter.number(workOf(map.region()) + 1);
}

} // namespace dslc::passes
