// Lays constants out so that a map's lanes and inner loops read them in order.
#include "ir/analysis.h"
#include "passes/schedule/packet.h"
#include "passes/tile/nest_builder.h"
#include "passes/tile/steps.h"

#include <cstring>
#include <map>

namespace dslc::passes::scheduling {

using namespace ir;

namespace {

/// Moves an axis to the end. With a width, it is cut into panels, whose number comes first.
Constant withAxisLast(const Constant &array, size_t axis, int64_t width) {
  Type type = array.type();
  int64_t extent = type.shape[axis], after = type.element(static_cast<int>(axis) + 1).count();
  int64_t count = type.count(), length = width > 0 ? width : extent;
  type.shape.erase(type.shape.begin() + axis);
  type.shape.push_back(length);
  Constant moved = Constant::zeros(width > 0 ? type.stacked((extent + width - 1) / width) : type);
  std::byte *to = moved.mutableData();
  int size = byteSize(type.scalar);
  for (int64_t first = 0; first < extent; first += length)
    for (int64_t start = 0; start < count; start += extent * after)
      for (int64_t j = 0; j < after; ++j)
        for (int64_t i = first; i < first + length; ++i, to += size)
          if (i < extent)
            std::memcpy(to, array.data() + (start + i * after + j) * size, size);
  return moved;
}

class ConstantLayout : public Rewriter {
public:
  ConstantLayout(const Op &map, const MachineModel &machine)
      : map_(map), packet_(map, static_cast<int>(map.operands.size()) - 1),
        cachedBytes_(machine.firstCacheBytes / 2) {}

private:
  /// The axis of a constant that should come last for this load.
  std::optional<size_t> fastestAxis(const Op &load) const {
    const Value *array = load.operands[0];
    if (!array->constant() || load.result()->type.isArray())
      return std::nullopt;
    if (packet_.varying().contains(load.result()))
      return packet_.steppingIndex(load);
    const Op *loop = load.parent->parent;
    if (array->type.bytes() <= cachedBytes_ || loop == &map_ || loop->opcode != Opcode::Map)
      return std::nullopt;
    const auto *found = llvm::find(indicesOf(load), load.parent->arguments.all().back());
    if (found == indicesOf(load).end())
      return std::nullopt;
    return found - indicesOf(load).begin();
  }

  /// What one packet reads of a large constant had best lie together.
  int64_t panelWidth(const Op &load, size_t axis) const {
    const Type &type = load.operands[0]->type;
    bool cuts = load.parent != &map_.region() &&
                indicesOf(load)[axis] == map_.region().arguments.all().back() && type.rank() > 1 &&
                type.shape[axis] > map_.attributes.lanes && type.bytes() > cachedBytes_;
    return cuts ? map_.attributes.lanes : 0;
  }

  void visit(const Op &op) override {
    auto axis = op.opcode == Opcode::Extract ? fastestAxis(op) : std::nullopt;
    int64_t width = axis ? panelWidth(op, *axis) : 0;
    if (!axis || (width == 0 && *axis + 1 == indicesOf(op).size())) {
      clone(op);
      return;
    }
    auto [entry, isNew] = moved_.try_emplace({op.operands[0], *axis, width});
    if (isNew)
      entry->second = withAxisLast(*op.operands[0]->constant(), *axis, width);
    Values indices = lookup(indicesOf(op));
    std::rotate(indices.begin() + *axis, indices.begin() + *axis + 1, indices.end());
    if (width > 0) {
      Value *panel = apply(Opcode::Shr, {indices.back(), i32(llvm::Log2_64(width))});
      indices.back() = apply(Opcode::And, {indices.back(), i32(width - 1)});
      indices.insert(indices.begin(), panel);
    }
    // It stands at the top of the body, so that it counts as outside the inner loops.
    Builder top(*openBlocks().front());
    bind(op.result(), extract(top.constant(entry->second), indices));
  }

  const Op &map_;
  Packet packet_;
  int64_t cachedBytes_; ///< a smaller constant stays in the first cache however it lies
  std::map<std::tuple<const Value *, size_t, int64_t>, Constant> moved_;
};

} // namespace

void layOutConstants(Op &map, const MachineModel &machine) {
  setBody(map, ConstantLayout(map, machine).cloneBlock(map.region()));
}

} // namespace dslc::passes::scheduling
