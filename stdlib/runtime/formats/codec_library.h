// Opens a codec's shared library when a file first calls for it.
#pragma once

#include "stdlib/runtime/formats/report.h"

#include <initializer_list>

namespace dslc::formats {

/// The library stays loaded for the life of the process, so opening it again costs little.
class CodecLibrary {
public:
  CodecLibrary(std::initializer_list<const char *> names);

  /// True if the library and all its declared functions were found.
  [[nodiscard]] bool check(Report &report) const;

protected:
  void *find(const char *function);

private:
  const char *name = nullptr, *missing = nullptr;
  void *handle = nullptr;
};

/// In a class derived from CodecLibrary, declares a member that calls the function of that name.
#define DSLC_CODEC_FUNCTION(name)                                                                  \
  decltype(&::name) name = reinterpret_cast<decltype(&::name)>(find(#name))

} // namespace dslc::formats
