// As much of the zip format as .npz archives use: stored or deflated members, and 64-bit sizes.
#pragma once

#include "stdlib/runtime/formats/output.h"
#include "stdlib/runtime/formats/stream.h"

namespace dslc::formats {

struct ZipEntry {
  Text name;
  Compression compression = Compression::None;
  bool isReadable = true; // not encrypted, nor compressed in another way
  uint32_t crc = 0;
  uint64_t packedSize = 0, size = 0, headerOffset = 0;
};

[[nodiscard]] bool readZipDirectory(Source &source, List<ZipEntry> &entries);
[[nodiscard]] bool findZipData(Source &source, const ZipEntry &entry, uint64_t &offset);

/// Stores members without compression.
class ZipWriter {
public:
  explicit ZipWriter(Output &out) : out(out) {}

  /// The member's contents are `head` and then `body`.
  [[nodiscard]] bool add(std::string_view name, std::string_view head, std::string_view body);
  [[nodiscard]] bool finish();

private:
  Output &out;
  Text directory;
  uint64_t offset = 0, count = 0;
};

} // namespace dslc::formats
