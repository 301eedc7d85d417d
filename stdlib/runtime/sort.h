// The forms of dsl_sort, for the files that are compiled for wider vectors.
#pragma once

#include <cstdint>

namespace dslc::runtime {

/// The arguments of dsl_sort.
struct SortRequest {
  void *keys;
  int32_t keyBytes, count, from, to;
};

void sortWithAvx2(const SortRequest &request);
void sortWithAvx512(const SortRequest &request);

/// Slow, but n log n steps on any input.
void heapSort(int32_t *first, int32_t *last);
void heapSort(int64_t *first, int64_t *last);

} // namespace dslc::runtime
