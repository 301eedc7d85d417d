// Passes bytes on to a file, through gzip if asked.
#pragma once

#include "stdlib/runtime/formats/output.h"
#include "stdlib/runtime/formats/zlib_library.h"

#include <optional>

namespace dslc::formats {

class GzipPacker {
public:
  explicit GzipPacker(Output &out) : out(out) {}
  GzipPacker(const GzipPacker &) = delete;
  ~GzipPacker();

  [[nodiscard]] bool start(bool compresses);
  [[nodiscard]] bool write(const void *data, unsigned bytes) {
    return isPacking ? pack(data, bytes, Z_NO_FLUSH) : out.write(data, bytes);
  }
  [[nodiscard]] bool finish() { return !isPacking || pack(nullptr, 0, Z_FINISH); }

private:
  bool pack(const void *data, unsigned bytes, int flush);

  Output &out;
  std::optional<Zlib> zlib;
  z_stream state = {};
  bool isPacking = false;
};

} // namespace dslc::formats
