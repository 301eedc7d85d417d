// Conversion of samples between element types and byte orders.
#pragma once

#include "stdlib/runtime/formats/type.h"

#include <bit>

namespace dslc::formats {

/// Holds the value of any integer type.
__extension__ typedef __int128 Wide;

constexpr bool hostIsBigEndian = std::endian::native == std::endian::big;

/// Converts by value, up to the first element that does not fit. Returns how many did.
/// Neither array need be aligned.
size_t convert(Scalar from, const void *in, Scalar to, void *out, size_t count);

bool storeInteger(Wide value, Scalar to, void *out);
void swapBytes(void *data, size_t elementSize, size_t count);
void copyStrided(const void *in, int64_t inStride, void *out, int64_t outStride, size_t elementSize,
                 size_t count);

} // namespace dslc::formats
