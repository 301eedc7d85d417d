#include "stdlib/runtime/index_search.h"

namespace dslc::runtime {

int32_t *searchWithAvx512(dsl_context *context, const Index &index, int32_t lanes,
                          const void *queries) {
  return search(context, index, lanes, queries);
}

} // namespace dslc::runtime
