// Source files, and ranges of bytes in them.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace dslc {

/// A position as people count it: from 1, with a column for each character (not each byte).
struct LineColumn {
  unsigned line = 0;
  unsigned column = 0;
};

class SourceFile {
public:
  /// Drops a leading byte-order mark from `text`, and makes a lone CR an LF.
  SourceFile(std::string name, std::string text);

  const std::string &name() const { return fileName; }
  const std::string &text() const { return contents; }
  LineColumn position(uint32_t offset) const;
  /// The text of a line, counted from 1, without its line end.
  std::string_view line(unsigned number) const;

private:
  std::string fileName;
  std::string contents;
  std::vector<uint32_t> lineStarts;
  std::vector<uint32_t> continuationBytes; ///< the offsets of those that start no character
};

/// The bytes [begin, end) of a file. The default range is nowhere, and is false.
struct SourceRange {
  const SourceFile *file = nullptr;
  uint32_t begin = 0;
  uint32_t end = 0;

  explicit operator bool() const { return file != nullptr; }
  bool operator==(const SourceRange &) const = default;

  std::string_view text() const;
  LineColumn position() const;
  /// "file:line:column", or nothing for the default range.
  std::string describe() const;
  /// From the start of this range to the end of `last`.
  SourceRange to(SourceRange last) const { return {file, begin, last.end}; }
};

/// Owns the source files of one compilation, and remembers every file that it read.
class SourceManager {
public:
  static constexpr uint64_t maxFileBytes = 64 << 20;

  const SourceFile &add(std::string name, std::string text);
  /// Reads a file and records it as a dependency. On failure gives null and sets `cause`.
  const SourceFile *read(const std::string &path, std::string &cause);
  /// The character at a position in a file that was added; nowhere if there is none.
  SourceRange find(const std::string &name, unsigned line, unsigned column) const;

  /// Records a file on which the result depends, for `--depfile` and the cache of `dslc run`.
  /// Record also a path that was tried and found absent, if its presence would change the result.
  void addDependency(const std::string &path);
  const std::vector<std::string> &dependencies() const { return paths; }

private:
  std::deque<SourceFile> files;
  std::vector<std::string> paths;
};

} // namespace dslc
