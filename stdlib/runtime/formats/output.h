// Files that appear whole or not at all.
#pragma once

#include "stdlib/runtime/formats/report.h"

namespace dslc::formats {

class Bzip2Packer;

/// How `dslc run` and `dslc call` tell an executable the files that they read: one path a line.
constexpr const char *sourcesVariable = "DSLC_SOURCES";

/// Files are written under temporary names, and take their own together in commit(). Whatever is
/// not committed is deleted.
class Outputs {
public:
  explicit Outputs(Files &files) : files(files) {}
  Outputs(const Outputs &) = delete;
  ~Outputs() { discard(); }

  /// If one file cannot take its name, those before it give theirs back.
  [[nodiscard]] bool commit();
  /// Safe to call in a signal handler.
  void removeUnfinished() const;
  /// Fails if the path leads to one of `sources`.
  [[nodiscard]] bool checkNotSource(const char *path) const;

  Files &files;
  List<Text> sources; // the files that the compiler read

private:
  friend class Output;

  struct Pending {
    Text temporary, destination;
    bool isNew = false, isExchanged = false;
  };

  void discard();

  List<Pending> pending;
};

/// As writeFile and writeStrandOutput, but the files appear only when `outputs` is committed.
[[nodiscard]] bool stageFile(Outputs &outputs, const Type &type, std::span<const Leaf> leaves,
                             const char *path, const WriteOptions &options);
[[nodiscard]] bool stageStrandOutput(Outputs &outputs, const Type &type,
                                     std::span<const Leaf> leaves, const StrandLayout &layout,
                                     const char *path, const WriteOptions &options);
/// The name of a strand output's snapshot; a prefix, for a dynamic sequence.
Text strandSnapshotPath(const Type &type, const char *prefix, int64_t steps);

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
  /// Writes past the packer.
  [[nodiscard]] bool store(const void *data, size_t bytes);
  [[nodiscard]] bool close();
  /// Reports errno.
  bool failToWrite();

  Outputs &outputs;
  const char *const path;
  Report report;
  int descriptor = -1;
  bool isExecutable = false;
  Bzip2Packer *packer = nullptr;

private:
  bool createTemporary();
};

} // namespace dslc::formats
