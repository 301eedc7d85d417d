#include "passes/buffers/buffer.h"

#include "passes/heap.h"

namespace dslc::passes::buffers {

using namespace ir;

namespace {

/// Arrays of up to this many scalars are moved without a loop.
constexpr int64_t mostUnrolled = 16;

bool fitsI32(const Type &type) { return type.isStatic() && type.count() <= INT32_MAX; }
bool isSmall(const Type &type) { return type.isStatic() && type.count() <= mostUnrolled; }

} // namespace

Buffer BufferBuilder::bufferAt(const Type &type, Value *pointer, ValueRange dynamicExtents) {
  return {.type = type.withRole(Role::Data),
          .pointer = pointer,
          .offset = fitsI32(type) ? i32(0) : i64(0),
          .extents = allExtents(*this, type, dynamicExtents)};
}

Value *BufferBuilder::asOffset(Value *number, Scalar scalar) {
  if (number->type.scalar != scalar && number->integer())
    return integer(scalar, *number->integer());
  return convert(number, scalar);
}

Value *BufferBuilder::addOffsets(Value *a, Value *b) {
  b = asOffset(b, a->type.scalar);
  if (a->integer() == 0 || b->integer() == 0)
    return a->integer() == 0 ? b : a;
  return apply(Opcode::Add, {a, b}, NoWrap);
}

Value *BufferBuilder::multiplyOffsets(Value *a, Value *b) {
  b = asOffset(b, a->type.scalar);
  if (a->integer() == 1 || b->integer() == 1)
    return a->integer() == 1 ? b : a;
  if (a->integer() && b->integer())
    return integer(a->type.scalar, static_cast<int64_t>(a->constant()->bits() * *b->integer()));
  return apply(Opcode::Mul, {a, b}, NoWrap);
}

Buffer BufferBuilder::partOf(const Buffer &buffer, ValueRange indices) {
  if (indices.empty())
    return buffer;
  int rank = buffer.type.rank();
  Values strides(rank);
  strides.back() = integer(buffer.offset->type.scalar, 1);
  for (int axis = rank - 1; axis > 0; --axis)
    strides[axis - 1] = multiplyOffsets(strides[axis], buffer.extents[axis]);

  Buffer part = buffer;
  for (auto [index, stride] : llvm::zip(indices, strides)) {
    // If `i + 1` had wrapped it would be no index. So it is added after widening, where LLVM sees
    // that it moves with `i`.
    const Op *sum = index->type != stride->type ? index->definedBy(Opcode::Add) : nullptr;
    Value *place = sum && sum->operands[1]->integer().value_or(0) > 0
                       ? addOffsets(asOffset(sum->operands[0], Scalar::I64), sum->operands[1])
                       : index;
    part.offset = addOffsets(part.offset, multiplyOffsets(stride, place));
  }
  part.type = buffer.type.element(static_cast<int>(indices.size()));
  part.extents.erase(part.extents.begin(), part.extents.begin() + indices.size());
  part.whole = false;
  return part;
}

Buffer BufferBuilder::reshaped(Buffer buffer, const Type &type, ValueRange dynamicExtents) {
  buffer.type = type.withRole(Role::Data);
  buffer.extents = allExtents(*this, type, dynamicExtents);
  if (fitsI32(type) && buffer.offset && buffer.offset->integer() == 0)
    buffer.offset = i32(0);
  return buffer;
}

Value *BufferBuilder::addressOf(const Buffer &buffer) {
  if (buffer.offset->integer() == 0)
    return buffer.pointer;
  return create(Opcode::Address, {buffer.pointer, buffer.offset}, {Scalar::Ptr},
                {.type = buffer.type.scalar})[0];
}

Value *BufferBuilder::makeLocal(const Type &type, ValueRange dynamicExtents) {
  Type room = type.isArray() ? Type(type.scalar, type.shape) : Type(type.scalar, {1});
  return create(Opcode::Local, dynamicExtents, {Scalar::Ptr}, {.type = room})[0];
}

void BufferBuilder::moveToHeap(Value *pointer) {
  Op *local = pointer->definedBy(Opcode::Local);
  if (!local)
    return;
  Block before, after;
  Builder b(before);
  b.location = local->location;
  const Type &type = *local->attributes.type;
  Values extents = allExtents(b, type, local->operands);
  local->operands = {byteCount(b, type.scalar, extents)};
  local->opcode = Opcode::Call;
  local->attributes = {.text = "dsl_alloc"};
  b.open(after);
  checkAllocated(b, pointer, extents);
  auto &ops = local->parent->ops;
  for (Block *added : {&before, &after}) {
    auto place = llvm::find_if(llvm::reverse(ops), [&](auto &op) { return op.get() == local; });
    for (auto &op : added->ops)
      op->parent = local->parent;
    ops.insert(place.base() - (added == &before), std::make_move_iterator(added->ops.begin()),
               std::make_move_iterator(added->ops.end()));
  }
}

Value *BufferBuilder::growBlock(const Buffer &buffer, ValueRange extents) {
  Value *skipped = multiplyOffsets(i64(byteSize(buffer.type.scalar)), buffer.offset);
  Value *used = addOffsets(skipped, byteCount(*this, buffer.type.scalar, buffer.extents));
  Value *wanted = addOffsets(skipped, byteCount(*this, buffer.type.scalar, extents));
  Value *block = call("dsl_grow", {buffer.pointer, used, wanted}, {Scalar::Ptr})[0];
  checkAllocated(*this, block, extents);
  return block;
}

Value *BufferBuilder::offsetOfScalar(const Buffer &buffer, int64_t number) {
  return addOffsets(buffer.offset, integer(buffer.offset->type.scalar, number));
}

Values BufferBuilder::scalarsOf(const Buffer &buffer) {
  if (!buffer.pointer)
    return buffer.scalars;
  Values scalars;
  for (int64_t i = 0; i < buffer.type.count(); ++i)
    scalars.push_back(load(buffer.type.scalar, buffer.pointer, offsetOfScalar(buffer, i)));
  return scalars;
}

void BufferBuilder::forEachScalar(const Buffer &buffer, llvm::function_ref<void(Value *)> body) {
  const Type &type = buffer.type;
  if (isSmall(type)) {
    for (int64_t i = 0; i < type.count(); ++i)
      body(i32(i));
    return;
  }
  bool flat = fitsI32(type);
  int lanes = options_.lanesFor(byteSize(type.scalar) < 4 ? Scalar::I32 : type.scalar);
  auto element = [&](ValueRange indices) {
    body(flat ? indices[0]
              : partOf(bufferAt(type, nullptr, buffer.dynamicExtents()), indices).offset);
    return Values();
  };
  map(flat ? Values{i32(type.count())} : buffer.extents, element, {.lanes = lanes > 1 ? lanes : 0});
}

void BufferBuilder::copy(const Buffer &to, const Buffer &from) {
  if (!from.pointer || isSmall(from.type)) {
    for (auto [number, scalar] : llvm::enumerate(scalarsOf(from)))
      store(to.pointer, offsetOfScalar(to, static_cast<int64_t>(number)), scalar);
    return;
  }
  Value *count = integer(fitsI32(from.type) ? Scalar::I32 : Scalar::I64, 1);
  // The other extents of an empty array may have a product that overflows.
  bool mayWrap = llvm::count(from.type.shape, dynamicExtent) > 2;
  for (Value *extent : from.extents)
    count = mayWrap ? mul(count, convert(extent, Scalar::I64)) : multiplyOffsets(count, extent);
  create(Opcode::Copy, {to.pointer, to.offset, from.pointer, from.offset, count}, {},
         {.type = from.type.scalar});
}

void BufferBuilder::fill(const Buffer &to, Value *scalar) {
  forEachScalar(to,
                [&](Value *number) { store(to.pointer, addOffsets(to.offset, number), scalar); });
}

void BufferBuilder::combineInto(const Buffer &to, const Buffer &from, Combine combine) {
  Scalar scalar = from.type.scalar;
  auto combineOne = [&](Value *number, Value *value) {
    Value *offset = addOffsets(to.offset, number);
    if (combine == Combine::Add)
      create(Opcode::StoreAdd, {to.pointer, offset, value}, {});
    else
      store(to.pointer, offset,
            apply(opcodeOf(combine), {load(scalar, to.pointer, offset), value}));
  };
  if (!from.pointer) {
    for (auto [number, value] : llvm::enumerate(from.scalars))
      combineOne(i32(static_cast<int64_t>(number)), value);
  } else {
    forEachScalar(from, [&](Value *number) {
      combineOne(number, load(scalar, from.pointer, addOffsets(from.offset, number)));
    });
  }
}

} // namespace dslc::passes::buffers
