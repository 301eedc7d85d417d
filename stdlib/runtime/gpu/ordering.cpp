// Sorts keys, and builds the index of stdlib/runtime/index.h, where kernels have left the data.
#include "stdlib/runtime/gpu/ordering_kernels.h"
#include "stdlib/runtime/gpu/session.h"
#include "stdlib/runtime/index.h"

#include <algorithm>
#include <array>

namespace dslc::runtime::gpu {
namespace {

constexpr int64_t groupSize = 256, nearKeys = 1024;
/// Points mostly move little in a step, so their last order serves until its boxes have grown so.
constexpr float mostGrowth = 1.15F;

using Pieces = std::array<const char *, 4>;

/// A kernel is known by the address of its source, so each is joined once.
const char *sourceOf(const Pieces &pieces) {
  struct Joined {
    Pieces pieces;
    Text text;
  };
  static List<Joined> *kept = nullptr; // with no destructor to run at exit
  if (!kept)
    kept = new (formats::reallocateOrStop(nullptr, sizeof(List<Joined>))) List<Joined>;
  List<Joined> &all = *kept;
  Joined *found = std::ranges::find(all, pieces, &Joined::pieces);
  if (found == all.end()) {
    found = &all.add({pieces});
    for (const char *piece : pieces)
      found->text.append(piece ? piece : "");
  }
  return found->text.str();
}

struct Array {
  const void *base;
  bool isWritten;
  int64_t offset = 0; ///< in bytes from `base`
};

bool launch(Session &session, const Pieces &pieces, const char *place, int64_t items,
            std::initializer_list<Array> arrays, std::initializer_list<int64_t> scalars) {
  std::array<int64_t, 8> words{};
  int32_t count = 0;
  for (const Array &array : arrays)
    words[count++] = session.addArgument(array.base, array.isWritten) + array.offset;
  for (int64_t scalar : scalars)
    words[count++] = scalar;
  auto groups = int32_t((items + groupSize - 1) / groupSize);
  return session.launch(
             {sourceOf(pieces), place, groups, groupSize, double(items), words.data(), count}) == 0;
}

int64_t distance(const void *from, const void *to) {
  return static_cast<const char *>(to) - static_cast<const char *>(from);
}

bool sort(Session &session, const char *kind, const char *order, Array keys, int64_t count,
          Array points, int32_t dim) {
  auto step = [&](const char *body, int64_t items, int64_t size, int64_t stride) {
    return launch(session, {kind, order, sortHead, body}, "(sorting)", items, {keys, points},
                  {count, dim, size, stride});
  };
  int64_t nearItems = (count + nearKeys - 1) / nearKeys * groupSize;
  bool holds = step(sortNear, nearItems, 2, 0);
  for (int64_t size = 2 * nearKeys; holds && size / 2 < count; size *= 2) {
    for (int64_t stride = size / 2; holds && stride >= nearKeys; stride /= 2)
      holds = step(sortFar, (count + 2 * stride - 1) / (2 * stride) * stride, size, stride);
    holds = holds && step(sortNear, nearItems, size, 0);
  }
  return holds;
}

class IndexBuilder {
public:
  IndexBuilder(Session &session, Index &index, const void *points, int32_t *order)
      : session(session), index(index), points(points), order(order),
        kind(index.isDouble ? ofDoubles : ofFloats) {}

  bool start() {
    int64_t bytes = distance(&index, index.order + index.pointCount), offset = 0;
    cl_mem memory = nullptr;
    session.mirrors.track(&index, bytes, DSL_GPU_BLANK);
    return session.confirm(session.mirrors.offer(&index, true, memory, offset) &&
                           session.mirrors.hasStored(&index, &index, sizeof index)) &&
           gather(true) && sortAndFit();
  }

  bool update() {
    float sorted = index.deviceSpread;
    if (!fit())
      return false;
    return std::exchange(index.deviceSpread, sorted) <= mostGrowth * sorted || sortAndFit();
  }

private:
  static constexpr const char *place = "(the index of neighbours)";

  bool sortAndFit() {
    return sort(session, kind, byPlace, {&index, true, distance(&index, index.order)},
                index.pointCount, {points, false}, index.dim) &&
           fit();
  }

  int64_t levelAt(int level) const { return distance(&index, index.groups[level]); }

  bool gather(bool counts) {
    return launch(session, {kind, gatherPoints}, place, int64_t(index.pointCount) + fanOut,
                  {{&index, true}, {points, false}, {order, true}},
                  {index.pointCount, index.dim, distance(&index, index.order), levelAt(0), counts});
  }

  /// Leaves the boxes' spread in the host's copy.
  bool fit() {
    bool holds = gather(false);
    for (int level = 1; holds && level < index.levelCount; ++level)
      holds = launch(session, {kind, boundLevel}, place, index.entryCounts[level] + fanOut,
                     {{&index, true}},
                     {index.entryCounts[level], index.dim, levelAt(level - 1), level > 1 ? 2 : 1,
                      levelAt(level)});
    if (!holds || index.levelCount == 1)
      return holds;
    return launch(session, {kind, measureSpread}, place, groupSize, {{&index, true}},
                  {index.entryCounts[1], index.dim, levelAt(1),
                   distance(&index, &index.deviceSpread)}) &&
           session.confirm(session.mirrors.willLoad(&index, &index.deviceSpread, sizeof(float)));
  }

  Session &session;
  Index &index;
  const void *points;
  int32_t *order;
  const char *kind;
};

} // namespace
} // namespace dslc::runtime::gpu

using namespace dslc::runtime;

bool dsl_gpu_sort(dsl_context *context, const void *base, void *keys, int32_t key_bytes,
                  int32_t count, int32_t from, int32_t to) {
  if (gpu::Turn turn(context); count > 1 && turn.mirrors.isOnlyOnDevice(base)) {
    gpu::Array array{base, true, gpu::distance(base, keys)};
    return gpu::sort(turn.session, key_bytes == 8 ? "#define K long\n" : "#define K int\n",
                     gpu::byValue, array, count, array, 0);
  }
  if (!dsl_gpu_fetch(context, base, true))
    return false;
  dsl_sort(context, keys, key_bytes, count, from, to);
  return true;
}

void *dsl_gpu_index_build(dsl_context *context, int32_t dim, bool is_double, int32_t count,
                          const void *points, int32_t *order, void *previous) {
  auto *index = static_cast<Index *>(previous);
  if (count == 0 || !gpu::Turn(context).mirrors.isOnlyOnDevice(points)) {
    bool areHere = dsl_gpu_fetch(context, points, false) && dsl_gpu_fetch(context, order, true) &&
                   (!index || dsl_gpu_fetch(context, index, true));
    return areHere ? dsl_index_build(context, dim, is_double, count, points, order, index)
                   : nullptr;
  }
  bool keepsOrder = index && index->pointCount == count && index->deviceSpread > 0;
  if (!keepsOrder) {
    dsl_free(context, index);
    if (!(index = allocateIndex(context, dim, is_double, count)))
      return nullptr;
    index->pointCount = count;
  }
  gpu::Turn turn(context);
  gpu::IndexBuilder builder(turn.session, *index, points, order);
  return (keepsOrder ? builder.update() : builder.start()) ? index : nullptr;
}
