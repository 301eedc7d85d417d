#include "stdlib/runtime/formats/crc32.h"

namespace dslc::formats {
namespace {

/// Row k gives the effect of a byte that k more follow, so that eight are taken in one step.
struct Tables {
  uint32_t rows[8][256] = {};

  constexpr Tables() {
    for (uint32_t byte = 0; byte < 256; ++byte) {
      uint32_t remainder = byte;
      for (auto &row : rows) {
        for (int bit = 0; bit < 8; ++bit)
          remainder = remainder >> 1 ^ (remainder & 1 ? 0xedb88320 : 0);
        row[byte] = remainder;
      }
    }
  }
};
constexpr Tables tables;

} // namespace

void Crc32::add(const void *data, size_t bytes) {
  const auto *next = static_cast<const uint8_t *>(data);
  uint32_t crc = state;
  for (; bytes >= 8; bytes -= 8, next += 8) {
    uint32_t sum = 0;
#pragma GCC unroll 8
    for (int k = 0; k < 8; ++k)
      sum ^= tables.rows[7 - k][next[k] ^ (k < 4 ? uint8_t(crc >> 8 * k) : 0)];
    crc = sum;
  }
  for (; bytes > 0; --bytes)
    crc = crc >> 8 ^ tables.rows[0][uint8_t(crc) ^ *next++];
  state = crc;
}

} // namespace dslc::formats
