#include "passes/strands/blocks.h"

#include <llvm/Support/MathExtras.h>

namespace dslc::passes {

using namespace ir;

namespace {

constexpr int mostCurveAxes = 3;
/// Large blocks keep the lanes full, and many blocks keep the threads busy.
constexpr int mostPlaceBits = 12;
constexpr int64_t enoughBlocks = 128;

} // namespace

Values coordinatesOf(Builder &builder, ValueRange extents, Value *row) {
  Values coordinates(extents.size());
  for (size_t axis = extents.size(); axis-- > 0;) {
    coordinates[axis] = axis == 0 ? row : builder.rem(row, extents[axis]);
    row = builder.div(row, extents[axis]);
  }
  return coordinates;
}

Blocks::Blocks(Builder &builder, ValueRange extents, Value *strands, int lanes, bool onGpu)
    : builder_(builder), extents_(extents), strands_(strands),
      curveAxes_(lanes > 1 ? std::min(static_cast<int>(extents.size()), mostCurveAxes) : 0),
      followsCurve_(builder.boolean(true)) {
  Builder &b = builder;
  auto powerOfTwo = [&](Value *bits) { return b.apply(Opcode::Shl, {b.i32(1), bits}); };
  auto piecesOf = [&](Value *whole, Value *piece) {
    return b.div(b.add(whole, b.sub(piece, b.i32(1))), piece);
  };
  auto laneBits = static_cast<int>(llvm::Log2_32(lanes));
  Value *bits = b.i32(laneBits);
  for (int more = laneBits + 1; more <= mostPlaceBits && !onGpu; ++more)
    bits = b.select(b.le(b.i32(enoughBlocks << more), strands), b.i32(more), bits);
  size_ = powerOfTwo(bits);
  count_ = piecesOf(strands, size_);
  if (curveAxes_ < 2)
    return;

  Value *onCurve = b.i32(1);
  for (auto [axis, extent] : llvm::enumerate(extents)) {
    auto later = static_cast<int>(extents.size() - 1 - axis);
    Value *ownBits = b.div(b.add(bits, b.i32(curveAxes_ - 1 - later)), b.i32(curveAxes_));
    sides_.push_back(later < curveAxes_ ? powerOfTwo(ownBits) : b.i32(1));
    blocksAlong_.push_back(piecesOf(extent, sides_.back()));
    onCurve = b.mul(onCurve, blocksAlong_.back());
    // A thinner grid would leave most of each block empty.
    followsCurve_ = b.both(followsCurve_, b.le(sides_.back(), extent));
  }
  if (onGpu) // its items are numbered in 32 bits
    followsCurve_ = b.both(followsCurve_, b.le(strands, b.i32(INT32_MAX >> (mostCurveAxes + 1))));
  count_ = b.select(followsCurve_, onCurve, count_);
}

Values Blocks::strandAt(Value *block, Value *place) const {
  Builder &b = builder_;
  auto inOrder = [&] {
    Value *row = b.add(b.mul(block, size_), place);
    return join({b.lt(row, strands_), coordinatesOf(b, extents_, row)});
  };
  if (curveAxes_ < 2)
    return inOrder();
  return b.ifElse(followsCurve_, [&] { return strandOnCurve(block, place); }, inOrder);
}

Values Blocks::strandOnCurve(Value *block, Value *place) const {
  Builder &b = builder_;
  Values coordinates = coordinatesOf(b, blocksAlong_, block);
  for (auto [coordinate, side] : llvm::zip(coordinates, sides_))
    coordinate = b.mul(coordinate, side);
  for (int bit = 0; bit < mostPlaceBits; ++bit) {
    Value *&coordinate = coordinates[coordinates.size() - 1 - bit % curveAxes_];
    int ownBit = bit / curveAxes_;
    Value *moved = b.apply(Opcode::Shr, {place, b.i32(bit - ownBit)});
    coordinate = b.add(coordinate, b.both(moved, b.i32(1 << ownBit)));
  }
  Value *exists = b.boolean(true);
  for (auto [coordinate, extent] : llvm::zip(coordinates, extents_))
    exists = b.both(exists, b.lt(coordinate, extent));
  return join({exists, coordinates});
}

} // namespace dslc::passes
