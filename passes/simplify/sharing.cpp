#include "passes/simplify/sharing.h"

#include "ir/analysis.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/Hashing.h>

namespace dslc::passes {

using namespace ir;

namespace {

/// Compares operations, pairing up the values that their regions define.
class Comparison {
public:
  bool same(const Op &a, const Op &b) {
    if (a.opcode != b.opcode || a.attributes != b.attributes || !pair(a.results, b.results))
      return false;
    bool swapped = a.is(Commutative) && same(a.operands, {b.operands[1], b.operands[0]});
    if (!swapped && !same(a.operands, b.operands))
      return false;
    return std::ranges::equal(a.regions, b.regions,
                              [&](const auto &x, const auto &y) { return same(*x, *y); });
  }

private:
  bool same(const Block &a, const Block &b) {
    auto sameOp = [&](const auto &x, const auto &y) { return same(*x, *y); };
    return pair(a.arguments, b.arguments) && std::ranges::equal(a.ops, b.ops, sameOp) &&
           same(a.yields, b.yields);
  }
  bool same(ValueRange a, ValueRange b) const {
    return std::ranges::equal(
        a, b, [&](const Value *x, const Value *y) { return x == y || partners_.lookup(x) == y; });
  }
  bool pair(ValueRange a, ValueRange b) {
    return std::ranges::equal(a, b, [&](const Value *x, const Value *y) {
      partners_[x] = y;
      return x->type == y->type;
    });
  }

  llvm::SmallDenseMap<const Value *, const Value *> partners_;
};

} // namespace

unsigned AvailableOps::hashOf(const Op &op, ValueRange used) {
  size_t hash = llvm::hash_combine(op.opcode, op.attributes.port, op.results.size());
  if (const auto &constant = op.attributes.constant) {
    const Type &type = constant->type();
    bool hasElements = type.isArray() && type.count() > 0;
    hash =
        llvm::hash_combine(hash, type.scalar, type.count(),
                           hasElements ? constant->at(type.count() / 2).bits() : constant->bits());
  }
  // A sum, so that the order of a commutative operation's operands does not matter.
  for (const Value *value : used)
    hash += llvm::hash_value(value);
  return static_cast<unsigned>(hash) >> 1; // the table keeps the greatest keys for itself
}

const Op *AvailableOps::find(const Op &op, unsigned hash) const {
  if (auto alike = ops_.find(hash); alike != ops_.end())
    for (const Op *other : llvm::reverse(alike->second))
      if (Comparison().same(op, *other))
        return other;
  return nullptr;
}

void AvailableOps::add(const Op &op, unsigned hash) {
  ops_[hash].push_back(&op);
  byBlock_[op.parent].emplace_back(hash, &op);
}

void AvailableOps::removeAll(const Block &block) {
  auto added = byBlock_.find(&block);
  if (added == byBlock_.end())
    return;
  for (auto [hash, op] : added->second) {
    auto alike = ops_.find(hash);
    alike->second.erase(llvm::find(alike->second, op));
    if (alike->second.empty())
      ops_.erase(alike);
  }
  byBlock_.erase(added);
}

} // namespace dslc::passes
