// Arrays as memory, and the code that addresses, allocates and copies them.
#pragma once

#include "ir/rewriter.h"
#include "passes/passes.h"

namespace dslc::passes::buffers {

/// A piece of memory that is owned as a whole.
struct Storage {
  enum class Kind : uint8_t {
    Heap, ///< of dynamic size; it is a `local` unless it has had to leave its block
    Local,
    Pooled, ///< one of the rooms among which a loop's arrays move
    Lent    ///< the place of a result, within memory that someone else owns
  };
  Kind kind;
  ir::Value *pointer;
};

/// Where an array's scalars are.
struct Buffer {
  ir::Type type;
  ir::Value *pointer = nullptr; ///< null if it has `scalars` instead
  ir::Value *offset = nullptr;  ///< an i32 only where every offset from `pointer` fits one
  ir::Values extents;           ///< of every axis
  ir::Values scalars;
  /// What must stay unchanged while it is in use; nothing for constants, inputs and parameters.
  llvm::SmallVector<const Storage *, 1> bases;
  bool whole = false; ///< it is all of its one base

  const Storage *storage() const { return whole ? bases[0] : nullptr; }
  ir::Values dynamicExtents() const { return ir::onDynamicAxes(type, extents); }
};

class BufferBuilder : public ir::Rewriter {
public:
  explicit BufferBuilder(const Options &options) : options_(options) {}

protected:
  Buffer bufferAt(const ir::Type &type, ir::Value *pointer, ir::ValueRange dynamicExtents = {});
  /// The part at these indices, which has rank 0 if it is a scalar.
  Buffer partOf(const Buffer &buffer, ir::ValueRange indices);
  /// The same scalars with another shape.
  Buffer reshaped(Buffer buffer, const ir::Type &type, ir::ValueRange dynamicExtents = {});
  ir::Value *addressOf(const Buffer &buffer);
  ir::Value *nullPointer() { return integer(ir::Scalar::Ptr, 0); }

  ir::Value *makeLocal(const ir::Type &type, ir::ValueRange dynamicExtents);
  /// If the pointer is a `local`, turns that into the allocation of a block that may change hands.
  void moveToHeap(ir::Value *pointer);
  /// Lengthens the heap block of `buffer` to these extents.
  ir::Value *growBlock(const Buffer &buffer, ir::ValueRange extents);

  /// The two may overlap.
  void copy(const Buffer &to, const Buffer &from);
  void fill(const Buffer &to, ir::Value *scalar);
  /// Combines each scalar of `from` into its place in `to`.
  void combineInto(const Buffer &to, const Buffer &from, ir::Combine combine);

  const Options &options_;

private:
  ir::Value *addOffsets(ir::Value *a, ir::Value *b);
  ir::Value *multiplyOffsets(ir::Value *a, ir::Value *b);
  ir::Value *asOffset(ir::Value *number, ir::Scalar scalar);
  ir::Values scalarsOf(const Buffer &buffer);
  ir::Value *offsetOfScalar(const Buffer &buffer, int64_t number);
  /// Runs `body` for each scalar of a buffer, with its number as an offset.
  void forEachScalar(const Buffer &buffer, llvm::function_ref<void(ir::Value *)> body);
};

} // namespace dslc::passes::buffers
