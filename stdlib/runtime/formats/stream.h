// Reads part of a file from front to back, decompressing it on the way.
#pragma once

#include "stdlib/runtime/formats/source.h"

namespace dslc::formats {

enum class Compression { None, Gzip, Zlib, Deflate, Bzip2 };

/// The most that deflate can expand its input.
constexpr uint64_t deflateRatio = 1032;

class Stream {
public:
  Stream(Source &source, Compression compression, uint64_t begin, uint64_t end = UINT64_MAX);
  Stream(const Stream &) = delete;
  ~Stream();

  /// Reads fewer bytes than were asked for only at the end of the data.
  [[nodiscard]] bool readSome(void *out, size_t bytes, size_t &got);
  [[nodiscard]] bool read(void *out, size_t bytes);
  [[nodiscard]] bool skip(uint64_t bytes);

  /// Checks that `bytes` more can be expected, before memory is set aside for them.
  [[nodiscard]] bool promise(uint64_t bytes);
  /// Notes the same claim without a check, for the message if it proves false.
  void expect(uint64_t bytes);
  /// Counts the bytes from the very start, up to `limit`, without moving this stream.
  [[nodiscard]] bool measure(uint64_t limit, uint64_t &total);
  /// Reads on to the end, where compressed data have their checksum.
  [[nodiscard]] bool finish();

  uint64_t position() const { return delivered; }
  /// For data that are not compressed.
  uint64_t offsetInFile() const { return begin + delivered; }

  Source &source;
  const Compression compression;
  /// If set, is given all that is read.
  class Crc32 *checksum = nullptr;

private:
  struct Decoder;

  bool decode(char *out, size_t bytes, size_t &got);
  bool refill();
  bool trailerAgrees(uint64_t total) const;
  bool failTruncated(uint64_t available);

  uint64_t begin, end, next;
  uint64_t delivered = 0, promisedFrom = 0, promised = 0;
  bool atEnd = false, isCutOff = false;
  Block decoderMemory;
  Decoder *decoder = nullptr;
};

} // namespace dslc::formats
