#include "stdlib/runtime/formats/containers.h"

#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <sys/mman.h>

namespace dslc::formats {

void stopForLackOfMemory() {
  std::fputs("error: out of memory\n", stderr);
  std::_Exit(1);
}

void *reallocateOrStop(void *block, size_t bytes) {
  void *result = std::realloc(block, bytes);
  if (!result)
    stopForLackOfMemory();
  return result;
}

Text &Text::append(std::string_view text) {
  size_t used = size();
  bytes.resize(used + text.size() + 1);
  if (!text.empty())
    std::memcpy(&bytes[used], text.data(), text.size());
  return *this;
}

Text &Text::print(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  printList(format, arguments);
  va_end(arguments);
  return *this;
}

Text &Text::printList(const char *format, va_list arguments) {
  va_list again;
  va_copy(again, arguments);
  int length = std::vsnprintf(nullptr, 0, format, arguments);
  if (length > 0) {
    size_t used = size();
    bytes.resize(used + length + 1);
    std::vsnprintf(&bytes[used], length + 1, format, again);
  }
  va_end(again);
  return *this;
}

bool Block::allocate(size_t bytes) {
  constexpr size_t slack = 64, hugePage = 2 << 20;
  std::free(std::exchange(start, nullptr));
  // Huge pages make a volume quicker both to fill and to probe.
  bool isLarge = bytes >= 2 * hugePage;
  void *memory = nullptr;
  if (bytes > PTRDIFF_MAX / 2 || posix_memalign(&memory, isLarge ? hugePage : 64, bytes + slack))
    return false;
  if (isLarge)
    madvise(memory, bytes, MADV_HUGEPAGE);
  start = static_cast<uint8_t *>(memory);
  std::memset(start + bytes, 0, slack);
  return true;
}

} // namespace dslc::formats
