// NumPy's .npy format, which the members of an .npz archive have too.
#pragma once

#include "stdlib/runtime/formats/writers.h"

namespace dslc::formats {

/// An array as the bytes of an .npy file: `header`, then `body`.
struct NpyBytes {
  explicit NpyBytes(const Array &array);

  Text header;
  string_view body;

private:
  List<uint32_t> characters; // strings, as NumPy stores them
};

} // namespace dslc::formats
