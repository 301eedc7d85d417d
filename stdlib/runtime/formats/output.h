// Files that appear whole or not at all.
#pragma once

#include "stdlib/runtime/formats/report.h"

namespace dslc::formats {

/// Files are written under temporary names, and take their own together in commit(). Whatever is
/// not committed is deleted.
class Outputs {
public:
  explicit Outputs(Files &files) : files(files) {}
  Outputs(const Outputs &) = delete;
  ~Outputs();

  [[nodiscard]] bool commit();

  Files &files;

private:
  friend class Output;

  /// The final paths. The temporary ones are in Files, where a signal handler finds them.
  List<Text> destinations;
};

/// One file. Standard output, a pipe or a device is written directly.
class Output {
public:
  Output(Outputs &outputs, const char *path);
  Output(const Output &) = delete;
  ~Output();

  [[nodiscard]] bool open();
  /// Tries all that open() needs, but leaves a pipe alone, as its reader would see it close.
  [[nodiscard]] bool check();
  [[nodiscard]] bool write(const void *data, size_t bytes);
  [[nodiscard]] bool write(std::string_view text) { return write(text.data(), text.size()); }
  [[nodiscard]] bool close();
  /// Reports errno.
  bool failToWrite();

  Outputs &outputs;
  const char *const path;
  Report report;
  int descriptor = -1;

private:
  bool createTemporary();
};

} // namespace dslc::formats
