// The memory of one run. Each thread carves small blocks out of chunks of its own, without locks.
// Chunks and large blocks come from malloc and are listed, so that a fault leaks nothing.
#pragma once

#include "stdlib/runtime/mutex.h"

#include <atomic>
#include <cstdint>

namespace dslc::runtime {

/// Shared by the threads of a run.
class LargeHeap {
  struct Block;

public:
  /// Some blocks of the last run, for the next. `malloc` would give their pages back to the system,
  /// and a short call would then spend most of its time on page faults.
  class Reserve {
  public:
    ~Reserve() { replace(nullptr); }

  private:
    friend LargeHeap;
    void replace(Block *list);
    std::atomic<Block *> newest = nullptr;
  };
  Reserve *reserve = nullptr;

  ~LargeHeap();
  void *allocate(int64_t bytes);
  /// Keeps the block for a later request, which then meets no page faults.
  void release(void *block);
  /// The block of any thread that holds this address, or ends at it; else null. It is slow.
  void *blockAround(const void *address);

private:
  static constexpr int maxSpares = 16;

  void takeReserve();
  Block *takeSpare(int64_t bytes);
  Block *removeSpare(int place);
  void trimSparesFor(int64_t bytes);
  Block *create(int64_t bytes);
  void destroy(Block *block);

  Mutex mutex;
  Block *newest = nullptr;
  Block *spares[maxSpares]; // oldest first
  int spareCount = 0;
  int64_t liveBytes = 0, spareBytes = 0, peakLiveBytes = 0;
};

/// Belongs to one thread. Its slots are powers of two, header included.
class ThreadHeap {
public:
  explicit ThreadHeap(LargeHeap &large) : large(large) {}
  void *allocate(int64_t bytes);
  /// Takes a block of any thread's heap.
  void release(void *block);
  static int64_t capacityOf(void *block);

private:
  struct FreeBlock {
    FreeBlock *next;
  };
  static constexpr int classCount = 10; // 64 bytes to 32 KB

  void *refill(int sizeClass);
  void keep(FreeBlock *block);

  LargeHeap &large;
  FreeBlock *freeLists[classCount] = {};
  char *unused = nullptr, *chunkEnd = nullptr;
  /// Blocks that other threads freed. Were they to keep them, a thread that only allocates would
  /// grow without bound.
  std::atomic<FreeBlock *> returned = nullptr;
};

} // namespace dslc::runtime
