// Puts the operands of a map's inner loops where the lanes read them fastest.
#include "ir/analysis.h"
#include "passes/schedule/nest_builder.h"
#include "passes/schedule/packet.h"
#include "passes/schedule/steps.h"

#include <cstring>
#include <map>

namespace dslc::passes::scheduling {

using namespace ir;

namespace {

Packet packetOf(const Op &map) { return {map, static_cast<int>(map.operands.size()) - 1}; }

Constant withAxisLast(const Constant &array, size_t axis) {
  Type type = array.type();
  int64_t extent = type.shape[axis], after = type.element(static_cast<int>(axis) + 1).count();
  std::rotate(type.shape.begin() + axis, type.shape.begin() + axis + 1, type.shape.end());
  Constant moved = Constant::zeros(type);
  std::byte *to = moved.mutableData();
  int size = byteSize(type.scalar);
  for (int64_t start = 0; start < type.count(); start += extent * after)
    for (int64_t j = 0; j < after; ++j)
      for (int64_t i = 0; i < extent; ++i, to += size)
        std::memcpy(to, array.data() + (start + i * after + j) * size, size);
  return moved;
}

class ConstantLayout : public Rewriter {
public:
  explicit ConstantLayout(const Op &map) : map_(map), packet_(packetOf(map)) {}

private:
  /// The axis of a constant that should come last for this load.
  std::optional<size_t> fastestAxis(const Op &load) const {
    constexpr int64_t largestCached = 4096;
    const Value *array = load.operands[0];
    if (!array->constant() || load.result()->type.isArray())
      return std::nullopt;
    if (packet_.varying().contains(load.result()))
      return packet_.steppingIndex(load);
    const Op *loop = load.parent->parent;
    if (array->type.count() <= largestCached || loop == &map_ || loop->opcode != Opcode::Map)
      return std::nullopt;
    const auto *found = llvm::find(indicesOf(load), load.parent->arguments.all().back());
    if (found == indicesOf(load).end())
      return std::nullopt;
    return found - indicesOf(load).begin();
  }

  void visit(const Op &op) override {
    auto axis = op.opcode == Opcode::Extract ? fastestAxis(op) : std::nullopt;
    if (!axis || *axis + 1 == indicesOf(op).size()) {
      clone(op);
      return;
    }
    auto [entry, isNew] = moved_.try_emplace({op.operands[0], *axis});
    if (isNew)
      entry->second = withAxisLast(*op.operands[0]->constant(), *axis);
    Values indices = lookup(indicesOf(op));
    std::rotate(indices.begin() + *axis, indices.begin() + *axis + 1, indices.end());
    // It stands at the top of the body, so that it counts as outside the inner loops.
    Builder top(*openBlocks().front());
    bind(op.result(), extract(top.constant(entry->second), indices));
  }

  const Op &map_;
  Packet packet_;
  std::map<std::pair<const Value *, size_t>, Constant> moved_;
};

class Stager : public Rewriter {
public:
  explicit Stager(const Op &map) : slabs_(packetOf(map).slabs()), copies_(slabs_.size()) {
    for (auto [number, slab] : llvm::enumerate(slabs_))
      if (slab.isWorthStaging())
        for (const Op *load : slab.loads)
          slabOf_[load] = number;
  }
  bool hasWork() const { return !slabOf_.empty(); }

private:
  void visit(const Op &op) override {
    auto found = slabOf_.find(&op);
    if (found == slabOf_.end()) {
      clone(op);
      return;
    }
    const Slab &slab = slabs_[found->second];
    Value *&copy = copies_[found->second];
    if (!copy)
      copy = stage(slab);
    Values moving;
    for (auto [index, fixed] : llvm::zip(indicesOf(op), slab.fixed))
      if (!fixed)
        moving.push_back(lookup(index));
    bind(op.result(), extract(copy, moving));
  }

  Value *stage(const Slab &slab) {
    Builder top(*openBlocks().front());
    top.location = location;
    Values extents;
    for (auto [extent, fixed] : llvm::zip(slab.array->type.shape, slab.fixed))
      if (!fixed)
        extents.push_back(top.i32(extent));
    return top.map(extents, [&](ValueRange moving) {
      Values indices;
      const auto *next = moving.begin();
      for (Value *fixed : slab.fixed)
        indices.push_back(fixed ? lookup(fixed) : *next++);
      return Values{top.extract(lookup(slab.array), indices)};
    })[0];
  }

  std::vector<Slab> slabs_;
  Values copies_;
  llvm::DenseMap<const Op *, size_t> slabOf_;
};

} // namespace

void layOutConstants(Op &map) { setBody(map, ConstantLayout(map).cloneBlock(map.region())); }

void stageOperands(Op &map) {
  if (Stager stager(map); stager.hasWork())
    setBody(map, stager.cloneBlock(map.region()));
}

} // namespace dslc::passes::scheduling
