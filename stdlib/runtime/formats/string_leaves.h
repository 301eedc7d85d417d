// The elements of a leaf of strings.
#pragma once

#include "stdlib/runtime/formats/formats.h"

namespace dslc::formats {

/// Makes `*slot` point to a copy of `text`, as a `const dsl_string *` that `value` owns.
void storeString(Value &value, std::string_view text, void *slot);
std::string_view stringAt(const void *slots, int64_t index);

} // namespace dslc::formats
