// In `b = a; b[i] = a[j]; b[j] = a[i];` the first update comes before the last read of `a`, and so
// would need a copy. Running an operation later is always safe, so the update waits.
#include "passes/fuse/uses.h"
#include "passes/kernels/steps.h"
#include "passes/nests.h"

namespace dslc::passes::kernels {

using namespace ir;

namespace {

/// The array whose memory a view shares.
const Value *baseOf(const Value *array) {
  while (array->op && isView(*array->op) && array->op->opcode != Opcode::Load)
    array = array->op->operands[0];
  return array;
}

class Postponer {
public:
  explicit Postponer(Block &block) : block_(block) {
    for (auto [position, op] : llvm::enumerate(block.ops)) {
      used_.push_back(usedValues(*op));
      for (const Value *value : used_.back())
        if (value->type.isArray() && op->opcode != Opcode::Extent)
          lastRead_[baseOf(value)] = position;
    }
    for (const Value *value : block.yields)
      lastRead_.erase(baseOf(value));
  }

  bool run() {
    bool changed = false;
    for (auto ops = std::exchange(block_.ops, {}); auto [position, op] : llvm::enumerate(ops)) {
      unsigned effects = effectsOf(*op) & orderedEffects;
      bool follows =
          llvm::any_of(used_[position], [&](const Value *value) { return late_.contains(value); });
      size_t until = position;
      for (const Value *array : overwrittenBy(*op, used_[position])) {
        until = std::max(until, lastRead_.lookup(array));
        follows |= readLate_.contains(array);
      }
      if (effects == 0 && (follows || until > position)) {
        until_ = std::max(until_, until);
        postpone(std::move(op), used_[position]);
      } else {
        if (follows || (effects & Writes))
          release();
        changed |= !waiting_.empty();
        block_.ops.push_back(std::move(op));
      }
      if (position >= until_)
        release();
    }
    return changed;
  }

private:
  static Values overwrittenBy(const Op &op, ValueRange used) {
    Values arrays = slicesOf(op).value_or(Slices()).arrays;
    for (Value *array : used)
      if (array->type.isArray() &&
          (fusion::mayOverwrite(op, array) ||
           (op.opcode == Opcode::If && llvm::is_contained(typesOf(op.results), array->type))))
        arrays.push_back(array);
    return arrays;
  }

  void postpone(std::unique_ptr<Op> op, ValueRange used) {
    late_.insert(op->results.begin(), op->results.end());
    for (const Value *value : used)
      readLate_.insert(baseOf(value));
    waiting_.push_back(std::move(op));
  }

  void release() {
    if (waiting_.empty())
      return;
    std::ranges::move(std::exchange(waiting_, {}), std::back_inserter(block_.ops));
    late_.clear();
    readLate_.clear();
    until_ = 0;
  }

  Block &block_;
  std::vector<Values> used_;
  llvm::DenseMap<const Value *, size_t> lastRead_;
  std::vector<std::unique_ptr<Op>> waiting_;
  llvm::DenseSet<const Value *> late_, readLate_;
  size_t until_ = 0;
};

} // namespace

bool readBeforeUpdating(Block &block) {
  bool changed = false, updates = false;
  for (auto &op : block.ops) {
    updates |=
        op->opcode != Opcode::Const && !isView(*op) &&
        llvm::any_of(op->results, [](const Value *result) { return result->type.isArray(); });
    for (auto &region : op->regions)
      changed |= readBeforeUpdating(*region);
  }
  return (updates && Postponer(block).run()) || changed;
}

} // namespace dslc::passes::kernels
