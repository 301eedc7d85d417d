#include "stdlib/runtime/abi.h"
#include "stdlib/runtime/vector_sort.h"

#include <algorithm>

namespace dslc::runtime {

void heapSort(int32_t *first, int32_t *last) { std::partial_sort(first, last, last); }
void heapSort(int64_t *first, int64_t *last) { std::partial_sort(first, last, last); }

} // namespace dslc::runtime

void dsl_sort(dsl_context *, void *keys, int32_t key_bytes, int32_t count, int32_t from,
              int32_t to) {
  using namespace dslc::runtime;
  SortRequest request{keys, key_bytes, count, from, to};
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512f"))
    return sortWithAvx512(request);
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    return sortWithAvx2(request);
#endif
  sortWithVectors(request);
}
