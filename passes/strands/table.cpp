#include "passes/strands/table.h"

#include <llvm/Support/MathExtras.h>

namespace dslc::passes {

using namespace ir;

namespace {

int64_t alignedBytesOf(const Type &type) { return llvm::alignTo(type.bytes(), 8); }

Value *bytesFor(Builder &builder, Value *count, int64_t itemBytes) {
  return builder.mul(builder.convert(count, Scalar::I64), builder.i64(itemBytes));
}

Value *checked(Builder &builder, Value *block, Value *bytes) {
  builder.check(builder.ne(block, builder.integer(Scalar::Ptr, 0)),
                "out of memory: the strands need a block of {} bytes", bytes);
  return block;
}

} // namespace

Value *allocateBlock(Builder &builder, Value *count, int64_t itemBytes) {
  Value *bytes = bytesFor(builder, count, itemBytes);
  return checked(builder, builder.call("dsl_alloc", bytes, {Scalar::Ptr})[0], bytes);
}

StateTable::StateTable(Builder &builder, llvm::ArrayRef<Type> leaves)
    : builder_(builder), leaves_(leaves) {
  auto addColumn = [&](const Type &type) {
    columns_.push_back({type, builder.variable(builder.integer(Scalar::Ptr, 0))});
  };
  for (const Type &leaf : leaves) {
    firstColumn_.push_back(columns_.size());
    addColumn(leaf.isStatic() ? leaf : Scalar::Ptr);
    for (int64_t extent : leaf.shape)
      if (extent == dynamicExtent)
        addColumn(Scalar::I32);
  }
}

void StateTable::allocate(Value *rows) {
  for (const Column &column : columns_)
    builder_.set(column.address, allocateBlock(builder_, rows, column.type.bytes()));
}

void StateTable::grow(Value *usedRows, Value *rows) {
  for (const Column &column : columns_) {
    Value *used = bytesFor(builder_, usedRows, column.type.bytes());
    Value *bytes = bytesFor(builder_, rows, column.type.bytes());
    Value *block =
        builder_.call("dsl_grow", {builder_.get(column.address), used, bytes}, {Scalar::Ptr})[0];
    builder_.set(column.address, checked(builder_, block, bytes));
  }
}

void StateTable::free() {
  for (const Column &column : columns_)
    builder_.call("dsl_free", builder_.get(column.address));
}

void StateTable::placeAt(Value *memory) {
  int64_t offset = 0;
  for (const Column &column : columns_) {
    builder_.set(column.address, builder_.create(Opcode::Address, {memory, builder_.i64(offset)},
                                                 {Scalar::Ptr}, {.type = Scalar::U8})[0]);
    offset += alignedBytesOf(column.type);
  }
}

int64_t StateTable::rowBytes() const {
  int64_t bytes = 0;
  for (const Column &column : columns_)
    bytes += alignedBytesOf(column.type);
  return bytes;
}

Value *StateTable::offsetOf(const Column &column, Value *row) const {
  if (column.type.count() == 1)
    return row;
  return builder_.apply(
      Opcode::Mul, {builder_.convert(row, Scalar::I64), builder_.i64(column.type.count())}, NoWrap);
}

Value *StateTable::loadCell(size_t number, Value *row, unsigned flags) const {
  const Column &column = columns_[number];
  return builder_.load(column.type, builder_.get(column.address), offsetOf(column, row), {},
                       column.type.isArray() ? flags : 0);
}

void StateTable::storeCell(size_t number, Value *row, Value *value) const {
  const Column &column = columns_[number];
  builder_.store(builder_.get(column.address), offsetOf(column, row), value);
}

Values StateTable::loadExtents(size_t leaf, Value *row) const {
  Values extents;
  for (int64_t extent : leaves_[leaf].shape)
    if (extent == dynamicExtent)
      extents.push_back(loadCell(firstColumn_[leaf] + 1 + extents.size(), row));
  return extents;
}

void StateTable::storeExtents(size_t leaf, Value *row, Value *value) const {
  for (auto [number, extent] : llvm::enumerate(builder_.dynamicExtents(value)))
    storeCell(firstColumn_[leaf] + 1 + number, row, extent);
}

Value *StateTable::load(size_t leaf, Value *row, unsigned flags) const {
  const Type &type = leaves_[leaf];
  Value *cell = loadCell(firstColumn_[leaf], row, flags);
  return type.isStatic() ? cell
                         : builder_.load(type, cell, builder_.i32(0), loadExtents(leaf, row), View);
}

Value *StateTable::take(size_t leaf, Value *row) const {
  Value *block = loadCell(firstColumn_[leaf], row);
  return builder_.create(Opcode::Adopt, join({block, loadExtents(leaf, row)}), leaves_[leaf])[0];
}

void StateTable::store(size_t leaf, Value *row, Value *value) const {
  if (!leaves_[leaf].isStatic()) {
    storeExtents(leaf, row, value);
    value = builder_.create(Opcode::Surrender, value, {Scalar::Ptr})[0];
  }
  storeCell(firstColumn_[leaf], row, value);
}

Values StateTable::blocksOf(llvm::ArrayRef<size_t> leaves, Value *row) const {
  Values blocks;
  for (size_t leaf : leaves)
    if (!leaves_[leaf].isStatic())
      blocks.push_back(loadCell(firstColumn_[leaf], row));
  return blocks;
}

void StateTable::moveRow(Value *row, const StateTable &source, Value *sourceRow) const {
  for (size_t column = 0; column < columns_.size(); ++column)
    storeCell(column, row, source.loadCell(column, sourceRow));
}

void StateTable::share(size_t leaf, const Ownership &ownership, Value *replaces) const {
  Type type = leaves_[leaf];
  if (type.isStatic())
    return ownership.shareRows(column(leaf), builder_.i64(type.bytes()));
  llvm::erase(type.shape, dynamicExtent);
  Value *lengths = builder_.get(columns_[firstColumn_[leaf] + 1].address);
  ownership.shareSequences(column(leaf), lengths, type.bytes(), replaces);
}

} // namespace dslc::passes
