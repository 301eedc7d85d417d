// The bytes of a file that is being read.
#pragma once

#include "stdlib/runtime/formats/report.h"

namespace dslc::formats {

/// A regular file is read piece by piece; a pipe is held in memory.
class Source {
public:
  explicit Source(Report &report) : report(report) {}
  Source(const Source &) = delete;
  ~Source();

  /// "-" is standard input.
  [[nodiscard]] bool open(const char *path);
  /// Opens a file that a header names, which must be a regular one.
  [[nodiscard]] bool openDataFile(const char *path);
  void replaceContents(List<char> contents);

  uint64_t size() const { return length; }
  bool isRegularFile() const { return descriptor >= 0; }
  /// Fails, calling the file truncated, unless all the bytes are there.
  [[nodiscard]] bool read(uint64_t offset, void *out, size_t bytes);
  /// Like read, but leaves no message, so that several threads may call it.
  [[nodiscard]] bool tryRead(uint64_t offset, void *out, size_t bytes) const;
  /// Reads as many of the bytes as there are.
  std::string_view peek(uint64_t offset, char *buffer, size_t bytes) const;
  /// Everything from `offset` on. The text lasts as long as `storage`.
  [[nodiscard]] bool readRest(uint64_t offset, Block &storage, std::string_view &text);

  Report &report;

private:
  friend class MappedBytes;

  bool readPipe();

  int descriptor = -1;
  uint64_t length = 0;
  List<char> memory;
};

/// Part of a regular file, seen without a copy.
class MappedBytes {
public:
  MappedBytes(const Source &source, uint64_t offset, size_t bytes);
  MappedBytes(const MappedBytes &) = delete;
  ~MappedBytes();

  /// Null if the bytes cannot be mapped; they may yet be read.
  const uint8_t *data = nullptr;

private:
  void *start = nullptr;
  size_t length = 0;
};

} // namespace dslc::formats
