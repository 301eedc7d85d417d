// The checksum of zip archives. zlib has it too, but a plain .npz must need only the C library.
#pragma once

#include <cstddef>
#include <cstdint>

namespace dslc::formats {

class Crc32 {
public:
  void add(const void *data, size_t bytes);
  uint32_t value() const { return ~state; }

private:
  uint32_t state = ~0u;
};

} // namespace dslc::formats
