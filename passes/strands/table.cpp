#include "passes/strands/table.h"

#include "passes/heap.h"

#include <llvm/Support/MathExtras.h>

namespace dslc::passes {

using namespace ir;

namespace {

Value *aligned(Builder &b, Value *bytes) { return b.both(b.add(bytes, b.i64(7)), b.i64(-8)); }

Value *checked(Builder &builder, Value *block, Value *bytes) {
  builder.check(builder.ne(block, builder.integer(Scalar::Ptr, 0)),
                "out of memory: the strands need a block of {} bytes", bytes);
  return block;
}

} // namespace

Value *allocateBytes(Builder &builder, Value *bytes) {
  return checked(builder, builder.call("dsl_alloc", bytes, {Scalar::Ptr})[0], bytes);
}

Value *allocateBlock(Builder &builder, Value *count, int64_t itemBytes) {
  return allocateBytes(builder,
                       builder.mul(builder.convert(count, Scalar::I64), builder.i64(itemBytes)));
}

void prefetchCells(Builder &b, Value *block, const Type &cell, Value *first, int64_t count) {
  constexpr int64_t lineBytes = 64, mostBytes = 4 * lineBytes;
  if (!cell.isStatic())
    return;
  Value *start = b.mul(b.convert(first, Scalar::I64), b.i64(cell.bytes()));
  for (int64_t line = 0; line < std::min(count * cell.bytes(), mostBytes); line += lineBytes)
    b.create(Opcode::Prefetch,
             b.create(Opcode::Address, {block, b.add(start, b.i64(line))}, {Scalar::Ptr},
                      {.type = Scalar::U8}),
             {});
}

StateTable::StateTable(Builder &builder, std::vector<Leaf> leaves)
    : builder_(builder), leaves_(std::move(leaves)) {
  auto addColumn = [&](const Leaf &cell) {
    columns_.push_back({cell, builder.variable(builder.integer(Scalar::Ptr, 0))});
  };
  for (const Leaf &leaf : leaves_) {
    firstColumn_.push_back(columns_.size());
    addColumn(leaf.ownsBlock() ? Leaf{Scalar::Ptr} : leaf);
    for (int64_t extent : leaf.type.shape)
      if (extent == dynamicExtent && leaf.ownsBlock())
        addColumn({Scalar::I32});
  }
}

Value *StateTable::bytesOf(const Column &column, Value *rows) const {
  const auto &[type, extents] = column.cell;
  return byteCount(builder_, type.scalar, join({rows, allExtents(builder_, type, extents)}));
}

void StateTable::allocate(Value *rows) {
  for (const Column &column : columns_)
    builder_.set(column.address, allocateBytes(builder_, bytesOf(column, rows)));
}

void StateTable::grow(Value *usedRows, Value *rows) {
  for (const Column &column : columns_) {
    Value *used = bytesOf(column, usedRows), *bytes = bytesOf(column, rows);
    Value *block =
        builder_.call("dsl_grow", {builder_.get(column.address), used, bytes}, {Scalar::Ptr})[0];
    builder_.set(column.address, checked(builder_, block, bytes));
  }
}

void StateTable::free() {
  for (const Column &column : columns_)
    builder_.call("dsl_free", builder_.get(column.address));
}

void StateTable::replaceWith(const StateTable &other) {
  free();
  for (auto [own, theirs] : llvm::zip(columns_, other.columns_))
    builder_.set(own.address, builder_.get(theirs.address));
}

void StateTable::placeAt(Value *memory) {
  Value *offset = builder_.i64(0);
  for (const Column &column : columns_) {
    builder_.set(column.address, builder_.create(Opcode::Address, {memory, offset}, {Scalar::Ptr},
                                                 {.type = Scalar::U8})[0]);
    offset = builder_.add(offset, aligned(builder_, bytesOf(column, builder_.i32(1))));
  }
}

Value *StateTable::rowBytes() const {
  Value *bytes = builder_.i64(0);
  for (const Column &column : columns_)
    bytes = builder_.add(bytes, aligned(builder_, bytesOf(column, builder_.i32(1))));
  return bytes;
}

Value *StateTable::offsetOf(const Column &column, Value *row) const {
  const auto &[type, extents] = column.cell;
  if (type.isStatic() && type.count() == 1)
    return row;
  Value *count = type.isStatic()
                     ? builder_.i64(type.count())
                     : byteCount(builder_, Scalar::U8, allExtents(builder_, type, extents));
  return builder_.apply(Opcode::Mul, {builder_.convert(row, Scalar::I64), count}, NoWrap);
}

Value *StateTable::loadCell(size_t number, Value *row, unsigned flags) const {
  const Column &column = columns_[number];
  const auto &[type, extents] = column.cell;
  return builder_.load(type, builder_.get(column.address), offsetOf(column, row), extents,
                       type.isArray() ? flags : 0);
}

void StateTable::storeCell(size_t number, Value *row, Value *value) const {
  const Column &column = columns_[number];
  builder_.store(builder_.get(column.address), offsetOf(column, row), value);
}

Values StateTable::loadExtents(size_t leaf, Value *row) const {
  Values extents;
  for (int64_t extent : leaves_[leaf].type.shape)
    if (extent == dynamicExtent)
      extents.push_back(loadCell(firstColumn_[leaf] + 1 + extents.size(), row));
  return extents;
}

void StateTable::storeExtents(size_t leaf, Value *row, Value *value) const {
  for (auto [number, extent] : llvm::enumerate(builder_.dynamicExtents(value)))
    storeCell(firstColumn_[leaf] + 1 + number, row, extent);
}

Value *StateTable::load(size_t leaf, Value *row, unsigned flags) const {
  const Type &type = leaves_[leaf].type;
  Value *cell = loadCell(firstColumn_[leaf], row, flags);
  return !leaves_[leaf].ownsBlock()
             ? cell
             : builder_.load(type, cell, builder_.i32(0), loadExtents(leaf, row), View);
}

Value *StateTable::take(size_t leaf, Value *row) const {
  Value *block = loadCell(firstColumn_[leaf], row);
  return builder_.create(Opcode::Adopt, join({block, loadExtents(leaf, row)}),
                         leaves_[leaf].type)[0];
}

void StateTable::store(size_t leaf, Value *row, Value *value) const {
  if (leaves_[leaf].ownsBlock()) {
    storeExtents(leaf, row, value);
    value = builder_.create(Opcode::Surrender, value, {Scalar::Ptr})[0];
  }
  storeCell(firstColumn_[leaf], row, value);
}

Values StateTable::blocksOf(llvm::ArrayRef<size_t> leaves, Value *row) const {
  Values blocks;
  for (size_t leaf : leaves)
    if (leaves_[leaf].ownsBlock())
      blocks.push_back(loadCell(firstColumn_[leaf], row));
  return blocks;
}

void StateTable::moveRow(Value *row, const StateTable &source, Value *sourceRow) const {
  for (size_t column = 0; column < columns_.size(); ++column)
    storeCell(column, row, source.loadCell(column, sourceRow));
}

void StateTable::share(size_t leaf, const Ownership &ownership, Value *replaces) const {
  if (!leaves_[leaf].ownsBlock())
    return ownership.shareRows(column(leaf),
                               bytesOf(columns_[firstColumn_[leaf]], builder_.i32(1)));
  Type type = leaves_[leaf].type;
  llvm::erase(type.shape, dynamicExtent);
  Value *lengths = builder_.get(columns_[firstColumn_[leaf] + 1].address);
  ownership.shareSequences(column(leaf), lengths, type.bytes(), replaces);
}

} // namespace dslc::passes
