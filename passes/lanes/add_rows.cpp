// `store_add_rows`. The rows of two lanes may overlap, so the lanes take turns, and SIMD runs along
// the row instead.
#include "passes/lanes/add_rows.h"

#include "ir/ops/views.h"
#include "passes/lanes/widener.h"

#include <llvm/ADT/bit.h>

namespace dslc::passes {

using namespace ir;

void addRowsOfOneLane(Builder &b, const Op &op, ValueRange operands, int widest) {
  AddRowsView<> rows(op, operands);
  ValueRange row = rows.row;
  Scalar real = row[0]->type.scalar;
  auto moved = [&](Value *pointer, Value *offset) {
    return b.create(Opcode::Address, {pointer, offset}, {Scalar::Ptr}, {.type = real})[0];
  };
  Value *corner = moved(rows.samples, rows.offset);

  for (size_t first = 0; first < row.size();) {
    auto length = static_cast<int>(llvm::bit_floor(std::min<size_t>(row.size() - first, widest)));
    auto spread = [&](Value *scalar) {
      return b.create(Opcode::Broadcast, scalar, scalar->type.withLanes(length))[0];
    };
    // Rows have an even length, so no piece is a lone scalar.
    Value *piece = spread(row[first]), *all = spread(b.boolean(true));
    for (int k = 1; k < length; ++k)
      piece = b.create(Opcode::WithLane, {piece, b.i32(k), row[first + k]}, piece->type)[0];
    Value *at = b.i32(static_cast<int64_t>(first));
    for (auto [number, weight] : llvm::enumerate(rows.weights)) {
      int64_t y = number % rows.ny, z = number / rows.ny;
      Value *plane = moved(corner, b.mul(rows.strideZ, b.i32(z)));
      Value *start = moved(plane, b.mul(rows.strideY, b.i32(y)));
      Value *before = b.create(Opcode::LoadLanes, {start, at, all}, piece->type)[0];
      b.create(Opcode::StoreLanes, {start, at, b.mulAdd(spread(weight), piece, before), all}, {});
    }
    first += length;
  }
}

void Widener::widenAddRows(const Op &op) {
  Values operands = lookup(op.operands);
  AddRowsView<> rows(op, operands);
  ValueRange reals = rows.reals;
  Scalar real = reals[0]->type.scalar;
  Value *table = spill(reals), *offsets = spill(ifRunning(rows.offset, i32(-1)));

  // Neighbouring lanes tend to overlap, and a load that overlaps a recent store must wait for it.
  int apart = std::min(lanes_, 4), groups = lanes_ / apart;
  forLoop(i32(lanes_), {}, [&](ValueRange turn) {
    Value *group = apply(Opcode::And, {turn[0], i32(groups - 1)});
    Value *lane =
        add(mul(group, i32(apart)), apply(Opcode::Shr, {turn[0], i32(llvm::Log2_32(groups))}));
    Value *offset = load(Scalar::I32, offsets, lane);
    ifThen(le(i32(0), offset), [&] {
      Values own{laneOf(rows.samples, lane), offset, laneOf(rows.strideY, lane),
                 laneOf(rows.strideZ, lane)};
      Value *column = create(Opcode::Address, {table, lane}, {Scalar::Ptr}, {.type = real})[0];
      for (int64_t number = 0; number < std::ssize(reals); ++number)
        own.push_back(load(real, column, i32(number * lanes_)));
      addRowsOfOneLane(*this, op, own, std::max(lanes_, 2));
    });
    return Values();
  });
}

} // namespace dslc::passes
