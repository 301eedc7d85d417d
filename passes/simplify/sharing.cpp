#include "passes/simplify/sharing.h"

#include "ir/analysis.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/Hashing.h>

namespace dslc::passes {

using namespace ir;

namespace {

size_t hashOf(const Op &op) {
  size_t hash = llvm::hash_combine(op.opcode, op.attributes.port, op.results.size());
  if (const auto &constant = op.attributes.constant) {
    const Type &type = constant->type();
    bool hasElements = type.isArray() && type.count() > 0;
    return llvm::hash_combine(hash, type.scalar, type.count(),
                              hasElements ? constant->at(type.count() / 2).bits()
                                          : constant->bits());
  }
  // A sum, so that the order of a commutative operation's operands does not matter.
  for (const Value *value : op.regions.empty() ? op.operands : usedValues(op))
    hash += llvm::hash_value(value);
  return hash;
}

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

const Op *AvailableOps::find(const Op &op) const {
  auto [first, last] = ops_.equal_range(hashOf(op));
  for (; first != last; ++first)
    if (Comparison().same(op, *first->second))
      return first->second;
  return nullptr;
}

void AvailableOps::add(const Op &op) { ops_.emplace(hashes_[&op] = hashOf(op), &op); }

void AvailableOps::removeAll(const Block &block) {
  for (const auto &op : block.ops) {
    auto entry = hashes_.extract(op.get());
    if (!entry)
      continue;
    auto place = ops_.equal_range(entry.mapped()).first;
    while (place->second != op.get())
      ++place;
    ops_.erase(place);
  }
}

} // namespace dslc::passes
