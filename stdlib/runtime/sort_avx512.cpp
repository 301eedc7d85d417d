#include "stdlib/runtime/vector_sort.h"

namespace dslc::runtime {

void sortWithAvx512(const SortRequest &request) { sortWithVectors(request); }

} // namespace dslc::runtime
