#include "stdlib/runtime/index_search.h"

int32_t *dsl_index_query(dsl_context *context, const void *opaque, int32_t lanes,
                         const void *queries) {
  using namespace dslc::runtime;
  const Index &index = *static_cast<const Index *>(opaque);
#if defined(__x86_64__)
  // Narrow packets come from narrow code, whose clock wide vectors would slow.
  if (lanes * (index.isDouble ? 8 : 4) >= 64 && __builtin_cpu_supports("avx512f"))
    return searchWithAvx512(context, index, lanes, queries);
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    return searchWithAvx2(context, index, lanes, queries);
#endif
  return search(context, index, lanes, queries);
}
