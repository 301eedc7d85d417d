#include "stdlib/runtime/heap.h"

#include "stdlib/runtime/context.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <sys/mman.h>
#include <utility>

namespace dslc::runtime {
namespace {

constexpr int64_t alignment = 64;
constexpr int64_t chunkBytes = 120 << 10; // under the size at which malloc calls the kernel
constexpr int64_t hugePageBytes = 2 << 20;
constexpr int64_t largestBlock = int64_t(1) << 47;
constexpr int64_t spareAllowance = 32 << 20;

/// Stands just before every block.
struct Header {
  ThreadHeap *owner; // null for a large block, unless it is a chunk
  int64_t capacity;
};
constexpr int64_t headerBytes = sizeof(Header);

Header &headerOf(void *block) { return static_cast<Header *>(block)[-1]; }

int sizeClassOf(int64_t bytes) {
  return static_cast<int>(std::bit_width(uint64_t(bytes + headerBytes - 1) / alignment));
}

char *alignUp(char *address, int64_t boundary) {
  return address + (-reinterpret_cast<uintptr_t>(address) & (boundary - 1));
}

void adviseHugePages(char *start, int64_t bytes) {
  char *first = alignUp(start, hugePageBytes);
  int64_t wholePages = (start + bytes - first) / hugePageBytes;
  if (wholePages > 0)
    madvise(first, wholePages * hugePageBytes, MADV_HUGEPAGE);
}

} // namespace

struct LargeHeap::Block {
  void *allocation;
  Block *older, *newer;
  Header header;
};

void LargeHeap::Reserve::replace(Block *list) {
  for (Block *block = newest.exchange(list, std::memory_order_acq_rel); block;)
    std::free(std::exchange(block, block->older)->allocation);
}

LargeHeap::~LargeHeap() {
  int64_t bytes = 0;
  int count = 0;
  for (Block *next = newest; next;) {
    Block *block = std::exchange(next, next->older);
    if (reserve && count < maxSpares && bytes + block->header.capacity <= spareAllowance) {
      bytes += block->header.capacity;
      ++count;
    } else {
      destroy(block);
    }
  }
  if (newest)
    reserve->replace(newest);
}

void LargeHeap::takeReserve() {
  newest = reserve->newest.exchange(nullptr, std::memory_order_acq_rel);
  for (Block *block = newest; block; block = block->older) {
    block->header.owner = nullptr;
    spares[spareCount++] = block;
    spareBytes += block->header.capacity;
  }
}

void *LargeHeap::allocate(int64_t bytes) {
  Lock lock(mutex);
  if (reserve && !newest)
    takeReserve();
  Block *block = takeSpare(bytes);
  if (!block) {
    trimSparesFor(bytes);
    block = create(bytes);
  }
  while (!block && spareCount > 0) {
    destroy(removeSpare(0));
    block = create(bytes);
  }
  if (!block)
    return nullptr;
  liveBytes += block->header.capacity;
  peakLiveBytes = std::max(peakLiveBytes, liveBytes);
  return block + 1;
}

void LargeHeap::release(void *data) {
  Block *block = static_cast<Block *>(data) - 1;
  Lock lock(mutex);
  if (spareCount == maxSpares)
    destroy(removeSpare(0));
  spares[spareCount++] = block;
  liveBytes -= block->header.capacity;
  spareBytes += block->header.capacity;
}

void *LargeHeap::blockAround(const void *address) {
  auto holds = [&](char *start) {
    return uintptr_t(address) - uintptr_t(start) <= uint64_t(headerOf(start).capacity);
  };
  Lock lock(mutex);
  for (Block *block = newest; block; block = block->older) {
    char *start = reinterpret_cast<char *>(block + 1);
    if (!holds(start))
      continue;
    if (block->header.owner)
      for (start += alignment; !holds(start);)
        start += headerOf(start).capacity + headerBytes;
    return start;
  }
  return nullptr;
}

LargeHeap::Block *LargeHeap::takeSpare(int64_t bytes) {
  int best = -1;
  int64_t bestCapacity = 2 * bytes;
  for (int place = 0; place < spareCount; ++place) {
    int64_t capacity = spares[place]->header.capacity;
    if (capacity >= bytes && capacity <= bestCapacity) {
      best = place;
      bestCapacity = capacity;
    }
  }
  return best < 0 ? nullptr : removeSpare(best);
}

LargeHeap::Block *LargeHeap::removeSpare(int place) {
  Block *block = spares[place];
  std::copy(spares + place + 1, spares + spareCount, spares + place);
  --spareCount;
  spareBytes -= block->header.capacity;
  return block;
}

/// Spare blocks may raise the run's peak only by a fixed allowance.
void LargeHeap::trimSparesFor(int64_t bytes) {
  int64_t needed = liveBytes + bytes;
  while (spareCount > 0 && needed + spareBytes > std::max(peakLiveBytes, needed) + spareAllowance)
    destroy(removeSpare(0));
}

LargeHeap::Block *LargeHeap::create(int64_t bytes) {
  // The slack at the end lets a vector load start at any element.
  auto *allocation = static_cast<char *>(std::malloc(sizeof(Block) + bytes + 2 * alignment));
  if (!allocation)
    return nullptr;
  char *data = alignUp(allocation + sizeof(Block), alignment);
  adviseHugePages(data, bytes);
  Block *block = reinterpret_cast<Block *>(data) - 1;
  *block = {.allocation = allocation, .older = newest, .header = {.capacity = bytes}};
  if (newest)
    newest->newer = block;
  return newest = block;
}

void LargeHeap::destroy(Block *block) {
  if (block->older)
    block->older->newer = block->newer;
  (block->newer ? block->newer->older : newest) = block->older;
  std::free(block->allocation);
}

void *ThreadHeap::allocate(int64_t bytes) {
  if (bytes < 0 || bytes > largestBlock)
    return nullptr;
  int sizeClass = sizeClassOf(bytes);
  if (sizeClass >= classCount)
    return large.allocate(bytes);
  FreeBlock *block = freeLists[sizeClass];
  if (!block)
    return refill(sizeClass);
  freeLists[sizeClass] = block->next;
  return block;
}

[[gnu::noinline]] void *ThreadHeap::refill(int sizeClass) {
  if (returned.load(std::memory_order_relaxed)) {
    for (FreeBlock *block = returned.exchange(nullptr, std::memory_order_acquire); block;)
      keep(std::exchange(block, block->next));
    if (FreeBlock *block = freeLists[sizeClass]) {
      freeLists[sizeClass] = block->next;
      return block;
    }
  }
  int64_t slotBytes = alignment << sizeClass;
  if (chunkEnd - unused < slotBytes) {
    auto *chunk = static_cast<char *>(large.allocate(chunkBytes));
    if (!chunk)
      return nullptr;
    headerOf(chunk).owner = this;
    unused = chunk + alignment; // leaves room for the first header
    chunkEnd = chunk + chunkBytes;
  }
  void *block = std::exchange(unused, unused + slotBytes);
  headerOf(block) = {.owner = this, .capacity = slotBytes - headerBytes};
  return block;
}

void ThreadHeap::keep(FreeBlock *block) {
  block->next = std::exchange(freeLists[sizeClassOf(capacityOf(block))], block);
}

void ThreadHeap::release(void *data) {
  ThreadHeap *owner = headerOf(data).owner;
  auto *block = static_cast<FreeBlock *>(data);
  if (owner == this)
    return keep(block);
  if (!owner)
    return large.release(data);
  block->next = owner->returned.load(std::memory_order_relaxed);
  while (!owner->returned.compare_exchange_weak(block->next, block, std::memory_order_release)) {
  }
}

int64_t ThreadHeap::capacityOf(void *block) { return headerOf(block).capacity; }

} // namespace dslc::runtime

void *dsl_alloc(dsl_context *context, int64_t bytes) { return context->heap.allocate(bytes); }

void dsl_free(dsl_context *context, void *block) {
  if (!block)
    return;
  if (context->run.device)
    context->run.device->forget(block);
  context->heap.release(block);
}

void *dsl_grow(dsl_context *context, void *block, int64_t used, int64_t bytes) {
  if (!block || bytes < 0)
    return dsl_alloc(context, bytes);
  if (context->run.device)
    context->run.device->forget(block);
  int64_t capacity = dslc::runtime::ThreadHeap::capacityOf(block);
  if (bytes <= capacity)
    return block;
  void *larger = dsl_alloc(context, std::max(bytes, 2 * capacity));
  if (!larger)
    larger = dsl_alloc(context, bytes);
  if (larger) {
    std::memcpy(larger, block, used);
    dsl_free(context, block);
  }
  return larger;
}
