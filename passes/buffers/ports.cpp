// Where arrays cross the program's boundary: entry points, ports and the user's C functions.
#include "passes/buffers/lowering.h"
#include "passes/heap.h"

namespace dslc::passes::buffers {

using namespace ir;

void Lowering::lower(Function &function) {
  const Block &old = *function.body;
  auto body = std::make_unique<Block>();
  open(*body);
  location = function.location;
  for (const Value *parameter : old.arguments) {
    if (!isBuffered(parameter)) {
      bind(parameter, body->addArgument(parameter->type));
      continue;
    }
    Value *pointer = body->addArgument(Scalar::Ptr);
    pointer->name = parameter->name;
    Values dynamicExtents;
    for (int64_t extent : parameter->type.shape)
      if (extent == dynamicExtent)
        dynamicExtents.push_back(body->addArgument(Scalar::I32));
    buffers_[parameter] = bufferAt(parameter->type, pointer, dynamicExtents);
    announce(buffers_[parameter], DSL_GPU_READ_ONLY);
  }

  Places places(old.yields.size());
  Claims claims;
  std::vector<std::pair<Value *, int>> rooms; // for each scalar, heap block and extent
  for (auto [result, place] : llvm::zip(old.yields, places)) {
    Value *pointer = body->addArgument(Scalar::Ptr);
    if (isBuffered(result) && result->type.isStatic()) {
      place = withStorage(bufferAt(result->type, pointer), Storage::Kind::Lent);
      claims[place->storage()] = {};
      announce(*place, DSL_GPU_BLANK);
      continue;
    }
    rooms.emplace_back(pointer, 0);
    Value *extents = isBuffered(result) ? body->addArgument(Scalar::Ptr) : nullptr;
    for (int i = 0; i < std::ranges::count(result->type.shape, dynamicExtent); ++i)
      rooms.emplace_back(extents, i);
  }

  // A result may move within its block, so no other may be a view of it.
  auto canSurrender = [&](const Value *result) {
    return llvm::count_if(old.yields, [&](const Value *other) {
             return isBuffered(other) &&
                    llvm::is_contained(bufferOf(other).bases, bufferOf(result).storage());
           }) == 1;
  };
  lowerBlock(old, claims, places, [&] {
    Values delivered, arrays;
    Places arrayPlaces;
    for (auto [result, place] : llvm::zip(old.yields, places)) {
      if (place) {
        arrays.push_back(result);
        arrayPlaces.push_back(place);
      } else if (isBuffered(result)) {
        delivered.append(
            join({surrender(result, canSurrender(result)), bufferOf(result).dynamicExtents()}));
      } else {
        delivered.push_back(lookup(result));
      }
    }
    deliver(arrays, arrayPlaces, "the function's result");
    for (auto [value, room] : llvm::zip(delivered, rooms))
      store(room.first, i32(room.second), value);
    return Values();
  });
  close();
  function.body = std::move(body);
}

void Lowering::announce(const Buffer &buffer, dsl_gpu_content content) {
  if (options_.gpu)
    call("dsl_gpu_track",
         {addressOf(buffer), byteCount(*this, buffer.type.scalar, buffer.extents), i32(content)});
}

void Lowering::lowerInput(const Op &op) {
  Value *port = i32(op.attributes.port);
  bool isFile = op.opcode == Opcode::ReadFile;
  if (isFile)
    check(call("dsl_read_file", {port, lookup(op.operands[0])}, {Scalar::Bool})[0], "");
  for (const Value *result : op.results) {
    Value *leaf = i32(result->position);
    Value *data = call("dsl_input_data", {port, leaf}, {Scalar::Ptr})[0];
    if (!isBuffered(result)) {
      bind(result, load(result->type, data, i32(0)));
      continue;
    }
    Values dynamicExtents;
    for (int axis = 0; axis < result->type.rank(); ++axis)
      if (result->type.shape[axis] == dynamicExtent)
        dynamicExtents.append(call("dsl_input_extent", {port, leaf, i32(axis)}, {Scalar::I32}));
    data->name = result->name;
    Buffer given = bufferAt(result->type, data, dynamicExtents);
    // The port's next file takes the place of this one, which the program may still need.
    Buffer kept = isFile ? allocate(result->type, dynamicExtents) : given;
    if (isFile)
      copy(kept, given);
    define(result, kept);
  }
  if (isFile)
    call("dsl_close_file", {port});
}

Value *Lowering::addressOfLeaf(Value *leaf) {
  if (isBuffered(leaf))
    return addressOf(bufferOf(leaf));
  Buffer room = allocate(leaf->type);
  copy(room, sourceOf(leaf));
  return room.pointer;
}

void Lowering::lowerOutput(const Op &op) {
  Value *port = i32(op.attributes.port);
  for (auto [number, value] : llvm::enumerate(op.operands)) {
    Value *leaf = i32(static_cast<int64_t>(number));
    call("dsl_output_data", {port, leaf, addressOfLeaf(value)});
    for (int axis = 0; axis < value->type.rank(); ++axis)
      call("dsl_output_extent", {port, leaf, i32(axis), bufferOf(value).extents[axis]});
  }
  check(call("dsl_output_done", {port}, {Scalar::Bool})[0], "");
}

void Lowering::lowerExternCall(const Op &op) {
  Values arguments;
  for (Value *operand : op.operands) {
    arguments.push_back(isBuffered(operand) ? addressOf(bufferOf(operand)) : lookup(operand));
    if (isBuffered(operand))
      arguments.append(bufferOf(operand).dynamicExtents());
  }
  if (op.results.size() == 1 && !isBuffered(op.result()))
    return bind(op.results, create(Opcode::Call, arguments, typesOf(op.results), op.attributes));

  std::vector<Buffer> rooms;
  for (const Value *result : op.results) {
    rooms.push_back(placeFor(result));
    arguments.push_back(addressOf(rooms.back()));
  }
  Value *status = create(Opcode::Call, arguments, {Scalar::I32}, op.attributes)[0];
  check(eq(status, i32(0)), "the external function " + op.attributes.text + " returned {}", status);
  for (auto [result, room] : llvm::zip(op.results, rooms)) {
    if (isBuffered(result))
      define(result, room);
    else
      bind(result, load(result->type, room.pointer, room.offset));
  }
}

} // namespace dslc::passes::buffers
