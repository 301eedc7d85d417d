// The state of `buffers`. Its parts are in ownership.cpp, arrays.cpp, control.cpp, loops.cpp and
// ports.cpp.
#pragma once

#include "ir/index/sizes.h"
#include "passes/buffers/buffer.h"
#include "passes/buffers/lifetimes.h"
#include "stdlib/runtime/abi.h"

#include <llvm/ADT/MapVector.h>

#include <deque>
#include <unordered_map>

namespace dslc::passes::buffers {

class Lowering : public BufferBuilder {
public:
  using BufferBuilder::BufferBuilder;
  void lower(ir::Function &function);

private:
  /// A block's right to change some storage.
  struct Claim {
    bool frees = false; ///< the block must free it or hand it on; otherwise it stays where it is
    int busyUntil = -1; ///< the last step that needs what it holds now
  };
  using Claims = llvm::MapVector<const Storage *, Claim>;
  /// For each yield of a block, the place where an array must be left, if it has one.
  using Places = std::vector<std::optional<Buffer>>;

  /// The block being lowered.
  struct Frame {
    Lifetimes lifetimes;
    Claims claims;
    /// Where an array had best be built, since it will be yielded there.
    std::unordered_map<const ir::Value *, Buffer> hints;
    int position = -1;
  };

  // ownership.cpp
  /// Lowers a block whose arguments are bound. `finish` deals with its yields.
  ir::Values lowerBlock(const ir::Block &block, Claims claims, const Places &places,
                        llvm::function_ref<ir::Values()> finish);
  void spreadHints(const ir::Block &block, const Places &places);
  /// The array is known to have the place's size only once the step `sizeKnown` is reached.
  void spreadHint(ir::Value *last, const Buffer &place, int sizeKnown);
  void freeDeadStorage();
  /// Copies arrays to their places. Gives the scalars, and what `handOn` gives for each array that
  /// has none. --explain says that a copy was made for `purpose`, if that is not null.
  ir::Values deliver(ir::ValueRange yields, const Places &places, const char *purpose);
  /// Tells --explain about the current place.
  void note(const std::string &remark) const;
  void noteCopy(const ir::Value *array, const std::string &reason) const;
  const char *whyKept(const ir::Value *array) const;
  void define(const ir::Value *array, Buffer buffer);
  const Buffer &bufferOf(const ir::Value *array) const { return buffers_.at(array); }
  /// The buffer of an array, or of a scalar that is not in memory.
  Buffer sourceOf(ir::Value *value);
  Buffer withStorage(Buffer buffer, Storage::Kind kind);
  Buffer own(Buffer buffer, Storage::Kind kind);
  Buffer allocate(const ir::Type &type, ir::ValueRange dynamicExtents = {});
  /// The dynamic extents of a result, if they are known before its operation runs.
  std::optional<ir::Values> extentsBefore(ir::Value *result);
  /// Memory for a result: its hinted place if that is free.
  Buffer placeFor(const ir::Value *result, ir::ValueRange dynamicExtents = {});
  /// Whether the storage is ours, and nothing needs its contents after this step.
  bool endsHere(const Storage *storage) const;
  /// Whether this step may overwrite the array. `reader` is an operand that is read beforehand.
  bool canTake(const ir::Value *array, const ir::Value *reader = nullptr) const;
  bool isMovableBlock(const Buffer &buffer) const;
  Buffer takeOrCopy(const ir::Value *array, const ir::Value *result,
                    const ir::Value *reader = nullptr);
  /// The array in a heap block, which the caller must free or hand on.
  Buffer giveAway(const ir::Value *array, bool mayMove);
  /// Such a block, the array's offset in it, and its dynamic extents.
  ir::Values handOn(const ir::Value *array, bool mayMove);
  /// Such a block that starts with the array.
  ir::Value *surrender(const ir::Value *array, bool mayMove);
  /// Gives the new offset.
  ir::Value *movedToFrontIf(ir::Value *test, const Buffer &buffer);

  // arrays.cpp
  void lowerStep(const Step &step);
  void lowerArrayOp(const ir::Op &op);
  void lowerArray(const ir::Op &op);
  void lowerExtract(const ir::Op &op);
  void lowerAppend(const ir::Op &op);
  void lowerSort(const ir::Op &op);
  void lowerLoad(const ir::Op &op);
  void openAccumulate(const ir::Op &op);
  void closeAccumulate(const ir::Op &op);
  Buffer bufferAtOffset(const ir::Type &type, const ir::Op &access);

  // control.cpp
  void lowerIf(const ir::Op &op);
  bool isBorrowed(ir::Value *array, llvm::SmallVectorImpl<const Storage *> &bases) const;
  std::optional<Buffer> placeForBranch(ir::Value *result, const Places &taken);
  /// Binds each old value to the next of `values`, its place, or a heap block made of `values`.
  void receive(ir::ValueRange old, ir::ValueRange values, const Places &places,
               llvm::function_ref<Buffer(Buffer)> ownBlock);
  void lowerMap(const ir::Op &op);
  bool sliceInPlace(const ir::Op &op);
  Buffer placeForMap(const ir::Op &op, ir::Value *result);
  ir::Values lowerElement(const ir::Op &op, const Places &results, ir::ValueRange indices);
  ir::Values runInOrder(ir::ValueRange extents, llvm::ArrayRef<ir::Combine> combine,
                        ir::ValueRange totals, ir::ValueRange indices, Body element);

  // loops.cpp
  /// What a turn does with a carried array: where its next value is made.
  enum class Fate : uint8_t { InPlace, Fresh, HandedOver };
  /// A room for each of the carried arrays of one type, and a spare for each that is made afresh.
  struct Pool {
    ir::Type type;
    llvm::SmallVector<size_t> slots, fresh;
    Buffer memory;

    size_t size() const { return slots.size() + fresh.size(); }
  };
  void lowerLoop(const ir::Op &op);
  Fate fateOf(const ir::Op &loop, const Lifetimes &lifetimes, size_t slot);
  /// The carried arrays of dynamic shape that stay in one place, as a static one does.
  llvm::DenseSet<size_t> settledArraysOf(const ir::Op &loop);
  std::vector<Pool> poolsFor(const ir::Op &loop);
  Buffer roomIn(const Pool &pool, ir::Value *offset);
  ir::Values chooseRooms(const Pool &pool, std::vector<Buffer> rooms, ir::ValueRange next,
                         Places &places);
  ir::Values lowerTurn(const ir::Op &loop, llvm::ArrayRef<Pool> pools, Places places,
                       ir::ValueRange arguments);

  // ports.cpp
  /// With --gpu, tells the runtime where an array of the caller lies.
  void announce(const Buffer &buffer, dsl_gpu_content content);
  void lowerInput(const ir::Op &op);
  void lowerOutput(const ir::Op &op);
  void lowerExternCall(const ir::Op &op);
  ir::Value *addressOfLeaf(ir::Value *leaf);

  Frame *frame_ = nullptr;
  Captures captures_;
  Origins origins_;
  ir::Sizes sizes_;
  bool inLanes_ = false;
  std::deque<Storage> storages_;
  std::unordered_map<const ir::Value *, Buffer> buffers_;
};

} // namespace dslc::passes::buffers
