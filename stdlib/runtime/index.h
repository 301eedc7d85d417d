// The spatial index behind `sphere`. Points are sorted along a Hilbert curve, and a tree of
// bounding boxes stands over that order, with 16 children to a node. No part of it depends on a
// cell size, so it suits any radius and any distribution of points.
#pragma once

#include "stdlib/runtime/abi.h"

#include <cstring>
#if defined(__AVX512F__)
#include <immintrin.h>
#endif

namespace dslc::runtime {

constexpr int fanOut = 16;

struct Index {
  int32_t dim;
  bool isDouble;
  /// Level 0 holds the finite points, and each entry of a later one bounds 16 of the one before.
  /// The last level has at most 16 entries. An unfilled group repeats its last entry.
  int levelCount;
  int32_t entryCounts[8];
  void *groups[8];     // PointGroup on level 0, BoxGroup above
  const void *address; ///< its own, by which a GPU finds the groups in its copy
  int32_t pointCount;  ///< with those that are not finite
  int32_t *order;      ///< the number of the point in each entry of level 0
  double sortedSpread; ///< the sum of the sides of level 1's boxes when the points were last sorted
  float deviceSpread;  ///< likewise, for a sample of them, if a GPU sorted the points; or else 0
};

/// A heap block with the fields and the room for so many entries; null with no memory.
Index *allocateIndex(dsl_context *context, int32_t dim, bool isDouble, int32_t count);

template <typename T, int Dim> struct PointGroup {
  T at[Dim][fanOut];
};

template <typename T, int Dim> struct BoxGroup {
  T low[Dim][fanOut], high[Dim][fanOut];
};

#if defined(__AVX512F__)
constexpr int vectorBytes = 64;
#elif defined(__AVX2__)
constexpr int vectorBytes = 32;
#else
constexpr int vectorBytes = 16;
#endif

/// Vectors of the width that the including file is compiled for.
template <typename T, int Bytes = vectorBytes> struct Simd {
  using Vector [[gnu::vector_size(Bytes)]] = T;
  static constexpr int width = Bytes / sizeof(T);

  static Vector load(const T *from) {
    Vector vector;
    std::memcpy(&vector, from, sizeof vector);
    return vector;
  }
  static void store(T *to, Vector vector) { std::memcpy(to, &vector, sizeof vector); }
  static Vector splat(T value) { return value - Vector{}; }
  static Vector min(Vector a, Vector b) { return a < b ? a : b; }
  static Vector max(Vector a, Vector b) { return a > b ? a : b; }

  static T least(Vector vector) {
    if constexpr (width == 2) {
      return vector[0] < vector[1] ? vector[0] : vector[1];
    } else {
      using Half = Simd<T, Bytes / 2>;
      typename Half::Vector halves[2];
      std::memcpy(halves, &vector, sizeof vector);
      return Half::least(Half::min(halves[0], halves[1]));
    }
  }

  /// Bit i is set if lane i of `a` is at most that of `b`.
  static unsigned atMost(Vector a, Vector b) {
    [[maybe_unused]] auto flags = a <= b;
#if defined(__AVX512F__)
    if constexpr (width == 16)
      return _mm512_cmple_ps_mask(a, b);
    else
      return _mm512_cmple_pd_mask(a, b);
#elif defined(__AVX2__)
    asm("" : "+x"(flags)); // or Clang narrows the flags first, in four more steps
    if constexpr (width == 8)
      return __builtin_ia32_movmskps256(Vector(flags));
    else
      return __builtin_ia32_movmskpd256(Vector(flags));
#elif defined(__SSE2__)
    if constexpr (width == 4)
      return __builtin_ia32_movmskps(Vector(flags));
    else
      return __builtin_ia32_movmskpd(Vector(flags));
#else
    unsigned bits = 0;
    for (int lane = 0; lane < width; ++lane)
      bits |= unsigned(flags[lane]) & 1u << lane;
    return bits;
#endif
  }
};

/// Calls `action.template operator()<T, Dim>()` for a kind of point.
template <typename Action> auto withPointType(bool isDouble, int32_t dim, Action action) {
  auto withScalar = [&]<typename T>() {
    return dim == 1   ? action.template operator()<T, 1>()
           : dim == 2 ? action.template operator()<T, 2>()
                      : action.template operator()<T, 3>();
  };
  return isDouble ? withScalar.template operator()<double>()
                  : withScalar.template operator()<float>();
}

/// `dsl_index_query` for a CPU that has AVX-512, and for one that has AVX2 and FMA.
int32_t *searchWithAvx512(dsl_context *, const Index &, int32_t lanes, const void *queries);
int32_t *searchWithAvx2(dsl_context *, const Index &, int32_t lanes, const void *queries);

} // namespace dslc::runtime
