// Walks the tree a level at a time for a whole packet of queries, testing 16 entries at once.
// It is compiled once for each vector width, so everything here is private to the including file.
#pragma once

#include "stdlib/runtime/index.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace dslc::runtime {
namespace {

// appendFlagged appends `first` + i for each set bit i, without branches. It may write a vector
// beyond.
#if defined(__AVX512F__)
inline int32_t *appendFlagged(int32_t *end, int32_t first, unsigned flags) {
  auto entries =
      Simd<int32_t>::Vector{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} + first;
  _mm512_storeu_si512(end, _mm512_maskz_compress_epi32(flags, __m512i(entries)));
  return end + __builtin_popcount(flags);
}
#else
constexpr int flagsAtOnce = Simd<int32_t>::width;

/// For each set of flags, the places of those that are set. Bytes keep it within the first cache.
struct Places {
  using Bytes [[gnu::vector_size(flagsAtOnce)]] = uint8_t;
  uint8_t ofFlags[1 << flagsAtOnce][flagsAtOnce] = {};
  uint8_t counts[1 << flagsAtOnce] = {};

  constexpr Places() {
    for (int flags = 0; flags < 1 << flagsAtOnce; ++flags)
      for (int place = 0; place < flagsAtOnce; ++place)
        if (flags >> place & 1)
          ofFlags[flags][counts[flags]++] = place;
  }
};
inline constexpr Places places;

inline int32_t *appendFlagged(int32_t *end, int32_t first, unsigned flags) {
  using S = Simd<int32_t>;
#pragma GCC unroll 4
  for (int part = 0; part < fanOut; part += S::width) {
    unsigned own = flags >> part & ((1 << S::width) - 1);
    Places::Bytes bytes;
    std::memcpy(&bytes, places.ofFlags[own], sizeof bytes);
    S::Vector entries = __builtin_convertvector(bytes, S::Vector) + (first + part);
    std::memcpy(end, &entries, sizeof entries);
    end += places.counts[own];
  }
  return end;
}
#endif

/// The margin covers the rounding of the program's own test.
template <typename T> auto squaredWithMargin(auto radius) {
  using Limits = std::numeric_limits<T>;
  return radius * radius * (1 + 16 * Limits::epsilon()) + Limits::min();
}

/// The points within a distance of a box.
template <typename T, int Dim> struct Region {
  T low[Dim], high[Dim], squaredReach;

  /// A flag for each of 16 boxes that the region meets.
  unsigned meets(const BoxGroup<T, Dim> &boxes) const {
    using S = Simd<T>;
    unsigned flags = 0;
#pragma GCC unroll 8
    for (int first = 0; first < fanOut; first += S::width) {
      typename S::Vector squaredGap = {};
#pragma GCC unroll 3
      for (int axis = 0; axis < Dim; ++axis) {
        auto gap = S::max(S::load(boxes.low[axis] + first), S::splat(low[axis])) -
                   S::min(S::load(boxes.high[axis] + first), S::splat(high[axis]));
        gap = S::max(gap, S::splat(0));
        squaredGap = axis == 0 ? gap * gap : gap * gap + squaredGap;
      }
      flags |= S::atMost(squaredGap, S::splat(squaredReach)) << first;
    }
    return flags;
  }
};

template <typename T, int Dim> class Packet {
public:
  Packet(int32_t lanes, const T *queries) : lanes(lanes) {
    constexpr T infinity = std::numeric_limits<T>::infinity();
    Vector low[Dim], high[Dim], farthest = {};
    std::fill_n(low, Dim, S::splat(infinity));
    std::fill_n(high, Dim, S::splat(-infinity));
    for (int32_t first = 0; first < lanes; first += S::width) {
      auto row = [&](int number) {
        return loadUpTo(queries + number * lanes + first, lanes - first);
      };
      Vector radius = row(Dim), centre[Dim], zero = {};
#pragma GCC unroll 3
      for (int axis = 0; axis < Dim; ++axis)
        zero += (centre[axis] = row(axis)) * 0; // NaN unless finite
      auto asks = radius > zero;
      asking += __builtin_popcount(S::atMost(S::splat(1), asks ? S::splat(1) : Vector{}));
      farthest = asks ? S::max(radius, farthest) : farthest;
      S::store(offsets + first, asks ? -squaredWithMargin<T>(radius) : S::splat(infinity));
#pragma GCC unroll 3
      for (int axis = 0; axis < Dim; ++axis) {
        S::store(centres[axis] + first, asks ? centre[axis] : Vector{});
        low[axis] = asks ? S::min(centre[axis], low[axis]) : low[axis];
        high[axis] = asks ? S::max(centre[axis], high[axis]) : high[axis];
      }
    }
#pragma GCC unroll 3
    for (int axis = 0; axis < Dim; ++axis) {
      whole.low[axis] = S::least(low[axis]);
      whole.high[axis] = -S::least(-high[axis]);
    }
    reach = -S::least(-farthest);
    whole.squaredReach = squaredWithMargin<T>(reach);
  }

  int32_t *search(dsl_context *context, const Index &index) const {
    // The short lists of the upper levels take turns in two buffers.
    int32_t buffers[2][(fewGroups + 1) * fanOut];
    int32_t root[] = {asking > 0 && index.entryCounts[0] > 0, 0};
    int32_t *parents = root, *onHeap = nullptr;
    bool compact = isCompact();
    for (int level = index.levelCount - 1; level >= 0 && parents; --level) {
      bool isShort = level > 0 && parents[0] <= fewGroups;
      int32_t *block = nullptr;
      if (!isShort)
        block = static_cast<int32_t *>(dsl_alloc(context, (parents[0] + 1L) * fanOut * 4));
      int32_t *found = isShort ? buffers[level % 2] : block;
      if (found)
        searchLevel(index, level, compact && parents[0] <= manyGroups, parents, found);
      if (onHeap)
        dsl_free(context, onHeap);
      onHeap = block;
      parents = found;
    }
    return onHeap; // the last level is never short
  }

private:
  using S = Simd<T>;
  using Vector = typename S::Vector;
  static constexpr int32_t mostLanes = 64; ///< a packet of strands has at most 16
  static constexpr int32_t fewGroups = 15;
  /// With more groups than this to search, the gaps between the lanes may hide a cluster.
  static constexpr int32_t manyGroups = 16 << Dim;

  /// Lanes past the end get 0, and so ask for nothing.
  static Vector loadUpTo(const T *from, int32_t count) {
    if (count >= S::width) [[likely]]
      return S::load(from);
    Vector vector = {};
    for (int32_t lane = 0; lane < count; ++lane)
      vector[lane] = from[lane];
    return vector;
  }

  /// Whether one region around all lanes is little larger than their spheres are together.
  bool isCompact() const {
    T size = 1;
    for (int axis = 0; axis < Dim; ++axis)
      size *= 1 + (whole.high[axis] - whole.low[axis]) / (2 * reach);
    return size <= T(asking);
  }

  /// The lists hold a count, then ascending entries.
  void searchLevel(const Index &index, int level, bool asOne, const int32_t *parents,
                   int32_t *found) const {
    const auto *points = static_cast<const PointGroup<T, Dim> *>(index.groups[level]);
    const auto *boxes = static_cast<const BoxGroup<T, Dim> *>(index.groups[level]);
    int32_t *end = found + 1;
    // Where a group's entries go depends on the groups before it, and loads may wait for that.
    constexpr int32_t batch = 32;
    for (int32_t first = 0; first < parents[0]; first += batch) {
      const int32_t *groups = parents + 1 + first;
      int32_t count = std::min(batch, parents[0] - first);
      uint16_t flags[batch];
      // Each group of points takes so long to test that their misses would not overlap.
      for (int32_t place = 0; level == 0 && place < count; ++place)
        for (int axis = 0; axis < Dim; ++axis)
          __builtin_prefetch(points[groups[place]].at[axis]);
      for (int32_t place = 0; place < count; ++place) {
        int32_t group = groups[place];
        unsigned own = level == 0 ? nearSomeLane(points[group]) : whole.meets(boxes[group]);
        flags[place] = level == 0 || asOne ? own : metBySomeLane(boxes[group], own);
      }
      for (int32_t place = 0; place < count; ++place)
        end = appendFlagged(end, groups[place] * fanOut, flags[place]);
    }
    while (end > found + 1 && end[-1] >= index.entryCounts[level])
      --end;
    found[0] = int32_t(end - found - 1);
  }

  /// A point that no lane wants would cost the program's loop a mispredicted branch.
  unsigned nearSomeLane(const PointGroup<T, Dim> &points) const {
    Vector leastExcess[fanOut / S::width];
    std::fill_n(leastExcess, fanOut / S::width, S::splat(1));
#pragma GCC unroll 4
    for (int32_t lane = 0; lane < lanes; ++lane)
#pragma GCC unroll 8
      for (int part = 0; part < fanOut / S::width; ++part) {
        Vector excess = S::splat(offsets[lane]);
#pragma GCC unroll 3
        for (int axis = 0; axis < Dim; ++axis) {
          Vector gap = S::load(points.at[axis] + part * S::width) - centres[axis][lane];
          excess = gap * gap + excess;
        }
        leastExcess[part] = S::min(excess, leastExcess[part]);
      }
    unsigned flags = 0;
#pragma GCC unroll 8
    for (int part = 0; part < fanOut / S::width; ++part)
      flags |= S::atMost(leastExcess[part], S::splat(0)) << part * S::width;
    return flags;
  }

  unsigned metBySomeLane(const BoxGroup<T, Dim> &boxes, unsigned possible) const {
    unsigned flags = 0;
    for (int32_t lane = 0; lane < lanes && flags != possible; ++lane) {
      Region<T, Dim> own{.squaredReach = -offsets[lane]};
      for (int axis = 0; axis < Dim; ++axis)
        own.low[axis] = own.high[axis] = centres[axis][lane];
      flags |= own.meets(boxes);
    }
    return flags;
  }

  T centres[Dim][mostLanes];
  T offsets[mostLanes]; ///< minus the squared radius, or infinity for a lane that does not ask
  int32_t lanes, asking = 0;
  Region<T, Dim> whole;
  T reach = 0;
};

// Flattened, so that no function of the standard library is emitted with this file's instructions.
[[gnu::flatten]] inline int32_t *search(dsl_context *context, const Index &index, int32_t lanes,
                                        const void *queries) {
  return withPointType(index.isDouble, index.dim, [&]<typename T, int Dim>() {
    return Packet<T, Dim>(lanes, static_cast<const T *>(queries)).search(context, index);
  });
}

} // namespace
} // namespace dslc::runtime
