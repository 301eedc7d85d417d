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

Value *StateTable::load(size_t leaf, Value *row, unsigned flags) const {
  const Type &type = leaves_[leaf];
  size_t column = firstColumn_[leaf];
  Value *cell = loadCell(column, row, flags);
  if (type.isStatic())
    return cell;
  Values extents;
  for (int64_t extent : type.shape)
    if (extent == dynamicExtent)
      extents.push_back(loadCell(++column, row));
  return builder_.load(type, cell, builder_.i32(0), extents, View);
}

void StateTable::store(size_t leaf, Value *row, Value *value) const {
  const Type &type = leaves_[leaf];
  size_t column = firstColumn_[leaf];
  if (type.isStatic())
    return storeCell(column, row, value);
  Value *count = builder_.i64(1);
  for (int axis = 0; axis < type.rank(); ++axis) {
    Value *extent = builder_.extent(value, axis);
    count = builder_.mul(count, builder_.convert(extent, Scalar::I64));
    if (type.shape[axis] == dynamicExtent)
      storeCell(++column, row, extent);
  }
  Value *block = allocateBlock(builder_, count, byteSize(type.scalar));
  builder_.store(block, builder_.i32(0), value);
  storeCell(firstColumn_[leaf], row, block);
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
