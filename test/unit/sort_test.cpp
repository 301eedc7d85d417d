// The runtime's sort at each vector width, against the standard library's.
#include "stdlib/runtime/vector_sort.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <random>
#include <vector>

namespace dslc::runtime {
namespace {

using Sorter = void (*)(const SortRequest &);

template <class Key> void checkSorter(Sorter sorter) {
  using Limits = std::numeric_limits<Key>;
  std::mt19937_64 random(1);
  const std::function<Key(int)> patterns[] = {
      [&](int) { return static_cast<Key>(random()); },
      [&](int) { return random() % 2 ? Limits::max() : Limits::min(); },
      [&](int) { return static_cast<Key>(random() % 10 ? 0 : random() % 50); },
      [](int at) { return at; },
      [](int at) { return -at; },
      [](int at) { return at % 64; }};
  for (int count = 0; count < 5000; count += 1 + count / 7)
    for (const auto &pattern : patterns) {
      std::vector<Key> keys(count);
      std::ranges::generate(keys, [&, at = 0]() mutable { return pattern(at++); });
      std::vector<Key> selected = keys, expected = keys;
      std::ranges::sort(expected);
      sorter({keys.data(), sizeof(Key), count, 0, count});
      ASSERT_EQ(keys, expected);
      if (count == 0)
        continue;
      int place = static_cast<int>(random() % count);
      sorter({selected.data(), sizeof(Key), count, place, place + 1});
      ASSERT_EQ(selected[place], expected[place]) << count << " keys, at " << place;
    }
}

TEST(Sort, AgreesWithTheStandardLibrary) {
  std::vector<Sorter> sorters{sortWithVectors};
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2"))
    sorters.push_back(sortWithAvx2);
  if (__builtin_cpu_supports("avx512f"))
    sorters.push_back(sortWithAvx512);
#endif
  for (Sorter sorter : sorters) {
    checkSorter<int32_t>(sorter);
    checkSorter<int64_t>(sorter);
  }
}

} // namespace
} // namespace dslc::runtime
