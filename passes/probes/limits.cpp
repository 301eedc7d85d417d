#include "passes/probes/limits.h"

#include "ir/ops/views.h"

#include <llvm/ADT/DenseSet.h>

namespace dslc::passes {

using namespace ir;

namespace {

using Ops = llvm::ArrayRef<std::unique_ptr<Op>>;

/// Follows the probes' results through the code that runs while one of them is within its limit.
class Influence {
public:
  Influence(llvm::ArrayRef<const Op *> probes, const Limit &limit) : limit_(limit) {
    for (const Op *probe : probes)
      touched_.insert(probe->result());
  }

  bool dies(Ops rest, const Block &block) { return follow(rest) && !isTouched(block.yields); }

private:
  bool isTouched(ValueRange values) const {
    return llvm::any_of(values, [&](const Value *value) { return touched_.contains(value); });
  }

  std::optional<bool> truthOf(const Value *test) const {
    if (auto found = truths_.find(test); found != truths_.end())
      return found->second;
    std::optional<int64_t> known = test->type == Scalar::Bool ? test->integer() : std::nullopt;
    return known ? std::optional(*known != 0) : std::nullopt;
  }

  void passOn(const Value *from, const Value *to) {
    if (std::optional<bool> truth = truthOf(from))
      truths_[to] = *truth;
    if (touched_.contains(from))
      touched_.insert(to);
  }

  /// False if a result reaches anything but arithmetic.
  bool follow(Ops ops) {
    return llvm::all_of(ops, [&](const auto &op) {
      if (op->opcode == Opcode::If)
        return followBranch(*op);
      if (!op->is(Elementwise))
        return !isTouched(op->operands) &&
               llvm::all_of(op->regions, [&](const auto &body) { return dies(body->ops, *body); });
      if (!settle(*op) && isTouched(op->operands))
        touched_.insert(op->result());
      return true;
    });
  }

  bool followBranch(const Op &op) {
    std::optional<bool> truth = truthOf(op.operands[0]);
    if (!truth && isTouched(op.operands))
      return false;
    for (auto [number, arm] : llvm::enumerate(op.regions)) {
      if (truth == (number != 0))
        continue;
      if (!follow(arm->ops))
        return false;
      for (auto [yield, result] : llvm::zip(arm->yields, op.results))
        if (truth || touched_.contains(yield))
          passOn(yield, result);
    }
    return true;
  }

  /// Whether the limit decides the operation.
  bool settle(const Op &op) {
    Value *a = op.operands.front(), *b = op.operands.back(), *own = limit_.probe->result();
    bool meetsLimit = (a == own && b == limit_.value) || (b == own && a == limit_.value);
    auto gives = [&](bool truth) { return truths_.try_emplace(op.result(), truth).second; };
    switch (op.opcode) {
    case Opcode::Lt:
    case Opcode::Le: return meetsLimit && gives((a == own) == (limit_.sign > 0));
    case Opcode::Max: return meetsLimit && limit_.sign > 0;
    case Opcode::Min: return meetsLimit && limit_.sign < 0;
    case Opcode::Not: return truthOf(a) && gives(truthOf(a) == false);
    case Opcode::And: return (truthOf(a) == false || truthOf(b) == false) && gives(false);
    case Opcode::Or: return (truthOf(a) == true || truthOf(b) == true) && gives(true);
    case Opcode::Select:
      if (std::optional<bool> truth = truthOf(a))
        passOn(op.operands[*truth ? 1 : 2], op.result());
      return truthOf(a).has_value();
    default: return false;
    }
  }

  const Limit &limit_;
  llvm::DenseSet<const Value *> touched_;
  llvm::DenseMap<const Value *, bool> truths_; ///< none of them is touched
};

bool isValueProbe(const Op &probe) {
  return llvm::all_of(probe.attributes.orders, [](int order) { return order == 0; });
}

} // namespace

std::optional<Limit> findLimit(llvm::ArrayRef<const Op *> probes) {
  const Block &block = *probes[0]->parent;
  Ops rest = Ops(block.ops).drop_until([&](const auto &op) { return op.get() == probes[0]; });
  llvm::DenseSet<const Op *> later;
  for (const auto &op : rest) {
    later.insert(op.get());
    if (!llvm::is_contained({Opcode::Lt, Opcode::Le, Opcode::Max, Opcode::Min}, op->opcode))
      continue;
    for (int side : {0, 1}) {
      const Op *probe = op->operands[side]->op;
      Value *other = op->operands[1 - side];
      if (!llvm::is_contained(probes, probe) || !isValueProbe(*probe) ||
          (later.contains(other->op) && !other->constant()))
        continue;
      for (int sign : {1, -1})
        if (Limit limit{probe, other, sign}; Influence(probes, limit).dies(rest, block))
          return limit;
    }
  }
  return std::nullopt;
}

} // namespace dslc::passes
