#include "stdlib/runtime/formats/codec_library.h"

#include <dlfcn.h>

namespace dslc::formats {

CodecLibrary::CodecLibrary(std::initializer_list<const char *> names) : name(*names.begin()) {
  for (const char *candidate : names)
    if (!handle)
      handle = dlopen(candidate, RTLD_LAZY | RTLD_LOCAL);
}

void *CodecLibrary::find(const char *function) {
  void *address = handle ? dlsym(handle, function) : nullptr;
  if (!address)
    missing = function;
  return address;
}

bool CodecLibrary::check(Report &report) const {
  if (!handle)
    return report.fail("needs the library %s, which is not installed", name);
  return !missing || report.fail("needs a newer %s: this one lacks %s", name, missing);
}

} // namespace dslc::formats
