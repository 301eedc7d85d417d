#include "passes/gpu/obstacles.h"

#include "passes/gpu/pointers.h"
#include "passes/nests.h"

namespace dslc::passes::gpu {

using namespace ir;

namespace {

/// With more, too few items would run at once.
constexpr double mostScratchBytes = 256 << 10;
/// OpenCL promises a kernel 1024 bytes of arguments.
constexpr size_t mostBuffers = 116;
constexpr int mostBlocks = 32; ///< of the heap, for one element: a bit for each

/// With the most that they can be, for extents that differ between elements, and 1 for the others.
double knownBytesOf(const Op &local, const Op &map) {
  double bytes = byteSize(local.attributes.type->scalar);
  for (int64_t extent : local.attributes.type->shape)
    bytes *= static_cast<double>(extent == dynamicExtent ? 1 : extent);
  for (const Value *extent : local.operands)
    bytes *= isKnownOutside(extent, map) ? 1 : static_cast<double>(boundOf(extent));
  return bytes;
}

std::string obstacleIn(const Op &op, const Op &map) {
  auto isString = [](const Value *value) {
    return value->type.scalar == Scalar::Str && !value->constant();
  };
  if (op.opcode == Opcode::Print)
    return "it prints";
  if (op.opcode == Opcode::Call && op.has(Extern))
    return "it calls an extern function";
  if (isCallOf(op, "dsl_sort"))
    return "it sorts";
  bool takesString =
      op.opcode != Opcode::Check && llvm::any_of(op.operands, [](const Value *value) {
        return value->type.scalar == Scalar::Str;
      });
  if (takesString || llvm::any_of(op.results, isString))
    return "it works on strings";
  if (isCallOf(op, "dsl_free") ||
      (isCallOf(op, "dsl_alloc") && isKnownOutside(op.operands[0], map)))
    return "";
  if (op.opcode == Opcode::Call || (op.opcode == Opcode::Load && isPointer(op.result())) ||
      (op.opcode == Opcode::Store && isPointer(op.operands[2])))
    return "its elements own memory of a size that varies";
  if (op.opcode == Opcode::Local && knownBytesOf(op, map) > mostScratchBytes)
    return "each element may need a large array";
  if (op.opcode == Opcode::StoreAdd && !map.has(Exclusive) &&
      byteSize(op.operands[2]->type.scalar) < 4)
    return "it scatters narrow integers";
  if (op.opcode == Opcode::Candidates && !isOnlyAccessed(op.result(), Scalar::I32))
    return "it keeps a list of neighbours";
  return "";
}

} // namespace

std::string obstacleTo(const Op &map) {
  std::string obstacle;
  llvm::DenseSet<Value *> buffers;
  walk(map.region(), [&](const Op &op) {
    if (obstacle.empty())
      obstacle = obstacleIn(op, map);
    if (op.opcode == Opcode::Data)
      buffers.insert(op.result());
  });
  for (Value *value : freeValues(map.region()))
    if (isPointer(value))
      buffers.insert(baseOf(value));
  return obstacle.empty() && (buffers.size() > mostBuffers || mostBlocksOf(map) > mostBlocks)
             ? "it uses too many arrays"
             : obstacle;
}

} // namespace dslc::passes::gpu
