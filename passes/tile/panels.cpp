// Copies what the lanes read many times into an array of their own, where it lies interleaved.
#include "passes/lanes/lanes.h"
#include "passes/schedule/packet.h"
#include "passes/tile/nest_builder.h"
#include "passes/tile/steps.h"

namespace dslc::passes::scheduling {

using namespace ir;

namespace {

/// Moves arithmetic on indices out of the inner loops, so that the start of a window is known
/// before them.
class IndexHoister : public Rewriter {
  void visit(const Op &op) override {
    Values operands = lookup(op.operands);
    auto isInner = [&](const Value *value) {
      return llvm::is_contained(openBlocks().drop_front(), value->block());
    };
    bool isIndex = op.results.size() == 1 && op.result()->type == Type(Scalar::I32) &&
                   (op.is(Elementwise) || op.opcode == Opcode::Const);
    if (isIndex && llvm::none_of(operands, isInner))
      bind(op.results, Builder(*openBlocks().front())
                           .create(op.opcode, operands, op.result()->type, op.attributes));
    else
      clone(op);
  }
};

/// Builds one panel.
class PanelWriter : public Builder {
public:
  PanelWriter(Block &into, const Panel &panel, const Rewriter &values)
      : Builder(into), panel_(panel), values_(values) {
    location = values.location;
    for (const Panel::Window &window : panel.windows)
      if (window.length > 0) {
        room_.push_back(window.length);
        extents_.push_back(window.extent ? values.lookup(window.extent) : i32(window.length));
      }
  }

  Value *copyScalars() {
    Type room(panel_.array->type.scalar, room_);
    return accumulate(undefined(room), [&](ValueRange copy) {
      return map(extents_, [&](ValueRange positions) {
        storeAt(copy[0], positions, extract(array(), indicesAt(positions)));
        return Values();
      });
    })[0];
  }

  /// `lanes` loads a short row for each lane faster than it gathers its scalars. The last row ends
  /// where the window does, and so may overlap the one before.
  Value *copyRows() {
    size_t axes = panel_.rowAxes(), kept = panel_.windows.size() - axes;
    int64_t inner = array()->type.element(static_cast<int>(kept) + 1).count();
    Shape flat(llvm::ArrayRef(array()->type.shape).take_front(kept)),
        room(llvm::ArrayRef(room_).drop_back(axes));
    if (axes > 1)
      flat.push_back(array()->type.element(static_cast<int>(kept)).count());
    room.push_back(panel_.rowLength());
    Value *source = axes == 1 ? array() : reshape(array(), flat, dynamicExtents(array()));
    Value *length = apply(Opcode::Mul, {extents_[room.size() - 1], i32(inner)}, NoWrap);
    Value *copy = accumulate(undefined(Type(source->type.scalar, room)), [&](ValueRange into) {
      auto copyRuns = [&](Value *count, int64_t run) {
        map(join({ValueRange(extents_).drop_back(axes), count}), [&](ValueRange counters) {
          Values place = indicesAt(join({counters.drop_back(), Values(axes, i32(0))}));
          Value *start = apply(Opcode::Mul, {place[kept], i32(inner)}, NoWrap);
          Value *first =
              min(apply(Opcode::Mul, {counters.back(), i32(run)}, NoWrap), sub(length, i32(run)));
          Values scalars, positions;
          for (int64_t k = 0; k < run; ++k) {
            positions.push_back(apply(Opcode::Add, {first, i32(k)}, NoWrap));
            scalars.push_back(
                extract(source, join({ValueRange(place).take_front(kept),
                                      apply(Opcode::Add, {start, positions.back()}, NoWrap)})));
          }
          for (auto [position, scalar] : llvm::zip(positions, scalars))
            storeAt(into[0], join({counters.drop_back(), position}), scalar);
          return Values();
        });
      };
      Value *isShort = lt(length, i32(shortRow));
      ifThen(isShort, [&] { copyRuns(length, 1); });
      ifThen(invert(isShort),
             [&] { copyRuns(div(add(length, i32(shortRow - 1)), i32(shortRow)), shortRow); });
      return Values();
    })[0];
    return reshape(copy, room_);
  }

private:
  Value *array() const { return values_.lookup(panel_.array); }

  Values indicesAt(ValueRange positions) {
    Values indices;
    auto build = [&](const Polynomial &sum) {
      return sum.build(*this, Scalar::I32, [&](Value *term) { return values_.lookup(term); });
    };
    for (const Panel::Window &window : panel_.windows) {
      indices.push_back(build(window.start));
      if (window.length > 0) {
        indices.back() = apply(
            Opcode::Add, {indices.back(), mul(positions.front(), build(window.step))}, NoWrap);
        positions = positions.drop_front();
      }
    }
    return indices;
  }

  const Panel &panel_;
  const Rewriter &values_;
  Shape room_;
  Values extents_;
};

class Packer : public Rewriter {
public:
  Packer(const Op &map, const Block &scope, ValueRange arrays)
      : packet_(map, static_cast<int>(map.operands.size()) - 1), panels_(packet_.panels(scope)),
        copies_(panels_.size()) {
    for (auto [number, panel] : llvm::enumerate(panels_))
      if (llvm::is_contained(arrays, panel.array) && panel.size() > 1 &&
          panel.size() <= mostPrivateScalars)
        for (const Panel::Load &load : panel.loads)
          reads_[load.op] = {number, load.positions};
  }

private:
  void visit(const Op &op) override {
    auto found = reads_.find(&op);
    if (found == reads_.end()) {
      clone(op);
      return;
    }
    const auto &[number, positions] = found->second;
    if (!copies_[number]) {
      PanelWriter writer(*openBlocks().front(), panels_[number], *this);
      copies_[number] =
          packet_.copiesByRows(panels_[number]) ? writer.copyRows() : writer.copyScalars();
    }
    bind(op.result(), extract(copies_[number], lookup(positions)));
  }

  Packet packet_;
  std::vector<Panel> panels_;
  Values copies_;
  llvm::DenseMap<const Op *, std::pair<size_t, Values>> reads_;
};

} // namespace

void packPanels(const Op &map, Op &scope, ValueRange arrays) {
  setBody(scope, IndexHoister().cloneBlock(scope.region()));
  setBody(scope, Packer(map, scope.region(), arrays).cloneBlock(scope.region()));
}

} // namespace dslc::passes::scheduling
