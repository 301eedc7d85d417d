#include "stdlib/runtime/formats/string_leaves.h"

#include "stdlib/runtime/abi.h"

#include <algorithm>

namespace dslc::formats {

void storeString(Value &value, std::string_view text, void *slot) {
  Block &block = value.storage.add();
  if (!block.allocate(sizeof(dsl_string) + text.size() + 1))
    stopForLackOfMemory();
  char *bytes = reinterpret_cast<char *>(block.data()) + sizeof(dsl_string);
  *std::ranges::copy(text, bytes).out = 0;
  *static_cast<const dsl_string **>(slot) = std::construct_at(
      reinterpret_cast<dsl_string *>(block.data()), dsl_string{int64_t(text.size()), bytes});
}

std::string_view stringAt(const void *slots, int64_t index) {
  const dsl_string *string = static_cast<const dsl_string *const *>(slots)[index];
  return string ? std::string_view(string->bytes, string->length) : std::string_view();
}

} // namespace dslc::formats
