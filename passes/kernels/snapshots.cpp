// `pivot = m[k]; foreach (i …) m[i] -= f * pivot;` reads a row of the old matrix while it writes
// the new one. A copy of that row lets the matrix change in place.
#include "passes/fuse/uses.h"
#include "passes/kernels/steps.h"
#include "passes/nests.h"

namespace dslc::passes::kernels {

using namespace ir;

namespace {

/// Reads that agree on the indices which are known before the update.
struct Part {
  Values fixed; ///< for each axis; null for the others
  std::vector<Op *> reads;
};

class Snapshotter {
public:
  explicit Snapshotter(Block &block) : block_(block) {
    for (auto [position, op] : llvm::enumerate(block.ops)) {
      positions_[op.get()] = position;
      walk(*op, [&](const Op &inner) {
        auto note = [&](ValueRange used) {
          for (const Value *array : used)
            if (array->type.isArray() && array->block() == &block && inner.opcode != Opcode::Extent)
              users_[array].emplace_back(position, const_cast<Op *>(&inner));
        };
        note(inner.operands);
        for (const auto &region : inner.regions)
          note(region->yields);
      });
    }
  }

  bool run() {
    std::vector<std::unique_ptr<Op>> old = std::exchange(block_.ops, {});
    for (auto [position, op] : llvm::enumerate(old)) {
      for (Value *array : targetsOf(*op))
        if (auto parts = partsReadLate(array, *op, position))
          for (const Part &part : *parts)
            copy(array, part, op->location);
      block_.ops.push_back(std::move(op));
    }
    if (changed_)
      replaceUses(block_, replacements_);
    return changed_;
  }

private:
  /// The arrays of this block that the operation could overwrite.
  Values targetsOf(const Op &op) const {
    Values arrays;
    const Op *loop = block_.parent && isLoop(*block_.parent) ? block_.parent : nullptr;
    if (loop && op.opcode == Opcode::Map)
      for (auto [carried, next] : llvm::zip(LoopView(*loop).carried, LoopView(*loop).next))
        if (next->op == &op && carried->type.isArray() &&
            carried->type.rank() == std::ssize(op.operands))
          arrays.push_back(carried);
    for (Value *array : op.operands) {
      bool isOwn = array->op ? !array->constant() && !isView(*array->op) &&
                                   array->op->opcode != Opcode::Input
                             : loop != nullptr;
      if (isOwn && array->block() == &block_ && fusion::mayOverwrite(op, array))
        arrays.push_back(array);
    }
    return arrays;
  }

  bool isKnownBefore(const Value *index, size_t position) const {
    if (index->block() == &block_)
      return !index->op || positions_.lookup(index->op) < position;
    return !isDefinedWithin(index, block_);
  }

  /// Nothing unless they are a small share of the array, and all that keeps it alive.
  std::optional<std::vector<Part>> partsReadLate(const Value *array, const Op &writer,
                                                 size_t position) {
    constexpr size_t mostParts = 16;
    std::vector<Part> parts;
    double scalars = 0;
    for (auto [at, user] : users_.lookup(array)) {
      bool readsOwnElement = user->opcode == Opcode::Extract && writer.opcode == Opcode::Map &&
                             indicesOf(*user) == writer.region().arguments.all();
      if (at < position || readsOwnElement ||
          (user == &writer && llvm::count(writer.operands, array) == 1 &&
           writer.opcode != Opcode::Map))
        continue;
      if (user->opcode != Opcode::Extract || parts.size() == mostParts)
        return std::nullopt;
      Values fixed(array->type.rank());
      double size = 1;
      for (auto [place, index] : llvm::zip(fixed, indicesOf(*user)))
        place = isKnownBefore(index, position) ? index : nullptr;
      for (auto [place, extent] : llvm::zip(fixed, array->type.shape))
        size *= place ? 1 : countOf(Type(Scalar::Bool, extent));
      auto same = llvm::find_if(parts, [&](const Part &part) { return part.fixed == fixed; });
      scalars += same == parts.end() ? size : 0;
      (same == parts.end() ? parts.emplace_back(Part{fixed}) : *same).reads.push_back(user);
    }
    bool pays = 4 * scalars <= countOf(array->type) && !llvm::is_contained(block_.yields, array);
    return pays ? std::optional(parts) : std::nullopt;
  }

  /// The reads may be under a branch, so the copy tests their indices itself.
  void copy(Value *array, const Part &part, const Location &location) {
    Builder b(block_);
    b.location = location;
    Values extents;
    Value *isInside = b.boolean(true);
    for (auto [axis, index] : llvm::enumerate(part.fixed)) {
      Value *extent = b.extent(array, static_cast<int>(axis));
      if (index)
        isInside = b.both(isInside, b.inRange(index, extent));
      else
        extents.push_back(extent);
    }
    Value *snapshot = b.map(extents, [&](ValueRange counters) {
      Values place = part.fixed;
      const auto *next = counters.begin();
      for (Value *&index : place)
        index = index ? index : *next++;
      return b.ifElse(
          isInside, [&] { return Values{b.extract(array, place)}; },
          [&] { return Values{b.undefined(array->type.scalar)}; });
    })[0];
    for (Op *read : part.reads) {
      Values operands{snapshot};
      for (auto [place, index] : llvm::zip(part.fixed, indicesOf(*read)))
        if (!place)
          operands.push_back(index);
      if (operands.size() == 1)
        replacements_[read->result()] = snapshot;
      else
        read->operands = operands;
    }
    users_.erase(array);
    changed_ = true;
  }

  Block &block_;
  llvm::DenseMap<const Op *, size_t> positions_;
  llvm::DenseMap<const Value *, std::vector<std::pair<size_t, Op *>>> users_;
  llvm::DenseMap<const Value *, Value *> replacements_;
  bool changed_ = false;
};

} // namespace

bool snapshotLateReads(Block &block) {
  bool changed = false, mayUpdate = block.parent && isLoop(*block.parent) &&
                                    llvm::any_of(block.arguments, [](const Value *carried) {
                                      return carried->type.isArray();
                                    });
  for (auto &op : block.ops) {
    mayUpdate |= llvm::any_of(op->operands,
                              [&](const Value *array) { return fusion::mayOverwrite(*op, array); });
    for (auto &region : op->regions)
      changed |= snapshotLateReads(*region);
  }
  return (mayUpdate && Snapshotter(block).run()) || changed;
}

} // namespace dslc::passes::kernels
