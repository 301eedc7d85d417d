#include "stdlib/runtime/vector_sort.h"

namespace dslc::runtime {

void sortWithAvx2(const SortRequest &request) { sortWithVectors(request); }

} // namespace dslc::runtime
