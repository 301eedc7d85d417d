// Walks the tree a level at a time for a whole packet of queries, testing 16 entries at once.
// It is compiled once for each vector width, so everything here is private to the including file.
#pragma once

#include "stdlib/runtime/index.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace dslc::runtime {
namespace {

constexpr int flagsAtOnce = Simd<int32_t>::width;

/// For each set of flags, the places of those that are set, and last how many are.
inline constexpr auto placesOfFlags = [] {
  std::array<std::array<int32_t, flagsAtOnce + 1>, 1 << flagsAtOnce> table = {};
  for (size_t flags = 0; flags < table.size(); ++flags)
    for (int place = 0; place < flagsAtOnce; ++place)
      if (flags >> place & 1)
        table[flags][table[flags].back()++] = place;
  return table;
}();

/// Appends `first` + i for each set bit i, without branches. May write a vector beyond.
inline int32_t *appendFlagged(int32_t *end, int32_t first, unsigned flags) {
  using S = Simd<int32_t>;
  S::Vector base = S::splat(first);
#pragma GCC unroll 4
  for (int part = 0; part < fanOut; part += S::width, flags >>= S::width, base += S::width) {
    const auto &places = placesOfFlags[flags % placesOfFlags.size()];
    S::Vector entries = S::load(places.data()) + base;
    std::memcpy(end, &entries, sizeof entries);
    end += places.back();
  }
  return end;
}

/// The points within a distance of a box.
template <typename T, int Dim> struct Region {
  using S = Simd<T>;
  typename S::Vector low[Dim], high[Dim], squaredReach;

  Region(const T *lows, const T *highs, T radius) {
    for (int axis = 0; axis < Dim; ++axis) {
      low[axis] = S::splat(lows[axis]);
      high[axis] = S::splat(highs[axis]);
    }
    // The margin covers the rounding of the program's own test.
    using Limits = std::numeric_limits<T>;
    squaredReach = S::splat(radius * radius * (1 + 16 * Limits::epsilon()) + Limits::min());
  }

  /// A flag for each of 16 boxes that the region meets.
  unsigned meets(const T (&lows)[Dim][fanOut], const T (&highs)[Dim][fanOut]) const {
    unsigned flags = 0;
#pragma GCC unroll 8
    for (int lane = 0; lane < fanOut; lane += S::width) {
      typename S::Vector squaredGap = {};
#pragma GCC unroll 3
      for (int axis = 0; axis < Dim; ++axis) {
        auto gap = S::max(S::load(lows[axis] + lane), low[axis]) -
                   S::min(S::load(highs[axis] + lane), high[axis]);
        if (&lows != &highs) // for a point, it cannot be negative
          gap = S::max(gap, S::splat(0));
        squaredGap = axis == 0 ? gap * gap : squaredGap + gap * gap;
      }
      flags |= S::atMost(squaredGap, squaredReach) << lane;
    }
    return flags;
  }
  unsigned meets(const PointGroup<T, Dim> &group) const { return meets(group.at, group.at); }
  unsigned meets(const BoxGroup<T, Dim> &group) const { return meets(group.low, group.high); }
};

template <typename T, int Dim> class Packet {
public:
  Packet(int32_t lanes, const T *queries) : lanes(lanes), queries(queries) {
    std::fill_n(low, Dim, std::numeric_limits<T>::infinity());
    std::fill_n(high, Dim, -std::numeric_limits<T>::infinity());
    for (int32_t lane = 0; lane < lanes; ++lane) {
      if (!asks(lane))
        continue;
      ++asking;
      reach = std::max(reach, radius(lane));
#pragma GCC unroll 3
      for (int axis = 0; axis < Dim; ++axis) {
        low[axis] = std::min(low[axis], centre(lane, axis));
        high[axis] = std::max(high[axis], centre(lane, axis));
      }
    }
  }

  int32_t *search(dsl_context *context, const Index &index) const {
    // The short lists of the upper levels take turns in two buffers.
    int32_t buffers[2][(fewGroups + 1) * fanOut];
    int32_t root[] = {asking > 0 && index.entryCounts[0] > 0, 0};
    int32_t *parents = root, *onHeap = nullptr;
    bool compact = isCompact();
    for (int level = index.levelCount - 1; level >= 0 && parents; --level) {
      bool isShort = level > 0 && parents[0] <= fewGroups;
      auto *found =
          isShort ? buffers[level % 2]
                  : static_cast<int32_t *>(dsl_alloc(context, (parents[0] + 1L) * fanOut * 4));
      if (found)
        searchLevel(index, level, compact && parents[0] <= manyGroups, parents, found);
      if (onHeap)
        dsl_free(context, onHeap);
      onHeap = isShort ? nullptr : found;
      parents = found;
    }
    return parents;
  }

private:
  static constexpr int32_t fewGroups = 15;
  /// With more groups than this to search, the gaps between the lanes may hide a cluster.
  static constexpr int32_t manyGroups = 16 << Dim;

  T centre(int32_t lane, int axis) const { return queries[axis * lanes + lane]; }
  T radius(int32_t lane) const { return queries[Dim * lanes + lane]; }

  bool asks(int32_t lane) const {
    T zero = 0;
#pragma GCC unroll 3
    for (int axis = 0; axis < Dim; ++axis)
      zero += centre(lane, axis) * 0; // NaN unless finite
    return radius(lane) > zero;
  }

  /// Whether one region around all lanes is little larger than their spheres are together.
  bool isCompact() const {
    T spheres = 1;
    for (int axis = 0; axis < Dim; ++axis)
      spheres *= 1 + (high[axis] - low[axis]) / (2 * reach);
    return spheres <= T(asking);
  }

  /// The lists hold a count, then ascending entries.
  void searchLevel(const Index &index, int level, bool asOne, const int32_t *parents,
                   int32_t *found) const {
    const void *groups = index.groups[level];
    int32_t *end =
        level == 0
            ? scan(static_cast<const PointGroup<T, Dim> *>(groups), asOne, parents, found + 1)
            : scan(static_cast<const BoxGroup<T, Dim> *>(groups), asOne, parents, found + 1);
    while (end > found + 1 && end[-1] >= index.entryCounts[level])
      --end;
    found[0] = int32_t(end - found - 1);
  }

  template <typename Group>
  int32_t *scan(const Group *groups, bool asOne, const int32_t *parents, int32_t *end) const {
    const Region<T, Dim> whole(low, high, reach);
    for (int32_t place = 1, count = parents[0]; place <= count; ++place) {
      const Group &group = groups[parents[place]];
      unsigned flags = whole.meets(group);
      if (!asOne) [[unlikely]]
        flags = metBySomeLane(group, flags);
      end = appendFlagged(end, parents[place] * fanOut, flags);
    }
    return end;
  }

  template <typename Group>
  [[gnu::noinline, gnu::flatten]] unsigned metBySomeLane(const Group &group,
                                                         unsigned possible) const {
    unsigned flags = 0;
    for (int32_t lane = 0; lane < lanes && flags != possible; ++lane) {
      if (!asks(lane))
        continue;
      T point[Dim];
      for (int axis = 0; axis < Dim; ++axis)
        point[axis] = centre(lane, axis);
      flags |= Region<T, Dim>(point, point, radius(lane)).meets(group);
    }
    return flags;
  }

  const int32_t lanes;
  const T *const queries;
  int32_t asking = 0;
  T low[Dim], high[Dim], reach = 0;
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
