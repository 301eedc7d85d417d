// Strands that never see each other. Each runs to its end, or to the next pause, in registers.
#include "passes/strands/lowering.h"

#include <llvm/Support/MathExtras.h>

namespace dslc::passes {

using namespace ir;

namespace {

constexpr size_t mostTiledAxes = 3;
/// A grid with a shorter axis would leave too many lanes of its tiles idle.
constexpr int shortestTiledAxis = 8;

} // namespace

/// The lanes of a packet along each axis: as near a cube as can be, and longest on the last.
llvm::SmallVector<int> StrandLowering::tileShape() const {
  llvm::SmallVector<int> shape(extents_.size(), 1);
  size_t axes = std::min(shape.size(), mostTiledAxes);
  for (size_t doubling = 0; axes > 0 && doubling < llvm::Log2_32(lanes_); ++doubling)
    shape[shape.size() - 1 - doubling % axes] *= 2;
  return shape;
}

Values StrandLowering::placeInTile(ValueRange tileCounts, Value *packet, Value *lane) {
  llvm::SmallVector<int> shape = tileShape();
  Values coordinates(shape.size());
  Value *exists = boolean(true);
  for (size_t axis = shape.size(); axis-- > 0;) {
    Value *within = apply(Opcode::And, {lane, i32(shape[axis] - 1)});
    coordinates[axis] = add(mul(rem(packet, tileCounts[axis]), i32(shape[axis])), within);
    exists = both(exists, lt(coordinates[axis], extents_[axis]));
    packet = div(packet, tileCounts[axis]);
    lane = apply(Opcode::Shr, {lane, i32(llvm::Log2_32(shape[axis]))});
  }
  return join({exists, coordinates});
}

/// Gives the number of steps taken.
Value *StrandLowering::runAlone(ValueRange coordinates, Value *steps) {
  Value *row = i32(0), *isNew = get(uncreated_);
  for (auto [coordinate, extent] : llvm::zip(coordinates, extents_))
    row = add(mul(row, extent), coordinate);
  auto run = [&] {
    Values state = !createsLazily_ ? loadState(row)
                                   : ifElse(
                                         isNew, [&] { return initialState(coordinates); },
                                         [&] { return loadState(row); });
    Values last =
        loop(lt(i32(0), steps), join({{i32(0), statusValue(StrandStatus::Active)}, state}),
             [&](ValueRange carried) {
               Values next = inlineBlock(model_.region(StrandUpdate), carried.drop_front(2));
               Value *taken = add(carried[0], i32(1));
               Value *go = both(hasStatus(next[0], StrandStatus::Active), lt(taken, steps));
               return join({{go, taken}, next});
             });
    Value *status = last[1];
    state = stabilizeIfStable(status, ValueRange(last).drop_front(2));
    auto keep = [&](const Leaves &leaves) {
      storeState(row, state, leaves, invert(isNew));
      return Values();
    };
    ifElse(
        hasStatus(status, StrandStatus::Active), [&] { return keep(model_.all); },
        [&] { return keep(model_.outputs); });
    storeStatus(row, status);
    return Values{last[0]};
  };
  Value *isActive = ifElse(
      isNew, [&] { return Values{boolean(true)}; },
      [&] { return Values{hasStatus(loadStatus(row), StrandStatus::Active)}; })[0];
  return ifElse(isActive, run, [&] { return Values{i32(0)}; })[0];
}

void StrandLowering::runIndependently(Value *steps) {
  Value *count = get(count_);
  if (model_.has(StrandStart)) {
    forEachStrand(get(started_), true, [&](Value *row) { runMethod(StrandStart, row); });
    set(started_, count);
  }

  auto piecesOf = [&](Value *extent, int size) {
    return div(add(extent, i32(size - 1)), i32(size));
  };
  Attributes attributes = parallelAttributes();
  attributes.combine = {Combine::Max};
  Value *longest = nullptr;
  if (lanes_ == 1 || extents_.size() < 2 || model_.prints({StrandUpdate, StrandStabilize})) {
    auto element = [&](ValueRange row) { return Values{runAlone(coordinatesOf(row[0]), steps)}; };
    longest = map(count, element, attributes)[0];
  } else {
    Values tileCounts;
    Value *tiles = i32(1), *isTiled = boolean(true);
    for (auto [extent, size] : llvm::zip(extents_, tileShape())) {
      tileCounts.push_back(piecesOf(extent, size));
      tiles = mul(tiles, tileCounts.back());
      if (size > 1)
        isTiled = both(isTiled, le(i32(shortestTiledAxis), extent));
    }
    auto element = [&](ValueRange index) {
      auto inRows = [&] {
        Value *row = add(mul(index[0], i32(lanes_)), index[1]);
        return join({lt(row, count), coordinatesOf(row)});
      };
      Values place =
          ifElse(isTiled, [&] { return placeInTile(tileCounts, index[0], index[1]); }, inRows);
      return ifElse(
          place[0], [&] { return Values{runAlone(ValueRange(place).drop_front(), steps)}; },
          [&] { return Values{i32(0)}; });
    };
    longest =
        map({select(isTiled, tiles, piecesOf(count, lanes_)), i32(lanes_)}, element, attributes)[0];
  }
  // A step in which every strand stops in its `start` method still counts.
  increase(steps_, max(longest, min(steps, min(get(active_), i32(1)))));
  set(uncreated_, boolean(false));
  recount();
}

} // namespace dslc::passes
