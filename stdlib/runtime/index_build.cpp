#include "stdlib/runtime/hilbert.h"
#include "stdlib/runtime/index.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace dslc::runtime {
namespace {

/// Sorts points along the curve by counting them into a grid with about a cell for each. A cell
/// that turns out crowded is sorted again in the same way, within its own points' bounds: so
/// clusters, outliers and surfaces cost a few more passes, and nothing else.
template <typename T, int Dim> class CurveSorter {
public:
  CurveSorter(dsl_context *context, const T *points, int32_t count, int32_t *order)
      : context(context), points(points), count(count), order(order) {}
  ~CurveSorter() { dsl_free(context, pending); }

  /// Fills `order`. Returns the number of finite points, which come first, or -1 with no memory.
  int32_t sort() {
    if (!allocate())
      return -1;
    int32_t finite = putFiniteFirst();
    if (finite > 1)
      pending[pendingCount++] = {0, finite, 0};
    while (pendingCount > 0)
      sortRange(pending[--pendingCount]);
    return finite;
  }

private:
  using Curve = HilbertCurve<Dim>;
  static constexpr int32_t crowded = 9;

  struct Range {
    int32_t begin, size;
    int state;
  };

  /// Coordinates are halved before they are subtracted, so that no difference overflows.
  struct Grid {
    T halfLow[Dim];
    T scale;
    int bits, leaps;

    uint32_t cellOf(const T *point, int axis) const {
      return int32_t((point[axis] * T(0.5) - halfLow[axis]) * scale);
    }
  };

  static int bitsFor(int32_t size) {
    return std::clamp(int(std::bit_width(uint32_t(size)) + Dim - 2) / Dim, 1, 24 / Dim);
  }

  const T *pointAt(int32_t number) const { return points + int64_t(number) * Dim; }

  bool allocate() {
    int64_t ranges = count / crowded + 1, cells = int64_t(1) << bitsFor(count) * Dim;
    int64_t bytes = ranges * int64_t(sizeof(Range)) + (2 * int64_t(count) + cells) * 4;
    if (!(pending = static_cast<Range *>(dsl_alloc(context, bytes))))
      return false;
    keys = reinterpret_cast<int32_t *>(pending + ranges);
    unsorted = keys + count;
    cellStarts = unsorted + count;
    return true;
  }

  int32_t putFiniteFirst() {
    int32_t finite = 0, rest = count;
    for (int32_t number = 0; number < count; ++number) {
      T zero = 0;
      for (int axis = 0; axis < Dim; ++axis)
        zero += pointAt(number)[axis] * 0; // NaN unless finite
      if (zero == 0) [[likely]]
        order[finite++] = number;
      else
        order[--rest] = number;
    }
    std::reverse(order + finite, order + count);
    return finite;
  }

  /// False if the points coincide.
  bool fitGrid(Range range, Grid &grid) const {
    T low[Dim], high[Dim];
    std::copy_n(pointAt(order[range.begin]), Dim, low);
    std::copy_n(low, Dim, high);
    for (int32_t i = 0; i < range.size; ++i) {
      const T *point = pointAt(order[range.begin + i]);
#pragma GCC unroll 3
      for (int axis = 0; axis < Dim; ++axis) {
        low[axis] = std::min(low[axis], point[axis]);
        high[axis] = std::max(high[axis], point[axis]);
      }
    }
    T halfSide = 0;
    for (int axis = 0; axis < Dim; ++axis) {
      grid.halfLow[axis] = low[axis] * T(0.5);
      halfSide = std::max(halfSide, high[axis] * T(0.5) - grid.halfLow[axis]);
    }
    grid.bits = bitsFor(range.size);
    grid.leaps = (grid.bits + Curve::stride - 1) / Curve::stride;
    grid.scale = T(1 << grid.leaps * Curve::stride) * T(0.9999) / halfSide;
    return std::isfinite(grid.scale);
  }

  static int32_t keyOf(const Grid &grid, const T *point, int state) {
    uint32_t cell[Dim], key = 0;
#pragma GCC unroll 3
    for (int axis = 0; axis < Dim; ++axis)
      cell[axis] = grid.cellOf(point, axis);
    for (int shift = (grid.leaps - 1) * Curve::stride; shift >= 0; shift -= Curve::stride) {
      unsigned digits = 0;
#pragma GCC unroll 3
      for (int axis = 0; axis < Dim; ++axis)
        digits |= (cell[axis] >> shift & ((1 << Curve::stride) - 1)) << axis * Curve::stride;
      auto step = Curve::leap(state, digits);
      key = key << Curve::stride * Dim | step.rank;
      state = step.state;
    }
    return int32_t(key >> (grid.leaps * Curve::stride - grid.bits) * Dim);
  }

  /// How the curve passes through the cell that holds `point`.
  static int stateInCell(const Grid &grid, const T *point, int state) {
    for (int level = 1; level <= grid.bits; ++level) {
      unsigned corner = 0;
      for (int axis = 0; axis < Dim; ++axis)
        corner |= (grid.cellOf(point, axis) >> (grid.leaps * Curve::stride - level) & 1) << axis;
      state = Curve::descend(state, corner).state;
    }
    return state;
  }

  void sortRange(Range range) {
    Grid fitted;
    if (!fitGrid(range, fitted))
      return;
    const Grid grid = fitted; // a copy that stores cannot alias
    int32_t cells = 1 << grid.bits * Dim;
    std::fill_n(cellStarts, cells, 0);
    std::copy_n(order + range.begin, range.size, unsorted);
    for (int32_t i = 0; i < range.size; ++i)
      keys[i] = keyOf(grid, pointAt(unsorted[i]), range.state);
    for (int32_t i = 0; i < range.size; ++i)
      ++cellStarts[keys[i]];

    int64_t firstCrowded = pendingCount;
    for (int32_t cell = 0, start = range.begin; cell < cells; ++cell) {
      int32_t size = cellStarts[cell];
      if (size >= crowded && size < range.size) [[unlikely]]
        pending[pendingCount++] = {start, size, 0};
      cellStarts[cell] = start;
      start += size;
    }
    for (int32_t i = 0; i < range.size; ++i)
      order[cellStarts[keys[i]]++] = unsorted[i];
    for (Range *cell = pending + firstCrowded; cell != pending + pendingCount; ++cell)
      cell->state = stateInCell(grid, pointAt(order[cell->begin]), range.state);
  }

  dsl_context *const context;
  const T *const points;
  const int32_t count;
  int32_t *const order;

  Range *pending = nullptr; // also the start of the block that holds the arrays below
  int64_t pendingCount = 0;
  int32_t *keys = nullptr, *unsorted = nullptr, *cellStarts = nullptr;
};

int32_t groupsFor(int32_t entries) { return int32_t((int64_t(entries) + fanOut - 1) / fanOut); }

template <typename T, int Dim> Index *allocateIndex(dsl_context *context, int32_t count) {
  Index index = {.dim = Dim, .isDouble = sizeof(T) == 8};
  int64_t offsets[8], bytes = (sizeof(Index) + 63) / 64 * 64;
  for (int32_t entries = count; index.levelCount == 0 || entries > 1;
       entries = groupsFor(entries)) {
    int64_t groupBytes = index.levelCount ? sizeof(BoxGroup<T, Dim>) : sizeof(PointGroup<T, Dim>);
    offsets[index.levelCount] = bytes;
    index.entryCounts[index.levelCount++] = entries;
    bytes += groupsFor(entries) * groupBytes;
  }
  auto *block = static_cast<char *>(dsl_alloc(context, bytes + count * int64_t(sizeof(int32_t))));
  if (!block)
    return nullptr;
  for (int level = 0; level < index.levelCount; ++level)
    index.groups[level] = block + offsets[level];
  index.order = reinterpret_cast<int32_t *>(block + bytes);
  index.address = block;
  return &(*reinterpret_cast<Index *>(block) = index);
}

template <typename T, int Dim> void gatherPoints(const Index &index, const T *points) {
  const int32_t *order = index.order;
  auto *groups = static_cast<PointGroup<T, Dim> *>(index.groups[0]);
  constexpr int64_t slotsAhead = 256;
  int64_t last = index.entryCounts[0] - 1;
  auto pointOf = [&](int64_t slot) { return points + int64_t(order[std::min(slot, last)]) * Dim; };
  for (int64_t group = 0, end = groupsFor(index.entryCounts[0]); group < end; ++group)
    for (int lane = 0; lane < fanOut; ++lane) {
      const T *point = pointOf(group * fanOut + lane);
      __builtin_prefetch(pointOf(group * fanOut + lane + slotsAhead));
#pragma GCC unroll 3
      for (int axis = 0; axis < Dim; ++axis)
        groups[group].at[axis][lane] = point[axis];
    }
}

template <typename T> void boundRows(const T *lows, const T *highs, T &low, T &high) {
  using S = Simd<T>;
  auto least = S::load(lows), greatest = S::load(highs);
  for (int lane = S::width; lane < fanOut; lane += S::width) {
    least = S::min(least, S::load(lows + lane));
    greatest = S::max(greatest, S::load(highs + lane));
  }
  low = S::least(least);
  high = -S::least(-greatest);
}

template <typename T, int Dim> void boundLevel(const Index &index, int level) {
  auto *points = static_cast<const PointGroup<T, Dim> *>(index.groups[0]);
  auto *children = static_cast<const BoxGroup<T, Dim> *>(index.groups[level - 1]);
  auto *groups = static_cast<BoxGroup<T, Dim> *>(index.groups[level]);
  int32_t entries = index.entryCounts[level];
  for (int32_t entry = 0; entry < groupsFor(entries) * fanOut; ++entry) {
    int32_t child = std::min(entry, entries - 1);
    BoxGroup<T, Dim> &group = groups[entry / fanOut];
    for (int axis = 0; axis < Dim; ++axis)
      boundRows(level == 1 ? points[child].at[axis] : children[child].low[axis],
                level == 1 ? points[child].at[axis] : children[child].high[axis],
                group.low[axis][entry % fanOut], group.high[axis][entry % fanOut]);
  }
}

/// Fills the index from the points in its order, and gives the sum of the smallest boxes' sides.
template <typename T, int Dim> double fitBoxes(const Index &index, const T *points) {
  gatherPoints<T, Dim>(index, points);
  for (int level = 1; level < index.levelCount; ++level)
    boundLevel<T, Dim>(index, level);
  double spread = 0;
  for (int32_t entry = 0; index.levelCount > 1 && entry < index.entryCounts[1]; ++entry) {
    const auto &group = static_cast<const BoxGroup<T, Dim> *>(index.groups[1])[entry / fanOut];
    for (int axis = 0; axis < Dim; ++axis)
      spread += group.high[axis][entry % fanOut] - group.low[axis][entry % fanOut];
  }
  return spread;
}

/// Points mostly move little in a step, so their last order serves until its boxes have grown.
template <typename T, int Dim> bool refit(const Index &index, int32_t count, const T *points) {
  constexpr double mostGrowth = 1.05;
  if (index.entryCounts[0] != count)
    return false;
  int finite = 1;
  for (int64_t i = 0; i < int64_t(count) * Dim; ++i)
    finite &= std::abs(points[i]) <= std::numeric_limits<T>::max();
  return finite && fitBoxes<T, Dim>(index, points) <= mostGrowth * index.sortedSpread;
}

template <typename T, int Dim>
Index *buildIndex(dsl_context *context, int32_t count, const T *points, int32_t *order,
                  Index *previous) {
  if (previous && previous->pointCount == count && refit<T, Dim>(*previous, count, points)) {
    std::copy_n(previous->order, count, order);
    return previous;
  }
  dsl_free(context, previous);
  int32_t finite = CurveSorter<T, Dim>(context, points, count, order).sort();
  Index *index = finite < 0 ? nullptr : allocateIndex<T, Dim>(context, finite);
  if (!index)
    return nullptr;
  std::copy_n(order, finite, index->order);
  index->pointCount = count;
  index->sortedSpread = fitBoxes<T, Dim>(*index, points);
  return index;
}

} // namespace

Index *allocateIndex(dsl_context *context, int32_t dim, bool isDouble, int32_t count) {
  return withPointType(
      isDouble, dim, [&]<typename T, int Dim>() { return allocateIndex<T, Dim>(context, count); });
}

} // namespace dslc::runtime

void *dsl_index_build(dsl_context *context, int32_t dim, bool is_double, int32_t count,
                      const void *points, int32_t *order, void *previous) {
  using namespace dslc::runtime;
  return withPointType(is_double, dim, [&]<typename T, int Dim>() {
    return buildIndex<T, Dim>(context, count, static_cast<const T *>(points), order,
                              static_cast<Index *>(previous));
  });
}
