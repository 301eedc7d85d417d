// Errors and warnings about one file.
#pragma once

#include "stdlib/runtime/formats/formats.h"

#include <cinttypes>

namespace dslc::formats {

/// A message is the subject, such as `image file "a.nrrd"`, and then what is said of it.
class Report {
public:
  Report(Files &files, const char *noun, const char *path);

  /// Returns false. The first failure is kept, as it is the closest to the cause.
  [[gnu::format(printf, 2, 3)]] bool fail(const char *format, ...);
  [[gnu::format(printf, 2, 3)]] void warn(const char *format, ...);
  bool failed() const { return !files.error.empty(); }
  bool outOfMemory(uint64_t bytes);

  Files &files;
  Text subject;
};

/// A piece of a file as a message may show it: in quotes, short, and with no control characters.
Text quoted(std::string_view text);

} // namespace dslc::formats
