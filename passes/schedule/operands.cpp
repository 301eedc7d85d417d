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

constexpr int64_t largestCached = 4096;

Packet packetOf(const Op &map) { return {map, static_cast<int>(map.operands.size()) - 1}; }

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
  explicit ConstantLayout(const Op &map) : map_(map), packet_(packetOf(map)) {}

private:
  /// The axis of a constant that should come last for this load.
  std::optional<size_t> fastestAxis(const Op &load) const {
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

  /// What one packet reads of a large constant had best lie together.
  int64_t panelWidth(const Op &load, size_t axis) const {
    const Type &type = load.operands[0]->type;
    bool cuts = indicesOf(load)[axis] == map_.region().arguments.all().back() && type.rank() > 1 &&
                type.shape[axis] > map_.attributes.lanes && type.count() > largestCached;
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
  std::map<std::tuple<const Value *, size_t, int64_t>, Constant> moved_;
};

/// Moves arithmetic on indices out of the inner loops, so that the start of a window is known
/// there.
class IndexHoister : public Rewriter {
  void visit(const Op &op) override {
    Block &body = *openBlocks().front();
    Values operands = lookup(op.operands);
    auto isInner = [&](const Value *value) {
      return llvm::is_contained(openBlocks().drop_front(), value->block());
    };
    bool isIndex = op.results.size() == 1 && op.result()->type == Type(Scalar::I32) &&
                   (op.is(Elementwise) || op.opcode == Opcode::Const);
    if (isIndex && llvm::none_of(operands, isInner))
      bind(op.results, Builder(body).create(op.opcode, operands, op.result()->type, op.attributes));
    else
      clone(op);
  }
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
    for (auto [index, window] : llvm::zip(indicesOf(op), slab.windows))
      if (window.length > 0)
        moving.push_back(lookup(window.start ? counterOf(index, window) : index));
    bind(op.result(), extract(copy, moving));
  }

  Value *stage(const Slab &slab) {
    Builder top(*openBlocks().front());
    top.location = location;
    Value *array = lookup(slab.array);
    Shape shape;
    Values extents;
    for (const Slab::Window &window : slab.windows)
      if (window.length > 0)
        shape.push_back(window.length);
    // `lanes` loads a short row for each lane faster than it gathers its scalars.
    constexpr int64_t row = 4;
    std::vector<Slab::Window> windows = slab.windows;
    int64_t run = 1;
    while (!windows.empty() && !windows.back().start) {
      run *= windows.back().length;
      windows.pop_back();
    }
    bool inRows = slab.access == Access::Scattered && run % row == 0;
    if (inRows) {
      array = reshapeEnd(top, array, static_cast<int>(windows.size()), {run / row, row});
      windows.push_back({.length = run / row});
    } else {
      windows = slab.windows;
    }
    for (const Slab::Window &window : windows)
      if (window.length > 0)
        extents.push_back(top.i32(window.length));
    Value *copy = top.map(extents, [&](ValueRange moving) {
      Values indices;
      const auto *next = moving.begin();
      for (auto [start, length] : windows)
        indices.push_back(length == 0 ? lookup(start)
                          : start     ? top.apply(Opcode::Add, {lookup(start), *next++}, NoWrap)
                                      : *next++);
      return Values{top.extract(array, indices)};
    })[0];
    return inRows ? top.reshape(copy, shape) : copy;
  }

  /// Keeps the first axes, and gives the rest, which are static, another shape.
  static Value *reshapeEnd(Builder &builder, Value *array, int kept, llvm::ArrayRef<int64_t> end) {
    Shape shape(array->type.shape.begin(), array->type.shape.begin() + kept);
    llvm::append_range(shape, end);
    return builder.reshape(array, shape, builder.dynamicExtents(array));
  }

  std::vector<Slab> slabs_;
  Values copies_;
  llvm::DenseMap<const Op *, size_t> slabOf_;
};

} // namespace

void layOutConstants(Op &map) { setBody(map, ConstantLayout(map).cloneBlock(map.region())); }

void stageOperands(Op &map) {
  setBody(map, IndexHoister().cloneBlock(map.region()));
  if (Stager stager(map); stager.hasWork())
    setBody(map, stager.cloneBlock(map.region()));
}

} // namespace dslc::passes::scheduling
