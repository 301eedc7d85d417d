// Quicksort that partitions a vector at a time, and finishes with a bitonic network in registers.
// It is compiled once for each vector width, so everything here is private to the including file.
#pragma once

#include "stdlib/runtime/sort.h"

#include <cstddef>
#include <cstring>
#include <limits>
#include <utility>

#if defined(__AVX2__)
#include <immintrin.h>
#endif

namespace dslc::runtime {
namespace {

#if defined(__AVX512F__)
constexpr int vectorBytes = 64;
#elif defined(__AVX2__)
constexpr int vectorBytes = 32;
#else
constexpr int vectorBytes = 16;
#endif

template <class Key> struct Keys {
  static constexpr int lanes = vectorBytes / sizeof(Key);
  static constexpr Key greatest = std::numeric_limits<Key>::max();
  using Vector [[gnu::vector_size(vectorBytes)]] = Key;

  static Vector load(const Key *from) {
    Vector vector;
    std::memcpy(&vector, from, sizeof vector);
    return vector;
  }
  static void store(Key *to, Vector vector) { std::memcpy(to, &vector, sizeof vector); }
  static Vector min(Vector a, Vector b) { return a < b ? a : b; }
  static Vector max(Vector a, Vector b) { return a < b ? b : a; }
  static Vector median(Vector a, Vector b, Vector c) { return max(min(a, b), min(max(a, b), c)); }
};

/// Sorts `rows` vectors. A key's rank is `lane * rows + row` until the end, so that most
/// comparisons are between whole vectors.
template <class Key, int rows> class Network : Keys<Key> {
  using Keys<Key>::lanes, Keys<Key>::min, Keys<Key>::max;
  using Vector = typename Keys<Key>::Vector;

public:
  [[gnu::noinline]] static void sort(Key *keys) {
    Network network;
    forEachRow([&](int row) { network.at_[row] = Keys<Key>::load(keys + row * lanes); });
    network.sortRuns<rows * lanes>();
    network.interleave<rows>();
    forEachRow([&](int row) { Keys<Key>::store(keys + row * lanes, network.at_[row]); });
  }

private:
  template <class Body> [[gnu::always_inline]] static void forEachRow(Body body) {
#pragma GCC unroll 16
    for (int row = 0; row < rows; ++row)
      body(row);
  }

  /// Each lane takes the one that `source` names among those of `a` and then of `b`.
  template <auto source> [[gnu::always_inline]] static Vector pick(Vector a, Vector b) {
    return [&]<int... lane>(std::integer_sequence<int, lane...>) {
      return __builtin_shufflevector(a, b, source(lane)...);
    }(std::make_integer_sequence<int, lanes>());
  }
  template <int bits> static constexpr int flipped(int lane) { return lane ^ bits; }
  template <int bit> static constexpr int secondIf(int lane) {
    return lane & bit ? lanes + lane : lane;
  }
  template <int start> static constexpr int zipped(int lane) {
    return start + lane / 2 + lane % 2 * lanes;
  }

  /// Orders each two keys whose ranks differ in just these bits.
  template <unsigned bits> [[gnu::always_inline]] void compare() {
    constexpr int rowBits = bits % rows, laneBits = bits / rows;
    constexpr int upper = laneBits & ~(laneBits >> 1);
    forEachRow([&](int row) {
      int partner = row ^ rowBits;
      if (partner < row)
        return;
      Vector other = pick<flipped<laneBits>>(at_[partner], at_[partner]);
      Vector low = min(at_[row], other), high = max(at_[row], other);
      other = pick<secondIf<upper>>(high, low);
      at_[partner] = pick<flipped<laneBits>>(other, other);
      at_[row] = pick<secondIf<upper>>(low, high);
    });
  }

  template <unsigned length> [[gnu::always_inline]] void sortRuns() {
    if constexpr (length > 1) {
      sortRuns<length / 2>();
      compare<length - 1>();
      sortBitonicRuns<length / 2>();
    }
  }

  template <unsigned length> [[gnu::always_inline]] void sortBitonicRuns() {
    if constexpr (length > 1) {
      compare<length / 2>();
      sortBitonicRuns<length / 2>();
    }
  }

  /// Perfect shuffles bring the keys into the order of memory.
  template <int ways> [[gnu::always_inline]] void interleave() {
    if constexpr (ways > 1) {
      Network old = *this;
      forEachRow([&](int row) {
        Vector a = old.at_[row / 2], b = old.at_[row / 2 + rows / 2];
        at_[row] = row % 2 ? pick<zipped<lanes / 2>>(a, b) : pick<zipped<0>>(a, b);
      });
      interleave<ways / 2>();
    }
  }

  Vector at_[rows];
};

/// The free places of a partition: keys below the pivot go to their left end, and others to their
/// right. Adding a vector may overwrite a vector's worth at each end.
template <class Key> struct Gap : Keys<Key> {
  using Keys<Key>::lanes;
  using Vector = typename Keys<Key>::Vector;
  Key *left, *right;
  Key pivot;

  void add(Key key) {
    *left = right[-1] = key;
    left += key < pivot;
    right -= key >= pivot;
  }

#if defined(__AVX512F__)
  void add(Vector vector) {
    auto keys = __m512i(vector), pivots = __m512i(Vector{} + pivot);
    int above;
    // A compression that keeps the other lanes has no false dependence on AMD.
    if constexpr (sizeof(Key) == 4) {
      __mmask16 isAbove = _mm512_cmpge_epi32_mask(keys, pivots);
      above = __builtin_popcount(isAbove);
      _mm512_storeu_si512(left, _mm512_mask_compress_epi32(keys, ~isAbove, keys));
      _mm512_mask_storeu_epi32(right - above, (1 << above) - 1,
                               _mm512_mask_compress_epi32(keys, isAbove, keys));
    } else {
      __mmask8 isAbove = _mm512_cmpge_epi64_mask(keys, pivots);
      above = __builtin_popcount(isAbove);
      _mm512_storeu_si512(left, _mm512_mask_compress_epi64(keys, ~isAbove, keys));
      _mm512_mask_storeu_epi64(right - above, (1 << above) - 1,
                               _mm512_mask_compress_epi64(keys, isAbove, keys));
    }
    left += lanes - above;
    right -= above;
  }
#elif defined(__AVX2__)
  /// For each set of a vector's eight words, an order that puts those first.
  struct Orders {
    uint8_t ofSet[256][8] = {};
    constexpr Orders() {
      for (int set = 0; set < 256; ++set)
        for (int turn = 0, place = 0; turn < 16; ++turn)
          if ((set >> turn % 8 & 1) != turn / 8)
            ofSet[set][place++] = turn % 8;
    }
  };

  void add(Vector vector) {
    static constexpr Orders orders;
    int set = _mm256_movemask_ps(__m256(vector < pivot));
    auto parted = Vector(_mm256_permutevar8x32_epi32(
        __m256i(vector), _mm256_cvtepu8_epi32(_mm_loadu_si64(orders.ofSet[set]))));
    Keys<Key>::store(left, parted);
    Keys<Key>::store(right - lanes, parted);
    size_t below = __builtin_popcount(set) * size_t{4} / sizeof(Key);
    left += below;
    right -= lanes - below;
  }
#else
  void add(Vector vector) {
#pragma GCC unroll 4
    for (int lane = 0; lane < lanes; ++lane)
      add(vector[lane]);
  }
#endif
};

template <class Key> class Quicksort : Keys<Key> {
  using Keys<Key>::lanes, Keys<Key>::greatest, Keys<Key>::load, Keys<Key>::median;
  using Vector = typename Keys<Key>::Vector;
  static constexpr int mostRows = 16;

public:
  explicit Quicksort(const SortRequest &request)
      : begin_(static_cast<Key *>(request.keys)), end_(begin_ + request.count),
        from_(begin_ + request.from), to_(begin_ + request.to) {}

  void run() { sort(begin_, end_, 2 * (32 - __builtin_clz((end_ - begin_) | 1))); }

private:
  void sort(Key *first, Key *last, int levelsLeft) {
    while (first < to_ && from_ < last && last - first > 1) {
      if (last - first <= ptrdiff_t{mostRows} * lanes)
        return finish<1>(first, last - first);
      if (levelsLeft-- == 0)
        return heapSort(first, last);
      Key pivot = choosePivot(first, last - first);
      Key *middle = partition(first, last, pivot);
      if (middle != first)
        sort(first, middle, levelsLeft);
      else // The pivot is the least key, and its equals need no sorting.
        middle = pivot == greatest ? last : partition(first, last, pivot + 1);
      first = middle;
    }
  }

  /// The network may take in neighbouring keys, which stay on their side of each pivot.
  template <int rows> void finish(Key *first, ptrdiff_t count) {
    constexpr int length = rows * lanes;
    if constexpr (rows < mostRows)
      if (count > length)
        return finish<2 * rows>(first, count);
    if (end_ - begin_ >= length)
      return Network<Key, rows>::sort(end_ - first < length ? end_ - length : first);
    alignas(Vector) Key padded[length];
    for (Key &key : padded)
      key = greatest;
    std::memcpy(padded, first, count * sizeof(Key));
    Network<Key, rows>::sort(padded);
    std::memcpy(first, padded, count * sizeof(Key));
  }

  /// The median of the lanes' medians, of nine vectors from all over the range.
  Key choosePivot(const Key *first, ptrdiff_t count) {
    random_ = random_ * 1664525 + 1013904223;
    ptrdiff_t step = (count - lanes) / 9;
    first += random_ * step >> 32;
    auto ofThree = [&](const Key *at) {
      return median(load(at), load(at + 3 * step), load(at + 6 * step));
    };
    alignas(Vector) Key medians[lanes];
    Keys<Key>::store(medians,
                     median(ofThree(first), ofThree(first + step), ofThree(first + 2 * step)));
    Network<Key, 1>::sort(medians);
    return medians[lanes / 2];
  }

  /// Gives the end of the keys below the pivot. Those at both ends are set aside first, so that
  /// there is always room for a block on either side of the ones that are still to be read.
  [[gnu::noinline]] static Key *partition(Key *first, Key *last, Key pivot) {
    constexpr ptrdiff_t rows = mostRows / 2, block = rows * lanes;
    ptrdiff_t odd = (last - first) % block;
    alignas(Vector) Key aside[3 * block];
    for (ptrdiff_t at = 0; at < 3 * block; at += lanes)
      Keys<Key>::store(aside + at, load((at < 2 * block ? last : first) + (at - 2 * block)));

    Gap<Key> gap{{}, first, last, pivot};
    for (Key *low = first + block, *high = last - block - odd; low < high;) {
      const Key *next = low - gap.left < block ? (low += block) - block : high -= block;
      Vector vectors[rows];
#pragma GCC unroll 8
      for (int row = 0; row < rows; ++row)
        vectors[row] = load(next + row * lanes);
#pragma GCC unroll 8
      for (Vector vector : vectors)
        gap.add(vector);
    }
    ptrdiff_t at = block - odd;
    for (; at % lanes != 0; ++at)
      gap.add(aside[at]);
    for (; at < 3 * block; at += lanes)
      gap.add(load(aside + at));
    return gap.left;
  }

  Key *begin_, *end_, *from_, *to_;
  uint32_t random_ = 0;
};

inline void sortWithVectors(const SortRequest &request) {
  if (request.keyBytes == 4)
    Quicksort<int32_t>(request).run();
  else
    Quicksort<int64_t>(request).run();
}

} // namespace
} // namespace dslc::runtime
