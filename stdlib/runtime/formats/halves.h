// The bits of the two 16-bit floats. A value is rounded to the nearest, and a tie to the even one.
#pragma once

#include <bit>
#include <cstdint>

namespace dslc::formats {

inline float fromFloat16(uint16_t half) {
  uint32_t sign = uint32_t(half & 0x8000) << 16, rest = uint32_t(half & 0x7fff) << 13;
  // Moved into a float's fields, only the exponent's bias is wrong.
  float magnitude = (half & 0x7c00) == 0x7c00 ? std::bit_cast<float>(rest | 0x7f800000)
                                              : std::bit_cast<float>(rest) * 0x1p112F;
  return std::bit_cast<float>(std::bit_cast<uint32_t>(magnitude) | sign);
}

inline uint16_t toFloat16(float value) {
  uint32_t bits = std::bit_cast<uint32_t>(value), magnitude = bits & 0x7fffffff;
  // Beside a half, the last place of a float is that of a subnormal float16.
  uint32_t small = std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) - 0x3f000000;
  uint32_t normal = (magnitude - 0x38000000 + 0xfff + (magnitude >> 13 & 1)) >> 13;
  uint32_t half = magnitude > 0x7f800000    ? 0x7e00
                  : magnitude >= 0x47800000 ? 0x7c00
                  : magnitude < 0x38800000  ? small
                                            : normal;
  return uint16_t(half | (bits >> 16 & 0x8000));
}

inline float fromBFloat16(uint16_t half) { return std::bit_cast<float>(uint32_t(half) << 16); }

inline uint16_t toBFloat16(float value) {
  uint32_t bits = std::bit_cast<uint32_t>(value);
  return uint16_t(value != value ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

} // namespace dslc::formats
