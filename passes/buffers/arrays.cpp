// The operations on arrays and accumulators.
#include "passes/buffers/lowering.h"

#include "ir/analysis.h"
#include "ir/diagnostics.h"
#include "passes/heap.h"

namespace dslc::passes::buffers {

using namespace ir;

void Lowering::lowerStep(const Step &step) {
  const Op &op = *step.op;
  switch (op.opcode) {
  case Opcode::If: return lowerIf(op);
  case Opcode::For:
  case Opcode::Loop: return lowerLoop(op);
  case Opcode::Map: return lowerMap(op);
  case Opcode::Accumulate: return step.closes ? closeAccumulate(op) : openAccumulate(op);
  case Opcode::Input:
  case Opcode::ReadFile: return lowerInput(op);
  case Opcode::Output: return lowerOutput(op);
  case Opcode::InputGiven:
    return bind(op.results, call("dsl_input_given", {i32(op.attributes.port)}, {Scalar::Bool}));
  default: break;
  }
  if (op.opcode == Opcode::Call && op.has(Extern))
    lowerExternCall(op);
  else if (llvm::any_of(op.operands, isBuffered) || llvm::any_of(op.results, isBuffered))
    lowerArrayOp(op);
  else
    clone(op);
}

void Lowering::lowerArrayOp(const Op &op) {
  auto indexedPart = [&](const Buffer &buffer) { return partOf(buffer, lookup(indicesOf(op))); };
  switch (op.opcode) {
  case Opcode::Const: {
    Value *data = create(Opcode::Data, {}, {Scalar::Ptr}, op.attributes)[0];
    return define(op.result(), bufferAt(op.result()->type, data));
  }
  case Opcode::Undefined: {
    const Type &type = op.result()->type;
    Values zeros(llvm::count(type.shape, dynamicExtent), i32(0));
    return define(op.result(), placeFor(op.result(), zeros));
  }
  case Opcode::Array: return lowerArray(op);
  case Opcode::ReadAt:
  case Opcode::Extract: return lowerExtract(op);
  case Opcode::Append: return lowerAppend(op);
  case Opcode::Sort:
  case Opcode::Nth: return lowerSort(op);
  case Opcode::Load: return lowerLoad(op);
  case Opcode::Adopt:
    return define(op.result(), own(bufferAt(op.result()->type, lookup(op.operands[0]),
                                            lookup(op.operandsFrom(1))),
                                   Storage::Kind::Heap));
  case Opcode::Surrender:
    return bind(op.result(), surrender(op.operands[0], canTake(op.operands[0])));
  case Opcode::Extent:
    return bind(op.result(), bufferOf(op.operands[0]).extents[op.attributes.axis]);
  case Opcode::Reshape:
    return define(op.result(), reshaped(bufferOf(op.operands[0]), op.result()->type,
                                        lookup(op.operandsFrom(1))));
  case Opcode::Regroup: {
    const Buffer &source = bufferOf(op.operands[0]);
    Buffer view = bufferAt(op.result()->type, addressOf(source), source.dynamicExtents());
    view.bases = source.bases;
    return define(op.result(), view);
  }
  case Opcode::Update: {
    Buffer buffer = takeOrCopy(op.operands[0], op.result(), op.operands.back());
    copy(indexedPart(buffer), sourceOf(op.operands.back()));
    return define(op.result(), buffer);
  }
  case Opcode::AddAt:
    return combineInto(indexedPart(bufferOf(op.operands[0])), sourceOf(op.operands.back()),
                       Combine::Add);
  case Opcode::StoreAt:
    return copy(indexedPart(bufferOf(op.operands[0])), sourceOf(op.operands.back()));
  case Opcode::Untouched: return define(op.result(), bufferOf(op.operands[0]));
  case Opcode::Store: {
    const Buffer &source = bufferOf(op.operands[2]);
    Buffer target = bufferAtOffset(source.type, op);
    if (source.pointer != target.pointer || source.offset->integer() != 0 ||
        target.offset->integer() != 0)
      copy(target, source);
    return;
  }
  case Opcode::ToBytes: {
    Value *string = create(Opcode::Bitcast, {lookup(op.operands[0])}, {Scalar::Ptr})[0];
    Value *length = convert(load(Scalar::I64, string, i32(0)), Scalar::I32);
    Value *bytes = load(Scalar::Ptr, string, i32(1));
    return define(op.result(), bufferAt(op.result()->type, bytes, length));
  }
  case Opcode::FromBytes: {
    const Buffer &bytes = bufferOf(op.operands[0]);
    Value *string =
        call("dsl_string_from_bytes", {addressOf(bytes), bytes.extents[0]}, {Scalar::Str})[0];
    check(ne(create(Opcode::Bitcast, {string}, {Scalar::Ptr})[0], nullPointer()),
          "out of memory for a string of {} bytes", bytes.extents[0]);
    return bind(op.result(), string);
  }
  case Opcode::AddRows:
    create(Opcode::StoreAddRows,
           join({addressOf(bufferOf(op.operands[0])), lookup(op.operandsFrom(1))}), {},
           op.attributes);
    return;
  case Opcode::Rows:
  case Opcode::Call: {
    Values operands;
    for (Value *operand : op.operands)
      operands.push_back(isBuffered(operand) ? addressOf(bufferOf(operand)) : lookup(operand));
    Attributes attributes = op.attributes;
    if (op.opcode == Opcode::Rows)
      attributes.type = op.operands[0]->type.scalar;
    return bind(op.results, create(op.opcode, operands, typesOf(op.results), attributes));
  }
  default: internalError(std::string("`buffers` met ") + infoOf(op.opcode).name + " on an array");
  }
}

void Lowering::lowerArray(const Op &op) {
  const Value *result = op.result();
  std::vector<Buffer> parts;
  for (Value *operand : op.operands)
    parts.push_back(sourceOf(operand));
  bool loose = llvm::none_of(parts, [](const Buffer &part) { return part.pointer; });
  if (loose && frame_->lifetimes.isOnlyCopied(result)) {
    Buffer buffer{.type = result->type, .extents = allExtents(*this, result->type, {})};
    for (const Buffer &part : parts)
      buffer.scalars.append(part.scalars);
    return define(result, buffer);
  }
  Buffer buffer = placeFor(result);
  for (auto [number, part] : llvm::enumerate(parts))
    copy(partOf(buffer, i32(static_cast<int64_t>(number))), part);
  define(result, buffer);
}

void Lowering::lowerExtract(const Op &op) {
  const Value *array = op.operands[0];
  const Value *result = op.result();
  Buffer part = partOf(bufferOf(array), lookup(op.operandsFrom(1)));
  if (!isBuffered(result))
    return bind(result, load(result->type, part.pointer, part.offset));
  // Copying a row now is cheaper than copying the whole array at its next update.
  if (frame_->claims.contains(bufferOf(array).storage()) &&
      frame_->lifetimes.wouldPin(result, array)) {
    Buffer view = std::exchange(part, placeFor(result, part.dynamicExtents()));
    copy(part, view);
  }
  define(result, part);
}

void Lowering::lowerAppend(const Op &op) {
  const Buffer &first = bufferOf(op.operands[0]);
  const Buffer &second = bufferOf(op.operands[1]);
  Value *length = add(first.extents[0], second.extents[0]);
  check(le(i32(0), length), "joining {} elements and {} makes a sequence that is too long",
        {first.extents[0], second.extents[0]});
  Values dynamicExtents{length};
  for (int axis = 1; axis < first.type.rank(); ++axis)
    if (first.type.shape[axis] == dynamicExtent)
      dynamicExtents.push_back(
          select(eq(first.extents[0], i32(0)), second.extents[axis], first.extents[axis]));
  Buffer joined;
  if (canTake(op.operands[0]) && isMovableBlock(first)) {
    moveToHeap(first.pointer);
    joined = bufferAt(op.result()->type, nullptr, dynamicExtents);
    joined.pointer = growBlock(first, joined.extents);
    joined.offset = convert(first.offset, Scalar::I64);
    frame_->claims.erase(first.storage());
    joined = own(joined, Storage::Kind::Heap);
  } else {
    noteCopy(op.operands[0], whyKept(op.operands[0]));
    joined = allocate(op.result()->type, dynamicExtents);
    copy(joined, first);
  }
  copy(partOf(joined, first.extents[0]), second);
  define(op.result(), joined);
}

void Lowering::lowerSort(const Op &op) {
  bool isWhole = op.opcode == Opcode::Sort;
  Buffer keys = takeOrCopy(op.operands[0], isWhole ? op.result() : op.operands[0]);
  Value *count = keys.extents[0], *from = isWhole ? i32(0) : lookup(op.operands[1]);
  call("dsl_sort", {addressOf(keys), i32(byteSize(keys.type.scalar)), count, from,
                    isWhole ? count : add(from, i32(1))});
  if (isWhole)
    return define(op.result(), keys);
  Buffer key = partOf(keys, from);
  bind(op.result(), load(op.result()->type, key.pointer, key.offset));
}

/// The array that a `load` or a `store` moves.
Buffer Lowering::bufferAtOffset(const Type &type, const Op &access) {
  Values dynamicExtents = access.opcode == Opcode::Load
                              ? lookup(access.operandsFrom(2))
                              : bufferOf(access.operands[2]).dynamicExtents();
  Buffer buffer = bufferAt(type, lookup(access.operands[0]), dynamicExtents);
  Value *offset = lookup(access.operands[1]);
  buffer.offset = buffer.offset->type == Scalar::I64 ? convert(offset, Scalar::I64) : offset;
  return buffer;
}

void Lowering::lowerLoad(const Op &op) {
  Buffer source = bufferAtOffset(op.result()->type, op);
  if (const Value *pointer = op.operands[0];
      op.has(View) && !pointer->op && !pointer->argumentOf->parent)
    announce(source, DSL_GPU_READ_ONLY);
  if (op.has(View))
    return define(op.result(), source);
  Buffer buffer = placeFor(op.result(), source.dynamicExtents());
  copy(buffer, source);
  define(op.result(), buffer);
}

void Lowering::openAccumulate(const Op &op) {
  std::vector<Buffer> buffers;
  for (auto [initial, accumulator] : llvm::zip(op.operands, op.region().arguments)) {
    buffers.push_back(isBuffered(initial) ? takeOrCopy(initial, accumulator)
                                          : allocate(initial->type));
    if (!isBuffered(initial))
      copy(buffers.back(), sourceOf(initial));
  }
  for (auto [accumulator, buffer] : llvm::zip(op.region().arguments, buffers))
    define(accumulator, buffer);
}

void Lowering::closeAccumulate(const Op &op) {
  Values sources = join({op.region().arguments, op.region().yields});
  for (auto [result, source] : llvm::zip(op.results, sources)) {
    if (isBuffered(result))
      define(result, bufferOf(source));
    else if (isBuffered(source))
      bind(result, load(result->type, bufferOf(source).pointer, bufferOf(source).offset));
    else
      bind(result, lookup(source));
  }
}

} // namespace dslc::passes::buffers
